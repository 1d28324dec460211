"""How recent the data is, and whether days are missing from it."""

from datetime import date, datetime

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Unit
from dqkit.core.periods import instant, moment
from dqkit.expr import nodes as n
from dqkit.rules.base import OnColumn
from dqkit.rules.casts import TIMELIKE, as_time, refusing_unreadable
from dqkit.rules.plan import Context, Plan


class OnTime(OnColumn):
    usual_dimension = "timeliness"
    accepts = TIMELIKE

    def no_times(self) -> MeasureError:
        return MeasureError(f"{self.col!r} has no dates or times in it.")


class Freshness(OnTime):
    """The time from the newest value to the run, in seconds. A date counts from its midnight.

    >>> r.freshness("ordered_at", expect="< 6h")
    """

    kind = "freshness"
    phrase = "age of the newest {col}"
    counts = Unit.SECONDS
    splittable = False

    @property
    def reads_clock(self) -> bool:
        return True

    def plan(self, table: Context) -> Plan:
        column = self.subject(table)

        def age(rows: int, newest: date | None) -> float:
            if newest is None:
                raise self.no_times()
            return (instant(table.at) - instant(moment(newest, table.zone))).total_seconds()

        plan = Plan((n.Aggregate("max", as_time(column)),), age, n.Missing(column))
        return refusing_unreadable(plan, as_time(column), self, table)


class DateGaps(OnTime):
    """The number of days between the first and the last that have no row.

    >>> r.date_gaps("ordered_at", expect="= 0")
    """

    kind = "date_gaps"
    phrase = "days missing from {col}"
    counts = Unit.COUNT

    def plan(self, table: Context) -> Plan:
        column = self.subject(table)
        day, missing = n.Period(as_time(column), "1d"), n.Missing(column)

        def gaps(rows: int, first: datetime | None, last: datetime, undated: int, surplus: int) -> int:
            if first is None:
                raise self.no_times()
            return (last - first).days + 1 - (rows - undated - surplus)

        needs = (n.Aggregate("min", day), n.Aggregate("max", day), n.Count(missing), n.Duplicates((day,)))
        return refusing_unreadable(Plan(needs, gaps, missing), as_time(column), self, table)
