"""The scorecard with the incidents, each of which opens in its place."""

from functools import partial
from typing import cast, get_args

from markupsafe import Markup

from dqkit import store
from dqkit.core.status import Status
from dqkit.incidents.incident import Incident, clock, read
from dqkit.monitoring.scorecard import By, views
from dqkit.monitoring.scorecard.scores import Scorecard, ScoreRow
from dqkit.render.html import render
from dqkit.widgets.bench_screen import BenchScreen
from dqkit.widgets.overview.incident import IncidentDetail
from dqkit.widgets.parts.layout import Pages, card, stack
from dqkit.widgets.parts.markup import Tabs, Text, badge, empty, two_lines
from dqkit.widgets.parts.screen import Still
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.parts.templates import macro

_STATES = {"Open": ("open", "acknowledged"), "Resolved": ("resolved",)}
_WIDTHS = ("116px", "132px", "84px", "124px")
_CYCLES = {"1d": "Days", "1w": "Weeks", "1mo": "Months"}
_NONE_OPEN = empty("No open incidents", "Failures that belong together appear here as one, with their cause.")
_NO_MONITORS = empty("No monitors yet", "Make one on the Monitor screen, or call ws.auto_monitor(table).")


class OverviewScreen(BenchScreen):
    title = "Overview"
    needs_workspace = True
    of_one_monitor = False

    def build(self) -> None:
        self._ws = self.session.use_workspace()
        self.card: Scorecard | None = None
        self._stamp: object = None
        self._tiles, self._heading = Text(), Text(two_lines("Scorecard"))
        reread = self.guarded(lambda _: self._read_scores())
        self.states = Tabs(list(_STATES), self.guarded(lambda _: self._list()), "dq-segments")
        self.by = Tabs({name: name.capitalize() for name in get_args(By)}, reread, "dq-segments")
        self.every = Tabs(_CYCLES, reread, "dq-segments")
        self.every.highlight("1w")
        self.incidents = Table(
            [
                Col("State", _state, "136px"),
                Col("Cause", lambda each: two_lines(each.cause, f"Incident {each.id} · {each.subject}")),
                Col("Owner", lambda each: each.owner or "–", "14%", spare=True),
                Col("Opened", lambda each: clock(each.opened), "144px", numeric=True, spare=True),
            ],
            key=lambda each: each.id,
            on_click=self.guarded(lambda each: self.open_incident(each.id)),
            search=lambda each: " ".join([each.cause, each.owner or "", *each.monitors, *each.tasks]),
            page_size=5,
        )
        self.lines = Table(
            [], key=lambda line: line.name, search=lambda line: line.name, when_empty=_NO_MONITORS
        )
        self._front = stack(
            card(self._heading, self._tiles, actions=[self.every]),
            card("Incidents", self.incidents, actions=[self.states]),
            card("The worst first", self.lines, actions=[self.by]),
        )
        self.pages = Pages(self._front)
        self.detail = IncidentDetail(self, self._ws, self._back, self._open_run)
        self.show(Text(Markup(f"<style>{render('scorecard.css')}</style>"), "dq-hidden"), self.pages)

    def refresh(self) -> None:
        self._stamp = store.scores.stamp(self._ws.database)
        self._list()
        if self.pages.current is self._front:
            self._read_scores()
        else:
            self.detail.reread()

    def catch_up(self) -> None:
        if not self.work.busy and self._stamp != store.scores.stamp(self._ws.database):
            self.refresh()

    def open_incident(self, number: int) -> None:
        self.detail.load(number)
        self.pages.turn_to(self.detail)

    def still(self) -> Still:
        rows = self.incidents.as_records(read(self._ws, _STATES["Open"]))
        return "The incidents that are not resolved" if rows else "No open incidents", rows

    def _back(self) -> None:
        self.pages.turn_to(self._front)
        self.incidents.select(None)
        self.refresh()

    def _open_run(self, run_id: str) -> None:
        if self.go:
            self.go("Runs").open_run(run_id)

    def _list(self) -> None:
        chosen = self.states.chosen
        self.incidents.when_empty = _NONE_OPEN if chosen == "Open" else empty("No incident has been resolved")
        self.incidents.set_rows(read(self._ws, _STATES[chosen]))

    def _read_scores(self) -> None:
        by, every = cast(By, self.by.chosen), self.every.chosen
        self.work.run(lambda: self._ws.scorecard(by, every), self._take, "Counting checks…")

    def _take(self, found: Scorecard) -> None:
        self.card = found
        part = partial(macro, template="scorecard_parts.html")
        self._heading.show(two_lines("Scorecard", views.about(found)))
        self._tiles.show(part("tiles", views.tiles(found)))

        def figure(place: int) -> Col:
            def cell(line: ScoreRow) -> str:
                return views.cells(line)[place]

            return Col(views.HEADER[place], cell, _WIDTHS[place], numeric=True, spare=bool(place % 2))

        self.lines.cols = [
            Col(found.by.capitalize(), lambda line: two_lines(line.name)),
            Col(views.trend(found), lambda line: part("strip", views.strip(found, line)), "22%"),
            *map(figure, range(len(views.HEADER))),
        ]
        self.lines.set_rows(found.lines)


def _state(incident: Incident) -> Markup:
    if incident.resolved:
        return badge(Status.PASSED, str(incident.resolution).replace("_", " "))
    return badge(incident.status if incident.state == "open" else Status.LEARNING, incident.state)
