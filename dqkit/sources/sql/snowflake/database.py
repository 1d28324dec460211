"""Snowflake, through its own connector. It has no read-only transaction."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, ClassVar

from dqkit.core.schema import Column, Type
from dqkit.sources.sql.connecting import driver
from dqkit.sources.sql.cursors import CONNECT_SECONDS, CursorDatabase, parsed_url, url_options
from dqkit.sources.sql.database import Partition, TableEntry, dotted
from dqkit.sources.sql.snowflake.dialect import Snowflake

_EXTRA = "dqkit[snowflake]"


class SnowflakeDatabase(CursorDatabase):
    dialect = Snowflake
    grammar = "snowflake"
    types: ClassVar = {
        r"number\(\d+,0\)": Type.INTEGER,
        r"number\(.*\)": Type.DECIMAL,
        r"real": Type.FLOAT,
        r"text": Type.TEXT,
        r"boolean": Type.BOOLEAN,
        r"date": Type.DATE,
        r"timestamp.*": Type.TIMESTAMP,
    }
    zoned_type = "timestamp_l?tz"
    ways_out = r"(?<!')@ ?\S*|(from|join) '@'|\bsystem\$\w+|\. nextval\b"
    folds_to_capitals = True

    def text(self, value: str) -> str:
        return super().text(value.replace("\\", "\\\\").replace("\0", r"\x00"))

    def _dial(self, undo: ExitStack) -> Any:
        """snowflake://user:password@account/database/schema, with the connector's options as the query."""
        connector, url = driver("snowflake.connector", _EXTRA), parsed_url(self.address)
        database, _, schema = (url.database or "").partition("/")
        login = {"account": url.host, "user": url.username, "password": url.password}
        named = login | {"database": database, "schema": schema, "login_timeout": CONNECT_SECONDS}
        options = {name: value for name, value in named.items() if value} | url_options(url)
        return undo.enter_context(closing(connector.connect(**options)))

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        with closing(self._cursor(streaming)) as cursor:
            cursor.execute(sql, timeout=math.ceil(self.timeout or 0) + 1)
            yield cursor

    def _cancel(self) -> None:
        """The connector does it, at the limit that each statement is given and on an interrupt."""

    def _explain(self, error: Exception) -> str:
        return " ".join(str(getattr(error, "raw_msg", None) or error).split())

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        listed = self._rows(f"SHOW PARAMETERS LIKE {self.text(name)} IN SESSION")
        own = [self.text(row[1]) if row[5] == "STRING" else row[1] for row in listed if row[3] == "SESSION"]
        self._rows(f"ALTER SESSION SET {name} = {value}")
        undo.callback(self._rows, f"ALTER SESSION {f'SET {name} = {own[0]}' if own else f'UNSET {name}'}")

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        described = self._description(relation)
        comments = {row[0]: row[9] for row in self.rows(f"DESCRIBE TABLE {relation}")} if name else {}
        return [
            self.column(each[0], position, _native(each), comments.get(each[0]))
            for position, each in enumerate(described)
        ]

    def tables(self) -> list[TableEntry]:
        found = self.rows(
            "SELECT NULLIF(table_schema, CURRENT_SCHEMA()), table_name, table_type LIKE '%VIEW', comment "
            "FROM information_schema.tables WHERE table_schema <> 'INFORMATION_SCHEMA'"
        )
        return [TableEntry(dotted(*row[:2]), row[2], row[3]) for row in found]

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        database = f"{self.quote(name[0])}." if len(name) > 2 else ""
        schema = self.text(name[-2]) if len(name) > 1 else "CURRENT_SCHEMA()"
        found = self.rows(
            f"SELECT bytes FROM {database}information_schema.tables "
            f"WHERE table_schema = {schema} AND table_name = {self.text(name[-1])}"
        )
        return None if partition or not found or found[0][0] is None else int(found[0][0])


def _native(described: Sequence[Any]) -> str:
    native: str = driver("snowflake.connector.constants", _EXTRA).FIELD_ID_TO_NAME[described[1]].lower()
    return f"number({described[4] or 38},{described[5] or 0})" if native == "fixed" else native
