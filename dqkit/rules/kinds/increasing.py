"""Values that never fall back."""

from pydantic import Field

from dqkit.core.schema import NUMERIC, SPANS, TEMPORAL, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import any_of
from dqkit.expr.conditions import quote
from dqkit.rules.base import ValueRule
from dqkit.rules.fields import ColumnNames
from dqkit.rules.plan import RuleTable


class Increasing(ValueRule):
    """No value is below the one before it, within each `by` group. Tied rows may come in any order.

    >>> r.increasing("odometer", order_by="read_at", by="car_id")
    """

    kind = "increasing"
    phrase = "{col} increases with {order_by}"
    usual_dimension = "consistency"
    accepts = NUMERIC | TEMPORAL | SPANS | {Type.TEXT}

    order_by: ColumnNames = Field(min_length=1, title="In order of")
    strictly: bool = Field(False, title="Strictly", description="An equal value breaks the rule too.")

    def problems(self, table: RuleTable) -> n.Predicate:
        value, order = quote(self.subject(table).name), [quote(name) for name in self.order_by]
        tests = [*(f"{name} IS NOT NULL" for name in (value, *order)), *filter(None, [self.where])]
        compared = " AND ".join(f"({test}\n)" for test in tests)
        # Rows that are not compared get a window of their own, so that they come before no other row.
        windows = ", ".join([f"CASE WHEN {compared} THEN 1 ELSE 0 END", *map(quote, self.by)])
        before = f"lag({value}) OVER (PARTITION BY {windows} ORDER BY {', '.join(order)}, {value})"
        return table.condition(f"{compared} AND {value} {'<=' if self.strictly else '<'} {before}")

    def skips(self, table: RuleTable) -> n.Predicate:
        return any_of(n.Missing(table.schema.find(name)) for name in (self.col, *self.order_by))
