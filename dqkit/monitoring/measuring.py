"""Measuring a monitor's rules at the times of its runs: in one scan for all, where the scope allows."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from time import perf_counter
from typing import Any

from dqkit.checks.history.open_time import in_open_time
from dqkit.checks.history.scans import PeriodScan, spells_time
from dqkit.core.errors import DqError, NoSuchFile, SourceError
from dqkit.core.partitions import resolve
from dqkit.core.periods import Cycle, period_of, stamp
from dqkit.core.schema import TEMPORAL, Column, Type
from dqkit.definitions import Context
from dqkit.engine.scoped_table import ScopedTable, mentions_of
from dqkit.expr import nodes as n
from dqkit.expr import scopes
from dqkit.expr.build import all_of, is_zoned
from dqkit.expr.constants import during
from dqkit.monitoring.sources import opener_of, table_of
from dqkit.monitors import Monitor
from dqkit.monitors.places import dated_path
from dqkit.rules.base import Rule
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.plan import GroupKey, Measurements
from dqkit.sources.open import open_source

_ROWS = RowCount()
Known = Mapping[int, dict[str, Measurements]]
"""What is already measured of the last runs, by the stamp of their time and by metric key."""
_Split = tuple[tuple[n.Value, ...], n.Predicate | None, list[GroupKey]]
"""What to group by, the rows that any of the periods takes, and each period's key."""


@dataclass(frozen=True)
class MeasuredRun:
    """One run's measurements by metric key. `rows` are in its scope, if they were counted."""

    at: datetime
    scoped: ScopedTable | None
    measurements: dict[str, Measurements]
    rows: int | None
    began: float

    @property
    def error(self) -> SourceError | None:
        """Why the table could not be read."""
        values = (value for each in self.measurements.values() for value in each.values[:1])
        return next((value for value in values if isinstance(value, SourceError)), None)


def timed_rules(monitor: Monitor) -> list[Rule]:
    """The enabled rules whose measurement depends on the run's time, and so can be taken for the past."""
    dated = dated_path(monitor.table)
    return [
        rule
        for rule in monitor.rules
        if rule.enabled and monitor.enabled
        if dated or spells_time(rule) or (monitor.has_dated_scope and rule.scoped)
    ]


def measure_once(
    ws: Context, monitor: Monitor, table: Any, rules: Sequence[Rule], at: datetime
) -> MeasuredRun:
    """Leaves the table open. One that cannot be opened is every rule's error, and a dated file that is
    not there has no rows.
    """
    began = perf_counter()
    try:
        source = open_source(table, mentions=mentions_of(rules, monitor.full_scope))
    except SourceError as error:
        rows = 0 if isinstance(error, NoSuchFile) and dated_path(monitor.table) else None
        return MeasuredRun(at, None, {rule.metric_key: Measurements([error]) for rule in rules}, rows, began)
    scoped = ScopedTable(source, at, monitor.full_scope, opener=opener_of(ws, monitor))
    asked = _with_row_count(monitor, rules)
    with ExitStack() as on_failure:
        on_failure.enter_context(scoped)
        read = {rule.metric_key: each for rule, each in zip(asked, scoped.read(asked), strict=True)}
        measured = _measured(monitor, scoped, rules, read, began)
        on_failure.pop_all()
    return measured


def measure_each(
    ws: Context,
    monitor: Monitor,
    table: Any,
    rules: Sequence[Rule],
    moments: Sequence[datetime],
    known: Known | None = None,
) -> Generator[MeasuredRun, None, None]:
    if dated_path(monitor.table):
        for at in moments:
            measured = measure_once(ws, monitor, table_of(ws, monitor, at=at), rules, at)
            with measured.scoped or nullcontext():
                yield measured
        return
    with ScopedTable(open_source(table), moments[0], opener=opener_of(ws, monitor)) as whole:
        split, within, keys = _split(whole, monitor.full_scope, moments) or (None, None, [()] * len(moments))
        if known and split:
            unknown = [at for at in moments if stamp(at) not in known] or moments[:1]
            _, within, _ = _split(whole, monitor.full_scope, unknown) or (None, within, None)
        scan = PeriodScan(whole.moved(whole.at, None, within), _with_row_count(monitor, rules), split)
        for at, key in zip(moments, keys, strict=True):
            began, scoped = perf_counter(), whole.moved(at, monitor.full_scope)
            read = (known or {}).get(stamp(at)) or scan.read(key, scoped.partition, lambda: scoped)  # noqa: B023
            yield _measured(monitor, scoped, rules, read, began)


def _with_row_count(monitor: Monitor, rules: Sequence[Rule]) -> list[Rule]:
    """The count tells closed days. A whole table that no rule scans is not scanned just for that."""
    scanned = any(rule.scoped and rule.sliceable for rule in rules)
    return [*rules, _ROWS] if scanned or monitor.has_dated_scope or dated_path(monitor.table) else list(rules)


def _measured(
    monitor: Monitor, scoped: ScopedTable, rules: Sequence[Rule], read: dict[str, Measurements], began: float
) -> MeasuredRun:
    counted = read.get(_ROWS.metric_key)
    rows = counted.values[0] if counted and isinstance(counted.values[0], int) else None
    found = {r.metric_key: in_open_time(r, read[r.metric_key], lambda: scoped, monitor.closed) for r in rules}
    return MeasuredRun(scoped.at, scoped, found, rows, began)


def _split(table: ScopedTable, scope: str | None, moments: Sequence[datetime]) -> _Split | None:
    if not scope:
        return None
    resolved = [resolve(scope, at) for at in moments]
    try:
        if periods := list(filter(None, (scopes.period_named(each, table.zone) for each in resolved))):
            return _by_period(table, periods)
        return _by_partition(table, resolved)
    except DqError:
        return None


def _by_period(table: ScopedTable, periods: list[scopes.During]) -> _Split | None:
    column, first, every, rest = periods[0]
    if any(each.rest != rest for each in periods):
        return None
    value = scopes.time_value(table.schema.find(column), every)
    end = scopes.period_span(value, periods[-1].start, every)[1]
    within = all_of(
        scopes.between_times(value, first, end), scopes.bind_scope(rest, table.schema, table.zone)
    )
    in_utc = every == "1h" and is_zoned(value)
    starts = (each.start.astimezone(UTC) if in_utc else each.start for each in periods)
    return (n.Period(value, every),), within, [(start.replace(tzinfo=None),) for start in starts]


def _by_partition(table: ScopedTable, resolved: list[str]) -> _Split | None:
    partitions = list(map(scopes.partition_pairs, resolved))
    if None in partitions:
        return None
    parts = [
        _part(table, table.schema.find(pairs[0][0]), [value for _, value in pairs])
        for pairs in zip(*filter(None, partitions), strict=True)
    ]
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
    starts = [period_of(start, cycle).replace(tzinfo=None) for start, _ in spans]
    return n.Period(column, cycle), within, starts
