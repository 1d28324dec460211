"""The time that previews and test runs are made as of."""

from collections.abc import Callable

import ipywidgets as w

from dqkit.core.errors import DefinitionError
from dqkit.core.periods import moment, zone
from dqkit.widgets.parts.base import make, mark
from dqkit.widgets.parts.layout import Slot
from dqkit.widgets.parts.markup import Text
from dqkit.widgets.state.session import Session


class AsOf(Slot):
    """`at` is the last time that was typed correctly, or None for now."""

    def __init__(self, on_change: Callable[[str | None], object] = bool) -> None:
        self._on_change = on_change
        self.at: str | None = None
        self.box = make(w.Text, "dq-inline", description="As of", placeholder="Now", continuous_update=False)
        self._hint = Text("", "dq-hint")
        super().__init__(self.box, self._hint, classes="dq-field dq-as-of")
        self.box.observe(lambda _: self._typed(), "value")

    @classmethod
    def of_session(cls, session: Session, then: Callable[[], object]) -> "AsOf":
        def changed(at: str | None) -> None:
            session.set_time(at)
            then()

        made = cls(changed)
        made.point_at(session.at)
        session.listeners.append(lambda: made.point_at(session.at))
        return made

    def point_at(self, at: str | None) -> None:
        if at != self.at:
            self.at, self.box.value = at, at or ""

    def check(self) -> None:
        """So that nothing runs at another time than the one on show."""
        if self._hint.value:
            raise DefinitionError(f"{self.box.value!r} is not a time. Write it like 2026-03-02 06:00.")

    def _typed(self) -> None:
        at, problem = self.box.value.strip() or None, ""
        try:
            moment(at, zone())
        except DefinitionError:
            at, problem = self.at, "Write it like 2026-03-02 06:00."
        self._hint.show(problem)
        mark(self, "dq-invalid", problem)
        if at != self.at:
            self.at = at
            self._on_change(at)
