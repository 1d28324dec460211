"""Running a monitor: measure, judge against history, keep problem rows, record, and act."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from time import perf_counter
from typing import Any

import sqlalchemy as sa

from dqkit.checks import judging
from dqkit.checks.history import RuleChoice, find_rule
from dqkit.checks.history.scans import TIMELESS
from dqkit.checks.history.timeline import Point, Timeline, left_out
from dqkit.checks.result import Result
from dqkit.core.durations import format_duration
from dqkit.core.errors import DefinitionError, DqError, SourceError
from dqkit.core.partitions import resolve
from dqkit.core.periods import Moment, moment, period_of
from dqkit.core.status import Status
from dqkit.core.tables import table_name
from dqkit.engine.scoped_table import ScopedTable
from dqkit.monitors import Monitor, Run, RunKind
from dqkit.monitors.places import dated_path
from dqkit.rules.base import Rule
from dqkit.rules.plan import Measurements
from dqkit.sources.open import open_source
from dqkit.workspace.database import StorageError
from dqkit.workspace.definitions import several
from dqkit.workspace.marks import Marks
from dqkit.workspace.problem_rows import ProblemRows
from dqkit.workspace.records import Recorder

_LONGEST_QUERY = 20_000
Made = tuple[Run, list[Point | None]]


class Running(ProblemRows, Marks):
    def run(
        self,
        monitor: str | Monitor,
        at: Moment | None = None,
        *,
        data: Any = None,
        raise_if_blocked: bool = False,
        task: str | None = None,
        task_owner: str | None = None,
    ) -> Run:
        """Check the period that holds `at`, record it, and alert. `data` is for a monitor with no table."""
        __tracebackhide__ = True
        saved = self._as_saved(monitor)
        blank = self._blank_run(saved, "run", at, task)
        run, kept = self._make(saved, blank, self._table_or(saved, data, blank.at))
        with self.transaction() as connection:
            self._note_change(Monitor, saved.name)
            Recorder(saved).write(connection, [(run, kept)])
            self._while_recording(connection, saved, run, task_owner)
        self._after_recording(saved, run)
        self._tidy()
        if raise_if_blocked:
            run.raise_if_blocked()
        return run

    def test_run(
        self,
        monitor: str | Monitor,
        at: Moment | None = None,
        *,
        rules: Iterable[RuleChoice] | RuleChoice | None = None,
        data: Any = None,
        source: str | None = None,
    ) -> Run:
        """A run that sends no alerts and is never a baseline. The monitor need not be saved.

        `rules` are new ones, or its own by name or position. `data` or `source` stands in for its table.
        """
        tried = (self._given(Monitor, monitor)).replace(enabled=True)
        if rules is not None:
            own = tried.rules
            tried = tried.replace(
                rules=[r if isinstance(r, Rule) else own[find_rule(own, r)] for r in several(rules)]
            )
        if data is not None and source is not None:
            raise DefinitionError("Give data= or source=, not both.")
        blank = self._blank_run(tried, "test", at)
        made = self._make(tried, blank, self.table_of(tried, source, blank.at) if data is None else data)
        with self.transaction() as connection:
            Recorder(tried).write(connection, [made])
        self._tidy()
        return made[0]

    def _tidy(self) -> None:
        with suppress(StorageError):  # The run is stored, and its verdict stands.
            self.expire_problem_rows()

    def _while_recording(
        self, connection: sa.Connection, monitor: Monitor, run: Run, task_owner: str | None
    ) -> None:
        """Called in the transaction that stores a run, though not a test run or a backfill."""

    def _after_recording(self, monitor: Monitor, run: Run) -> None:
        """Called once that transaction is committed."""

    def _as_saved(self, monitor: str | Monitor) -> Monitor:
        saved = self.monitor(monitor)
        if isinstance(monitor, Monitor) and saved not in (monitor, self._prepared(monitor)):
            raise DefinitionError(
                f"This is not the {saved.name!r} that is saved. Save it, or use ws.test_run."
            )
        return saved

    def _table_or(self, monitor: Monitor, data: Any, at: datetime) -> Any:
        if data is not None and monitor.table is not None:
            raise DefinitionError(
                f"The monitor {monitor.name!r} has a table of its own, and other data would spoil its "
                "history. Use ws.test_run(..., data=...)."
            )
        return self.table_of(monitor, at=at) if data is None else data

    def _make(
        self, monitor: Monitor, run: Run, table: Any, timelines: Mapping[str, Timeline] | None = None
    ) -> Made:
        began = perf_counter()
        if not monitor.enabled:
            results = [left_out(rule, "The monitor is disabled.") for rule in monitor.rules]
            return replace(run, results=results), [None] * len(results)
        enabled = [rule for rule in monitor.rules if rule.enabled]
        if timelines is None:
            timelines = self._timelines(monitor, run.period, run.period)
        try:
            source = open_source(table)
        except SourceError as error:
            measurements = {rule.metric_key: Measurements([error]) for rule in enabled}
            return self._judged(monitor, run, measurements, timelines, began)
        with ScopedTable(source, run.at, monitor.scope, opener=self.opener_of(monitor)) as scoped:
            measurements = {
                rule.metric_key: read for rule, read in zip(enabled, scoped.read(enabled), strict=True)
            }
            return self._judged(monitor, replace(run, scoped=scoped), measurements, timelines, began)

    def _blank_run(self, monitor: Monitor, kind: RunKind, at: Moment | None, task: str | None = None) -> Run:
        if not monitor.rules:
            raise DefinitionError(f"The monitor {monitor.name!r} has no rules to check. Add some.")
        started = self.now().astimezone(monitor.zone)
        scheduled = started if at is None else moment(at, monitor.zone)
        return Run(
            [],
            table_name(monitor.table_at(scheduled)) if dated_path(monitor.table) else monitor.table_label,
            scheduled,
            monitor.scope and resolve(monitor.scope, scheduled),
            monitor.policy,
            monitor=monitor.name,
            run_id=os.urandom(6).hex(),
            period=period_of(scheduled, monitor.every),
            started=started,
            kind=kind,
            task=task,
        )

    def _judged(
        self,
        monitor: Monitor,
        run: Run,
        measurements: Mapping[str, Measurements],
        timelines: Mapping[str, Timeline],
        began: float,
    ) -> Made:
        """`measurements` go by metric key. An enabled rule without any is one that a backfill leaves out."""
        results, kept = [], []
        for rule in monitor.rules:
            if rule.enabled and (read := measurements.get(rule.metric_key)):
                result, point = timelines[rule.metric_key].judge(
                    rule, read, run.period, _query(run.scoped, read)
                )
            else:
                result, point = left_out(rule, TIMELESS) if rule.enabled else judging.skipped(rule), None
            results.append(result)
            kept.append(point)
        run = replace(run, results=results)
        retention = self._retain(monitor, run)
        seconds = perf_counter() - began
        return replace(run, seconds=seconds, log=_log(run, retention, seconds)), kept


def _query(scoped: ScopedTable | None, measurements: Measurements) -> str:
    if scoped is None or not measurements.measures:
        return ""
    try:
        return scoped.runner.describe(measurements.measures)[:_LONGEST_QUERY]
    except DqError:
        return ""


def _log(run: Run, retention: Sequence[str], seconds: float) -> str:
    def line(result: Result) -> str:
        return f"{result.status}: {result.rule.label}: {result.message}"

    opening = f"{_clock(run.started)} Checking {run.table} as of {_clock(run.at)}"
    closing = f"{'Blocked' if run.blocked else 'Not blocked'}, after {format_duration(seconds)}."
    scope = f", in {run.partition}." if run.partition else "."
    told = [line(result) for result in run.results if result.status is not Status.PASSED]
    passed = f"{len(run.results) - len(told):,} of {len(run.results):,} passed."
    return "\n".join([opening + scope, *told, *retention, f"{passed} {closing}"])


def _clock(at: datetime) -> str:
    return at.isoformat(" ", "seconds")
