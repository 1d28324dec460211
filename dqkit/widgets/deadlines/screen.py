"""The workbench's tab for baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

import ipywidgets as w

from dqkit.core.errors import DefinitionError
from dqkit.core.periods import moment, zone
from dqkit.deadlines import Baseline, Pipeline
from dqkit.deadlines.forecast import Forecast
from dqkit.store.task_runs import last_start
from dqkit.widgets.alerts import ShiftsEditor
from dqkit.widgets.cells import short
from dqkit.widgets.deadlines.cells import signed, status_badge
from dqkit.widgets.deadlines.detail import BaselineDetail
from dqkit.widgets.deadlines.editor import BaselineEditor
from dqkit.widgets.parts import (
    Col,
    Fold,
    Screen,
    Slot,
    Table,
    Text,
    badge,
    card,
    empty,
    make,
    reveal,
    two_lines,
)

if TYPE_CHECKING:
    from dqkit.workspace import Workspace

_STALE = timedelta(days=3)


@dataclass(frozen=True)
class Entry:
    name: str
    baseline: Baseline | None = None
    forecast: Forecast | None = None
    problem: str = ""

    @property
    def about(self) -> str:
        if self.problem or not (baseline := self.baseline):
            return short(self.problem)
        facts = (baseline.pipeline, f"priority {baseline.priority}", baseline.owner)
        return " · ".join(filter(None, [*facts, None if baseline.alerting else "alerts off"]))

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

    def __init__(self, ws: "Workspace", now: str = "") -> None:
        super().__init__()
        self._ws, self._chosen = ws, ""
        self.as_of = make(w.Text, value=now, placeholder="Now, or an earlier time", continuous_update=False)
        self.as_of.observe(self.guarded(lambda _: self.refresh()), "value")
        self.table = Table(
            [
                Col("Baseline", lambda entry: two_lines(entry.name, entry.about), "36%"),
                Col("Status", lambda entry: entry.status),
                Col("Finish", lambda entry: entry.clock("finish"), numeric=True),
                Col("Alert time", lambda entry: entry.clock("alert_time"), numeric=True),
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
        self._switch = self.button("Disable", self.switch)
        actions = [
            self.button("Edit", lambda: self.edit(self.baseline)),
            self._switch,
            self.button("Delete", self.delete, "danger"),
        ]
        self._detail_card = reveal(card(self._heading, self.detail, actions=actions), False)
        self._shifts = ShiftsEditor(ws)
        self._list = card(
            "Baselines",
            self.table,
            hint="Will the work finish in time?",
            actions=[self.as_of, self.button("Refresh", self.refresh, icon="refresh"), self._new],
        )
        self.show(self._list, self._editing, self._detail_card, Fold("Who is on shift", self._shifts))
        self.guarded(self.refresh)()

    @property
    def baseline(self) -> Baseline:
        """The one that is open."""
        return self._ws.baseline(self._chosen)

    def refresh(self) -> None:
        self._shifts.refresh()
        self.work.run(partial(self._read, self._now), self._show_entries, "Forecasting…")

    def choose(self, entry: Entry | None) -> None:
        self._chosen = entry.name if entry else ""
        self.table.select(entry)
        reveal(self._detail_card, entry and entry.baseline and not self.editor)
        if entry and entry.baseline:
            self._heading.show(two_lines(entry.name, short(f"Waits for {', '.join(entry.baseline.tasks)}")))
            self._switch.description = "Disable" if entry.baseline.enabled else "Enable"
            self.detail.load(entry.baseline, self._now)

    def edit(self, baseline: Baseline | None) -> None:
        self.editor = BaselineEditor(self._ws, baseline, self._close_editor)
        self._editing.show(self.editor)
        reveal(self._detail_card, False)
        self._new.disabled = True

    def switch(self) -> None:
        self._ws.save(self.baseline.replace(enabled=not self.baseline.enabled))
        self.refresh()

    def delete(self) -> None:
        self._ws.delete(deleted := self.baseline)
        self.refresh()
        self.notice.done(
            f"Deleted {deleted.name}.", {"Undo": lambda: self._close_editor(self._ws.save(deleted))}
        )

    def still(self) -> tuple[str, Sequence[Mapping[str, object]]]:
        return "", [
            {col.title: col.cell(entry) for col in self.table.cols} for entry in self._read(self._now)
        ]

    @property
    def _now(self) -> str | None:
        return self.as_of.value.strip() or None

    def _close_editor(self, saved: Baseline | None) -> None:
        self.editor = None
        self._editing.show()
        if saved:
            self._chosen = saved.name
            self.notice.done(self._saved_message(saved))
        self.refresh()

    def _saved_message(self, saved: Baseline) -> str:
        others = (each.baseline for each in self.table.rows if each.name != saved.name and each.baseline)
        losers = [
            each.name
            for each in others
            if saved.enabled
            and each.enabled
            and each.pipeline == saved.pipeline
            and set(each.tasks) & set(saved.tasks)
        ]
        return f"Saved {saved.name}." + (f" It took tasks from {', '.join(losers)}." if losers else "")

    def _read(self, now: str | None) -> list[Entry]:
        moment(now, zone())
        entries = []
        for name in self._ws.names(Baseline):
            baseline = None
            try:
                baseline = self._ws.baseline(name)
                entries.append(
                    Entry(name, baseline, self._ws.forecast(baseline, now) if baseline.enabled else None)
                )
            except DefinitionError as error:
                entries.append(Entry(name, baseline, problem=str(error)))
        return entries

    def _show_entries(self, entries: list[Entry]) -> None:
        has_pipelines = bool(self._ws.names(Pipeline))
        self._new.disabled = not has_pipelines or self.editor is not None
        self.table.when_empty = (
            empty("No baselines yet", "Choose New baseline to give some tasks a deadline.")
            if has_pipelines
            else empty(
                "No pipelines yet", "Run one with ws.run_pipeline, or record one from cron, Airflow or dbt."
            )
        )
        self.table.set_rows(entries)
        self.choose(
            next((each for each in entries if each.name == self._chosen), entries[0] if entries else None)
        )
        self._offer_last_run(entries)

    def _offer_last_run(self, entries: list[Entry]) -> None:
        """Where nothing has run for days, as in the demo, today's timeline is empty."""
        last = last_start(self._ws.database) if entries and not self._now and not self.notice.text else None
        if last and self._ws.now() - last > _STALE:
            timezone = zone(entries[0].baseline.timezone if entries[0].baseline else None)
            then = f"{last.astimezone(timezone):%Y-%m-%d %H:%M}"
            offer = {"Show that time": partial(setattr, self.as_of, "value", then)}
            self.notice.warn(f"No task has started since {then}.", offer)
