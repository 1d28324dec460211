"""Databases that are read through a DB-API driver, and borrowing a connection from SQLAlchemy."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from typing import Any

import polars as pl

from dqkit.core.errors import SourceError
from dqkit.core.schema import Column
from dqkit.sources.sql.connecting import driver, expand_url, is_a
from dqkit.sources.sql.database import SqlDatabase
from dqkit.sources.sql.values import BATCH_ROWS, Row, as_frames

CONNECT_SECONDS = 15


class CursorDatabase(SqlDatabase):
    in_use = False
    """Whether the user has a transaction open on the connection, which must be neither ended nor spoiled."""

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        if is_a(held := self._connection, "sqlalchemy.Connection"):
            self._engine, self.in_use = held.engine, held.in_transaction()
            self._connection = held.connection.dbapi_connection
        elif is_a(held, "sqlalchemy.Engine"):
            self._engine, pooled = held, held.raw_connection()
            undo.callback(_give_back, pooled)
            self._connection = pooled.dbapi_connection

    def _recover(self, error: Exception) -> bool:
        return bool(self._rows("SELECT 1"))

    def _cursor(self, streaming: bool) -> Any:
        return self._connection.cursor()

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        # With no parameters, drivers leave % and : in the text alone.
        with closing(self._cursor(streaming)) as cursor:
            cursor.execute(sql)
            yield cursor

    def _rows(self, sql: str) -> Sequence[Row]:
        with self._executed(sql) as cursor:
            return list(cursor.fetchall()) if cursor.description else []

    def _batches(self, sql: str) -> Generator[Sequence[Row], None, None]:
        with self._executed(sql, streaming=True) as cursor:
            while rows := cursor.fetchmany(BATCH_ROWS):
                yield rows

    def _frames(self, sql: str, columns: Sequence[Column]) -> Generator[pl.DataFrame, None, None]:
        with closing(self._batches(sql)) as batches:
            yield from as_frames(batches, columns)

    def _description(self, relation: str) -> Sequence[Any]:
        with self.running(), self._executed(f"SELECT * FROM {relation} AS t LIMIT 0") as cursor:
            return list(cursor.description)

    def _explain(self, error: Exception) -> str:
        return super()._explain(getattr(error, "orig", error))


def engine_at(template: str, backend: str, module: str, extra: str) -> Any:
    """A SQLAlchemy engine. `module` is the driver that serves a URL which names none."""
    url = parsed_url(template)
    named = url.drivername.partition("+")[2] or module
    if named == module:
        driver(module, f"dqkit[{extra}]")
    return _engine(url.set(drivername=f"{backend}+{named}"))


def parsed_url(template: str) -> Any:
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(expand_url(template))
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise SourceError(
            "The connection's URL cannot be read. Write it like postgresql://user:${PASSWORD}@host:5432/database."
        )
    return url


def url_options(url: Any) -> dict[str, Any]:
    """A URL's query, as a driver's keyword arguments."""
    return {name: {"true": True, "false": False}.get(value, value) for name, value in url.query.items()}


@lru_cache(maxsize=32)
def _engine(url: Any) -> Any:
    from sqlalchemy import NullPool, create_engine

    waits = url.get_driver_name() != "pg8000" and "connect_timeout" not in url.query
    options = {"connect_timeout": CONNECT_SECONDS} if waits else {}
    return create_engine(url, poolclass=NullPool, connect_args=options)


def _give_back(pooled: Any) -> None:
    try:
        pooled.dbapi_connection.rollback()
    except Exception:
        pooled.invalidate()
    pooled.close()
