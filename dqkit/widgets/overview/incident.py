"""One incident: its cause, the tables that it reached, their rows, and the buttons that close it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import ipywidgets as w
from markupsafe import Markup

from dqkit.core.errors import DqError
from dqkit.core.numbers import plural
from dqkit.incidents.incident import RESOLUTIONS, Failure, Incident, Verdict, clock
from dqkit.incidents.signs import leading, whole_cause
from dqkit.monitoring.incident_rows import Shown, reopened, rows_behind
from dqkit.render.html import render
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import Widget, make, reveal
from dqkit.widgets.parts.layout import ButtonsFor, Slot, card, row
from dqkit.widgets.parts.markup import Text, action, badge, tag, tagged, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, FrameTable, Table
from dqkit.workspace import Workspace

_MOST_ROWS = 1_000
_VERDICTS: dict[Verdict, tuple[str, str]] = {
    "real": ("Resolve as real", "Its periods stay out of the baselines."),
    "new_level": ("New level", "The rules that failed learn from here on."),
    "false_alarm": ("False alarm", "Its values now count as usual."),
}


class IncidentDetail(Slot):
    def __init__(
        self, screen: Screen, ws: Workspace, back: Callable[[], object], open_run: Callable[[str], object]
    ) -> None:
        self._screen, self._ws = screen, ws
        self._head, self._about_rows, self._segments = Text(), Text(), Text()
        self.note = make(
            w.Text, "dq-grow", description="Note", placeholder="What happened, or what is being done"
        )
        self.owner = make(w.Text, description="Owner")
        self._buttons, self.rows, self.work = ButtonsFor(), FrameTable(), Background(screen.notice)
        self.failures = Table(
            [
                Col("Status", lambda each: badge(each.status), "104px"),
                Col("Monitor", _monitor, "26%"),
                Col("Cause", lambda each: each.cause),
                Col("", lambda each: action("Open run", "run") if each.run_id else "", "90px", True, True),
            ],
            key=lambda each: each.monitor,
            on_click=screen.guarded(self.look_at),
            actions={"run": screen.guarded(lambda each: open_run(each.run_id))},
        )
        self._reached = card(
            "What failed", self.failures, hint="The most upstream first. Choose one for its rows."
        )
        self._evidence = card(self._about_rows, self.work, self.rows, self._segments)
        inputs = row(self.note, self.owner)
        super().__init__(
            row(screen.button("All incidents", back, "quiet", "arrow-left")),
            self._head,
            card("Handle it", inputs, self._buttons, hint="The thresholds learn from how it is resolved."),
            self._reached,
            self._evidence,
        )

    def load(self, number: int) -> None:
        self.note.value = ""
        self._show(self._ws.incident(number))
        self.owner.value = self.incident.owner or ""
        self.look_at(next((each for each in self.incident.latest if each.run_id), None))

    def reread(self) -> None:
        self._show(self._ws.incident(self.incident.id))

    def look_at(self, failure: Failure | None) -> None:
        self.work.forget()
        self.rows.set_frame(None)
        self._segments.show()
        self.failures.select(failure)
        reveal(self._evidence, failure and failure.run_id)
        if failure and failure.run_id:
            title = f"Rows of {failure.monitor}"
            self._about_rows.show(two_lines(title))
            self.work.run(
                partial(self._read, failure.run_id),
                lambda found: self._take(title, *found),
                "Reading…",
                failed=lambda error: self._about_rows.show(two_lines(title, error)),
            )

    def _read(self, run_id: str) -> tuple[Shown, Markup]:
        run, segments = self._ws.report(run_id), Markup()
        shown = rows_behind(self._ws, run, _MOST_ROWS)
        with suppress(DqError):  # Not every rule has segments.
            if not whole_cause(run.failures):
                explained = reopened(self._ws, run).explain(leading(run.failures))
                segments = Markup(explained._repr_html_()) if explained.leading.height else segments
        return shown, segments

    def _take(self, title: str, shown: Shown, segments: Markup) -> None:
        cut = f" The first {plural(_MOST_ROWS, 'row')} are here." * (shown.rows.height == _MOST_ROWS)
        self._about_rows.show(two_lines(title, f"{shown.about}.{cut}"))
        self.rows.set_frame(shown.rows, shown.columns)
        self._segments.show(segments)

    def _show(self, incident: Incident) -> None:
        self.incident = incident
        self._head.show(Markup(render("incident.html", incident=incident, clock=clock, listed=False)))
        self.failures.set_rows(incident.latest)
        reveal(self._reached, incident.failures)
        self._buttons.offer((incident.id, incident.state, incident.resolution), self._offered)

    def _offered(self) -> list[Widget]:
        ws, incident, button = self._ws, self.incident, self._screen.button
        offered = []
        for verdict, (label, effect) in _VERDICTS.items():
            if verdict != incident.resolution:
                said = f"Resolved incident {incident.id} as {RESOLUTIONS[verdict]}. {effect}"
                resolve = partial(self._act, partial(ws.resolve_incident, verdict=verdict), said)
                is_usual = verdict == "real" and not incident.resolved
                offered.append(button(label, resolve, "primary" if is_usual else "plain"))
                offered[-1].tooltip = effect
        if incident.state == "open":
            said = "Its alerts will not repeat. New problems still alert."
            offered.append(button("Acknowledge", partial(self._act, ws.acknowledge_incident, said)))
        else:
            offered.append(button("Reopen", partial(self._act, ws.reopen_incident, "It is open again.")))
        offered.append(
            button("Save note and owner", partial(self._act, ws.update_incident, "Saved."), "quiet")
        )
        return offered

    def _act(self, change: Callable[..., Incident], said: str) -> None:
        with self._ws.database.transaction():
            self._ws.update_incident(self.incident.id, owner=self.owner.value.strip() or None)
            changed = change(self.incident.id, note=self.note.value or None)
        self._show(changed)
        self.note.value, self.owner.value = "", changed.owner or ""
        self._screen.notice.done(said)


def _monitor(failure: Failure) -> Markup:
    name = tagged(failure.monitor, failure.blocked and tag("blocked", "critical"))
    return two_lines(name, f"run of {clock(failure.at)}")
