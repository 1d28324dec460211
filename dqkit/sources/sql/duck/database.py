"""DuckDB: a database file, a user's connection or relation, and frames lent to it."""

import json
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import duckdb
import polars as pl
import pyarrow as pa

from dqkit.core.errors import MeasureError, SourceError
from dqkit.core.schema import Column, Type
from dqkit.sources.sql.custom_sql import reads_outside
from dqkit.sources.sql.database import Partition, SqlDatabase, TableEntry, dotted
from dqkit.sources.sql.duck.dialect import DuckDB
from dqkit.sources.sql.values import Row

_T = TypeVar("_T")

OWN_NAME = "dqkit_source"
"""What SQL calls data that has no name in a catalogue."""
_BATCH_ROWS = 250_000
_NAME_PARTS = ("catalog_name", "schema_name", "table_name")
_HARMLESS = {
    "range", "generate_series", "unnest", "repeat", "json_each", "json_tree", "pragma_table_info",
    "duckdb_tables", "duckdb_views", "duckdb_columns", "duckdb_constraints", "duckdb_indexes",
}  # fmt: skip
_INVALIDATION = "current_transaction_invalidation_policy"
_FORGIVING = "'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'"
_BEGIN = f"BEGIN TRANSACTION READ ONLY; SET {_INVALIDATION} = {_FORGIVING}"
_IN_OWN_TRANSACTION: set[int] = set()
"""The connections whose transaction is dqkit's and not the user's. Two sources may share one."""


