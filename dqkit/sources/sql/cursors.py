"""Databases that are read through a DB-API driver, and borrowing a connection from SQLAlchemy."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl

from dqkit.core.errors import SourceError
from dqkit.core.schema import Column
from dqkit.sources.sql.connecting import driver, expand_url
from dqkit.sources.sql.database import SqlDatabase
from dqkit.sources.sql.values import BATCH_ROWS, Row, as_frames

CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Borrowed:
    """`in_use` says that the user has a transaction open on it, which must be neither ended nor spoiled."""

    connection: Any
    in_use: bool = False
    engine: Any = None


Borrow = Callable[[ExitStack], Borrowed]


class CursorDatabase(SqlDatabase):
    def __init__(self, identity: Hashable, timeout: float, borrow: Borrow) -> None:
        super().__init__(identity, timeout)
        self._borrow = borrow

    def _connect(self, undo: ExitStack) -> None:
        self._borrowed = self._borrow(undo)
        self._connection = self._borrowed.connection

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


def from_engine(given: Any) -> Borrow:
    """Of a SQLAlchemy engine, or of one of its connections."""

    def borrow(undo: ExitStack) -> Borrowed:
        if hasattr(given, "in_transaction"):
            return Borrowed(given.connection.dbapi_connection, given.in_transaction(), given.engine)
        pooled = given.raw_connection()
        undo.callback(_give_back, pooled)
        return Borrowed(pooled.dbapi_connection, engine=given)

    return borrow


def from_url(template: str, backend: str, module: str, extra: str) -> Borrow:
    """`module` is the driver that serves a URL which names none."""

    def borrow(undo: ExitStack) -> Borrowed:
        url = parsed_url(template)
        named = url.drivername.partition("+")[2] or module
        if named == module:
            driver(module, f"dqkit[{extra}]")
        return from_engine(_engine(url.set(drivername=f"{backend}+{named}")))(undo)

    return borrow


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
