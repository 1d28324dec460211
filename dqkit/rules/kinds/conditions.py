"""Rules written as a condition on each row."""

from pydantic import Field

from dqkit.core.numbers import Unit
from dqkit.expr import nodes as n
from dqkit.rules.base import RowRule, Rule
from dqkit.rules.fields import ConditionText
from dqkit.rules.plan import Plan, RuleTable, share


class OnCondition(Rule):
    usual_dimension = "consistency"

    condition: ConditionText = Field(kw_only=False, title="Condition", examples=["ends_at >= starts_at"])

    def holds(self, table: RuleTable) -> n.Condition:
        return table.condition(self.guarded(self.condition))


class Satisfies(OnCondition, RowRule):
    """A SQL condition or polars expression holds on each row. A row on which it is NULL is skipped.

    >>> r.satisfies("shipped_at >= ordered_at")
    """

    kind = "satisfies"
    phrase = "{condition}"

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Not(self.holds(table))

    def skips(self, table: RuleTable) -> n.Predicate:
        return n.Missing(self.holds(table))


class MatchRate(OnCondition):
    """The share of rows on which a SQL condition or polars expression holds.

    >>> r.match_rate("status = 'paid'", expect="> 80%")
    """

    kind = "match_rate"
    phrase = "share of rows with {condition}"
    counts = Unit.SHARE

    def plan(self, table: RuleTable) -> Plan:
        return Plan((n.Count(self.holds(table)),), share, n.Missing(self.holds(table)))
