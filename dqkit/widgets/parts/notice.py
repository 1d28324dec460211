"""One line that says how the last action went, and may offer a next one."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from markupsafe import Markup

from dqkit.core.errors import DqError
from dqkit.core.status import Status
from dqkit.render.look import SYMBOLS
from dqkit.widgets.parts.markup import Html, action

Offers = Mapping[str, Callable[[], object]]
Holds = Callable[[], object]
_LINE = Markup(
    '<div class="dq-notice dq-{}" role="{}" data-row="{}"><b aria-hidden="true">{}</b><span>{}</span>{}</div>'
)
_DISMISS = Markup('<button type="button" class="dq-x" data-action="" aria-label="Dismiss">×</button>')


class NoticeBar(Html):
    """`offers` are buttons by label, such as Undo, or the answer to a question.

    `holds` tells whether what was said is still so. Once it is not, the offers do nothing.
    """

    def __init__(self) -> None:
        super().__init__("", self._clicked)
        self.text, self._said = "", 0
        self._offers: Offers = {}
        self._holds: Holds | None = None

    def done(self, text: str, offers: Offers | None = None, holds: Holds | None = None) -> None:
        self._say(Status.PASSED, text, offers, holds)

    def warn(self, text: str, offers: Offers | None = None, holds: Holds | None = None) -> None:
        self._say(Status.WARNING, text, offers, holds)

    def fail(self, error: BaseException | str) -> None:
        if isinstance(error, DqError | OSError | str):
            self._say(Status.CRITICAL, str(error))
        else:
            logging.getLogger("dqkit").debug("A widget's action failed", exc_info=error)
            self._say(Status.CRITICAL, f"{type(error).__name__}: {error}")

    def clear(self) -> None:
        self.text, self._offers, self._holds = "", {}, None
        self.show()

    def review(self) -> None:
        if self._holds and not self._holds():
            self.clear()

    def take(self, label: str) -> None:
        self.review()
        offer = self._offers.get(label)
        with self.catching():
            self.clear()
            if offer:
                offer()

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Jupyter hides what a widget's handler raises in its log, so show it here."""
        try:
            yield
        except Exception as error:
            self.fail(error)

    def _clicked(self, label: str, said: str) -> None:
        """A click can arrive after the next notice has, which may have a button of the same name."""
        if said == str(self._said):
            self.take(label)

    def _say(self, tone: Status, text: str, offers: Offers | None = None, holds: Holds | None = None) -> None:
        self.text, self._offers, self._holds = text, offers or {}, holds
        self._said += 1
        buttons = Markup().join(action(label, label) for label in self._offers) + _DISMISS
        role = "alert" if tone.failed else "status"
        self.show(_LINE.format(tone, role, self._said, SYMBOLS[tone], text, buttons))
        self.send({"reveal": "self"})
