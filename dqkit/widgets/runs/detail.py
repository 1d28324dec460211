"""One run: its results, and for the chosen one its history, problem rows and query."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from markupsafe import Markup

from dqkit.checks.history import History
from dqkit.checks.presenting import headline
from dqkit.checks.result import Result
from dqkit.core.durations import format_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import format_value
from dqkit.core.status import Status
from dqkit.monitors import Run
from dqkit.widgets import cells
from dqkit.widgets.alerts.outbox_log import OutboxLog
from dqkit.widgets.history import HistoryFigure
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.layout import Slot, card, row
from dqkit.widgets.parts.markup import Text, dotted, stats, tag, tagged, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.runs.causes import Causes
from dqkit.widgets.runs.log import KINDS
from dqkit.widgets.runs.problem_rows import ProblemRowsPanel
from dqkit.widgets.state.session import Session

_MARKS = {
    "incident": ("Mark as incident", "Unmark incident", "is marked as an incident, and is no baseline"),
    "level": ("Accept as new level", "Undo new level", "starts the history anew"),
}


class RunDetail(Slot):
    def __init__(self, screen: Screen, session: Session, on_back: Callable[[], object]) -> None:
        self._notice, self._ws = screen.notice, session.use_workspace()
        self._marked: set[str] = set()
        self._verdict, self._heading, self._baselines = Text(), Text(), Text()
        self._remarks = Text("", "dq-muted")
        self.results = Table(
            [
                Col("Status", lambda at: cells.status_cell(self.run.results[at]), "104px"),
                Col("Rule", lambda at: cells.rule_cell(self.run.results[at].rule)),
                Col("Value", lambda at: cells.value_cell(self.run.results[at]), "80px", numeric=True),
                Col("Expected", lambda at: cells.expected_of(self.run.results[at]), "26%"),
            ],
            key=int,
            on_click=screen.guarded(self._choose),
            search=lambda at: f"{self.run.results[at].rule.label} {self.run.results[at].status}",
            placeholder="Filter results",
            page_size=6,
        )
        self.figure, self.rows = HistoryFigure(), ProblemRowsPanel(screen, session)
        self.work, self.code = Background(screen.notice), CodeView(["Log", "Query", "Rule"])
        self._buttons = {
            (kind, undo): screen.button(_MARKS[kind][undo], partial(self._mark, kind, undo))
            for kind in _MARKS
            for undo in (False, True)
        }
        self.causes = Causes(screen, session)
        self._alerts = OutboxLog(self._ws)
        back = screen.button("All runs", on_back, "quiet", "arrow-left")
        super().__init__(
            row(back, Text(Markup("&nbsp;"), "dq-spacer"), *self._buttons.values()),
            self._verdict,
            self._remarks,
            card("Results", self.results, hint="Click one for its history and its rows."),
            card(self._heading, self._baselines, self.figure, actions=[self.work]),
            self.rows,
            self.causes,
            self._alerts,
            card("Details", self.code),
        )

    def load(self, run: Run, metric: str | None = None) -> None:
        """Start at the result with that metric key, or else at the worst."""
        positions = {id(result): at for at, result in enumerate(run.results)}
        ranked = [positions[id(result)] for result in run.ranked()]
        self.results.set_rows([])
        self.run = run
        self.results.start_over(ranked)
        # Only a real run sends alerts.
        if run.kind == "run":
            self._alerts.load(run.run_id)
        reveal(self._alerts, run.kind == "run")
        self._remarks.show(" ".join(run.remarks))
        self._show_marks()
        self._choose(next((at for at in ranked if run.results[at].rule.metric_key == metric), ranked[0]))

    def _show_marks(self) -> None:
        run = self.run
        with suppress(DefinitionError):
            self._marked = set()
            self._marked = {mark.kind for mark in self._ws.marks(run.monitor) if mark.period == run.period}
        for (kind, undo), button in self._buttons.items():
            reveal(button, undo == (kind in self._marked))
        which = f"{KINDS[run.kind]} of {cells.when(run.at)}"
        about = dotted(
            which, run.partition, run.task and f"after {run.task}", f"took {format_duration(run.seconds)}"
        )
        detail = tagged(
            about, *(tag("new level" if each == "level" else each) for each in sorted(self._marked))
        )
        status = Status.CRITICAL if run.blocked else run.status if run.status.failed else Status.PASSED
        self._verdict.show(cells.verdict(status, f"{run.monitor}: {headline(run).lower()}", detail))

    def _choose(self, position: int) -> None:
        self._position, run, result = position, self.run, self.run.results[position]
        self.results.select(position)
        said = ". Cause: ".join(filter(None, [result.message, result.untold_cause]))
        self._heading.show(two_lines(cells.short(result.rule.label), said))
        self._baselines.show(_baselines(result))
        self.rows.load(run, position)
        self.causes.load(run, result)
        query = result.query or "No query is on record for this result."
        self.code.set_code({"Log": lambda: run.log, "Query": lambda: query, "Rule": result.rule.__repr__})
        self.work.run(lambda: self._history(run, result), self.figure.plot, "")

    def _history(self, run: Run, result: Result) -> History | None:
        try:
            monitor = self._ws.monitor(run.monitor)
        except DefinitionError:
            return None
        read = partial(self._ws.history, monitor.replace(rules=[result.rule]), test_runs=run.kind == "test")
        drawn = (history := read()).lines[0].recent.frame["period"]
        return read(until=run.period) if len(drawn) and run.period < drawn[0] else history

    def _mark(self, kind: str, undo: bool) -> None:
        ws, run = self._ws, self.run
        changes = {
            "incident": (ws.mark_incident, ws.unmark_incident),
            "level": (ws.accept_level, ws.unaccept_level),
        }
        changes[kind][undo](run.monitor, run.period)
        self._show_marks()
        self._choose(self._position)
        said = "has its mark taken back" if undo else _MARKS[kind][2]
        self._notice.done(f"The period of {cells.when(run.period)} {said}.")


def _baselines(result: Result) -> Markup:
    figures: dict[str, object] = {}
    for each in result.comparisons:
        value = format_value(each.value, result.rule.unit) if each.value is not None else "not on record"
        figures[f"Baseline {each.baseline}"] = value
    if result.expected is not None and not figures:
        ends = (format_value(end, result.rule.unit) for end in (result.low, result.high))
        figures = {
            "Expected": format_value(result.expected, result.rule.unit),
            "Passing range": " to ".join(ends),
        }
    return stats({"Value": format_value(result.value, result.rule.unit)} | figures) if figures else Markup()
