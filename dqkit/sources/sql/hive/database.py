"""HiveServer2, whether Hive is behind it or Spark."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column
from dqkit.sources.sql.connecting import driver
from dqkit.sources.sql.cursors import Borrowed, CursorDatabase, parsed_url
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.hive.dialect import Hive
from dqkit.sources.sql.spark.dialect import Spark
from dqkit.sources.sql.warehouse import Warehouse


class HiveDatabase(Warehouse, CursorDatabase):
    dialect: type[Dialect] = Hive
    names_zones = False

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        self._cancelled = threading.Event()
        # Each of the driver's cursors is a session of its own, and flags belong to a session.
        cursor = self._connection.cursor(convert_types=False, close_finished_queries=False)
        self._session = undo.enter_context(closing(cursor))
        with suppress(Exception):
            self._rows("SELECT TIMESTAMP_NTZ '2001-02-03 00:00:00'")
            self.dialect, self.zoned_type = Spark, "timestamp"

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        """Thrift's socket serves one thread, so this one waits, and does the cancelling too."""
        self._session.execute_async(sql)
        pause = 0.002
        try:
            while self._session.is_executing() and not self._cancelled.wait(pause):
                pause = min(pause * 1.2, 0.5)
        except KeyboardInterrupt:
            self._session.cancel_operation()
            raise
        if self._cancelled.is_set():
            self._session.cancel_operation()
            raise TimeoutError
        if self._session.execution_failed():
            self._session.fetchall()  # raises what the server said
        yield self._session

    def _cancel(self) -> None:
        self._cancelled.set()

    def _recover(self, error: Exception) -> bool:
        return bool(self._rows("SELECT 1"))

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        self.open()
        if self.dialect is Spark:  # the protocol has one name for Spark's two kinds of timestamp
            found = self.rows(f"DESCRIBE QUERY SELECT * FROM {relation} AS t")
            return [self.column(row[0], position, row[1], row[2]) for position, row in enumerate(found)]
        comments = {}
        with suppress(MeasureError):
            comments = {row[0].strip(): row[2] for row in self.rows(f"DESCRIBE {relation}")} if name else {}
        described = [(each[0].removeprefix("t."), _native(each)) for each in self._description(relation)]
        return [
            self.column(title, position, native, comments.get(title))
            for position, (title, native) in enumerate(described)
        ]


def _native(described: Sequence[Any]) -> str:
    native: str = described[1].lower()
    return f"decimal({described[4]},{described[5]})" if native == "decimal" else native


def on_url(template: str, timeout: float) -> HiveDatabase:
    """The URL's query gives the driver's options, as in ?auth_mechanism=GSSAPI&use_ssl=true."""

    def borrow(undo: ExitStack) -> Borrowed:
        url = parsed_url(template)
        options = {
            name: {"true": True, "false": False}.get(value, value) for name, value in url.query.items()
        }
        usual = {"auth_mechanism": "PLAIN", "user": url.username, "password": url.password, "retries": 1}
        connect = driver("impala.dbapi", "dqkit[hive]").connect
        logging.getLogger("thrift").addHandler(_QUIET)
        connection = connect(url.host, url.port or 10000, url.database, **usual | options)
        return Borrowed(undo.enter_context(closing(connection)))

    return HiveDatabase(template, timeout, borrow)


_QUIET = logging.NullHandler()
"""Without a handler, thrift prints a traceback beside the error that dqkit reports."""
