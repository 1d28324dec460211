"""The workbench's tab for baselines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import ipywidgets as w

from dqkit.core.errors import DefinitionError
from dqkit.core.periods import moment, zone
from dqkit.core.status import Status
from dqkit.deadlines import Baseline, Pipeline
from dqkit.deadlines.forecast import Forecast
from dqkit.store.task_runs import last_start
from dqkit.widgets.alerts.shifts import ShiftsEditor
from dqkit.widgets.cells import short
from dqkit.widgets.deadlines.cells import signed, status_badge
from dqkit.widgets.deadlines.detail import BaselineDetail
from dqkit.widgets.deadlines.editor import BaselineEditor, tasks_taken
from dqkit.widgets.parts.base import Widget, make, reveal
from dqkit.widgets.parts.layout import ButtonsFor, Fold, Slot, card
from dqkit.widgets.parts.markup import Text, badge, dotted, empty, two_lines
from dqkit.widgets.parts.screen import Screen, Still
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.questions import ask_first
from dqkit.widgets.state.saving import Seen, delete_as_seen, put_back, save_as_seen, see
from dqkit.workspace import Workspace

_STALE = timedelta(days=3)
_NO_BASELINES = empty("No baselines yet", "Choose New baseline to give some tasks a deadline.")
_NO_PIPELINES = empty(
    "No pipelines yet", "Run one with ws.run_pipeline, or record one from cron, Airflow or dbt."
)


@dataclass(frozen=True)
class BaselineEntry:
    name: str
    baseline: Baseline | None = None
    forecast: Forecast | None = None
    problem: str = ""
    revision: str = ""

    @property
    def urgency(self) -> int:
        status = self.forecast.status.looks_like if self.forecast else Status.ERROR if self.problem else None
        return status.rank if status and status.failed else 0

    @property
    def about(self) -> str:
        if self.problem or not (baseline := self.baseline):
            return short(self.problem)
        muted = not baseline.alerting and "alerts off"
        return dotted(baseline.pipeline, f"priority {baseline.priority}", baseline.owner, muted)

    @property
    def status(self) -> object:
        if self.forecast:
            return status_badge(self.forecast.status)
        return badge("error") if self.problem else badge("skipped", "disabled")

    def clock(self, name: str) -> str:
        at = self.forecast and getattr(self.forecast, name)
        return self.forecast.clock(at) if self.forecast and at else ""


class DeadlinesScreen(Screen):
    """`now` shows the workspace as it stood at an earlier time."""

    title = "Deadlines"

    def __init__(self, ws: Workspace, now: str = "") -> None:
        super().__init__()
        self._ws, self._chosen = ws, ""
        self.as_of = make(w.Text, value=now, placeholder="As of now", continuous_update=False)
        self.as_of.observe(self.guarded(lambda _: self.refresh()), "value")
        self.table = Table(
            [
                Col("Baseline", lambda entry: two_lines(entry.name, entry.about), "32%"),
                Col("Status", lambda entry: entry.status, "112px"),
                Col("Finish", lambda entry: entry.clock("finish"), numeric=True),
                Col("Alert time", lambda entry: entry.clock("alert_time"), numeric=True, spare=True),
                Col("Deadline", lambda entry: entry.clock("deadline"), numeric=True),
                Col("Margin", lambda entry: signed(entry.forecast and entry.forecast.margin), numeric=True),
            ],
            key=lambda entry: entry.name,
            on_click=self.guarded(self.choose),
            search=lambda entry: f"{entry.name} {entry.about} {entry.status}",
            placeholder="Filter by name, pipeline, owner, priority or status",
            page_size=6,
        )
        self.detail, self._heading, self._editing = BaselineDetail(ws), Text(), Slot()
        self.editor: BaselineEditor | None = None
        self._new = self.button("New baseline", partial(self.edit, None), "primary", "plus")
        self._actions, self._stamp = ButtonsFor(), object()
        self._detail_card = reveal(card(self._heading, self.detail, actions=[self._actions]), False)
        self._shifts = ShiftsEditor(ws)
        self._list = card(
            "Baselines",
            self.table,
            hint="Will the work finish in time?",
            actions=[self.as_of, self.button("Refresh", self.refresh, "quiet", "refresh"), self._new],
        )
        self.show(self._list, self._editing, self._detail_card, Fold("Who is on shift", self._shifts))
        self.guarded(self.refresh)()

    @property
    def baseline(self) -> Baseline:
        """The one that is open."""
        return self._ws.baseline(self._chosen)

    def refresh(self) -> None:
        def show(entries: list[BaselineEntry]) -> None:
            self._show_entries(entries)
            self._offer_last_run(entries)

        self._shifts.refresh()
        if self.editor:
            self.editor.refresh()
        self._stamp = self._take_stamp()
        self.work.run(partial(self._read, self._now), show, "Forecasting…")

    def catch_up(self) -> None:
        if self._stamp != (stamp := self._take_stamp()) and not self.work.busy:
            self._stamp = stamp
            self.work.run(partial(self._read, self._now), self._show_entries, "")

    @property
    def unapplied(self) -> bool:
        return self.editor is not None or self._shifts.unapplied

    def choose(self, entry: BaselineEntry | None) -> None:
        self._chosen = entry.name if entry else ""
        self.table.select(entry)
        reveal(self._detail_card, entry and entry.baseline and not self.editor)
        if entry and entry.baseline:
            self._heading.show(two_lines(entry.name, short(f"Waits for {', '.join(entry.baseline.tasks)}")))
            seen = Seen(entry.baseline, entry.revision)
            self._actions.offer(seen, lambda: self._actions_for(seen))
            self.detail.load(entry.baseline, self._now)

    def edit(self, name: str | None) -> None:
        seen = see(self._ws, Baseline, name) if name else None
        self.editor = BaselineEditor(self._ws, seen, self._close_editor)
        self._editing.show(self.editor)
        reveal(self._detail_card, False)
        self._new.disabled = True

    def switch(self, seen: Seen) -> None:
        def store() -> None:
            with self._acting():
                save_as_seen(self._ws, switched, seen)

        switched = seen.definition.replace(enabled=not seen.definition.enabled)
        ask_first(self.notice, tasks_taken(self._ws, switched, seen.name), "Enable anyway", store)

    def delete(self, seen: Seen) -> None:
        def restore() -> None:
            with self._acting():
                put_back(self._ws, seen.definition)
                self._chosen = seen.name

        def undo() -> None:
            effect = tasks_taken(self._ws, seen.definition, seen.name)
            ask_first(self.notice, effect, "Put it back anyway", restore)

        with self._acting():
            delete_as_seen(self._ws, seen)
        self.notice.done(f"Deleted {seen.name}.", {"Undo": undo})

    def still(self) -> Still:
        return "", self.table.as_records(self._read(self._now))

    @property
    def _now(self) -> str | None:
        return self.as_of.value.strip() or None

    def _take_stamp(self) -> object:
        """Forecasts of now move by the minute."""
        revisions = {name: self._ws.revision(Baseline, name) for name in self._ws.names(Baseline)}
        return revisions, self._now or self._ws.now().timestamp() // 60

    def _actions_for(self, seen: Seen) -> list[Widget]:
        return [
            self.button("Edit", lambda: self.edit(seen.name)),
            self.button("Disable" if seen.definition.enabled else "Enable", lambda: self.switch(seen)),
            self.button("Delete", lambda: self.delete(seen), "danger"),
        ]

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """The list is read in the background, and until then its buttons would be for what is gone."""
        self._actions.offer(None)
        try:
            yield
        finally:
            self.refresh()

    def _close_editor(self, saved: Baseline | None) -> None:
        self.editor = None
        self._editing.show()
        if saved:
            self._chosen = saved.name
            self.notice.done(f"Saved {saved.name}.")
        self.refresh()

    def _read(self, now: str | None) -> list[BaselineEntry]:
        moment(now, zone())
        entries = []
        for name in self._ws.names(Baseline):
            baseline, revision = None, ""
            try:
                baseline, revision = see(self._ws, Baseline, name)
                forecast = self._ws.forecast(baseline, now) if baseline.enabled else None
                entries.append(BaselineEntry(name, baseline, forecast, revision=revision))
            except DefinitionError as error:
                entries.append(BaselineEntry(name, baseline, problem=str(error), revision=revision))
        return sorted(entries, key=lambda each: -each.urgency)

    def _show_entries(self, entries: list[BaselineEntry]) -> None:
        has_pipelines = bool(self._ws.names(Pipeline))
        self._new.disabled = not has_pipelines or self.editor is not None
        self.table.when_empty = _NO_BASELINES if has_pipelines else _NO_PIPELINES
        self.table.set_rows(entries)
        self.choose(
            next((each for each in entries if each.name == self._chosen), entries[0] if entries else None)
        )

    def _offer_last_run(self, entries: list[BaselineEntry]) -> None:
        """Where nothing has run for days, as in the demo, today's timeline is empty."""
        last = last_start(self._ws.database) if entries and not self._now and not self.notice.text else None
        if last and self._ws.now() - last > _STALE:
            timezone = zone(entries[0].baseline.timezone if entries[0].baseline else None)
            then = f"{last.astimezone(timezone):%Y-%m-%d %H:%M}"
            offer = {"Show that time": partial(setattr, self.as_of, "value", then)}
            self.notice.warn(f"No task has started since {then}.", offer)
