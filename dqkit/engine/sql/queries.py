"""Custom SQL, which is always run as a subquery of dqkit's own."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from decimal import Decimal
from typing import cast
from zoneinfo import ZoneInfo

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Number
from dqkit.expr.nodes import Query
from dqkit.sources.base import PolarsSource, Source
from dqkit.sources.sql import SqlSource
from dqkit.sources.sql.custom_sql import distinct_names, one_query, read_flags
from dqkit.sources.sql.database import SqlDatabase

_QUERY_NAME = "dqkit_query"


class Queries:
    """They see the whole table, whatever the scope."""

    def __init__(self, source: Source, zone: ZoneInfo) -> None:
        self._source, self._zone = source, zone

    def number(self, query: Query) -> Number:
        with self._prepared(query) as (database, relation):
            rows = database.rows(f"SELECT * FROM {relation} AS q LIMIT 2")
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
        with self._prepared(query) as (database, relation):
            return int(database.rows(f"SELECT COUNT(*) FROM {relation} AS q")[0][0])

    def rows(self, query: Query, limit: int | None = None) -> Iterator[pl.DataFrame]:
        """One or more batches, with the query's own column names."""
        with self._prepared(query) as (database, relation):
            # These come as the driver gives them, which for the richer types is best kept as text.
            columns = [
                replace(each, type=each.basic_type, zoned=each.zoned and database.names_zones)
                for each in database.columns(relation)
            ]
            names = distinct_names([column.name for column in columns])
            for frame in database.frames(f"SELECT * FROM {relation} AS q{limited(limit)}", columns):
                frame.columns = names
                yield frame

    @contextmanager
    def _prepared(self, query: Query) -> Iterator[tuple[SqlDatabase, str]]:
        """A database with the query's flags and the check's time zone, and the query in parentheses."""
        with self._lent(query) as (database, table):
            database.keep_time(self._zone.key)
            with database.flagged(read_flags(query.flags)):
                yield database, f"({written(query, database, table)}\n)"

    def _lent(self, query: Query) -> AbstractContextManager[tuple[SqlDatabase, str]]:
        if isinstance(self._source, SqlSource):
            return nullcontext((self._source.database, self._source.relation))
        from dqkit.engine.sql.over_frames import lent_to_duckdb

        return lent_to_duckdb(cast(PolarsSource, self._source), query)


def written(query: Query, database: SqlDatabase, table: str) -> str:
    """With the table in its place, once it is known to read nothing but the database."""
    text = one_query(query.on(_QUERY_NAME), database.grammar)
    database.require_no_files(text)
    if not table.startswith("("):
        return one_query(query.on(table), database.grammar)
    # A name of its own lets the user give the source an alias, or none.
    defined = f"{_QUERY_NAME} AS {table}"
    if opening := re.match(r"with(\s+recursive)?\b", text, re.IGNORECASE):
        return f"{opening[0]} {defined},{text[opening.end() :]}"
    return f"WITH {defined} {text}"


def limited(limit: int | None) -> str:
    return "" if limit is None else f" LIMIT {int(limit)}"