class DuckDatabase(SqlDatabase):
    dialect = DuckDB
    grammar = "duckdb"
    types: ClassVar = {
        r".*\]": Type.LIST,
        r"struct\(.*\)": Type.STRUCT,
        r"u?(tiny|small|big|huge)int|u?integer": Type.INTEGER,
        r"float|double": Type.FLOAT,
        r"decimal\([\d, ]+\)": Type.DECIMAL,
        r'varchar|uuid|enum\(.*\)|"?null"?': Type.TEXT,
        r"boolean": Type.BOOLEAN,
        r"date": Type.DATE,
        r"timestamp((tz)?_\w+| with time zone)?": Type.TIMESTAMP,
        r"interval": Type.DURATION,
        r"time(_ns)?": Type.TIME,
        r"json": Type.JSON,
    }
    zoned_type = "timestamp with time zone|timestamptz_ns"
    _zone: str | None = None

    def _dial(self, undo: ExitStack) -> Any:
        try:
            return undo.enter_context(duckdb.connect(self.address, read_only=True))
        except duckdb.ConnectionException:
            # This process has the file open for writing. The read-only transaction guards it then.
            return undo.enter_context(duckdb.connect(self.address))
        except duckdb.IOException as error:
            if "lock" not in str(error):
                raise
            raise SourceError(
                f"Another process has {self.address} open for writing. Close it there first."
            ) from None

    def keep_time(self, zone: str) -> None:
        with self.running():
            if zone != self._zone:
                assert self._undo is not None
                self._set("TimeZone", self.text(zone), self._undo)
                self._zone = zone

    @property
    def _session(self) -> Any:
        return self._connection

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        self._zone = None
        self._set("autoinstall_known_extensions", "false", undo)
        self._set("enable_progress_bar", "false", undo)
        self._begin(undo)
        if id(self._session) not in _IN_OWN_TRANSACTION:
            undo.callback(self._note_an_abort)

    def _note_an_abort(self) -> None:
        try:
            self._at_once("SELECT 1")
        except duckdb.TransactionException:
            self.aborted_users_work = True

    def _begin(self, undo: ExitStack) -> None:
        transaction = "SELECT current_transaction_id()"
        self._set(_INVALIDATION, _FORGIVING, undo)
        if self._rows(transaction) == self._rows(transaction):
            return
        self._rows(_BEGIN)
        undo.callback(self._rows, "ROLLBACK")
        _IN_OWN_TRANSACTION.add(id(self._connection))
        undo.callback(_IN_OWN_TRANSACTION.discard, id(self._connection))

    def _recover(self, error: Exception) -> bool:
        try:
            self._rows("SELECT 1")
        except duckdb.Error:
            if id(self._session) not in _IN_OWN_TRANSACTION:
                return False
            self._session.execute(f"ROLLBACK; {_BEGIN}")
        return True

    def _query(self, sql: str) -> Any:
        return self._connection.sql(sql)

    def _rows(self, sql: str) -> Sequence[Row]:
        return self._interruptibly(lambda: [] if (result := self._query(sql)) is None else result.fetchall())

    def _at_once(self, sql: str) -> Sequence[Row]:
        """A statement that reads no data needs neither a thread nor a view of a relation."""
        return [] if (result := self._session.sql(sql)) is None else result.fetchall()

    def _interruptibly(self, work: Callable[[], _T]) -> _T:
        """DuckDB can miss Ctrl-C while it works on the calling thread, so that thread only waits."""
        with ThreadPoolExecutor(1) as worker:
            done = worker.submit(work)
            try:
                return done.result()
            except KeyboardInterrupt:
                self.cancel_until(done)
                raise

    def _frames(self, sql: str, columns: Sequence[Column]) -> Generator[pl.DataFrame, None, None]:
        reader = self._interruptibly(lambda: self._query(sql).to_arrow_reader(_BATCH_ROWS))
        empty = True
        while (batch := self._interruptibly(lambda: next(reader, None))) is not None:
            empty = False
            yield _frame(pa.Table.from_batches([batch]))
        if empty:
            yield _frame(reader.schema.empty_table())

    def _cancel(self) -> None:
        self._session.interrupt()

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        current = f"SELECT CAST(current_setting('{name}') AS VARCHAR)"
        ((before,),) = self._at_once(current)
        if before == value.strip("'"):
            return

        def put_back() -> None:
            # Sizes are shown rounded, so RESET is the one exact way back to a default.
            self._at_once(f"RESET {name}")
            if self._at_once(current)[0][0] != before:
                self._at_once(f"SET {name} = {self.text(before)}")

        self._at_once(f"SET {name} = {value}")
        undo.callback(put_back)

    def _explain(self, error: Exception) -> str:
        return " ".join(str(error).split("\n\n")[0].split())

    def _typed(self, name: str, position: int, kind: Any, comment: str | None = None) -> Column:
        column = self.column(name, position, str(kind), comment)
        if kind.id == "enum":
            return replace(column, levels=tuple(kind.children[0][1]))
        if kind.id not in ("list", "array", "struct"):
            return column
        inside = enumerate(kind.children if kind.id == "struct" else kind.children[:1])
        return replace(column, inner=tuple(self._typed(each[0], at, each[1]) for at, each in inside))

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        with self.running():
            described = self._query(f"SELECT * FROM {relation} AS t").description
        listed = "SELECT column_name, comment FROM duckdb_columns() WHERE "
        comments = {row[0]: row[1] for row in self.rows(listed + self._named(name))} if name else {}
        return [
            self._typed(each[0], position, each[1], comments.get(each[0]))
            for position, each in enumerate(described)
        ]

    def tables(self) -> list[TableEntry]:
        place = (
            "CASE WHEN database_name NOT IN (current_database(), 'temp') THEN database_name END, "
            "NULLIF(schema_name, current_schema())"
        )
        found = self.rows(
            f"SELECT {place}, table_name, false, comment FROM duckdb_tables() WHERE NOT internal UNION ALL "
            f"SELECT {place}, view_name, true, comment FROM duckdb_views() WHERE NOT internal"
        )
        return [TableEntry(dotted(*row[:3]), row[3], row[4]) for row in found]

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        if partition or not self.rows(f"SELECT 1 FROM duckdb_tables() WHERE {self._named(name)}"):
            return None
        ((size,),) = self.rows(
            "SELECT COUNT(DISTINCT block) * (SELECT max(block_size) FROM pragma_database_size()) FROM ("
            "SELECT unnest(list_append(additional_block_ids, block_id)) AS block "
            f"FROM pragma_storage_info({self.text(self.quote(*name))}) WHERE persistent) WHERE block >= 0"
        )
        return int(size) or None

    def require_no_files(self, query: str) -> None:
        """A connection cannot be sealed for one query, so DuckDB's own parser says what the query reads."""
        super().require_no_files(query)
        ((parsed,),) = self.rows(f"SELECT json_serialize_sql({self.text(query)})")
        tree = json.loads(parsed)
        if tree["error"]:
            hint = " List a PIVOT's values with IN (…)." * ("pivot" in query.lower())
            raise MeasureError(f"{self.title} says: {tree['error_message']}{hint}")
        for node in _nodes(tree):
            if node.get("type") == "TABLE_FUNCTION":
                self._require_harmless(node["function"]["function_name"].lower())
            elif node.get("type") in ("BASE_TABLE", "SHOW_REF"):
                self._require_stored([part for each in _NAME_PARTS if (part := node.get(each))])

    def _require_harmless(self, function: str) -> None:
        macros = "SELECT 1 FROM duckdb_functions() WHERE NOT internal AND function_type = 'table_macro'"
        if function not in _HARMLESS and not self.rows(
            f"{macros} AND lower(function_name) = {self.text(function)}"
        ):
            raise reads_outside(function)

    def _require_stored(self, name: Sequence[str]) -> None:
        """DuckDB reads a name that it does not know as a file's, if it has an ending."""
        if re.search(r"[./\\:]", spelled := ".".join(name)) and not self.rows(
            f"SELECT 1 FROM (SELECT database_name, schema_name, table_name FROM duckdb_tables() UNION ALL "
            f"SELECT database_name, schema_name, view_name FROM duckdb_views()) WHERE {self._named(name)}"
        ):
            raise reads_outside(spelled)

    def _named(self, name: Sequence[str]) -> str:
        *place, table = (self.text(part.lower()) for part in name)
        within = [f"{part} IN (lower(database_name), lower(schema_name))" for part in place]
        usual = "database_name IN (current_database(), 'temp') AND schema_name IN (current_schema(), 'main')"
        return " AND ".join([f"lower(table_name) = {table}", *(within or [usual])])


