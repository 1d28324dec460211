"""A pipeline's events, with the buttons that handle or ignore them."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import ipywidgets as w
from markupsafe import Markup

from dqkit.core.periods import moment, zone
from dqkit.core.status import Status
from dqkit.deadlines import Baseline
from dqkit.pipelines.graphs import pipeline_of
from dqkit.widgets.cells import day_and_time
from dqkit.widgets.parts.base import make, reveal
from dqkit.widgets.parts.layout import row
from dqkit.widgets.parts.markup import action, badge, dotted, empty, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.workspace import Workspace

Event = dict[str, Any]
_STATES = {
    "new": (Status.CRITICAL, "new"),
    "handling": (Status.WARNING, "being handled"),
    "ignored": (Status.SKIPPED, "ignored"),
    "recovered": (Status.PASSED, "recovered"),
}


class EventList(Screen):
    title = "Events"

    def __init__(self, ws: Workspace) -> None:
        super().__init__()
        self._ws, self._zone = ws, ZoneInfo("UTC")
        self._baseline: Baseline | None = None
        self._until: datetime | None = None
        self.pause = make(w.Text, description="Handling pauses alerts for", value="1h")
        self.note = make(w.Text, "dq-grow", description="Note", placeholder="What is being done")
        self._inputs = row(self.pause, self.note)
        self.table = Table(
            [
                Col("State", lambda event: badge(*_STATES[event["state"]]), "140px"),
                Col("Event", lambda event: two_lines(event["message"], self._progress(event))),
                Col("Least margin", lambda event: event["baseline"], "16%", spare=True),
                Col("Raised", lambda event: day_and_time(event["raised"], self._zone), "110px", spare=True),
                Col("", lambda event: "" if self._until else _actions(event), "124px", numeric=True),
            ],
            key=lambda event: (event["id"], event["state"]),
            actions={name: self.guarded(getattr(self, name)) for name in ("handle", "ignore", "reopen")},
            search=lambda event: f"{event['state']} {event['kind']} {event['message']}",
            when_empty=empty(
                "No events", "Failed, blocked and slow tasks appear here while dqkit watch runs."
            ),
        )
        self.show(self.table, self._inputs)

    def load(self, baseline: Baseline, now: str | None = None) -> None:
        """With `now`, those that had been raised by then, to look at."""
        if self._baseline is None or self._baseline.name != baseline.name:
            self.note.value = ""
        self._baseline, self._zone = baseline, zone(baseline.timezone)
        self._until = moment(now, self._zone) if now else None
        self.refresh()

    def refresh(self) -> None:
        if self._baseline:
            pipeline = pipeline_of(self._ws, self._baseline)
            covered = set(pipeline.upstream(self._baseline.tasks))
            events = [e for e in self._ws.events(pipeline=pipeline.name).to_dicts() if e["task"] in covered]
            if until := self._until:
                events = [_as_of(each, until) for each in events if each["raised"] <= until]
            self.table.set_rows(sorted(events, key=lambda each: -_STATES[each["state"]][0].failed))
            reveal(self._inputs, not until and any(event["state"] == "new" for event in events))

    def handle(self, event: Event) -> None:
        self._ws.handle_event(event["id"], self.pause.value, self.note.value or None)
        self.note.value = ""
        self.refresh()

    def ignore(self, event: Event) -> None:
        self._ws.ignore_event(event["id"], self.note.value or None)
        self.note.value = ""
        self.refresh()

    def reopen(self, event: Event) -> None:
        self._ws.reopen_event(event["id"])
        self.refresh()

    def _progress(self, event: Event) -> str:
        parts = [event["note"], event["handler"]]
        if event["state"] == "handling":
            parts.append(f"alerts paused until {day_and_time(event['paused_until'], self._zone)}")
        if event["state"] == "recovered":
            parts.append(f"recovered {day_and_time(event['recovered'], self._zone)}")
        return dotted(*parts)


def _as_of(event: Event, at: datetime) -> Event:
    """When it was handled or ignored is not on record, but when it recovered is."""
    return event | {"state": "new"} if event["recovered"] and event["recovered"] > at else event


def _actions(event: Event) -> Markup:
    if event["state"] == "new":
        return action("Handle", "handle") + action("Ignore", "ignore")
    return Markup() if event["state"] == "recovered" else action("Reopen", "reopen")
