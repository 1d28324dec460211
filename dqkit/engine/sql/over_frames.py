"""Custom SQL on a frame or file: DuckDB reads the same memory, batch by batch, and no other file."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column
from dqkit.engine.frames.decimals import needs_decimals
from dqkit.expr.nodes import Query
from dqkit.sources.base import PolarsSource, for_duckdb, key
from dqkit.sources.sql.custom_sql import distinct_names
from dqkit.sources.sql.duck.database import OWN_NAME, DuckOverStream


@contextmanager
def lent_to_duckdb(source: PolarsSource, query: Query) -> Iterator[tuple[DuckOverStream, str]]:
    """A database with the columns that the query reads, and its name for them."""
    columns = _columns_read(query.on(OWN_NAME), source.schema.columns)
    stream = _Stream(source.scan(columns), columns, needs_decimals(query.sql, columns))
    with source.unchanged(), closing(DuckOverStream(stream)) as database:
        yield database, OWN_NAME


class _Stream:
    """Starts anew for each reader, so that a query can name the table twice."""

    def __init__(self, rows: pl.LazyFrame, columns: Sequence[Column], as_decimals: bool) -> None:
        types = rows.collect_schema()
        named = zip(columns, distinct_names([column.name for column in columns]), strict=True)
        self._rows = rows.select(
            for_duckdb(pl.col(key(each)), types[key(each)], each.scale * as_decimals).alias(name)
            for each, name in named
        )

    def __arrow_c_schema__(self) -> Any:
        return self._rows.collect_schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._rows.collect_batches(lazy=True).__arrow_c_stream__(requested_schema)


def _columns_read(sql: str, columns: Sequence[Column]) -> Sequence[Column]:
    """Those that the query names, or all of them if it could read some without naming them."""
    try:
        (tree,) = sqlglot.parse(sql, read="duckdb")
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        return columns
    if tree is None:
        return columns
    names = {each.name.lower() for each in tree.find_all(exp.Identifier)}
    named = [column for column in columns if column.name.lower() in names]
    if len({column.name.lower() for column in named}) < len(named):
        raise MeasureError(
            "SQL cannot tell apart columns whose names differ only by case. Rename one of them."
        )
    tables = {table.alias_or_name.lower() for table in tree.find_all(exp.Table)}
    unnamed = (
        tree.find(exp.Columns, exp.Pivot, exp.PositionalColumn, exp.Summarize, exp.Describe)
        or any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
        or any(join.method for join in tree.find_all(exp.Join))
        or any(alias.columns for alias in tree.find_all(exp.TableAlias))
        or any(column.name.lower() in tables for column in tree.find_all(exp.Column))
    )
    return columns if unnamed else named or columns[:1]
