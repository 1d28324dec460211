"""SQLite, where a column's declared type is a wish, so its values decide."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from operator import or_
from typing import Any, ClassVar

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Type
from dqkit.sources.sql.cursors import CursorDatabase
from dqkit.sources.sql.database import Partition, TableEntry, dotted
from dqkit.sources.sql.sqlite.dialect import SQLite
from dqkit.sources.sql.sqlite.functions import register

_STEPS_BETWEEN_SIGNALS = 100_000
_COLUMNS_AT_ONCE, _FIRST_ROWS = 400, 1_000
_STORED, _WISHED = {"integer": 1, "real": 2, "text": 4, "blob": 8}, 16
_FLAGS = ("automatic_index", "busy_timeout", "cache_size", "threads")
_DAY = "date(substr({0}, 1, 10), '+0 days') IS substr({0}, 1, 10)"
_CLOCK = "substr({0}, 11) GLOB '[ T][0-2][0-9]:[0-5][0-9]*' AND substr({0}, 12) NOT GLOB '*[^0-9:.]*'"
_FITS = {
    "boolean": "{0} IN (0, 1)",
    "date": f"length({{0}}) = 10 AND {_DAY}",
    "timestamp": f"{_DAY} AND (length({{0}}) = 10 OR {_CLOCK} AND substr({{0}}, 12, 2) < '24')",
}
_USUALLY_FITS = _FITS | {
    "date": "date({0}, '+0 days') IS {0}",
    "timestamp": "datetime({0}, '+0 days') IS replace(substr({0}, 1, 19), 'T', ' ') "
    "AND substr({0}, 20) NOT GLOB '*[^0-9.]*'",
}
"""Quicker tests, which only a value that fits can pass."""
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
        asked = list(zip(map(self.quote, names), wishes, strict=True))
        held: list[int] = []
        for start in range(0, len(asked), _COLUMNS_AT_ONCE):
            held += self._kinds_held(relation, asked[start : start + _COLUMNS_AT_ONCE])
        return list(map(self.column, names, range(len(names)), map(_native, wishes, held)))

    def _kinds_held(self, relation: str, asked: list[tuple[str, str]]) -> list[int]:
        """It is quicker to see that a row holds nothing new than to add up what it holds."""
        sums = ", ".join(f"COALESCE(SUM(DISTINCT {_kind(*each)}), 0)" for each in asked)
        ((rows, *first),) = self.rows(
            f"SELECT COUNT(*), {sums} FROM (SELECT * FROM {relation} LIMIT {_FIRST_ROWS})"
        )
        if rows < _FIRST_ROWS:
            return first
        new = " OR ".join(_is_new(*each, seen) for each, seen in zip(asked, first, strict=True))
        (later,) = self.rows(f"SELECT {sums} FROM {relation} WHERE {new}")
        return list(map(or_, first, later))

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


def _kind(column: str, wish: str) -> str:
    """A bit for the kind of value: _WISHED if it is of the declared type, or else for how it is stored."""
    cases = " ".join(f"WHEN '{name}' THEN {bit}" for name, bit in _STORED.items())
    stored, fits = f"CASE typeof({column}) {cases} END", _FITS.get(wish, "0").format(column)
    return f"CASE WHEN {column} IS NULL THEN NULL WHEN {fits} THEN {_WISHED} ELSE {stored} END"


def _is_new(column: str, wish: str, seen: int) -> str:
    """Whether a value is of none of the kinds that were seen. The cheapest tests come first."""
    if wish not in _FITS:
        tests = [f"typeof({column}) <> '{name}'" for name, bit in _STORED.items() if seen & bit]
        return f"({' AND '.join([*tests, f'{column} IS NOT NULL'])})"
    usual = _USUALLY_FITS[wish].format(column) if seen & _WISHED else "0"
    return f"(NOT ({usual}) AND ({_kind(column, wish)}) & {seen} = 0)"


def _native(wish: str, held: int) -> str:
    if held in (0, _WISHED):
        return wish
    if held & 8:
        return "blob"
    if held & _WISHED:
        held = held & 7 | (1 if wish == "boolean" else 4)
    return {1: "integer", 2: "real", 3: "real", 4: "text"}.get(held, "mixed")
