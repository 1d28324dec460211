"""Freshness and missing days, counted over the days on which the table is open."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache

from dqkit.core.errors import DqError
from dqkit.core.numbers import Number
from dqkit.core.periods import instant, moment
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.rules.base import Rule
from dqkit.rules.casts import as_time
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.kinds.timeliness import DateGaps, Freshness
from dqkit.rules.plan import GroupKey, Measurements
from dqkit.thresholds.closing import LearnedCalendar
from dqkit.thresholds.days_off import told_closed

_DAY = timedelta(days=1)
_MOST_DAYS = 3_660
"""Closed days are looked for no further back than this."""


def in_open_time(
    rule: Rule, measured: Measurements, table: Callable[[], ScopedTable], closed: tuple[str, ...] | None
) -> Measurements:
    """Unless `closed` names the days, they are learned from the rule's own column, at the cost of a scan."""
    if not isinstance(rule, Freshness | DateGaps):
        return measured
    if not any(value > 0 for value in measured.values if not isinstance(value, DqError)):
        return measured
    scoped = table()

    @cache
    def days_with_rows(where: str | None) -> dict[GroupKey, set[date]]:
        day = n.Period(as_time(rule.subject(scoped)), "1d")
        found = defaultdict(set)
        split: tuple[n.Value, ...] = (day, *rule.groups(scoped))
        if where:
            split += (scoped.condition(where),)
        for start, *key in scoped.read_split([RowCount()], split).keys:
            if where and not key.pop():
                continue
            if start is not None and start.date() <= scoped.at.date():
                found[tuple(key)].add(start.date())
        return found

    @cache
    def calendar() -> LearnedCalendar:
        filled = set[date]().union(*days_with_rows(None).values())
        span = _days(min(filled), max(filled)) if filled else ()
        record = {datetime.combine(day, time()): day in filled for day in span}
        return LearnedCalendar(record, lambda times: record)

    @cache
    def is_closed(day: date) -> bool:
        return bool(told_closed(closed, day) if closed else calendar().closed(datetime.combine(day, time())))

    def age(seconds: Number, key: GroupKey) -> Number:
        now = instant(scoped.at)
        newest = now - timedelta(seconds=min(float(seconds), _MOST_DAYS * 86_400))
        first, today = newest.astimezone(scoped.zone).date(), scoped.at.date()
        # Within a day of the newest row nothing is overdue yet, and learning is not worth a scan.
        days = _days(first + _DAY, today) if closed or today - first > _DAY else ()
        spans = (
            (instant(moment(each, scoped.zone)) for each in (day, day + _DAY))
            for day in days
            if is_closed(day)
        )
        return float(seconds) - sum((min(end, now) - start).total_seconds() for start, end in spans)

    def gaps(count: Number, key: GroupKey) -> Number:
        if not count or not (filled := days_with_rows(rule.where).get(key)):
            return count
        assert isinstance(rule, DateGaps)
        asked = rule.days_asked_for(scoped, min(filled), max(filled))
        missing = (asked or set(_days(min(filled), max(filled)))) - filled
        return max(int(count) - sum(map(is_closed, sorted(missing))), 0)

    adjust = age if isinstance(rule, Freshness) else gaps
    values = [
        value if isinstance(value, DqError) else adjust(value, key)
        for value, key in zip(measured.values, measured.group_keys(), strict=True)
    ]
    if values == measured.values:
        return measured
    return replace(
        measured, values=values, note=", ".join(filter(None, [measured.note, "without closed days"]))
    )


def _days(first: date, last: date) -> Iterator[date]:
    return (last - back * _DAY for back in range(min((last - first).days, _MOST_DAYS), -1, -1))
