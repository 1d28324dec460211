"""How recent the data is, and whether days are missing from it."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache, partial

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Unit
from dqkit.core.periods import instant, moment
from dqkit.core.schema import Type
from dqkit.core.tables import LiveTable
from dqkit.expr import nodes as n
from dqkit.expr.conditions import conjuncts
from dqkit.expr.constants import before
from dqkit.rules.base import NONE_EXPECTED, OnColumn, OnValue
from dqkit.rules.casts import TIMELIKE, as_time, refusing_unreadable
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.plan import Measurements, Plan, RuleTable

_MOST_DAYS = 36_600
_CLOCK_SKEW, _LATEST_START = timedelta(minutes=5), timedelta(days=1)


class OnTime(OnValue):
    usual_dimension = "timeliness"
    accepts = TIMELIKE

    def no_times(self) -> MeasureError:
        return MeasureError(f"{self.measured!r} has no dates or times in it.")


class Freshness(OnTime):
    """The time from the newest value to the run, in seconds. Later values are passed over.

    >>> r.freshness("ordered_at", expect="< 6h")
    """

    kind = "freshness"
    phrase = "age of the newest {col}"
    counts = Unit.SECONDS
    splittable = False

    @property
    def reads_clock(self) -> bool:
        return True

    def plan(self, table: RuleTable) -> Plan:
        column = self.subject(table)
        times, missing = as_time(column), n.Missing(column)

        def age(rows: int, newest: date | None, undated: int) -> float:
            if newest is None and rows > undated:
                raise MeasureError(f"Every time in {self.measured!r} is after the run. Check the time zone.")
            if newest is None:
                raise self.no_times()
            return max((instant(table.at) - moment(newest, table.zone)).total_seconds(), 0.0)

        known = n.When(before(times, _start_of_future(table.at)), times)
        plan = Plan((n.Aggregate("max", known), n.Count(missing)), age, missing)
        return refusing_unreadable(plan, times, self.where, table)


class DateGaps(OnTime):
    """The number of days between the first and the last that have no row, and that `where` asks for.

    >>> r.date_gaps("ordered_at", expect="= 0")
    """

    kind = "date_gaps"
    phrase = "days missing from {col}"
    counts = Unit.COUNT

    def plan(self, table: RuleTable) -> Plan:
        column = self.subject(table)
        day, missing = n.Period(as_time(column), "1d"), n.Missing(column)

        asked_for = cache(partial(self.days_asked_for, table))

        def gaps(rows: int, first: datetime | None, last: datetime, undated: int, surplus: int) -> int:
            if first is None:
                raise self.no_times()
            span, filled = (last - first).days + 1, rows - undated - surplus
            asked = asked_for(first.date(), last.date()) if span > filled else None
            return max((span if asked is None else len(asked)) - filled, 0)

        needs = (n.Aggregate("min", day), n.Aggregate("max", day), n.Count(missing), n.Duplicates((day,)))
        return refusing_unreadable(Plan(needs, gaps, missing), as_time(column), self.where, table)

    def days_asked_for(self, table: RuleTable, first: date, last: date) -> set[date] | None:
        """The days that the parts of `where` on the column alone let through; None for all of them."""
        column = self.subject(table)
        parts = [part for part in conjuncts(self.where or "") if table.condition(part).columns == (column,)]
        if not parts or column.type is Type.TEXT or (last - first).days > _MOST_DAYS:
            return None
        times = pl.datetime_range(first, datetime.combine(last, time.max), "1h", eager=True)
        if column.type is Type.TIMESTAMP:
            zone = table.zone.key if column.zoned else None
            values = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        else:
            values = (
                times.dt.date() if column.type is Type.DATE else times.dt.strftime("%Y%m%d").cast(pl.Int64)
            )
        by = f"day of {column.name}"
        calendar = table.other(LiveTable(pl.DataFrame({column.name: values, by: times.dt.date()})))
        (found,) = calendar.read([RowCount(where=" and ".join(f"({part})" for part in parts), by=by)])
        days = set(found.keys[0]) if found.keys else set()
        # Both ends have rows, so a condition that rules them out is not about whole days or hours.
        return days if {first, last} <= days else None


def _start_of_future(scheduled: datetime) -> datetime:
    """A run starts later than it was scheduled, often after a load that stamped its rows meanwhile."""
    at, now = instant(scheduled), datetime.now(UTC)
    return ((now if at < now < at + _LATEST_START else at) + _CLOCK_SKEW).astimezone(scheduled.tzinfo)


class UndatedRows(OnColumn):
    """The number of rows in the whole table that have no time, and so are in no period. It expects none.

    >>> r.undated_rows("ordered_at")
    """

    kind = "undated_rows"
    phrase = "rows with no {col}"
    usual_dimension = "completeness"
    usual_threshold = NONE_EXPECTED
    accepts = TIMELIKE
    counts = Unit.COUNT
    needs_rows = False
    sliceable = False
    splittable = False
    scoped = False

    def plan(self, table: RuleTable) -> Measurements:
        # As a filter, an index or a file's statistics can answer without reading the other rows.
        (counted,) = table.moved(table.at, None, n.Missing(self.subject(table))).read([RowCount()])
        return Measurements(counted.values)
