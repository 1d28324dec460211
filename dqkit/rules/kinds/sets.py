"""Values inside or outside a list."""

from pydantic import Field

from dqkit.core.numbers import Unit
from dqkit.core.schema import SCALAR, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import any_of
from dqkit.expr.constants import in_set
from dqkit.rules.base import OnColumn, ValueRule
from dqkit.rules.fields import Members
from dqkit.rules.plan import Plan, RuleTable


class OnSet(OnColumn):
    usual_dimension = "validity"
    accepts = SCALAR

    values: Members = Field(kw_only=False, title="Values")

    def member(self, table: RuleTable) -> n.Predicate:
        column = self.subject(table)
        if column.type is not Type.TEXT:
            return in_set(column, self.values, table.zone)
        # One stray word makes a file's column of numbers text, in which 1.0 is still the member 1.
        numbers = [value for value in self.values if type(value) in (int, float)]
        spelled = in_set(column, self.values, table.zone)
        if not numbers:
            return spelled
        cast = n.AsNumber(column)
        return any_of([spelled, n.AllOf((n.Not(n.Missing(cast)), in_set(cast, numbers, table.zone)))])


class InSet(OnSet, ValueRule):
    """Each value is one of a list.

    >>> r.in_set("status", ["open", "paid", "refunded"])
    """

    kind = "in_set"
    phrase = "{col} is one of {values}"

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Not(self.member(table))


class NotInSet(OnSet, ValueRule):
    """No value is one of a list.

    >>> r.not_in_set("country", ["", "N/A"])
    """

    kind = "not_in_set"
    phrase = "{col} is none of {values}"

    def problems(self, table: RuleTable) -> n.Predicate:
        return self.member(table)


class UnexpectedValues(OnSet):
    """The number of different values that are not in a list.

    >>> r.unexpected_values("status", ["open", "paid"], expect="<= 1")
    """

    kind = "unexpected_values"
    phrase = "values of {col} other than {values}"
    counts = Unit.COUNT
    additive = True

    def plan(self, table: RuleTable) -> Plan:
        column, outside = self.subject(table), self.problems(table)
        needs = (n.Count(outside), n.Duplicates((n.When(outside, column),)))
        return Plan(needs, lambda rows, unexpected, surplus: unexpected - surplus, n.Missing(column))

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Not(self.member(table))
