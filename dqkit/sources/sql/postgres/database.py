"""PostgreSQL, and the databases that speak as it does."""

import itertools
import re
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any, ClassVar

from dqkit.core.errors import DqError, MeasureError
from dqkit.core.schema import SCALAR, Column, Type
from dqkit.sources.sql.cursors import CursorDatabase, engine_at
from dqkit.sources.sql.database import Partition, TableEntry, dotted
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.postgres.dialect import PostgreSQL
from dqkit.sources.sql.values import BATCH_ROWS, Row

_NUMBERS = itertools.count()
_SLOW_START = 5_000


class PostgresDatabase(CursorDatabase):
    """All happens after a savepoint. Going back to it undoes an error or a flag, and keeps the snapshot."""

    dialect: type[Dialect] = PostgreSQL
    grammar = "postgres"
    types: ClassVar = {
        r"smallint|integer|bigint": Type.INTEGER,
        r"real|double precision": Type.FLOAT,
        r"numeric(\(.*\))?|money": Type.DECIMAL,
        r'text|character( varying)?|"char"|name|(\w+\.)?citext|uuid|enum': Type.TEXT,
        r"boolean": Type.BOOLEAN,
        r"date": Type.DATE,
        r"timestamp with(out)? time zone": Type.TIMESTAMP,
        r"interval": Type.DURATION,
        r"time without time zone": Type.TIME,
        r"jsonb?": Type.JSON,
    }
    zoned_type = "timestamp with time zone"
    _snapshot = ""
    """Another session's, which this one joins."""

    def text(self, value: str) -> str:
        plain = super().text(value)
        return "E" + plain.replace("\\", "\\\\") if "\\" in value else plain

    def _dial(self, undo: ExitStack) -> Any:
        return engine_at(self.address, "postgresql", "psycopg", "postgres")

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        self._begin(undo)

    def _begin(self, undo: ExitStack) -> None:
        self._savepoint = f"dqkit_{next(_NUMBERS)}"
        autocommits = self._connection.autocommit
        if self.in_use and not autocommits:
            self._rows(f"SAVEPOINT {self._savepoint}_found")
            undo.callback(self._rows, f"RELEASE SAVEPOINT {self._savepoint}_found")
            undo.callback(self._rows, f"ROLLBACK TO SAVEPOINT {self._savepoint}_found")
            self._rows("SET TRANSACTION READ ONLY")
        else:
            self._rows(
                f"{'BEGIN' if autocommits else 'SET TRANSACTION'} ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            undo.callback(self._rows, "ROLLBACK")
        if self._snapshot:
            self._rows(f"SET TRANSACTION SNAPSHOT {self.text(self._snapshot)}")
            # It could otherwise queue behind a writer that is waiting for the first session.
            self._rows("SET LOCAL lock_timeout = '1s'")
        self._configure()
        self._rows(f"SAVEPOINT {self._savepoint}")

    def _configure(self) -> None:
        self._rows("SET LOCAL DateStyle = ISO")
        # Compiling a scan of many rules takes longer than it saves.
        self._rows("SELECT set_config(name, 'off', true) FROM pg_settings WHERE name = 'jit'")
        # The server keeps to the limit even if this process dies. It is set late, so that ours speaks first.
        self._rows(f"SET LOCAL statement_timeout = {min(int((self.timeout or 0) * 1000) + 2000, 2**31 - 1)}")

    def _cursor(self, streaming: bool) -> Any:
        cursor = super()._cursor(streaming)
        if hasattr(cursor, "adapters"):  # psycopg would refuse infinity, and respell the others
            from psycopg.types.string import TextLoader

            for name in ("date", "timestamp", "timestamptz", "interval", "json", "jsonb"):
                cursor.adapters.register_loader(name, TextLoader)
        return cursor

    def _recover(self, error: Exception | None = None) -> bool:
        self._rows(f"ROLLBACK TO SAVEPOINT {self._savepoint}")
        return True

    def _cancel(self) -> None:
        self._connection.cancel()

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        undo.callback(self._recover)
        self._rows(f"SET LOCAL {name} = {value}")

    def _batches(self, sql: str) -> Generator[Sequence[Row], None, None]:
        cursor = f"dqkit_{next(_NUMBERS)}"
        self._rows(f"DECLARE {cursor} NO SCROLL CURSOR FOR {sql}")
        while len(rows := self._rows(f"FETCH {BATCH_ROWS} FROM {cursor}")) == BATCH_ROWS:
            yield rows
        self._rows(f"CLOSE {cursor}")
        if rows:
            yield rows

    def rows_together(self, statements: Sequence[str]) -> list[Sequence[Row]]:
        """A sort keeps one core busy, so the sorts run in a second session, beside the shared scan."""
        first, *others = statements
        if not others or not self.address:  # a user's own session has state that no other sees
            return super().rows_together(statements)
        second = PostgresDatabase(self.address, self.timeout)
        try:
            second._snapshot = self._exported_snapshot()
            second.open()
        except DqError:
            return super().rows_together(statements)
        with closing(second), ThreadPoolExecutor(1) as worker:
            beside = worker.submit(list, map(second.rows, others))
            try:
                rows = self.rows(first)
                failed = isinstance(beside.exception(), MeasureError)
            except BaseException:
                second.cancel_until(beside)
                raise
        return [rows, *(map(self.rows, others) if failed else beside.result())]

    def _exported_snapshot(self) -> str:
        self.open()
        self.rows(f"RELEASE SAVEPOINT {self._savepoint}")  # none can be exported from inside one
        ((snapshot,),) = self.rows("SELECT pg_export_snapshot()")
        self.rows(f"SAVEPOINT {self._savepoint}")
        return str(snapshot)

    def streamed_rows(self, sql: str) -> int:
        guess = re.search(r"cost=(\d+).* rows=(\d+)", self.rows(f"EXPLAIN {sql}")[0][0])
        return int(guess[2]) if guess and int(guess[1]) < _SLOW_START else 0

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        described = self._description(relation)
        types = self._types_of({each[1] for each in described})
        noted = "SELECT attname, col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = "
        comments = {row[0]: row[1] for row in self.rows(noted + self._oid(name))} if name else {}
        return [
            replace(
                types[each[1]],
                name=each[0],
                position=position,
                native=_with_digits(types[each[1]].native, each),
                comment=comments.get(each[0]) or None,
            )
            for position, each in enumerate(described)
        ]

    def _types_of(self, oids: set[int]) -> dict[int, Column]:
        """A nameless column of each type. An array is a list if its elements can be compared."""
        named = "CASE typtype WHEN 'e' THEN 'enum' ELSE format_type(oid, NULL) END"
        listed = ", ".join(map(str, oids)) or "0"
        found = self.rows(f"SELECT oid, {named}, typelem FROM pg_type WHERE oid IN ({listed})")
        types = {row[0]: self.column("", 0, row[1]) for row in found}
        for oid, native, element in found:
            if native == "enum":
                levels = self.rows(
                    f"SELECT enumlabel FROM pg_enum WHERE enumtypid = {oid} ORDER BY enumsortorder"
                )
                types[oid] = replace(types[oid], levels=tuple(row[0] for row in levels))
            elif native.endswith("[]") and (inner := self._types_of({element})[element]).type in SCALAR:
                types[oid] = replace(types[oid], type=Type.LIST, inner=(inner,))
        return types

    def tables(self) -> list[TableEntry]:
        found = self.rows(
            "SELECT nspname, relname, relkind IN ('v', 'm'), obj_description(c.oid, 'pg_class') "
            "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition AND nspname !~ '^pg_' "
            "AND nspname <> 'information_schema' AND has_table_privilege(c.oid, 'SELECT')"
        )
        return [TableEntry(dotted(*row[:2]), row[2], row[3]) for row in found]

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        if partition:
            return self._partition_size(name, partition)
        ((size,),) = self.rows(
            f"WITH RECURSIVE tree(part) AS (SELECT {self._oid(name)}::oid UNION ALL "
            "SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = part) "
            "SELECT SUM(pg_total_relation_size(oid)) FROM tree JOIN pg_class ON oid = part "
            "WHERE relkind IN ('r', 'p', 'm')"
        )
        return None if size is None else int(size)

    def _partition_size(self, name: Sequence[str], partition: Partition) -> int | None:
        """The size of the partitions that hold the scope's rows, if they hold no others."""
        if not self.rows(f"SELECT 1 FROM pg_inherits WHERE inhparent = {self._oid(name)}"):
            return None
        scope = " AND ".join(f"{self.quote(column.name)} = {self.text(value)}" for column, value in partition)
        with suppress(MeasureError):
            held = f"SELECT DISTINCT tableoid::regclass AS part FROM {self.quote(*name)} WHERE {scope}"
            parts = self.rows(f"SELECT part::text, pg_total_relation_size(part) FROM ({held}) AS p")
            others = (f"SELECT 1 FROM {part} WHERE ({scope}) IS NOT TRUE LIMIT 1" for part, _ in parts)
            if not any(map(self.rows, others)):
                return sum(size for _, size in parts)
        return None

    def _oid(self, name: Sequence[str]) -> str:
        return f"{self.text(self.quote(*name))}::regclass"


def _with_digits(native: str, described: Sequence[Any]) -> str:
    digits, scale = described[4], described[5]
    return f"numeric({digits},{scale})" if native == "numeric" and digits and digits <= 1000 else native
