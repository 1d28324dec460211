"""The rows behind one result of a run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.monitoring.problem_rows import problem_row_counts
from dqkit.monitors import Run
from dqkit.widgets import cells
from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Slot, card, row
from dqkit.widgets.parts.markup import Text, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import FrameTable
from dqkit.widgets.state.session import Session
from dqkit.widgets.state.subject import MOST_BAD_ROWS, BadRows

_NOT_KEPT = "None are stored for this run. Rules store them when “Keep problem rows” is ticked."


class ProblemRowsPanel(Slot):
    def __init__(self, screen: Screen, session: Session) -> None:
        self._notice, self._session, self._ws = screen.notice, session, session.use_workspace()
        self._heading, self.rows, self.work = Text(), FrameTable(), Background(screen.notice)
        self._path = typed("", "rows.csv or rows.parquet")
        self._export = row(
            self._path.widget.add_class("dq-grow"), screen.button("Export", self._save, icon="download")
        )
        self._read = screen.button("Read them from the table", self._read_now)
        super().__init__(card(self._heading, self.work, self.rows, self._export, actions=[self._read]))

    def load(self, run: Run, position: int) -> None:
        self._run, self._position = run, position
        result, kept = run.results[position], problem_row_counts(self._ws, run).get(position)
        self._kept = kept
        self.work.forget()
        failed = result.status in (Status.WARNING, Status.CRITICAL)
        reveal(self, kept or (result.rule.has_problem_rows and failed))
        reveal(self._export, kept)
        reveal(self._read, not kept)
        self._heading.show(
            two_lines("Problem rows", f"The run kept {plural(kept, 'row')}." if kept else _NOT_KEPT)
        )
        self._path.write(f"problem-rows-{run.period:%Y-%m-%d}.csv")
        rows = self._ws.scan_problem_rows(run, position) if kept else None
        # The last column names the rule, which is the same on every row here.
        self.rows.set_frame(
            None if rows is None else rows.select(~pl.selectors.last()), result.rule.named_columns
        )

    def _read_now(self) -> None:
        run, subject = self._run, self._session.subject_of_run(self._run)
        self.work.run(lambda: subject.bad_rows(run.results[self._position].rule), self._take, "Reading…")

    def _take(self, found: BadRows) -> None:
        rest = " Export writes them all." * (found.frame.height == MOST_BAD_ROWS)
        about = f"{cells.count_bad_rows(found)}, from the table as it is now.{rest}"
        self._heading.show(two_lines("Problem rows", about))
        reveal(self._export, found.frame.height)
        self.rows.set_frame(found.frame, found.checked)

    def _save(self) -> None:
        path = Path(self._path.read() or "problem-rows.csv").expanduser()
        run, position = self._run, self._position
        write: Callable[[], object] = partial(self._ws.export_problem_rows, run, path, position)
        if not self._kept:
            write = partial(
                self._session.subject_of_run(run).export_bad_rows, run.results[position].rule, path
            )

        def export() -> None:
            self.work.run(write, lambda _: self._notice.done(f"Wrote the rows to {path}."), "Exporting…")

        if path.exists():
            self._notice.warn(f"There is a file {path} already.", {"Replace it": export})
        else:
            export()