class DuckRelation(DuckDatabase):
    """It has no transaction and no time limit. Its private connection reads none of the data."""

    def _begin(self, undo: ExitStack) -> None:
        pass

    @property
    def _session(self) -> Any:
        return self._connection._con

    def _query(self, sql: str) -> Any:
        return self._connection.query(OWN_NAME, sql)

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        if relation != OWN_NAME:
            return super().columns(relation, name)
        with self.running():  # SQL would rename columns that differ only by case
            described = enumerate(zip(self._connection.columns, self._connection.types, strict=True))
            return [self._typed(title, position, kind) for position, (title, kind) in described]


class DuckOverStream(DuckDatabase):
    """A private database that sees one Arrow stream, under `OWN_NAME`, and no file."""

    def __init__(self, stream: Any) -> None:
        super().__init__("private", None)
        self._stream = stream

    def _dial(self, undo: ExitStack) -> Any:
        return undo.enter_context(sealed_connection()).register(OWN_NAME, self._stream)

    def require_no_files(self, query: str) -> None:
        """DuckDB itself refuses every file."""
        SqlDatabase.require_no_files(self, query)


def sealed_connection(**config: Any) -> Any:
    return duckdb.connect(
        config=config | {"autoinstall_known_extensions": False, "enable_external_access": False}
    )


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        if isinstance(node := pending.pop(), dict):
            yield node
            pending.extend(node.values())
        elif isinstance(node, list):
            pending.extend(node)


def _frame(table: pa.Table) -> pl.DataFrame:
    columns = [_as_duration(each) if pa.types.is_interval(each.type) else each for each in table.columns]
    return pl.DataFrame(pa.table(columns, names=[f"v{position}" for position in range(len(columns))]))


def _as_duration(intervals: pa.ChunkedArray) -> pa.Array:
    """polars has no calendar intervals. DuckDB too counts a month as 30 days when it must."""
    lengths = [
        None if each is None else (each.months * 30 + each.days) * 86_400_000_000 + each.nanoseconds // 1000
        for each in intervals.to_pylist()
    ]
    return pa.array(lengths, pa.duration("us"))
