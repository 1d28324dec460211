"""Asking DuckDB what a condition means: the type of each part, and the value of each constant."""

import re
import threading
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cache, cached_property
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import sqlglot
from sqlglot import exp

from dqkit.core.errors import MeasureError
from dqkit.core.periods import moment
from dqkit.core.schema import NESTED, Column, Type
from dqkit.expr.conditions import with_names
from dqkit.expr.nodes import Condition
from dqkit.sources.sql.duck.database import DuckDatabase, sealed_connection

SIGNS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_STAND_INS = {
    Type.INTEGER: "BIGINT", Type.FLOAT: "DOUBLE", Type.DECIMAL: "DECIMAL(28, 10)", Type.TEXT: "VARCHAR",
    Type.BOOLEAN: "BOOLEAN", Type.DATE: "DATE", Type.TIMESTAMP: "TIMESTAMP", Type.OTHER: "BLOB",
    Type.DURATION: "INTERVAL", Type.TIME: "TIME", Type.STRUCT: "BLOB", Type.JSON: "JSON",
}  # fmt: skip
_TURN = threading.Lock()


class Reference:
    """With `native`, the columns are DuckDB's own. Otherwise each has a type that stands for its kind."""

    def __init__(self, condition: Condition, zone: ZoneInfo, native: bool = False) -> None:
        self.columns = {f"c{column.position}": column for column in condition.columns}
        self._condition = condition
        self._zone = zone
        typed = [f"CAST(NULL AS {_stand_in(c, native)}) AS {name}" for name, c in self.columns.items()]
        self._table = f"(SELECT {', '.join(typed) or 1})"
        self._types: dict[str, Column] = {}
        self._values: dict[str, Any] = {}

    @cached_property
    def tree(self) -> Any:
        return sqlglot.parse_one(self._condition.sql, read="duckdb")

    def require_boolean(self) -> None:
        found = self.type_of_text(self._condition.sql)
        if found.type is not Type.BOOLEAN and "NULL" not in found.native:
            text = with_names(self._condition.sql, self._condition.columns)
            raise MeasureError(
                f"{text!r} gives {found.type} values, not true or false. Compare it with something."
            )

    def type_of(self, node: Any) -> Column:
        return self.type_of_text(node.sql("duckdb"))

    def type_of_text(self, sql: str) -> Column:
        if sql not in self._types:
            described = self._ask(f"DESCRIBE SELECT ({sql}) FROM {self._table}")
            self._types[sql] = DuckDatabase(None, None).column("", 0, described[1])
        return self._types[sql]

    def value_of(self, node: Any, as_type: str | None = None) -> Any:
        """Of a part that reads no column."""
        if node.is_string and as_type in (None, "VARCHAR"):
            return node.name
        sql = f"CAST(({node.sql('duckdb')}) AS {as_type})" if as_type else node.sql("duckdb")
        if sql not in self._values:
            self._values[sql] = self._ask(f"SELECT ({sql})")[0]
        return self._values[sql]

    def interval_of(self, node: Any) -> Sequence[int]:
        """Its months, days and whole seconds."""
        parts = "year(i) * 12 + month(i), day(i), hour(i) * 3600 + minute(i) * 60 + microsecond(i) / 1e6"
        months, days, seconds = self._ask(f"SELECT {parts} FROM (SELECT {node.sql('duckdb')} AS i)")
        if seconds % 1:
            raise MeasureError("On this source, a condition can add whole seconds to a time, and no less.")
        return months, days, int(seconds)

    def _ask(self, sql: str) -> Sequence[Any]:
        with _TURN:
            try:
                return _scratch(self._zone.key).execute(sql).fetchall()[0]  # type: ignore[no-any-return]
            except duckdb.Error as error:
                why = " ".join(str(error).split("\n")[0].split())
                raise MeasureError(f"The condition cannot be evaluated. {why}") from None


def is_constant(node: Any) -> bool:
    return not node.find(exp.Column, exp.Window, exp.Rand, exp.Uuid)


def bounds_of(condition: Condition, zone: ZoneInfo) -> Iterator[tuple[Column, str, list[Any]]]:
    """The comparisons of a column with constants that must hold for the condition to."""
    reference = Reference(condition, zone)
    tree = reference.tree.unnest()
    for part in tree.flatten() if isinstance(tree, exp.And) else [tree]:
        for subject, sign, others in _comparisons(part.unnest()):
            column = reference.columns.get(subject.name) if isinstance(subject, exp.Column) else None
            if column and all(map(is_constant, others)):
                values = [_as_bound(reference, column, other, zone) for other in others]
                if None not in values:
                    yield column, sign, values


def _comparisons(node: Any) -> Iterator[tuple[Any, str, list[Any]]]:
    if (sign := SIGNS.get(type(node), "")) in _MIRRORED:
        yield node.this, sign, [node.expression]
        yield node.expression, _MIRRORED[sign], [node.this]
    elif isinstance(node, exp.Between) and not node.args.get("symmetric"):
        yield node.this, ">=", [node.args["low"]]
        yield node.this, "<=", [node.args["high"]]
    elif isinstance(node, exp.In) and node.expressions:
        yield node.this, "=", node.expressions
    elif isinstance(node, exp.Like) and (start := re.fullmatch(r"'([0-9-]*[0-9])%'", node.expression.sql())):
        if node.args.get("negate"):
            return
        yield node.this, ">=", [exp.Literal.string(start[1])]
        if after := start[1].rstrip("9-"):
            yield node.this, "<", [exp.Literal.string(after[:-1] + str(int(after[-1]) + 1))]


def _as_bound(reference: Reference, column: Column, node: Any, zone: ZoneInfo) -> Any:
    """None if the comparison is not made in the column's own type."""
    if column.type not in (Type.TEXT, Type.DATE, Type.TIMESTAMP):
        return None
    value = reference.value_of(node, _stand_in(column, False) if node.is_string else None)
    if column.type is Type.TIMESTAMP and isinstance(value, date):
        at = moment(value, zone)
        return at if column.zoned else None if getattr(value, "tzinfo", None) else _naive(value)
    return value if type(value) is (str if column.type is Type.TEXT else date) else None


def _naive(value: date) -> datetime:
    return datetime.fromisoformat(value.isoformat())


def _stand_in(column: Column, native: bool) -> str:
    if column.type is Type.LIST and (column.is_json or not native):
        return "JSON[]" if column.is_json else f"{_stand_in(column.inner[0], False)}[]"
    if native and column.type is not Type.TEXT and (not column.is_json or column.type in NESTED):
        return column.native
    stated = re.search(r"\((\d+), ?(\d+)\)", column.native)
    if column.type is Type.DECIMAL and stated and int(stated[1]) <= 38:
        return f"DECIMAL{stated[0]}"
    return "TIMESTAMPTZ" if column.zoned else _STAND_INS[column.type]


@cache
def _scratch(zone: str) -> Any:
    return sealed_connection(threads=1).execute("SET TimeZone = ?", [zone])
