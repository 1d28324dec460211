"""Hologres, which speaks as PostgreSQL does but has no savepoints."""

from collections.abc import Sequence
from contextlib import ExitStack

from dqkit.core.errors import SourceError
from dqkit.sources.sql.database import Partition
from dqkit.sources.sql.hologres.dialect import Hologres
from dqkit.sources.sql.postgres.database import PostgresDatabase


class HologresDatabase(PostgresDatabase):
    """An error or a flag is undone by starting a new read-only transaction."""

    dialect = Hologres

    def _begin(self, undo: ExitStack) -> None:
        if self.in_use and not self._connection.autocommit:
            raise SourceError(
                "Hologres has no savepoints, so a rule that failed would abort your open transaction. "
                "Commit first, or give the engine in place of the connection."
            )
        undo.callback(self._rows, "ROLLBACK")
        self._start()

    def _start(self) -> None:
        self._rows(f"{'BEGIN' if self._connection.autocommit else 'SET TRANSACTION'} READ ONLY")
        self._configure()

    def _recover(self, error: Exception | None = None) -> bool:
        self._connection.rollback()
        self._start()
        return True

    def streamed_rows(self, sql: str) -> int:
        """The fast paths need PostgreSQL's planner and its snapshots."""
        return 0

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        if partition:
            return None
        table = self._oid(name)
        ((size,),) = self.rows(
            "SELECT SUM(COALESCE(pg_relation_size(oid), 0)) FROM pg_class WHERE relkind IN ('r', 'p') "
            f"AND (oid = {table} OR oid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = {table}))"
        )
        return None if size is None else int(size)
