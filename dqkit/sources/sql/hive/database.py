"""HiveServer2, whether Hive is behind it or Spark."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from decimal import Decimal
from itertools import takewhile
from typing import Any, ClassVar

from dqkit.core.schema import Column, Type
from dqkit.sources.sql.connecting import driver
from dqkit.sources.sql.cursors import CursorDatabase, parsed_url, url_options
from dqkit.sources.sql.database import Flags
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.hive.dialect import Hive
from dqkit.sources.sql.hive_like import TYPES, HiveLike
from dqkit.sources.sql.spark.dialect import Spark
from dqkit.sources.sql.values import Row

_INSTANT = "timestamp with local time zone"
_ZONE = "hive.local.time.zone"
_QUIET = logging.NullHandler()
"""Without a handler, thrift prints a traceback beside the error that dqkit reports."""


class HiveDatabase(HiveLike, CursorDatabase):
    dialect: type[Dialect] = Hive
    types: ClassVar = TYPES | {_INSTANT: Type.TIMESTAMP}
    zoned_type = _INSTANT
    names_zones = False
    _reads_instants = False
    """Hive casts an instant in the session's zone, so a table that has any is read in UTC."""

    def _dial(self, undo: ExitStack) -> Any:
        """The URL's query gives the driver's options, as in ?auth_mechanism=GSSAPI&use_ssl=true."""
        url = parsed_url(self.address)
        usual = {"auth_mechanism": "PLAIN", "user": url.username, "password": url.password, "retries": 1}
        connect = driver("impala.dbapi", "dqkit[hive]").connect
        logging.getLogger("thrift").addHandler(_QUIET)
        connection = connect(url.host, url.port or 10000, url.database, **usual | url_options(url))
        return undo.enter_context(closing(connection))

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        self._cancelled = threading.Event()
        # Each of the driver's cursors is a session of its own, and flags belong to a session.
        cursor = self._connection.cursor(convert_types=False, close_finished_queries=False)
        self._session = undo.enter_context(closing(cursor))
        with suppress(Exception):
            self._rows("SELECT TIMESTAMP_NTZ '2001-02-03 00:00:00'")
            self.dialect, self.zoned_type = Spark, "timestamp"
        if self.dialect is Hive:
            # Statistics, from which it would answer COUNT(*), miss files that were added by other means.
            self._rows("SET hive.compute.query.using.stats=false")
        if self._reads_instants:
            self._rows(f"SET {_ZONE}=UTC")

    @contextmanager
    def flagged(self, flags: Flags) -> Iterator[None]:
        """Custom SQL runs in the server's zone."""
        with super().flagged([(_ZONE, "LOCAL")] * self._reads_instants + list(flags)):
            yield

    def _rows(self, sql: str) -> Sequence[Row]:
        with self._executed(sql) as cursor:
            exact = [each[1] == "DECIMAL" for each in cursor.description or ()]
            return [list(map(_cell, row, exact)) for row in (cursor.fetchall() if exact else ())]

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

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        self.open()
        if self.dialect is Spark:  # the protocol has one name for Spark's two kinds of timestamp
            found = self.rows(f"DESCRIBE QUERY SELECT * FROM {relation} AS t")
            return [self.column(row[0], position, row[1], row[2]) for position, row in enumerate(found)]
        if not name:
            described = enumerate(self._description(relation))
            return [
                self.column(each[0].removeprefix("t."), place, _native(each)) for place, each in described
            ]
        # The driver cannot describe a result with an instant in it. Notes on partitions follow the columns.
        listed = takewhile(
            lambda row: row[1] and not row[0].startswith("#"), self.rows(f"DESCRIBE {relation}")
        )
        columns = [
            self.column(row[0].strip(), place, row[1].strip(), row[2]) for place, row in enumerate(listed)
        ]
        if not self._reads_instants and any(column.zoned for column in columns):
            self._reads_instants = True
            self.rows(f"SET {_ZONE}=UTC")
        return columns

    def _explain(self, error: Exception) -> str:
        if isinstance(error, KeyError):
            return f"The driver cannot read a column's type. Cast a {_INSTANT} to timestamp in the query."
        return super()._explain(error)


def _cell(value: Any, is_decimal: bool) -> Any:
    """Decimals arrive as text."""
    return Decimal(value) if is_decimal and value is not None else value


def _native(described: Sequence[Any]) -> str:
    native: str = described[1].lower()
    return f"decimal({described[4]},{described[5]})" if native == "decimal" else native
