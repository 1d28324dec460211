"""Custom SQL, which is always run as a subquery of dqkit's own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Number
from dqkit.expr.nodes import Query
from dqkit.sources.sql.database import SqlDatabase
from dqkit.sources.sql.statements import one_query, read_flags

TABLE_NAME = "${tableName}"
_QUERY_NAME = "dqkit_query"


class Queries:
    def __init__(self, database: SqlDatabase, relation: str) -> None:
        self._database = database
        self._relation = relation

    def text(self, query: Query) -> str:
        is_query = self._relation.startswith("(")
        named = query.sql.replace(TABLE_NAME, _QUERY_NAME if is_query else self._relation)
        text = one_query(named, self._database.grammar)
        self._database.require_no_files(
            one_query(query.sql.replace(TABLE_NAME, _QUERY_NAME), self._database.grammar)
        )
        if not is_query:
            return text
        # A name of its own lets the user give the source an alias, or none.
        defined = f"{_QUERY_NAME} AS {self._relation}"
        if opening := re.match(r"with(\s+recursive)?\b", text, re.IGNORECASE):
            return f"{opening[0]} {defined},{text[opening.end() :]}"
        return f"WITH {defined} {text}"

    def number(self, query: Query) -> Number:
        with self._database.flagged(read_flags(query.flags)):
            rows = self._database.rows(f"SELECT * FROM ({self.text(query)}\n) AS q LIMIT 2")
        if len(rows) != 1 or len(rows[0]) != 1:
            found = "no row" if not rows else "several rows" if len(rows) > 1 else f"{len(rows[0])} columns"
            raise MeasureError(f"The query must return one number, but it returned {found}.")
        value = rows[0][0]
        if value is None or value != value:
            raise MeasureError(
                "The query must return one number, but it returned NULL. Wrap it in coalesce()."
            )
        if not isinstance(value, int | float | Decimal):
            raise MeasureError(
                "The query must return one number, but it returned something else", quoted=f"{value!r:.80}"
            )
        return int(value) if isinstance(value, bool) else value

    def count(self, query: Query) -> int:
        with self._database.flagged(read_flags(query.flags)):
            return int(self._database.rows(f"SELECT COUNT(*) FROM ({self.text(query)}\n) AS q")[0][0])

    def rows(self, query: Query, limit: int | None) -> Iterator[pl.DataFrame]:
        relation = f"({self.text(query)}\n)"
        with self._database.flagged(read_flags(query.flags)):
            # These come as the driver gives them, which for the richer types is best kept as text.
            columns = [replace(each, type=each.basic_type) for each in self._database.columns(relation)]
            if not self._database.names_zones:
                columns = [replace(column, zoned=False) for column in columns]
            names = distinct_names([column.name for column in columns])
            for frame in self._database.frames(f"SELECT * FROM {relation} AS q{limited(limit)}", columns):
                frame.columns = names
                yield frame


def limited(limit: int | None) -> str:
    return "" if limit is None else f" LIMIT {int(limit)}"


def distinct_names(names: list[str]) -> list[str]:
    return [name if name not in names[:place] else f"{name}_{place}" for place, name in enumerate(names)]
