"""Numeric summaries of a column."""

from decimal import Decimal
from typing import Any, ClassVar, Literal

from pydantic import Field

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Number, Unit
from dqkit.core.schema import NUMERIC, SPANS, Type
from dqkit.expr import nodes as n
from dqkit.rules.base import OnValue
from dqkit.rules.casts import refusing_unreadable
from dqkit.rules.plan import Plan, RuleTable
from dqkit.thresholds import Fixed
from dqkit.thresholds.limits import parse_limit


class Statistic(OnValue):
    usual_dimension = "accuracy"
    accepts = NUMERIC | SPANS | {Type.TEXT, Type.BOOLEAN}
    function: ClassVar[Literal["sum", "min", "max", "stddev", "quantile"]]

    @property
    def unit(self) -> Unit:
        """A duration or time of day is measured in seconds, and its limit may be written like `< 2h`."""
        timed = isinstance(self.expect, Fixed) and parse_limit(self.expect.normal).scale == "time"
        return Unit.SECONDS if timed else self.counts

    def plan(self, table: RuleTable) -> Plan:
        column = self.subject(table)
        value = column if column.type in NUMERIC else n.AsNumber(column)
        finish = self._in_seconds if column.type in SPANS else self.finish
        plan = Plan((self.aggregate(value), n.Count(n.Missing(column))), finish, n.Missing(column))
        return refusing_unreadable(plan, value, self.where, table)

    def _in_seconds(self, rows: int, microseconds: Any, missing: int) -> Number:
        return float(self.finish(rows, microseconds, missing)) / 1e6

    def aggregate(self, value: n.Value) -> n.Aggregate:
        return n.Aggregate(self.function, value)

    def finish(self, rows: int, value: Any, missing: int) -> Number:
        if value is None:
            too_few = "only one value" if rows > missing else "no values"
            raise MeasureError(f"{self.measured!r} has {too_few} to take the {self.kind} of.")
        if value != value:
            raise MeasureError(f"{self.measured!r} holds infinity, so it has no {self.kind}.")
        return value  # type: ignore[no-any-return]


class Sum(Statistic):
    """The exact total, which is 0 for no values.

    >>> r.sum("amount", expect=dq.Dynamic())
    >>> r.sum(expr="quantity * price", expect="> 0")
    """

    kind = "sum"
    phrase = "sum of {col}"
    function = "sum"
    additive = True

    def finish(self, rows: int, value: Any, missing: int) -> Number:
        if value is None and rows > missing:
            raise MeasureError(f"The sum of {self.measured!r} is too large for the source to hold.")
        return super().finish(rows, value or 0, missing)


class Mean(Statistic):
    """The average.

    >>> r.mean("amount", by="country", expect="between 20 and 200")
    """

    kind = "mean"
    phrase = "mean of {col}"
    function = "sum"

    def finish(self, rows: int, value: Any, missing: int) -> Number:
        total, count = super().finish(rows, value, missing), rows - missing
        # A float would round the mean of integers past 2^53.
        return (
            Decimal(total) / count if isinstance(total, int) and abs(total) > count << 53 else total / count
        )


class Min(Statistic):
    """The smallest value.

    >>> r.min("amount", expect=">= 0")
    """

    kind = "min"
    phrase = "min of {col}"
    function = "min"


class Max(Statistic):
    """The largest value.

    >>> r.max("amount", expect="< 5000")
    """

    kind = "max"
    phrase = "max of {col}"
    function = "max"


class Stddev(Statistic):
    """The sample standard deviation.

    >>> r.stddev("amount", expect="> 0")
    """

    kind = "stddev"
    phrase = "standard deviation of {col}"
    function = "stddev"


class Median(Statistic):
    """The middle value.

    >>> r.median("amount", expect="between 20 and 80")
    """

    kind = "median"
    phrase = "median of {col}"

    def aggregate(self, value: n.Value) -> n.Aggregate:
        return n.Aggregate("quantile", value, 0.5)


class Quantile(Statistic):
    """The value that a share of the others is below, interpolated linearly.

    >>> r.quantile("amount", 0.95, expect="< 400")
    """

    kind = "quantile"
    phrase = "quantile {q} of {col}"

    q: float = Field(kw_only=False, ge=0, le=1, title="Quantile", examples=[0.95])

    def aggregate(self, value: n.Value) -> n.Aggregate:
        return n.Aggregate("quantile", value, self.q)
