"""Filling in a monitor's past, with progress and a way to stop."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from threading import Event

from dqkit.core.errors import DefinitionError
from dqkit.monitoring.backfill import Backfill
from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Slot, row
from dqkit.widgets.parts.markup import Text
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.state.session import Session

_USUAL_SPAN = timedelta(days=60)


class BackfillPanel(Slot):
    def __init__(self, screen: Screen, session: Session, on_done: Callable[[], object]) -> None:
        self._notice, self._session, self._on_done = screen.notice, session, on_done
        self._first, self._last = typed("First run", "yyyy-mm-dd"), typed("Last run", "yyyy-mm-dd")
        self.work = Background(screen.notice)
        self._start = screen.button("Start backfill", self._run, "primary")
        self._close = screen.button("Close", lambda: reveal(self, False))
        about = Text("Each period is run in order, and no alerts are sent.", "dq-hint")
        inputs = row(self._first.widget, self._last.widget, self._start, self._close, classes="dq-bottom")
        super().__init__(inputs, about, self.work, classes="dq-nested dq-tight dq-hidden")

    def begin(self, monitor: str) -> None:
        if not self.work.busy:
            ws = self._session.use_workspace()
            self._monitor, last = monitor, ws.now().astimezone(ws.monitor(monitor).zone)
            self._first.write(f"{last - _USUAL_SPAN:%Y-%m-%d}")
            self._last.write(f"{last:%Y-%m-%d}")
        reveal(self)

    def _run(self) -> None:
        ws, cancel = self._session.use_workspace(), Event()
        first, last = self._first.read(), self._last.read()
        if not first or not last:
            raise DefinitionError("Give the first run and the last, like 2026-03-01.")
        monitor = ws.monitor(self._monitor)
        data = self._session.data_for(monitor)

        def progress(done: int, total: int) -> None:
            self.work.progress(done, total)
            if self.work.stopping:
                cancel.set()

        fill = partial(ws.backfill, monitor.name, first, last, data=data, progress=progress, cancel=cancel)
        work, label = partial(self._session.home.do, fill), f"Backfilling {monitor.name}…"
        self.work.run(work, self._ended, label, self._ended, disabling=[self._start, self._close])

    def _ended(self, outcome: Backfill | Exception) -> None:
        self._on_done()
        if isinstance(outcome, Exception):
            self._notice.fail(outcome)
        else:
            reveal(self, False)
            (self._notice.warn if outcome.cancelled else self._notice.done)(repr(outcome))
