"""The two sets of rows that a change is measured between."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from dqkit.checks.explain.segments import rows_of
from dqkit.checks.judging import name_group
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError, DqError
from dqkit.core.numbers import Unit, plural
from dqkit.core.partitions import depends_on_time, resolve
from dqkit.core.periods import Cycle, shift
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr import scopes
from dqkit.expr.build import all_of, any_of
from dqkit.rules.base import Rule
from dqkit.sources.open import open_source
from dqkit.thresholds.baselines import PastValue, parse_baseline

_STEPS: tuple[tuple[Cycle, int], ...] = (("1h", 1), ("1d", 1), ("1w", 1), ("1mo", 1), ("1mo", 12))
_NAMED_BASELINE = re.compile(r"\s*(?:previous|month_start|(?:avg_)?[0-9]+[dh])\s*", re.IGNORECASE)
_MOST_POOLED = 200


@dataclass(frozen=True)
class Sides:
    """`before` pools this many `parts`, so its counts and sums are that many times too large.

    `fallback` is one of those parts alone, for a metric that cannot be pooled, and `pool` picks them all.
    """

    now: ScopedTable
    before: ScopedTable
    now_name: str
    before_name: str
    parts: int = 1
    fallback: "Sides | None" = None
    pool: n.Predicate | None = None


def sides(scoped: ScopedTable, result: Result, period: datetime | None, against: Any) -> Sides | None:
    """With `by`, both sides are the worst group; with no baseline, the other groups serve as one."""
    found = _whole_sides(scoped, result, period, against)
    rule = result.rule
    if result.groups is None:
        return found
    key, columns = _worst_group(result), rule.groups(scoped)

    def narrowed(side: ScopedTable, pool: n.Predicate | None = None, inside: bool = True) -> ScopedTable:
        group = all_of(*map(rows_of, rule.groups(side), key))
        assert group is not None
        return side.moved(side.at, side.scope, all_of(pool, group if inside else n.Not(group)))

    def of_group(whole: Sides) -> Sides:
        now_name = ", ".join(filter(None, [scoped.partition, name_group(rule.by, key)]))
        fallback = whole.fallback and of_group(whole.fallback)
        return replace(
            whole,
            now=narrowed(scoped),
            before=narrowed(whole.before, whole.pool),
            now_name=now_name,
            fallback=fallback,
        )

    if found or (others := result.groups.height - 1) < 1:
        return found and of_group(found)
    named = f"the {plural(others, 'other group')} of {', '.join(column.name for column in columns)}"
    return Sides(narrowed(scoped), narrowed(scoped, inside=False), name_group(rule.by, key), named, others)


def _worst_group(result: Result) -> tuple[Any, ...]:
    """The one that the result reports."""
    groups = result.by_group
    assert groups is not None
    counted = result.rule.unit is Unit.VIOLATIONS
    listed = zip(groups.group_keys(), groups.statuses, groups.values, strict=True)
    return max(
        listed, key=lambda each: (each[1].rank, (each[2] or 0) if counted else each[2] == result.value)
    )[0]


def _whole_sides(scoped: ScopedTable, result: Result, period: datetime | None, against: Any) -> Sides | None:
    if against is None:
        return _usual_sides(scoped, result, period)
    if not isinstance(against, str):
        return _against(scoped, ScopedTable(open_source(against), scoped.at))
    if not _NAMED_BASELINE.fullmatch(against):
        return _against(scoped, scoped.moved(scoped.at, against))
    if found := _named(scoped, result.rule, parse_baseline(against)):
        return found
    raise DefinitionError(
        f"against={against!r} needs a scope with a date in it, such as 'ds=$[yyyymmdd-1]' or 'ds=20260301'. "
        "Or give against= a scope, or another table."
    )


def _usual_sides(scoped: ScopedTable, result: Result, period: datetime | None) -> Sides | None:
    """The baseline that decided the verdict, or else the earlier partition nearest to what was expected."""
    if judged := [each for each in result.comparisons if each.value is not None]:
        decisive = max(judged, key=lambda each: (each.status.rank, abs(each.change or 0)))
        if decisive.period is None or period is None:
            return _named(scoped, result.rule, parse_baseline(decisive.baseline))
        return _at(scoped, scoped.at - (period - decisive.period))
    previous = _named(scoped, result.rule, parse_baseline("previous"))
    if previous is None or result.expected is None or result.by_group:
        return previous
    earlier = (_at(scoped, scoped.at - timedelta(days=days)) for days in (1, 7, 14))
    distinct = {each.before_name: each for each in (previous, *earlier) if each}

    def surprise(candidate: Sides) -> float:
        value = candidate.before.read([result.rule])[0].values[0]
        return float("inf") if isinstance(value, DqError) else abs(float(value) - (result.expected or 0))

    return min(distinct.values(), key=surprise)


def _named(scoped: ScopedTable, rule: Rule, baseline: PastValue) -> Sides | None:
    at = scoped.at
    if baseline.kind == "previous":
        return next(filter(None, (_at(scoped, shift(at, cycle, -count)) for cycle, count in _STEPS)), None)
    if baseline.kind == "average":
        return _pooled(scoped, rule, baseline.count)
    if baseline.kind == "month_start":
        return _at(scoped, at.replace(day=1))
    return _at(scoped, shift(at, "1h" if baseline.kind == "hours" else "1d", -baseline.count))


def _pooled(scoped: ScopedTable, rule: Rule, days: int) -> Sides | None:
    """Every partition of those days that has rows, as one scope."""
    hourly = len({_partition_at(scoped, shift(scoped.at, "1h", -hours)) for hours in (0, 1, 2)}) == 3
    steps = range(1, min(days * (24 if hourly else 1), _MOST_POOLED) + 1)
    earlier = (_at(scoped, shift(scoped.at, "1h" if hourly else "1d", -step)) for step in steps)
    parts = {
        n.Count(scopes.bind_scope(each.before.partition, scoped.schema, scoped.zone)): each
        for each in earlier
        if each
    }
    if not parts:
        return None

    def pool(counts: Iterable[n.Count]) -> n.Predicate:
        return any_of(count.predicate for count in counts if count.predicate)

    sizes = scoped.moved(scoped.at, None, pool(parts)).runner.measure([n.ROWS, *parts]).values
    filled = [count for count in parts if sizes[count][0]] or list(parts)
    if rule.reads_clock or len(filled) == 1:
        return parts[filled[0]]
    named = f"the average of {plural(len(filled), 'earlier partition')}"
    before = scoped.moved(scoped.at, None, pool(filled))
    return Sides(scoped, before, scoped.partition or "", named, len(filled), parts[filled[0]], pool(filled))


def _at(scoped: ScopedTable, at: datetime) -> Sides | None:
    """None if the scope picks the same rows at that time."""
    partition = _partition_at(scoped, at)
    return None if partition == scoped.partition else _against(scoped, scoped.moved(at, partition))


def _against(scoped: ScopedTable, before: ScopedTable) -> Sides:
    other = "the whole table" if before.source is scoped.source else "the other table"
    return Sides(scoped, before, scoped.partition or "", before.partition or other)


def _partition_at(scoped: ScopedTable, at: datetime) -> str | None:
    """A scope that spells out its date, as ds=20260301 does, moves as far as the time does."""
    if scoped.scope and depends_on_time(scoped.scope):
        return resolve(scoped.scope, at)
    pairs = scopes.partition_pairs(scoped.partition or "") or []
    dated = [(value, span) for _, value in pairs if (span := _span(value, scoped))]
    if len(dated) != 1 or not scoped.partition:
        return scoped.partition
    value, (start, _) = dated[0]
    digits = iter(f"{start - (scoped.at - at):%Y%m%d%H%M%S}")
    return scoped.partition.replace(value, re.sub("[0-9]", lambda _: next(digits), value))


def _span(value: str, scoped: ScopedTable) -> tuple[datetime, datetime] | None:
    """Four digits alone are as likely to be a store's number as a year."""
    return scopes.time_span(value, scoped.zone) if re.match("(?:19|20)[0-9]{2}.", value) else None
