"""Walks a condition's tree. Only what is known to mean the same in the dialect is written."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from sqlglot import exp

from dqkit.core.periods import moment
from dqkit.core.schema import NUMERIC, TEMPORAL, Type
from dqkit.engine.sql.conditions.reference import Reference, is_constant
from dqkit.engine.sql.conditions.terms import Term, converted, settled
from dqkit.sources.sql.dialect import Dialect

Writer = Callable[["Translator", Any], Term]
WRITERS: dict[str, Writer] = {}
"""By sqlglot's key for a node, or by the name of a function that it does not know."""

_DUCKDB_NAMES = {
    Type.INTEGER: "DECIMAL(38, 10)", Type.DECIMAL: "DECIMAL(38, 10)", Type.FLOAT: "DOUBLE",
    Type.TEXT: "VARCHAR", Type.BOOLEAN: "BOOLEAN", Type.DATE: "DATE", Type.TIMESTAMP: "TIMESTAMP",
    Type.DURATION: "INTERVAL", Type.TIME: "TIME",
}  # fmt: skip
_WIDEST_FIRST = (
    Type.DURATION, Type.TIME, Type.TIMESTAMP, Type.DATE, Type.FLOAT, Type.DECIMAL, Type.INTEGER, Type.BOOLEAN
)  # fmt: skip
_CONSTANT_TYPES = {
    bool: Type.BOOLEAN, int: Type.INTEGER, float: Type.FLOAT, Decimal: Type.DECIMAL, str: Type.TEXT,
    date: Type.DATE, datetime: Type.TIMESTAMP, timedelta: Type.DURATION, time: Type.TIME,
    type(None): Type.TEXT,
}  # fmt: skip


def writes(*keys: str) -> Callable[[Writer], Writer]:
    def register(writer: Writer) -> Writer:
        WRITERS.update(dict.fromkeys(keys, writer))
        return writer

    return register


def key_of(node: Any) -> str:
    return str(node.name.lower() if isinstance(node, exp.Anonymous) else node.key)


class Translator:
    """`named` computes a window in a subquery, and `place` gives the order in which rows are stored."""

    def __init__(
        self, reference: Reference, dialect: Dialect, named: Callable[[str], str], place: Callable[[], str]
    ) -> None:
        self.reference = reference
        self.sql = dialect
        self.named = named
        self.place = place

    def term(self, node: Any) -> Term:
        node = node.unnest()
        if isinstance(node, exp.Column) and not node.table:
            column = self.reference.columns[node.name]
            return Term(node.name, column.type, column.zoned, column)
        if is_constant(node):
            return self._constant(self.reference.value_of(node), node)
        if key_of(node) not in WRITERS:
            raise self.cannot(node)
        return WRITERS[key_of(node)](self, node)

    def value(self, node: Any, target: Type) -> str:
        return settled(self.as_type(self.term(node), target), self.sql)

    def fixed(self, node: Any) -> Any:
        """The value of an argument that has to be a constant."""
        if not is_constant(node) or (value := self.reference.value_of(node)) is None:
            raise self.cannot(node.parent)
        return value

    def as_type(self, term: Term, target: Type) -> Term:
        if term.sql == "NULL":
            return Term("NULL", target)
        if term.constant is None or (term.type is target and not term.zoned):
            return converted(self.sql, term, target)
        if target not in _DUCKDB_NAMES:
            raise self.cannot(term.constant.parent)
        if term.type in NUMERIC and target in (Type.INTEGER, Type.DECIMAL):
            return term
        return self._constant(self.reference.value_of(term.constant, _DUCKDB_NAMES[target]), term.constant)

    def aligned(self, nodes: Sequence[Any]) -> list[Term]:
        """Operands in the one type in which DuckDB would compare them, or choose among them."""
        terms = [self.term(node) for node in nodes]
        varying = [term for term in terms if term.constant is None]
        if varying and all(term.zoned for term in varying):
            return [term if term.constant is None else self._instant(term) for term in terms]
        usual = varying[0].type if varying else Type.TEXT
        target = next((kind for kind in _WIDEST_FIRST if any(t.type is kind for t in terms)), usual)
        single = varying[0].column if len(varying) == 1 and target is Type.FLOAT else None
        brought = [self.as_type(term, target) for term in terms]
        for place, term in enumerate(terms):
            # Against a 32-bit column, DuckDB rounds a plain number to that precision.
            if single and term.constant is not None and term.type in (Type.INTEGER, Type.DECIMAL):
                number = float(self.reference.value_of(term.constant))
                brought[place] = Term(self.sql.fitted(number, single), target)
        return [Term(settled(term, self.sql), target) for term in brought]

    def cannot(self, node: Any) -> Exception:
        return self.sql.cannot(f"{node.sql('duckdb')[:100]} in a condition")

    def _instant(self, term: Term) -> Term:
        if term.sql == "NULL" or term.zoned:
            return Term(term.sql, Type.TIMESTAMP, zoned=True)
        at = self.reference.value_of(term.constant, None if term.type in TEMPORAL else "TIMESTAMPTZ")
        return Term(self.sql.constant(moment(at, self.sql.zone)), Type.TIMESTAMP, zoned=True)

    def _constant(self, value: Any, node: Any) -> Term:
        if type(value) not in _CONSTANT_TYPES:
            raise self.cannot(node)
        term = Term("NULL", _CONSTANT_TYPES[type(value)], bool(getattr(value, "tzinfo", None)), constant=node)
        if value is None:
            return term
        if isinstance(value, time):
            value = datetime.combine(date.min, value.replace(tzinfo=None)) - datetime.min
        spelled = self.sql.constant(value.total_seconds() if isinstance(value, timedelta) else value)
        is_collated = isinstance(value, str) and "clean_text" in self.sql.forms
        return replace(term, sql=self.sql.form("clean_text", spelled) if is_collated else spelled)
