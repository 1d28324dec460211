"""Values and lengths within bounds."""

from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, NonNegativeInt, model_validator

from dqkit.core.errors import DefinitionError
from dqkit.core.periods import moment
from dqkit.core.schema import NUMERIC, TEMPORAL, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import any_of, unreadable
from dqkit.expr.constants import Written, above, below, read_number, read_time
from dqkit.rules.base import ValueRule
from dqkit.rules.casts import TEXTUAL, as_text
from dqkit.rules.fields import Bound
from dqkit.rules.plan import Context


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
        if self.low is not None and self.high is not None:
            if _is_number(self.low) != _is_number(self.high):
                raise DefinitionError.of_field("high", "Give two numbers or two dates, not one of each.")
            if _order(self.low) > _order(self.high):
                raise DefinitionError.of_field("high", f"{self.high} is below the lower bound, {self.low}.")
        return self


class Between(Bounded):
    """Each number or date is within inclusive bounds. Text that is neither breaks the rule.

    >>> r.between("amount", 0, 5000)
    """

    kind = "between"
    phrase = "{col} is"
    accepts = NUMERIC | TEMPORAL | {Type.TEXT}

    def problems(self, table: Context) -> n.Predicate:
        column = self.subject(table)
        numeric = _is_number(self.high if self.low is None else self.low)
        if column.type is Type.TEXT or (column.type is Type.INTEGER and not numeric):
            cast = n.AsNumber(column) if numeric else n.AsTime(column)
            return any_of([unreadable(cast), *self.outside(cast, table.zone)])
        return any_of(self.outside(column, table.zone))


class Length(Bounded):
    """Each value's number of characters is within inclusive bounds.

    >>> r.length("country", 2, 2)
    """

    kind = "length"
    phrase = "length of {col} is"
    accepts = TEXTUAL

    low: NonNegativeInt | None = Field(None, kw_only=False, title="At least")
    high: NonNegativeInt | None = Field(None, kw_only=False, title="At most")

    def problems(self, table: Context) -> n.Predicate:
        return any_of(self.outside(n.Length(as_text(self.subject(table))), table.zone))


def _is_number(bound: Written | None) -> bool:
    return bound is not None and read_number(bound) is not None


def _order(bound: Written) -> Any:
    return read_number(bound) if _is_number(bound) else moment(read_time(bound), ZoneInfo("UTC"))
