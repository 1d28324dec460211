"""Duplicates and distinct values."""

from pydantic import Field

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Unit
from dqkit.expr import nodes as n
from dqkit.expr.build import all_missing
from dqkit.rules.base import OnValue, RowRule, Rule
from dqkit.rules.fields import ColumnNames
from dqkit.rules.plan import Plan, RuleTable, share


class OnKey(Rule):
    variadic = True
    usual_dimension = "uniqueness"

    cols: ColumnNames = Field((), kw_only=False, title="Columns", description="None means whole rows.")

    def key(self, table: RuleTable) -> tuple[n.Value, ...]:
        if not self.cols and not table.schema.names:
            raise MeasureError("The table has no columns.")
        return tuple(dict.fromkeys(map(table.schema.find, self.cols))) or table.schema.columns

    def plan(self, table: RuleTable) -> Plan:
        key = self.key(table)
        return Plan((n.Duplicates(key),), share if self.unit is Unit.SHARE else None, all_missing(key))

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Repeated(self.key(table), self.groups(table))


class Unique(OnKey, RowRule):
    """No two rows have the same key. The value counts the surplus rows.

    >>> r.unique("order_id", "line")
    """

    kind = "unique"
    phrase = "{cols} is unique"

    def describe(self) -> str:
        if len(self.cols) > 1:
            return f"{', '.join(self.cols)} are unique together"
        return super().describe() if self.cols else "rows are unique"


class DuplicateRate(OnKey):
    """The share of rows that are surplus copies of a key.

    >>> r.duplicate_rate("email", expect="< 2%")
    """

    kind = "duplicate_rate"
    phrase = "duplicate rate of {cols}"
    counts = Unit.SHARE

    def describe(self) -> str:
        return super().describe() if self.cols else "duplicate rate of rows"


class DistinctCount(OnValue):
    """The number of different values.

    >>> r.distinct_count("country", expect=">= 5")
    """

    kind = "distinct_count"
    phrase = "distinct values of {col}"
    usual_dimension = "uniqueness"
    counts = Unit.COUNT
    additive = True

    def plan(self, table: RuleTable) -> Plan:
        column = self.subject(table)
        return Plan((n.Count(n.Missing(column)), n.Duplicates((column,))), self.finish, n.Missing(column))

    def finish(self, rows: int, missing: int, surplus: int) -> float:
        return rows - missing - surplus

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Repeated((self.subject(table),), self.groups(table))


class DistinctRate(DistinctCount):
    """Different values divided by rows.

    >>> r.distinct_rate("email", expect="> 90%")
    """

    kind = "distinct_rate"
    phrase = "distinct rate of {col}"
    counts = Unit.SHARE
    additive = False

    def finish(self, rows: int, missing: int, surplus: int) -> float:
        return share(rows, rows - missing - surplus)


class GroupCount(OnValue):
    """The number of groups that the column makes, the missing values being one.

    >>> r.group_count("channel", expect="= 3")
    """

    kind = "group_count"
    phrase = "groups of {col}"
    usual_dimension = "consistency"
    counts = Unit.COUNT
    additive = True

    def plan(self, table: RuleTable) -> Plan:
        column = self.subject(table)
        needs = (n.Count(n.Missing(column)), n.Duplicates((column,)))
        return Plan(needs, lambda rows, missing, surplus: rows - missing - surplus + (missing > 0))
