"""MySQL and MariaDB, whose protocol other engines speak too."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from importlib import import_module
from typing import Any, ClassVar

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Type
from dqkit.sources.sql.cursors import CursorDatabase, engine_at
from dqkit.sources.sql.database import Partition, TableEntry, dotted
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.mysql.dialect import MariaDB, MySQL

_PATTERN_GAVE_UP = 1139
_TYPE_CODES = {
    0: "decimal", 1: "tinyint", 2: "smallint", 3: "int", 4: "float", 5: "double", 7: "timestamp", 8: "bigint",
    9: "mediumint", 10: "date", 11: "time", 12: "datetime", 13: "year", 14: "date", 16: "bit", 245: "json",
    246: "decimal", 255: "geometry",
}  # fmt: skip
_SYSTEM = "'mysql', 'sys', 'information_schema', 'performance_schema', '_statistics_'"


class MysqlDatabase(CursorDatabase):
    dialect: type[Dialect] = MySQL
    grammar = "mysql"
    quote_mark = "`"
    types: ClassVar = {
        r"tinyint\(1\)|boolean": Type.BOOLEAN,
        r"((tiny|small|medium|big|large)?int|year)\b.*": Type.INTEGER,
        r"(float|double)\b.*": Type.FLOAT,
        r"decimal.*": Type.DECIMAL,
        r"((var)?char|(tiny|medium|long)?text|enum|set|uuid|inet[46]|string)\b.*": Type.TEXT,
        r"date": Type.DATE,
        r"(datetime|timestamp)\b.*": Type.TIMESTAMP,
        r"time(\(\d\))?": Type.DURATION,  # It may be negative, or over a day.
    }
    zoned_type = r"timestamp\b.*"
    names_zones = False

    def text(self, value: str) -> str:
        # What a backslash means depends on sql_mode, and hexadecimal does not.
        is_plain = value.isascii() and value.isprintable() and "\\" not in value
        return super().text(value) if is_plain else f"_utf8mb4 X'{value.encode().hex()}'"

    def _dial(self, undo: ExitStack) -> Any:
        return engine_at(self.address, "mysql", "pymysql", "mysql")

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        ((self._session, version),) = self._rows("SELECT CONNECTION_ID(), VERSION()")
        self._begin(version, undo)

    def _begin(self, version: str, undo: ExitStack) -> None:
        if "mariadb" in version.lower():
            self.dialect = MariaDB
        if self.in_use and not self._rows("SELECT @@autocommit")[0][0]:
            self._rows("SAVEPOINT dqkit")
            undo.callback(self._rows, "ROLLBACK TO SAVEPOINT dqkit")
        else:
            self._rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            self._rows("START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT")
            undo.callback(self._rows, "ROLLBACK")

    def _cursor(self, streaming: bool) -> Any:
        library = type(self._connection).__module__.partition(".")[0]
        if streaming and library in ("pymysql", "MySQLdb"):
            return self._connection.cursor(import_module(f"{library}.cursors").SSCursor)
        return self._connection.cursor()

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        with super()._executed(sql, streaming) as cursor:
            yield cursor
        # A pattern that backtracks too far only warns, and counts as no match.
        if " REGEXP " in sql and any(row[1] == _PATTERN_GAVE_UP for row in self._rows("SHOW WARNINGS")):
            raise MeasureError(f"{self.title} gave up on a pattern, which backtracks too far. Simplify it.")

    def _cancel(self) -> None:
        with closing(self._engine.raw_connection()) as other:
            other.cursor().execute(f"KILL QUERY {int(self._session)}")

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        name = "time_zone" if name == "timezone" else name
        ((before,),) = self._rows(f"SELECT @@SESSION.{name}")
        self._rows(f"SET SESSION {name} = {value}")
        is_number = isinstance(before, int | float | Decimal)
        spelled = "DEFAULT" if before is None else str(before) if is_number else self.text(before)
        undo.callback(self._rows, f"SET SESSION {name} = {spelled}")

    def _explain(self, error: Exception) -> str:
        said = getattr(error, "orig", error).args
        return str(said[1]) if len(said) == 2 and said[1] else super()._explain(error)

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        described = self._description(relation)
        if name:
            stated = {row[0]: (row[1], row[8]) for row in self.rows(f"SHOW FULL COLUMNS FROM {relation}")}
            return [self.column(each[0], place, *stated[each[0]]) for place, each in enumerate(described)]
        natives = self._natives(relation, described)
        return [self.column(each[0], place, natives[place]) for place, each in enumerate(described)]

    def _natives(self, relation: str, described: Sequence[Any]) -> list[str]:
        """The protocol has one code for text and bytes."""
        asked = ", ".join(
            "NULL" if each[1] in _TYPE_CODES else f"CHARSET(MAX({self.quote(each[0])}))" for each in described
        )
        ((_, *charsets),) = self.rows(
            f"SELECT COUNT(*), {asked} FROM (SELECT * FROM {relation} AS t LIMIT 0) AS e"
        )
        return [
            _native(each, "blob" if charset == "binary" else "text")
            for each, charset in zip(described, charsets, strict=True)
        ]

    def tables(self) -> list[TableEntry]:
        found = self.rows(
            "SELECT NULLIF(table_schema, DATABASE()), table_name, table_type LIKE '%VIEW', table_comment "
            f"FROM information_schema.tables WHERE table_schema NOT IN ({_SYSTEM})"
        )
        return [
            TableEntry(dotted(*row[:2]), bool(row[2]), None if row[2] else row[3] or None) for row in found
        ]

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        self.open()
        schema = self.text(name[-2]) if len(name) > 1 else "DATABASE()"
        # MySQL otherwise answers from a cache, for a day.
        with self.flagged([("information_schema_stats_expiry", "0")] if self.dialect is MySQL else []):
            found = self.rows(
                "SELECT data_length + COALESCE(index_length, 0) FROM information_schema.tables "
                f"WHERE table_schema = {schema} AND table_name = {self.text(name[-1])}"
            )
        return None if partition or not found or found[0][0] is None else int(found[0][0])


class MysqlLookalike(MysqlDatabase):
    """An engine with MySQL's protocol, and neither its transactions nor its character sets."""

    def text(self, value: str) -> str:
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def _begin(self, version: str, undo: ExitStack) -> None:
        pass

    def _natives(self, relation: str, described: Sequence[Any]) -> list[str]:
        return [_native(each, "text") for each in described]


def _native(described: Sequence[Any], otherwise: str) -> str:
    native = _TYPE_CODES.get(described[1], otherwise)
    if native == "tinyint" and described[3] == 1:
        return "tinyint(1)"
    return f"decimal(38,{described[5]})" if native == "decimal" else native
