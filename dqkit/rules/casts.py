"""Reading a column as the text, number or time that a rule needs."""

from collections.abc import Collection
from functools import cache
from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Number
from dqkit.core.schema import SPANS, TEMPORAL, Column, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import rows_within, unreadable
from dqkit.expr.elements import grain_of, lifted
from dqkit.rules.plan import Plan, RuleTable

TEXTUAL = frozenset({Type.TEXT, Type.INTEGER, Type.DATE})
TIMELIKE = TEMPORAL | {Type.TEXT, Type.INTEGER}


def require_type(column: Column, accepted: Collection[Type], needed_by: str) -> Column:
    if column.type not in accepted:
        *others, last = (kind.value for kind in Type if kind in accepted)
        fitting = f"{', '.join(others)} or {last}" if others else last
        held = column.native if column.type is Type.OTHER else column.type
        raise MeasureError(f"{column.name!r} holds {held} values, but {needed_by} takes {fitting} columns.")
    return column


def as_text(column: Column) -> n.Value:
    return column if column.type is Type.TEXT else n.AsText(column)


def as_time(column: Column) -> Column | n.AsTime:
    return column if column.type in TEMPORAL else n.AsTime(column)


def refusing_unreadable(plan: Plan, value: n.Value, where: str | None, table: RuleTable) -> Plan:
    """Make a metric on text an error, not a wrong number, if some of the text does not read."""
    if not isinstance(value, n.AsNumber | n.AsTime) or value.column.type in SPANS | {Type.BOOLEAN}:
        return plan
    wanted = "a number" if isinstance(value, n.AsNumber) else "a date"

    @cache
    def example() -> str:
        rows = lifted(table.condition(where), grain_of(value)) if where else None
        return f"such as {table.example(value.column, rows_within(rows, unreadable(value)))!r:.80}"

    def finish(rows: int, unread: int, *measured: Any) -> Number:
        if unread:
            message = f"{value.column.name!r} has a value that is not {wanted} in {unread:,} of its rows"
            raise MeasureError(message, quoted=example())
        assert plan.finish
        return plan.finish(rows, *measured)

    return Plan((n.Count(unreadable(value)), *plan.needs), finish, plan.skips)
