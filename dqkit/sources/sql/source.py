"""A table, view or query in a database."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from dqkit.core.durations import parse_duration
from dqkit.core.errors import MeasureError, SourceError, suggest_names
from dqkit.core.schema import Column, Schema
from dqkit.core.tables import TableRef
from dqkit.sources.base import Source
from dqkit.sources.json_shapes import MOST_DOCUMENTS, shaped
from dqkit.sources.sql.connecting import connect
from dqkit.sources.sql.custom_sql import name_parts, one_query
from dqkit.sources.sql.database import Partition, SqlDatabase


class SqlSource(Source):
    """`relation` is what follows FROM, and `name` is the parts of a table's name, if it has one."""

    def __init__(
        self,
        database: SqlDatabase,
        label: str,
        relation: str,
        columns: list[Column],
        name: Sequence[str] = (),
    ) -> None:
        self.database = database
        self.connection = database.address
        self.label = label
        self.relation = relation
        self.name = name
        self.schema = Schema(columns, self._shape_of)

    def _shape_of(self, column: Column) -> Column:
        sql = self.database.dialect(self.database.text, ZoneInfo("UTC"))
        stored = sql.address(column, self.database.quote)
        table = sql.table(self.relation, self.schema.columns)
        first = f"SELECT {sql.form('to_text', stored)} FROM {table} WHERE {stored} IS NOT NULL"
        return shaped(column, [row[0] for row in self.database.rows(f"{first} LIMIT {MOST_DOCUMENTS}")])

    def size_in_bytes(self, partition: Partition = ()) -> int:
        size = self.database.size_in_bytes(self.name, partition) if self.name else None
        if size is not None:
            return size
        if partition and self.name:
            raise MeasureError(
                f"{self.database.title} keeps no size for this scope of {self.label}. "
                "Measure table_size on the whole table, or on one of its stored partitions."
            )
        raise MeasureError(f"{self.label} has no size of its own. Measure table_size on a stored table.")

    def sibling(self, name: str) -> "SqlSource":
        self.database.require_no_files(f"SELECT * FROM {self.database.quote(*name_parts(name))}")
        return named_table(self.database, name)

    def tell_of_damage(self) -> None:
        if self.database.aborted_users_work:
            self.database.aborted_users_work = False
            raise SourceError(
                f"A rule failed while it ran, and {self.database.title} aborted your open transaction, so a "
                "commit would save nothing. Roll back, and check outside a transaction to see which rule."
            )

    def close(self) -> None:
        self.database.close()


def open_table(ref: TableRef) -> SqlSource:
    database = connect(ref.connection, parse_duration(ref.timeout).total_seconds())
    try:
        return named_table(database, ref.name) if ref.name is not None else _query(database, str(ref.query))
    except BaseException:
        database.close()
        raise


def open_live(data: Any) -> SqlSource | None:
    """A DuckDB relation or a Spark frame, and None for anything else."""
    if "duckdb" in sys.modules and isinstance(data, sys.modules["duckdb"].DuckDBPyRelation):
        from dqkit.sources.sql.duck.database import OWN_NAME, DuckRelation

        label = "DuckDB relation" if data.alias.startswith("unnamed_relation") else data.alias
        return _unnamed(DuckRelation(data, None), label, OWN_NAME)
    if "pyspark.sql" in sys.modules and isinstance(data, sys.modules["pyspark.sql"].DataFrame):
        from dqkit.sources.sql.spark.database import SparkFrame

        database = SparkFrame(data)
        return _unnamed(database, "Spark frame", database.view)
    return None


def named_table(database: SqlDatabase, name: str) -> SqlSource:
    """The name is matched as the database would match it, then ignoring case if that is unambiguous."""

    def opened(parts: list[str]) -> SqlSource:
        relation = database.quote(*parts)
        return SqlSource(database, name, relation, database.columns(relation, parts), parts)

    try:
        if database.folds_to_capitals and '"' not in name:
            with suppress(MeasureError):
                return opened(name_parts(name.upper()))
        return opened(name_parts(name))
    except MeasureError as error:
        known = _table_names(database)
        spellings = {name.casefold(), ".".join(name_parts(name)).casefold()}
        near = [each for each in known if _spellings(each) & spellings]
        if not near and known:
            raise SourceError(
                f"Cannot read the table {name!r}. {error} {suggest_names(name, known)}"
            ) from None
        if len(near) == 1:
            with suppress(MeasureError):
                return opened(name_parts(near[0]))
        raise SourceError(f"Cannot read the table {name!r}. {error}") from None


def _spellings(name: str) -> set[str]:
    parts = name_parts(name.casefold())
    return {".".join(parts), parts[-1]} if parts[0] == "public" else {".".join(parts)}


def _table_names(database: SqlDatabase) -> list[str]:
    try:
        return [table.name for table in database.tables()]
    except MeasureError:
        return []


def _query(database: SqlDatabase, query: str) -> SqlSource:
    try:
        relation = f"({one_query(query, database.grammar)}\n)"
    except MeasureError as error:
        raise SourceError(str(error)) from None
    return _unnamed(database, f"{database.title} query", relation)


def _unnamed(database: SqlDatabase, label: str, relation: str) -> SqlSource:
    try:
        return SqlSource(database, label, relation, database.columns(relation))
    except MeasureError as error:
        database.close()
        raise SourceError(f"Cannot read the {label}. {error}") from None
