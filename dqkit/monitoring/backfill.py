"""Filling in a monitor's past, exactly as running each period in order would."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from threading import Event
from time import perf_counter
from typing import Any

from dqkit.checks.history.scans import PeriodScan, Progress, listed_moments, reporting, spells_time
from dqkit.checks.history.timeline import Timeline
from dqkit.core.errors import DefinitionError, DqError
from dqkit.core.numbers import plural
from dqkit.core.partitions import resolve
from dqkit.core.periods import Cycle, Moment, moment, period_of
from dqkit.core.schema import TEMPORAL, Column, Type
from dqkit.definitions import Context
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr import scopes
from dqkit.expr.build import all_of
from dqkit.expr.constants import during
from dqkit.monitoring.marks import timelines_of
from dqkit.monitoring.problem_rows import tidy
from dqkit.monitoring.running import Made, as_saved, judged, measure_and_judge, table_or
from dqkit.monitoring.sources import opener_of, table_of
from dqkit.monitors import Monitor, Run
from dqkit.monitors.places import dated_path
from dqkit.monitors.run import blank_run
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey
from dqkit.sources.open import open_source
from dqkit.store.runs import Recorder

_SECONDS_BETWEEN_COMMITS = 0.5


@dataclass(frozen=True)
class Backfill:
    """`skipped` are the rules that measure the same whatever the run's time, and so were left out."""

    monitor: str
    runs: Sequence[Run]
    skipped: Sequence[Rule]
    cancelled: bool = False

    def __repr__(self) -> str:
        counts = Counter(run.status for run in sorted(self.runs, key=lambda run: -run.status.rank))
        tally = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        lead = "Cancelled after" if self.cancelled else "Backfilled"
        lines = [f"{lead} {plural(len(self.runs), 'period')} of {self.monitor}" + f": {tally}" * bool(tally)]
        lines += [f"  Skipped {rule.label!r}, which measures only today's table." for rule in self.skipped]
        return "\n".join(lines)


def backfill(
    ws: Context,
    monitor: str | Monitor,
    start: Moment,
    end: Moment,
    *,
    data: Any = None,
    progress: Progress = None,
    cancel: Event | None = None,
) -> Backfill:
    """Run each period from the `at` of `start` to that of `end`, and send no alerts.

    Setting `cancel`, or an interrupt, stops it and keeps the periods that are done.
    """
    saved = as_saved(ws, monitor)
    moments = listed_moments(moment(start, saved.zone), moment(end, saved.zone), saved.every)
    table = table_or(ws, saved, data, moments[0])
    enabled = [rule for rule in saved.rules if rule.enabled and saved.enabled]
    dated = dated_path(saved.table)
    timed = [r for r in enabled if dated or spells_time(r) or (saved.has_dated_scope and r.scoped)]
    if not timed:
        raise DefinitionError(
            f"No enabled rule of {saved.name!r} depends on the run's time, so a backfill would record "
            "today's table as the past. Give it a scope like ds=$[yyyymmdd-1], or use dq.backtest."
        )
    first, last = (period_of(at, saved.every) for at in (moments[0], moments[-1]))
    timelines = timelines_of(ws, saved, first, last)
    made = (
        _table_by_table(ws, saved, moments, timelines)
        if dated
        else _in_one_table(ws, saved, table, timed, moments, timelines)
    )
    with reporting(progress, len(moments), f"Backfill of {saved.name}") as report, closing(made):
        runs = _record(ws, saved, _remembered(made, timelines, cancel), report)
    tidy(ws)
    return Backfill(
        saved.name, runs, [rule for rule in enabled if rule not in timed], len(runs) < len(moments)
    )


def _table_by_table(
    ws: Context, monitor: Monitor, moments: list[datetime], timelines: Mapping[str, Timeline]
) -> Generator[Made, None, None]:
    for at in moments:
        blank = blank_run(monitor, "backfill", ws.now(), at)
        yield measure_and_judge(ws, monitor, blank, table_of(ws, monitor, at=at), timelines)


