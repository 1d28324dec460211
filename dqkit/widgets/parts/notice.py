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
_LINE = Markup('<div class="dq-notice dq-{}" role="{}"><b aria-hidden="true">{}</b><span>{}</span>{}</div>')
_DISMISS = Markup('<button type="button" class="dq-x" data-action="" aria-label="Dismiss">×</button>')


class NoticeBar(Html):
    """`offers` are buttons by label, such as Undo, or the answer to a question."""

    def __init__(self) -> None:
        super().__init__("", lambda label, _row: self.take(label))
        self.text = ""
        self._offers: Offers = {}

    def done(self, text: str, offers: Offers | None = None) -> None:
        self._say(Status.PASSED, text, offers)

    def warn(self, text: str, offers: Offers | None = None) -> None:
        self._say(Status.WARNING, text, offers)

    def fail(self, error: BaseException | str) -> None:
        if isinstance(error, DqError | OSError | str):
            self._say(Status.CRITICAL, str(error), None)
        else:
            logging.getLogger("dqkit").debug("A widget's action failed", exc_info=error)
            self._say(Status.CRITICAL, f"{type(error).__name__}: {error}", None)

    def clear(self) -> None:
        self.text, self._offers = "", {}
        self.show()

    def take(self, label: str) -> None:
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

    def _say(self, tone: Status, text: str, offers: Offers | None) -> None:
        self.text, self._offers = text, offers or {}
        buttons = Markup().join(action(label, label) for label in self._offers) + _DISMISS
        self.show(_LINE.format(tone, "alert" if tone.failed else "status", SYMBOLS[tone], text, buttons))
        self.send({"reveal": "self"})
