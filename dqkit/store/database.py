"""The history database: SQLite in the workspace's folder, or PostgreSQL for a team."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from dqkit.core.errors import DefinitionError, DqError
from dqkit.core.secrets import scrub
from dqkit.store.migrations import latest_version, migrate, stored_version

_WAIT_SECONDS = 120
_WRITE_LOCK = int.from_bytes(b"dqkit")
Row = sa.Row[Any]


class StorageError(DqError):
    """The history cannot be read or written."""


class Database:
    """No connection outlives its block, so threads, forks and an idle notebook hold nothing."""

    def __init__(self, place: Path | str, folder: Path) -> None:
        self._place, self._engine, self._open = str(place), _engine(place), threading.local()
        self.is_shared, self._folder = not isinstance(place, Path), folder
        if isinstance(place, Path):
            with suppress(OSError):  # It is there, or else connecting will say what is wrong.
                place.touch(0o600, exist_ok=False)
        if (version := self._version()) != latest_version():
            with self.transaction() as connection:
                # Another process may have migrated it while this one waited for the lock.
                migrate(connection, self._version(), folder)
            if version and not self.is_shared:
                _make_private(self._place)
                self.give_back_space()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens it anew, so that a workspace can be handed to a pool of workers."""
        return Database, (self._place if self.is_shared else Path(self._place), self._folder)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Reads inside the block share its connection, which on a server takes longer than most queries."""
        held = getattr(self._open, "connection", None) or getattr(self._open, "reader", None)
        if held is not None:
            yield held
            return
        with self._connected() as connection:
            self._open.reader = connection
            try:
                yield connection
            finally:
                self._open.reader = None

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            cause = scrub(str(error.orig).strip().split("\n")[0], [self._place])
            raise StorageError(
                f"The history in {self._place} cannot be used: {cause}. What was stored before is unchanged."
            ) from None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """All or nothing, with one writer at a time across processes. An inner one joins the outer."""
        if (held := getattr(self._open, "connection", None)) is not None:
            yield held
            return
        with self._connected() as connection:
            lock = f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})" if self.is_shared else "BEGIN IMMEDIATE"
            connection.exec_driver_sql(lock)
            self._open.connection = connection
            try:
                yield connection
                connection.commit()
            finally:
                self._open.connection = None

    def rows(self, query: sa.Select[Any]) -> Sequence[Row]:
        with self.reading() as connection:
            return connection.execute(query).all()

    def first(self, query: sa.Select[Any]) -> Row | None:
        return next(iter(self.rows(query.limit(1))), None)

    def scalar(self, query: sa.Select[Any]) -> Any:
        return row[0] if (row := self.first(query)) else None

    def write(self, statement: sa.Executable, values: Any = None) -> int:
        """Returns the number of rows that it touched."""
        with self.transaction() as connection:
            return connection.execute(statement, values).rowcount

    def upsert(self, table: sa.Table, rows: Sequence[dict[str, Any]], overwrite: bool = True) -> None:
        """Insert rows. One whose primary key is taken replaces the stored row, or else is dropped."""
        if not rows:
            return
        insert = import_module(f"sqlalchemy.dialects.{self._engine.dialect.name}").insert(table)
        changed = {name: insert.excluded[name] for name in rows[0] if not table.c[name].primary_key}
        if overwrite and changed:
            self.write(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changed), rows)
        else:
            self.write(insert.on_conflict_do_nothing(), rows)

    def give_back_space(self) -> None:
        """SQLite's file shrinks only on request, in a transaction of its own. PostgreSQL reuses the room."""
        if not self.is_shared:
            with suppress(StorageError), self._connected() as connection:  # On a full disk it stays as it is.
                connection.exec_driver_sql("VACUUM")

    def _version(self) -> int | None:
        with self.reading() as connection:
            version = stored_version(connection)
        if version and version > latest_version():
            raise StorageError(
                f"The history in {self._place} has version {version}, and this dqkit reads up to "
                f"{latest_version()}. Upgrade dqkit."
            )
        return version


def _make_private(file: str) -> None:
    """Others who may write to it were let in on purpose. Those who may only read were not."""
    with suppress(OSError):
        mode = os.stat(file).st_mode
        os.chmod(file, mode & ~(~mode << 1 & 0o044))


def _engine(place: Path | str) -> sa.Engine:
    if isinstance(place, Path):
        # The default rollback journal stays, as WAL is unsafe on network drives.
        file = sa.URL.create("sqlite", database=str(place))
        return sa.create_engine(file, poolclass=sa.NullPool, connect_args={"timeout": _WAIT_SECONDS})
    from dqkit.sources.sql.connecting import driver, expand_url

    scheme, _, address = expand_url(place).partition("://")
    if scheme.partition("+")[0] in ("postgresql", "postgres"):
        driver("psycopg", "psycopg[binary]")
        with suppress(ValueError, sa.exc.ArgumentError):  # These may quote a part of the password.
            url = f"postgresql+psycopg://{address}"
            return sa.create_engine(url, poolclass=sa.NullPool, connect_args={"connect_timeout": 10})
    raise DefinitionError("history must be a URL like postgresql://dq:${PASSWORD}@host/database.")
