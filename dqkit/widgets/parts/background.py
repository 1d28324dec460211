"""Slow work that leaves the page alive."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from markupsafe import Markup

from dqkit.core.errors import DqError
from dqkit.widgets.parts.base import Widget
from dqkit.widgets.parts.markup import Html, action
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.state.threads import kernel_loop

T = TypeVar("T")
_BUSY = Markup('<div class="dq-busy" role="status"><span class="dq-spinner"></span><span>{}</span>{}</div>')
_BAR = Markup('<progress value="{}" max="{}"></progress><span>{:,} of {:,}</span>')


class Background(Html):
    """Runs one job at a time and shows that it does. Only the newest job's result is delivered.

    `work` runs in a thread and must not touch widgets. Outside a kernel it runs at once.
    """

    def __init__(self, notice: NoticeBar) -> None:
        super().__init__("", lambda _action, _row: self.stop())
        self._notice, self._newest, self._label = notice, 0, ""
        self._worker = ThreadPoolExecutor(1, "dqkit-widget")
        self.busy = self.stopping = False
        self._disabled: Sequence[Widget] = ()

    def run(
        self,
        work: Callable[[], T],
        then: Callable[[T], object],
        label: str = "Working…",
        failed: Callable[[Exception], object] | None = None,
        pause: float = 0,
        disabling: Sequence[Widget] = (),
    ) -> None:
        """A job that is replaced within `pause` seconds, as by the next keystroke, never starts."""
        self._newest += 1
        job, loop = self._newest, kernel_loop()
        self.stopping, self._label = False, label
        self._set_busy(True, disabling)
        self.show(_BUSY.format(label, ""))

        def attempt() -> None:
            if loop and pause and job == self._newest:
                time.sleep(pause)
            if job != self._newest:
                return
            try:
                outcome: Callable[[], Any] = partial(then, work())
            except Exception as error:
                outcome = partial(failed or self._notice.fail, error)
            if loop:
                loop.call_soon_threadsafe(self._deliver, job, outcome)
            else:
                self._deliver(job, outcome)

        if loop:
            self._worker.submit(attempt)
        else:
            attempt()

    def progress(self, done: int, total: int) -> None:
        """For `work` to call. It adds a bar, and a Cancel button that sets `stopping`."""
        total = total or 1
        if self.busy and not self.stopping and (done * 100 // total) != ((done - 1) * 100 // total):
            bar = _BAR.format(done, total, done, total) + action("Cancel", "stop")
            self.show(_BUSY.format(self._label, bar))

    def progress_or_stop(self, stopped: str, done: int, total: int) -> None:
        """For work that only an error can end early."""
        if self.stopping:
            raise DqError(stopped)
        self.progress(done, total)

    def stop(self) -> None:
        if self.busy:
            self.stopping = True
            self.show(_BUSY.format("Stopping…", ""))

    def forget(self) -> None:
        """Drop the result of whatever is running."""
        self._newest += 1
        self._set_busy(False)
        self.show()

    def close(self) -> None:
        self._newest += 1
        self._worker.shutdown(wait=False)
        super().close()

    def _set_busy(self, busy: bool, disabling: Sequence[Widget] = ()) -> None:
        for button in (*self._disabled, *disabling):
            button.disabled = button in disabling
        self.busy, self._disabled = busy, disabling

    def _deliver(self, job: int, outcome: Callable[[], object]) -> None:
        if job == self._newest:
            self._set_busy(False)
            with self._notice.catching():
                outcome()
            if not self.busy:
                self.show()
