"""One baseline: its timeline, its past cycles, its events and its changes."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import polars as pl
from markupsafe import Markup

from dqkit.core.periods import zone
from dqkit.deadlines import Baseline
from dqkit.deadlines.clock import rounded
from dqkit.deadlines.figures_history import by_cycle
from dqkit.deadlines.forecast import Forecast
from dqkit.widgets.deadlines.cells import figures_of, signed, status_badge
from dqkit.widgets.deadlines.events import EventList
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.figure import FigureView
from dqkit.widgets.parts.layout import Fold, stack
from dqkit.widgets.parts.markup import Tabs, Text, tag, tagged
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.workspace import Workspace

Row = dict[str, Any]
_PAGES = {
    "timeline": "Timeline",
    "cycles": "Past cycles",
    "events": "Events",
    "changes": "Changes",
    "code": "Code",
}
_DIFF = Markup('<div class="dq-code"><pre style="min-height:0;padding:6px 10px">{}</pre></div>')


def _clock(title: str, name: str) -> Col:
    return Col(title, lambda row: row[name] and f"{row[name]:%H:%M}", numeric=True)


class BaselineDetail(Screen):
    title = "Baseline"

    def __init__(self, ws: Workspace) -> None:
        super().__init__()
        self._ws = ws
        self.forecast: Forecast | None = None
        self._shown: object = None
        self._cycle: datetime | None = None
        self.tabs = Tabs(_PAGES, self.guarded(lambda _: self._turn()))
        self.figures, self.remarks = Text(), Text("", "dq-muted")
        self.timeline, self.past = FigureView(), FigureView()
        self.tasks = Table(
            [
                Col("Task", lambda row: tagged(row["task"], row["critical"] and tag("critical")), "30%"),
                Col("State", lambda row: row["state"].replace("_", " ")),
                Col("Usually", lambda row: row["usual"] and rounded(row["usual"]), numeric=True, spare=True),
                _clock("Start", "start"),
                _clock("Finish", "finish"),
                _clock("Latest start", "latest_start"),
                Col("Margin", lambda row: signed(_room_to_start(row)), numeric=True),
            ],
            key=lambda row: row["task"],
            search=lambda row: f"{row['task']} {row['state']}",
        )
        self.cycles = Table(
            [
                Col("Cycle", lambda row: f"{row['cycle']:%a %Y-%m-%d %H:%M}", "172px"),
                Col("Status", lambda row: status_badge(row["status"])),
                _clock("Forecast", "forecast"),
                _clock("Finished", "finish"),
                Col("Margin", lambda row: signed(row["margin"]), numeric=True),
                replace(_clock("First warning", "warned_at"), spare=True),
            ],
            key=lambda row: row["cycle"].timestamp(),
            on_click=self.guarded(self.open_cycle),
            page_size=7,
        )
        self.changes = Table(
            [
                Col("When", lambda change: f"{change.at.astimezone(self._zone):%Y-%m-%d %H:%M}", "150px"),
                Col("What", lambda change: change.action, "90px"),
                Col("By", lambda change: change.author, "110px", spare=True),
                Col("Difference", lambda change: _DIFF.format(_changed_lines(change.diff))),
            ],
            page_size=5,
        )
        self.events, self.code = EventList(ws), CodeView()
        self._pages = {
            "timeline": stack(self.figures, self.remarks, self.timeline, Fold("All tasks", self.tasks)),
            "cycles": stack(self.past, self.cycles),
            "events": self.events,
            "changes": self.changes,
            "code": self.code,
        }
        self.show(self.tabs, *self._pages.values())

    def load(self, baseline: Baseline, now: str | None) -> None:
        """A past cycle that is open stays open."""
        same = self._shown == (baseline.name, now)
        self._baseline, self._now, self._zone = baseline, now, zone(baseline.timezone)
        self._shown = baseline.name, now
        self._turn(self._cycle if same else None)

    def open_cycle(self, row: Row) -> None:
        self.tabs.highlight("timeline")
        self._turn(row["cycle"])

    def _turn(self, cycle: datetime | None = None) -> None:
        chosen, ws, baseline, self._cycle = self.tabs.chosen, self._ws, self._baseline, cycle
        for name, page in self._pages.items():
            reveal(page, name == chosen)
        self.work.forget()
        if chosen == "timeline":
            work = partial(ws.forecast, baseline, self._now, cycle=cycle)
            self.work.run(work, self._show_forecast, "Forecasting…", self._failed)
        elif chosen == "cycles":
            self.work.run(
                partial(ws.instances, baseline, self._now), self._show_cycles, "Replaying…", self._failed
            )
        elif chosen == "events":
            self.events.load(baseline, self._now)
        elif chosen == "changes":
            self.changes.set_rows(reversed(ws.changes(Baseline, baseline.name)))
        else:
            self.code.set_definition(baseline)

    def _failed(self, error: Exception) -> None:
        """What is on the page belongs to another baseline or time."""
        reveal(self._pages[self.tabs.chosen], False)
        self.notice.fail(error)

    def _show_forecast(self, forecast: Forecast) -> None:
        self.forecast = forecast
        self.notice.clear()
        self.figures.show(figures_of(forecast))
        self.remarks.show(" ".join(forecast.remarks))
        title = f"The cycle of {forecast.cycle:%Y-%m-%d %H:%M}, {forecast.baseline.timezone} time"
        self.timeline.show(forecast.plot(title).update_layout(title_font_size=13))
        self.tasks.set_rows(forecast.tasks.to_dicts())

    def _show_cycles(self, instances: pl.DataFrame) -> None:
        self.notice.clear()
        self.past.show(by_cycle(self._baseline, instances).update_layout(title_text="", margin_t=12))
        self.cycles.set_rows(instances.reverse().to_dicts())


def _room_to_start(task: Row) -> timedelta | None:
    """How long before its latest start an unfinished task starts, or is forecast to."""
    if task["margin"] is None or task["start"] is None:
        return None
    return timedelta(seconds=task["latest_start"].timestamp() - task["start"].timestamp())


def _changed_lines(diff: str) -> str:
    return "\n".join(line for line in diff.splitlines() if line.startswith(("+", "-")))
