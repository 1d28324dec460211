"""Looking through a database's tables."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from dqkit.core.errors import MeasureError, SourceError
from dqkit.core.numbers import plural
from dqkit.core.schema import Schema
from dqkit.sources.sql.connecting import connect
from dqkit.sources.sql.database import SqlDatabase, TableEntry
from dqkit.sources.sql.source import named_table

_TIMEOUT = 120.0


class TableBrowser:
    """Of any connection that dq.table takes. Each call connects and lets go again, or raises SourceError."""

    def __init__(self, connection: Any) -> None:
        self.database = connect(connection, _TIMEOUT)

    def tables(self) -> list[TableEntry]:
        """The tables and views that the user can see, by name."""
        with self._reading() as database:
            return sorted(database.tables(), key=lambda table: table.name)

    def columns(self, table: str) -> Schema:
        with self._reading() as database:
            return named_table(database, table).schema

    def schemas(self, tables: list[str]) -> dict[str, Schema | SourceError]:
        """The columns of many tables over one connection. One that cannot be read has its error instead."""
        found: dict[str, Schema | SourceError] = {}
        with self._reading() as database:
            database.open()
            for table in tables:
                try:
                    found[table] = named_table(database, table).schema
                except SourceError as error:
                    found[table] = error
        return found

    @contextmanager
    def _reading(self) -> Iterator[SqlDatabase]:
        with closing(self.database):
            try:
                yield self.database
            except MeasureError as error:
                raise SourceError(f"Cannot list the tables. {error}") from None


catalogue = TableBrowser


def check_connection(connection: Any) -> str:
    """A sentence on what was found, or a SourceError that names the cause."""
    browser = TableBrowser(connection)
    tables = browser.tables()
    views = sum(table.is_view for table in tables)
    counts = plural(len(tables) - views, "table") + (f" and {plural(views, 'view')}" if views else "")
    return f"Connected to {browser.database.title}, with {counts}."
