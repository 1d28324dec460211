"""Values and lengths within bounds."""

from datetime import date
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, NonNegativeInt, model_validator

from dqkit.core.errors import DefinitionError, MeasureError
from dqkit.core.periods import moment
from dqkit.core.schema import NUMERIC, SPANS, TEMPORAL, Column, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import any_of, unreadable
from dqkit.expr.constants import Written, above, below, read_number, read_span, read_time
from dqkit.rules.base import ValueRule
from dqkit.rules.casts import TEXTUAL, as_text, require_type
from dqkit.rules.fields import NO_BOUND, Bound, names_a_level
from dqkit.rules.plan import RuleTable


class Bounded(ValueRule):
    usual_dimension = "validity"

    low: Bound = Field(None, kw_only=False, title="At least")
    high: Bound = Field(None, kw_only=False, title="At most")

    def outside(self, value: n.Value, zone: ZoneInfo) -> list[n.Predicate]:
        sides = ((below, self.low), (above, self.high))
        return [side(value, bound, zone) for side, bound in sides if bound is not None]

    def describe(self) -> str:
        if self.low is None or self.high is None:
            bounds = f"at most {self.high}" if self.low is None else f"at least {self.low}"
        else:
            bounds = str(self.low) if self.low == self.high else f"between {self.low} and {self.high}"
        return f"{super().describe()} {bounds}"

    @model_validator(mode="after")
    def _bounds_agree(self) -> Self:
        if self.low is None and self.high is None:
            raise DefinitionError.of_field("low", "Give a lower bound, an upper bound or both.")
        if words := [end for end in ("low", "high") if names_a_level(getattr(self, end))]:
            if len(words) == 2:
                return self  # Only the column knows their order.
            problem = f"{getattr(self, words[0])!r} {NO_BOUND} For an ordered category, name both ends."
            raise DefinitionError.of_field(words[0], problem)
        if self.low is not None and self.high is not None:
            low, high = _in_one_type(self.low, self.high)
            if low > high:
                raise DefinitionError.of_field("high", f"{self.high} is below the lower bound, {self.low}.")
        return self


class Between(Bounded):
    """Each number, date, duration, time or ordered category is within inclusive bounds. Other text breaks it.

    >>> r.between("amount", 0, 5000)
    """

    kind = "between"
    phrase = "{col} is"
    accepts = NUMERIC | TEMPORAL | SPANS | {Type.TEXT}

    def problems(self, table: RuleTable) -> n.Predicate:
        column = self.subject(table)
        bounds = [bound for bound in (self.low, self.high) if bound is not None]
        if any(map(names_a_level, bounds)):
            return n.Not(n.InSet(column, self._levels(column)))
        numeric = all(read_number(bound) is not None for bound in bounds)
        if column.type not in SPANS and not numeric and not all(map(read_time, bounds)):
            raise MeasureError(f"{column.name!r} holds {column.type} values, not durations or times of day.")
        if column.type is Type.TEXT or (column.type is Type.INTEGER and not numeric):
            cast = n.AsNumber(column) if numeric else n.AsTime(column)
            return any_of([unreadable(cast), *self.outside(cast, table.zone)])
        return any_of(self.outside(column, table.zone))

    def _levels(self, column: Column) -> tuple[str, ...]:
        if not (levels := tuple(column.levels or ())):
            raise MeasureError(f"{column.name!r} is no ordered category, so words cannot bound it.")
        first, last = str(self.low), str(self.high)
        order = f"the order of {column.name!r}: {', '.join(levels)}"
        for bound in (first, last):
            if bound not in levels:
                raise MeasureError(f"{bound!r} has no place in {order}.")
        if not (within := levels[levels.index(first) : levels.index(last) + 1]):
            raise MeasureError(f"{last!r} comes before {first!r} in {order}.")
        return within


class Length(Bounded):
    """Each value's number of characters, or each list's number of elements, is within inclusive bounds.

    >>> r.length("country", 2, 2)
    """

    kind = "length"
    phrase = "length of {col} is"
    accepts = TEXTUAL | {Type.LIST, Type.JSON}

    low: NonNegativeInt | None = Field(None, kw_only=False, title="At least")
    high: NonNegativeInt | None = Field(None, kw_only=False, title="At most")

    def problems(self, table: RuleTable) -> n.Predicate:
        column = require_type(table.schema.opened(self.subject(table)), TEXTUAL | {Type.LIST}, self.kind)
        return any_of(
            self.outside(n.Length(column if column.type is Type.LIST else as_text(column)), table.zone)
        )


def _in_one_type(*bounds: Written) -> list[Any]:
    for read in (read_number, read_span, read_time):
        if None not in (values := list(map(read, bounds))):
            return [moment(each, ZoneInfo("UTC")) if isinstance(each, date) else each for each in values]
    raise DefinitionError.of_field("high", "Give two numbers or two dates or two durations, not one of each.")
