"""Judging a monitor's runs in order, each against its record and the runs before it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from time import perf_counter
from typing import Any

from dqkit import store
from dqkit.checks import judging
from dqkit.checks.history.circumstances import REPEATED_HOUR, Circumstances, closed_at
from dqkit.checks.history.scans import TIMELESS
from dqkit.checks.history.timeline import Point, looks_back
from dqkit.checks.result import Result
from dqkit.core.durations import format_duration
from dqkit.core.errors import DqError
from dqkit.core.periods import is_repeated, moment, period_of, shift, stamp
from dqkit.core.status import Status
from dqkit.definitions import Context
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import scopes
from dqkit.monitoring.measuring import MeasuredRun, measure_each
from dqkit.monitoring.problem_rows import keep_problem_rows
from dqkit.monitoring.timelines import filled_periods, timelines_of
from dqkit.monitors import Monitor, Run
from dqkit.monitors.places import dated_path
from dqkit.rules.plan import Measurements
from dqkit.store.runs import Recorder
from dqkit.thresholds.closing import LearnedCalendar

_LONGEST_QUERY = 20_000
_LONGEST_LAG = timedelta(days=2)
"""A scope that starts earlier than this before its run may be a window of several days."""
Made = tuple[Run, list[Point | None]]


class Judge:
    """For the runs from the time `first` to `last`. `table` is where closed days are looked for."""

    def __init__(self, ws: Context, monitor: Monitor, table: Any, first: datetime, last: datetime) -> None:
        self._ws, self._monitor, self._table, self._at = ws, monitor, table, first
        self._timelines, self._lag = timelines_of(ws, monitor, first, last), monitor.lag(first)
        self._by_period = monitor.has_dated_scope or bool(dated_path(monitor.table))
        self._recorder = Recorder(ws.database, monitor)
        self._calendar: LearnedCalendar | None = None
        self._was_empty = store.points.was_empty(ws.database, monitor)
        self._filled: dict[int, bool] = {}
        self._looked_at: dict[datetime, bool] = {}

    def judge(self, blank: Run, measured: MeasuredRun, explain: bool = False) -> Made:
        """A finished run. With `explain`, its failures have their causes."""
        run, kept = self.verdicts(blank, measured)
        if explain and run.status.failed:
            from dqkit.checks.explain.diagnosis import diagnosed

            run = replace(
                run, results=diagnosed(run.results, run.scoped, run.period, run.size, measured.error)
            )
        return self.finish((run, kept), measured.began)

    def verdicts(self, blank: Run, measured: MeasuredRun) -> Made:
        """An enabled rule that was not measured is one that has no past."""
        circumstances, results, kept = self._circumstances(blank, measured), [], []
        for rule in self._monitor.rules:
            if rule.enabled and (read := measured.measurements.get(rule.metric_key)):
                timeline, query = self._timelines[rule.metric_key], _query(measured.scoped, read)
                result, point = circumstances.judge(timeline, rule, read, blank.period, query)
            else:
                result, point = (
                    judging.skipped(rule, TIMELESS) if rule.enabled else judging.skipped(rule),
                    None,
                )
            results.append(result)
            kept.append(point)
        return replace(blank, results=results, scoped=measured.scoped, size=measured.rows), kept

    def finish(self, made: Made, began: float) -> Made:
        """Keeps the run's problem rows, writes its log, and makes it a baseline for the runs to come."""
        run, kept = made
        retention = keep_problem_rows(self._ws, self._monitor, run)
        for result, point in zip(run.results, kept, strict=True):
            if looks_back(result.rule):
                self._timelines[result.rule.metric_key].add(run.period, result, point)
        if run.size is not None and self._monitor.every in ("1h", "1d"):
            self._filled[stamp(run.period)] = run.size > 0
            self._was_empty |= not run.size
            if self._calendar:
                self._calendar.add(self._of_data(run.period).replace(tzinfo=None), run.size > 0)
        seconds = perf_counter() - began
        return replace(run, seconds=seconds, log=_log(run, retention, seconds)), kept

    def record(self, made: Sequence[Made]) -> None:
        """What had to be judged again on the way is stored too, so that the next run need not."""
        with self._ws.database.transaction():
            self._recorder.write(made)
            if made[0][0].kind == "test":
                return
            for rule in self._monitor.rules:
                if (timeline := self._timelines.get(rule.metric_key)) and timeline.replayed:
                    store.points.settle(self._ws.database, self._monitor.series(rule), timeline.replayed)
                    timeline.replayed.clear()

    def _circumstances(self, run: Run, measured: MeasuredRun) -> Circumstances:
        if measured.rows is None:
            return Circumstances()
        monitor, period, empty = self._monitor, self._of_data(run.period), measured.rows == 0
        self._at = run.at
        # Days that are named say when no rows come. A table that gathers its rows is not empty even then.
        one_day = self._by_period and run.period - period <= _LONGEST_LAG
        told_applies = one_day or (empty and (self._by_period or monitor.table is None))
        told = monitor.closed if told_applies else None
        closed = closed_at(period, monitor.every, empty, told, lambda: self._learned(empty))
        blurred = (
            monitor.every == "1h"
            and is_repeated(period)
            and self._by_period
            and not _pins_hour(measured.scoped)
        )
        return Circumstances(closed, empty, REPEATED_HOUR if blurred else None)

    def _learned(self, empty: bool) -> LearnedCalendar:
        if self._calendar is None:
            if not empty and not self._was_empty:
                return LearnedCalendar({})  # A table that was never empty has no closed days to work out.
            record = {
                self._of_data(datetime.fromtimestamp(period, self._monitor.zone)).replace(tzinfo=None): filled
                for period, filled in (filled_periods(self._ws, self._monitor) | self._filled).items()
            }
            around = self._look_at if self._by_period else None
            self._calendar = LearnedCalendar(record, around, self._monitor.every == "1h")
        return self._calendar

    def _look_at(self, starts: list[datetime]) -> dict[datetime, bool]:
        """Whether the table has rows in the periods that start at these times."""
        monitor = self._monitor
        into_period = self._at.replace(tzinfo=None) - period_of(self._at, monitor.every).replace(tzinfo=None)
        if new := [start for start in starts if start not in self._looked_at]:
            runs = [
                shift(moment(start, monitor.zone), monitor.every, self._lag) + into_period for start in new
            ]
            try:
                found = list(measure_each(self._ws, monitor, self._table, [], runs))
            except DqError:
                return {}
            self._looked_at |= {start: bool(each.rows) for start, each in zip(new, found, strict=True)}
        return {start: self._looked_at[start] for start in starts}

    def _of_data(self, period: datetime) -> datetime:
        return shift(period, self._monitor.every, -self._lag)


def _pins_hour(scoped: ScopedTable | None) -> bool:
    """Whether the scope picks its hour by a column that has a zone."""
    if scoped is None or scoped.partition is None:
        return False
    period = scopes.period_named(scoped.partition, scoped.zone)
    names = (
        [period.column] if period else [name for name, _ in scopes.partition_pairs(scoped.partition) or ()]
    )
    return any(scoped.schema.find(name).zoned for name in names)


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
    return "\n".join([opening + scope, *run.remarks, *told, *retention, f"{passed} {closing}"])


def _clock(at: datetime) -> str:
    return at.isoformat(" ", "seconds")
