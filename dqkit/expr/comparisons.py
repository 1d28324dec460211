"""The comparisons in a condition that DuckDB, left to itself, would get wrong or refuse."""

import re
from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Type

_UUID = r"'[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){4}[0-9A-Fa-f]{8}'"


def by_value(sql: str, columns: tuple[Column, ...]) -> str:
    """Of a bound condition. Its text is kept unless a comparison has to change."""
    texts = [column for column in columns if column.type is Type.TEXT]
    if texts and all(column.holds_uuids for column in texts):
        sql = re.sub(_UUID, lambda uuid: uuid[0].lower(), sql)
    for clock in (each for each in columns if each.type is Type.TIME and _is_fine(each)):
        sql = re.sub(rf"\bc{clock.position}\b", r"CAST(\g<0> AS TIME)", sql)  # as no literal is finer
    if not any(each.levels or (_is_in_nanoseconds(each) and _has_far_year(sql)) for each in columns):
        return sql
    import sqlglot
    from sqlglot import exp

    tree, named = sqlglot.parse_one(sql, read="duckdb"), {f"c{each.position}": each for each in columns}
    before = tree.copy()
    for node in list(tree.find_all(exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.Ordered))[::-1]:
        _rank(list(node.iter_expressions()), named)
    for node in list(tree.find_all(exp.Column)):
        column, test = named.get(node.name), node.find_ancestor(exp.Predicate) or tree
        if column and _is_in_nanoseconds(column) and _has_far_year(test.sql("duckdb")):
            node.replace(
                exp.cast(node.copy(), "TIMESTAMPTZ" if column.zoned else "TIMESTAMP", dialect="duckdb")
            )
    return sql if tree == before else tree.sql("duckdb")


def _is_in_nanoseconds(column: Column) -> bool:
    return column.type is Type.TIMESTAMP and _is_fine(column)


def _is_fine(column: Column) -> bool:
    return column.scale == 9 or column.native.endswith("_NS")


def _has_far_year(sql: str) -> bool:
    """One that nanoseconds do not reach."""
    return any(not 1678 <= int(year) <= 2261 for year in re.findall(r"'(\d{4})-\d", sql))


def _rank(operands: list[Any], named: dict[str, Column]) -> None:
    """Put each operand's place in its category's order, if they are all of one category."""
    from sqlglot import exp

    def column_of(node: Any) -> Column | None:
        while isinstance(node, exp.Paren | exp.Window | exp.Lag | exp.Lead | exp.Coalesce):
            node = node.this
        return named.get(node.name) if isinstance(node, exp.Column) else None

    found = [column_of(each) for each in operands if not each.is_string]
    if not found or not (first := found[0]) or not first.levels:
        return
    if any(each is None or each.levels != first.levels for each in found):
        return
    for operand in operands:
        if operand.is_string and operand.name not in first.levels:
            order = ", ".join(first.levels)
            raise MeasureError(f"{operand.name!r} has no place in the order of {first.name!r}: {order:.200}.")
        places = [
            exp.If(this=exp.convert(level), true=exp.convert(at)) for at, level in enumerate(first.levels)
        ]
        operand.replace(exp.Case(this=operand.copy(), ifs=places))
