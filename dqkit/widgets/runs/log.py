"""The record of runs, with filters."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w
from markupsafe import Markup

from dqkit.core.numbers import plural
from dqkit.core.periods import zone
from dqkit.core.status import Status
from dqkit.widgets import cells
from dqkit.widgets.forms.controls import Choice, typed
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import make
from dqkit.widgets.parts.layout import Slot, card
from dqkit.widgets.parts.markup import Text, badge, empty, tag, tagged, two_lines
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.parts.table import Col, Table
from dqkit.workspace import Workspace

Record = dict[str, Any]
_MOST = 5_000
_FAILING = tuple(status.value for status in Status if status.failed)
KINDS = {"run": "Run", "test": "Test run", "backfill": "Backfill"}


def outcome(run: Record) -> Markup:
    if run["status"] is None:
        return badge(Status.SKIPPED, "not run")
    return tagged(badge(run["status"]), run["blocked"] and tag("blocked", Status.CRITICAL))


def local(run: Record, name: str) -> Any:
    """A frame has one time zone for all its rows, and each run has its own."""
    return run[name] and run[name].astimezone(zone(run["timezone"]))


def period(run: Record) -> Markup:
    return two_lines(cells.when(local(run, "period")), cells.short(run["partition"]))


def failed_rules(run: Record) -> str:
    return f"{run['failed']:,} of {run['rules']:,}" if run["failed"] else "" if run["status"] is None else "–"


def _started(run: Record) -> Markup:
    return two_lines(f"{local(run, 'started'):%Y-%m-%d %H:%M}", run["task"] or KINDS[run["kind"]])


class RunLog(Slot):
    def __init__(self, ws: Workspace, notice: NoticeBar, on_open: Callable[[str], object]) -> None:
        self._ws, self._monitor = ws, ""
        self._heading, self._problem, self.work = Text(), Text("", "dq-problem"), Background(notice)
        statuses = [
            ("Any", None),
            ("Failed", _FAILING),
            *((each.capitalize(), each.value) for each in reversed(Status)),
        ]
        self.filters = {
            "all": Choice("Monitors", [("This one", False), ("All", True)]),
            "status": Choice("Status", statuses),
            "kind": Choice("Kind", [("Any", None), *((label, kind) for kind, label in KINDS.items())]),
            "rule": typed("Rule", "Any"),
            "since": typed("From", "yyyy-mm-dd"),
            "until": typed("To", "yyyy-mm-dd"),
        }
        for control in self.filters.values():
            control.on_edit(self._filtered)
        self.table = Table(
            [
                Col("Status", outcome, "clamp(104px, 17cqw, 168px)"),
                Col("Period", period),
                Col("Monitor", lambda run: two_lines(run["monitor"], run["owner"]), "20%"),
                Col("Failed", failed_rules, "72px", numeric=True),
                Col("Started", _started, "144px", numeric=True, spare=True),
            ],
            key=lambda run: run["run_id"],
            on_click=lambda run: on_open(run["run_id"]),
            page_size=8,
            when_empty=empty("No runs match", "Loosen the filters, or run the monitor."),
        )
        filters = make(w.Box, "dq-cells", children=[each.widget for each in self.filters.values()])
        super().__init__(card(self._heading, filters, self._problem, self.table, actions=[self.work]))

    def load(self, monitor: str) -> None:
        self._monitor = monitor
        chosen = {name: control.read() for name, control in self.filters.items()}
        whose = None if chosen.pop("all") else monitor

        def read() -> tuple[list[Record], int]:
            runs = self._ws.runs(whose, limit=_MOST, **chosen)
            return runs.to_dicts(), self._ws.count_runs(whose, **chosen)

        self.work.run(read, lambda found: self._take(*found), "", self._problem.show)

    def _filtered(self) -> None:
        self.table.pager.page = 0
        self.load(self._monitor)

    def _take(self, runs: list[Record], total: int) -> None:
        cut = f". The last {_MOST:,} are listed" * (total > _MOST)
        self._heading.show(two_lines("Runs", plural(total, "run") + cut))
        self._problem.show()
        self.table.set_rows(runs)