def _in_one_table(
    ws: Context,
    monitor: Monitor,
    table: Any,
    rules: list[Rule],
    moments: list[datetime],
    timelines: Mapping[str, Timeline],
) -> Generator[Made, None, None]:
    with ScopedTable(open_source(table), moments[0], opener=opener_of(ws, monitor)) as whole:
        split, within, keys = _split(whole, monitor.scope, moments) or (None, None, [()] * len(moments))
        scan = PeriodScan(whole.moved(whole.at, None, within), rules, split)
        for at, key in zip(moments, keys, strict=True):
            began, scoped = perf_counter(), whole.moved(at, monitor.scope)
            blank = replace(blank_run(monitor, "backfill", ws.now(), at), scoped=scoped)
            measurements = scan.read(key, scoped.partition, lambda: scoped)  # noqa: B023
            yield judged(ws, monitor, blank, measurements, timelines, began)


def _record(
    ws: Context, monitor: Monitor, periods: Iterator[Made], report: Callable[[int], object]
) -> list[Run]:
    """Commits many runs at once, and what is left over however the work ends."""
    recorder, committed = Recorder(ws.database, monitor), perf_counter()
    runs: list[Run] = []
    waiting: list[Made] = []

    def commit() -> None:
        batch, waiting[:] = list(waiting), []
        recorder.write(batch)

    try:
        for made in periods:
            waiting.append(made)
            runs.append(made[0])
            if perf_counter() - committed > _SECONDS_BETWEEN_COMMITS:
                commit()
                committed = perf_counter()
            report(len(runs))
    finally:
        if waiting:
            commit()
    return runs


def _remembered(
    periods: Iterator[Made], timelines: Mapping[str, Timeline], cancel: Event | None
) -> Iterator[Made]:
    """Makes each period a baseline before the next is judged."""
    while not (cancel and cancel.is_set()) and (made := next(periods, None)):
        run, kept = made
        for result, point in zip(run.results, kept, strict=True):
            timelines[result.rule.metric_key].add(run.period, result, point)
        yield made


def _split(
    table: ScopedTable, scope: str | None, moments: Sequence[datetime]
) -> tuple[tuple[n.Value, ...], n.Predicate | None, list[GroupKey]] | None:
    """For a key=value scope: what to group by, the rows that any period takes, and each period's key."""
    partitions = [scopes.partition_pairs(resolve(scope, at)) for at in moments] if scope else [None]
    if None in partitions:
        return None
    try:
        parts = [
            _part(table, table.schema.find(pairs[0][0]), [value for _, value in pairs])
            for pairs in zip(*filter(None, partitions), strict=True)
        ]
    except DqError:
        return None
    if None in parts:
        return None
    values, limits, keys = zip(*filter(None, parts), strict=True)
    return values, all_of(*limits), list(zip(*keys, strict=True))


def _part(
    table: ScopedTable, column: Column, spelled: list[str]
) -> tuple[n.Value, n.Predicate, list[Any]] | None:
    if column.type not in TEMPORAL:
        equals = [scopes.partition_predicate(column, value, table.zone) for value in spelled]
        keys = [each.constant for each in equals if isinstance(each, n.Compare)]
        usable = len(keys) == len(spelled) and column.type is not Type.FLOAT
        return (column, n.InSet(column, tuple(dict.fromkeys(keys))), keys) if usable else None
    spans = [span for value in spelled if (span := scopes.time_span(value, table.zone))]
    digits = {sum(map(str.isdigit, value)) for value in spelled}
    cycles: dict[int, Cycle] = {6: "1mo", 8: "1d"}
    if column.type is Type.TIMESTAMP and not column.zoned:
        cycles[10] = "1h"
    if len(spans) < len(spelled) or len(digits) > 1 or not (cycle := cycles.get(digits.pop())):
        return None
    within = during(column, min(start for start, _ in spans), max(end for _, end in spans))
    return (
        n.Period(column, cycle),
        within,
        [period_of(start, cycle).replace(tzinfo=None) for start, _ in spans],
    )
