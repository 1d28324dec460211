"""Whether rows and values are there."""

from dqkit.core.numbers import Unit
from dqkit.core.schema import Type
from dqkit.expr import nodes as n
from dqkit.rules.base import OnColumn, OnValue, RowRule, Rule
from dqkit.rules.plan import Measurements, Plan, RuleTable, share

_BLANK = r"[\t-\r \x{85}\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}\x{FEFF}]*"


class RowCount(Rule):
    """The number of rows.

    >>> r.row_count(expect="> 0")
    """

    kind = "row_count"
    phrase = "row count"
    usual_dimension = "completeness"
    counts = Unit.COUNT
    additive = True
    needs_rows = False

    def plan(self, table: RuleTable) -> Plan:
        return Plan((n.ROWS,))


class TableSize(Rule):
    """The bytes that the table, or the scope's partition of it, takes up.

    >>> r.table_size(expect=dq.Fluctuation("1d"))
    """

    kind = "table_size"
    phrase = "table size"
    usual_dimension = "completeness"
    counts = Unit.BYTES
    sliceable = False
    splittable = False

    def plan(self, table: RuleTable) -> Measurements:
        return Measurements([table.size_in_bytes()])


class NotNull(OnColumn, RowRule):
    """No value is missing.

    >>> r.not_null("customer_id", expect="< 1%")
    """

    kind = "not_null"
    phrase = "{col} is not null"
    usual_dimension = "completeness"

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Missing(self.subject(table))


class NotBlank(OnColumn, RowRule):
    """No value is missing, empty or only white space.

    >>> r.not_blank("email")
    """

    kind = "not_blank"
    phrase = "{col} is not blank"
    usual_dimension = "completeness"

    def problems(self, table: RuleTable) -> n.Predicate:
        column = self.subject(table)
        if column.type is not Type.TEXT:
            return n.Missing(column)
        return n.AnyOf((n.Missing(column), n.Matches(column, _BLANK)))


class NullRate(OnValue):
    """The share of rows in which the value is missing.

    >>> r.null_rate("email", expect="< 5%")
    """

    kind = "null_rate"
    phrase = "null rate of {col}"
    usual_dimension = "completeness"
    counts = Unit.SHARE

    def plan(self, table: RuleTable) -> Plan:
        return Plan((n.Count(self.problems(table)),), share)

    def problems(self, table: RuleTable) -> n.Predicate:
        return n.Missing(self.subject(table))
