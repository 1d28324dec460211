"""The time that previews and test runs are made as of."""

from collections.abc import Callable

import ipywidgets as w

from dqkit.core.errors import DefinitionError
from dqkit.widgets.parts import Slot, Text, make
from dqkit.widgets.parts.base import mark
from dqkit.widgets.state.session import Session


class AsOf(Slot):
    def __init__(self, session: Session, on_change: Callable[[], object] = bool) -> None:
        self._session, self._on_change, self._shown = session, on_change, session.at
        self.box = make(
            w.Text, description="As of", placeholder="Now", value=session.at or "", continuous_update=False
        )
        self._hint = Text("", "dq-hint")
        super().__init__(self.box, self._hint, classes="dq-field dq-as-of")
        self.box.observe(lambda _: self._typed(), "value")
        session.listeners.append(self._follow)

    def check(self) -> None:
        """So that nothing runs at another time than the one on show."""
        if self._hint.value:
            raise DefinitionError(f"{self.box.value!r} is not a time. Write it like 2026-03-02 06:00.")

    def _typed(self) -> None:
        at, problem = self.box.value.strip() or None, ""
        try:
            if at != self._session.at:
                self._session.set_time(at)
                self._on_change()
        except DefinitionError:
            problem = "Write it like 2026-03-02 06:00."
        self._hint.show(problem)
        mark(self, "dq-invalid", problem)

    def _follow(self) -> None:
        if self._shown != self._session.at:
            self._shown = self._session.at
            self.box.value = self._shown or ""
