"""Trino, through its own client. Each statement sees a snapshot of its own."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, ClassVar

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Type
from dqkit.sources.sql.connecting import driver
from dqkit.sources.sql.cursors import CursorDatabase, parsed_url
from dqkit.sources.sql.database import TableEntry, dotted
from dqkit.sources.sql.trino.dialect import Trino


class TrinoDatabase(CursorDatabase):
    dialect = Trino
    grammar = "trino"
    types: ClassVar = {
        r"(tiny|small|big)int|integer": Type.INTEGER,
        r"real|double": Type.FLOAT,
        r"decimal\(.*\)": Type.DECIMAL,
        r"(var)?char(\(\d+\))?|uuid|ipaddress|unknown": Type.TEXT,
        r"boolean": Type.BOOLEAN,
        r"date": Type.DATE,
        r"timestamp.*": Type.TIMESTAMP,
    }
    zoned_type = r"timestamp.* with time zone"
    ways_out = r"\bsystem \. (query|raw_query|procedure|sheet)\b"

    def _dial(self, undo: ExitStack) -> Any:
        """The client's own form: trino://user:password@host:port/catalog/schema. A login goes over HTTPS."""
        client, url = driver("trino.dbapi", "dqkit[trino]"), parsed_url(self.address)
        _, options = (
            driver("trino.sqlalchemy.dialect", "dqkit[trino]").TrinoDialect().create_connect_args(url)
        )
        options |= {
            "source": url.query.get("source", "dqkit"),
            "catalog": url.database and options["catalog"],
        }
        if "auth" in options:
            options["http_scheme"] = "https"
        return undo.enter_context(closing(client.connect(**options)))

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        self._cancelled = False
        self._running: Any = None
        self._rows("SELECT 1")

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        """Closing a cursor cancels its query, which covers an interrupt."""
        self._running = cursor = self._cursor(streaming)
        try:
            yield cursor.execute(sql)
            if self._cancelled:  # the client ends a cancelled result as if it were whole
                raise TimeoutError
        finally:
            with suppress(Exception):
                cursor.close()

    def _cancel(self) -> None:
        self._cancelled = True
        self._running.cancel()

    def _recover(self, error: Exception) -> bool:
        return hasattr(error, "error_name") or super()._recover(error)

    def _explain(self, error: Exception) -> str:
        return getattr(error, "message", None) or super()._explain(error)

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        if name == "timezone":
            ((zone,),) = self._rows("SELECT current_timezone()")
            self._rows(f"SET TIME ZONE {value}")
            undo.callback(self._put_back, f"SET TIME ZONE {self.text(zone)}")
            return
        listed = self._rows(f"SHOW SESSION LIKE {self.text(name.lower())}")
        changed = [f"CAST({self.text(row[1])} AS {row[3]})" for row in listed if row[1] != row[2]]
        self._rows(f"SET SESSION {name} = {value}")
        undo.callback(
            self._put_back, f"SET SESSION {name} = {changed[0]}" if changed else f"RESET SESSION {name}"
        )

    def _put_back(self, setting: str) -> None:
        self._connection.cursor().execute(setting).fetchall()

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        if name:
            described = [(row[0], row[1], row[3]) for row in self.rows(f"DESCRIBE {relation}")]
        else:
            described = [(each[0], each[1], None) for each in self._description(relation)]
        return [self.column(title, place, *facts) for place, (title, *facts) in enumerate(described)]

    def tables(self) -> list[TableEntry]:
        """Of the connection's catalog or, if it has none, of all."""
        ((own, schema),) = self.rows("SELECT current_catalog, current_schema")
        found = []
        for catalog in [own] if own else [row[0] for row in self.rows("SHOW CATALOGS") if row[0] != "system"]:
            with ExitStack() as leniently:
                if not own:
                    leniently.enter_context(suppress(MeasureError))  # one whose own database is down
                for place, table, kind in self.rows(
                    "SELECT table_schema, table_name, table_type "
                    f"FROM {self.quote(catalog)}.information_schema.tables "
                    "WHERE table_schema <> 'information_schema'"
                ):
                    parts = (catalog, place) if not own else () if place == schema else (place,)
                    found.append(TableEntry(dotted(*parts, table), kind == "VIEW"))
        return found
