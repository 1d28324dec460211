"""SQLite, where a column's declared type is a wish, so its values decide."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, ClassVar

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Type
from dqkit.sources.sql.cursors import CursorDatabase
from dqkit.sources.sql.database import Partition, TableEntry, dotted
from dqkit.sources.sql.sqlite.dialect import SQLite
from dqkit.sources.sql.sqlite.functions import register

_STEPS_BETWEEN_SIGNALS = 100_000
_COLUMNS_AT_ONCE = 400
_FLAGS = ("automatic_index", "busy_timeout", "cache_size", "threads")
_DAY = "date(substr({0}, 1, 10), '+0 days') IS substr({0}, 1, 10)"
_CLOCK = "substr({0}, 11) GLOB '[ T][0-2][0-9]:[0-5][0-9]*' AND substr({0}, 12) NOT GLOB '*[^0-9:.]*'"
_FITS = {
    "boolean": "{0} IN (0, 1)",
    "date": f"length({{0}}) = 10 AND {_DAY}",
    "timestamp": f"{_DAY} AND (length({{0}}) = 10 OR {_CLOCK} AND substr({{0}}, 12, 2) < '24')",
}
_DECLARED = {"bool": "boolean", "datetime|timestamp": "timestamp", "date": "date", "int": "integer",
             "real|floa|doub|num|dec": "real", "blob": "blob", "": "text"}  # fmt: skip


class SqliteDatabase(CursorDatabase):
    dialect = SQLite
    grammar = "sqlite"
    quote_mark = "`"  # a name in double quotes that is no column is silently read as text
    types: ClassVar = {
        "integer": Type.INTEGER,
        "real": Type.FLOAT,
        "text|mixed": Type.TEXT,
        "boolean": Type.BOOLEAN,
        "date": Type.DATE,
        "timestamp": Type.TIMESTAMP,
    }

    def _dial(self, undo: ExitStack) -> Any:
        connection = sqlite3.connect(f"{self._given.as_uri()}?mode=ro", uri=True, check_same_thread=False)
        return undo.enter_context(closing(connection))

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        connection, self._cancelled = self._connection, False
        undo.callback(setattr, connection, "text_factory", connection.text_factory)
        connection.text_factory = str
        register(connection)
        # Python sees Ctrl-C only while it runs some Python.
        connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
        undo.callback(connection.set_progress_handler, None, 0)
        self._pragma("query_only", "1", undo)
        if not connection.in_transaction:
            self._rows("BEGIN")
            undo.callback(self._rows, "ROLLBACK")
        self._rows("SELECT 1 FROM sqlite_master LIMIT 1")

    def _cursor(self, streaming: bool) -> Any:
        cursor = self._connection.cursor()
        cursor.row_factory = None
        return cursor

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        try:
            with super()._executed(sql, streaming) as cursor:
                yield cursor
        except sqlite3.OperationalError as error:
            # SQLite swallows what a callback raises, and dqkit's raise nothing but this.
            if re.match("interrupted|user-defined", str(error)) and not self._cancelled:
                raise KeyboardInterrupt from None
            raise

    def _cancel(self) -> None:
        self._cancelled = True
        self._connection.interrupt()

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        if name.lower() not in _FLAGS:
            raise MeasureError(f"On SQLite, flags can set {', '.join(_FLAGS)}, and not {name}.")
        self._pragma(name, value, undo)

    def _pragma(self, name: str, value: str, undo: ExitStack) -> None:
        before = self._rows(f"PRAGMA {name}")
        self._rows(f"PRAGMA {name} = {value}")
        undo.callback(self._rows, f"PRAGMA {name} = {before[0][0]}")

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        names = [each[0] for each in self._description(relation)]
        listed = f"SELECT name, type FROM pragma_table_xinfo({', '.join(map(self.text, name[::-1]))})"
        declared = {row[0]: row[1] for row in self.rows(listed)} if name else {}
        wishes = [_wish(declared.get(each, "")) for each in names]
        probes = [_probe(self.quote(each), wish) for each, wish in zip(names, wishes, strict=True)]
        held: list[Any] = []
        for start in range(0, len(probes), _COLUMNS_AT_ONCE):
            held += self.rows(
                f"SELECT {', '.join(probes[start : start + _COLUMNS_AT_ONCE])} FROM {relation}"
            )[0]
        return [
            self.column(each, place, _native(wishes[place], held[place])) for place, each in enumerate(names)
        ]

    def tables(self) -> list[TableEntry]:
        found = self.rows(
            "SELECT name, type = 'view' "
            "FROM (SELECT * FROM sqlite_master UNION SELECT * FROM sqlite_temp_master) "
            "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        )
        return [TableEntry(dotted(name), bool(is_view)) for name, is_view in found]

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        parts = f"SELECT name FROM sqlite_master WHERE tbl_name = {self.text(name[-1])} COLLATE NOCASE"
        with suppress(MeasureError):  # not every build has dbstat
            size: int | None = self.rows(f"SELECT SUM(pgsize) FROM dbstat WHERE name IN ({parts})")[0][0]
            return None if partition else size
        return None


def _wish(declared: str) -> str:
    return next(kind for pattern, kind in _DECLARED.items() if re.search(pattern, declared, re.IGNORECASE))


def _probe(column: str, wish: str) -> str:
    """Adds up the kinds of value that the column holds: 1 integers, 2 reals, 4 text, 8 bytes, 16 its wish."""
    fitting = f"WHEN {_FITS[wish].format(column)} THEN 16 " if wish in _FITS else ""
    stored = f"CASE typeof({column}) WHEN 'integer' THEN 1 WHEN 'real' THEN 2 WHEN 'text' THEN 4 ELSE 8 END"
    return f"SUM(DISTINCT CASE WHEN {column} IS NULL THEN NULL {fitting}ELSE {stored} END)"


def _native(wish: str, held: int | None) -> str:
    if held is None or held == 16:
        return wish
    if held & 8:
        return "blob"
    if held & 16:
        held = held & 7 | (1 if wish == "boolean" else 4)
    return {1: "integer", 2: "real", 3: "real", 4: "text"}.get(held, "mixed")
