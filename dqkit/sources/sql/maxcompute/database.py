"""MaxCompute, through PyODPS. Each statement is a job of its own, and takes its settings with it."""

import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, ClassVar

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column
from dqkit.sources.sql.connecting import driver
from dqkit.sources.sql.cursors import parsed_url
from dqkit.sources.sql.database import Flags, Partition, SqlDatabase, TableEntry, dotted
from dqkit.sources.sql.hive_like import TYPES, backslashed
from dqkit.sources.sql.maxcompute.dialect import MaxCompute
from dqkit.sources.sql.values import BATCH_ROWS, Row, as_frames

_MOST_PROTECTED_ROWS = 10_000
_OWN_SETTINGS = {
    "odps.sql.type.system.odps2": "true",
    "odps.sql.decimal.odps2": "true",
    "odps.sql.hive.compatible": "true",
    "odps.sql.timezone": "Etc/GMT",
}


class MaxComputeDatabase(SqlDatabase):
    dialect = MaxCompute
    grammar = "hive"
    quote_mark = "`"
    types: ClassVar = TYPES
    zoned_type = "datetime|timestamp"
    _full_scan = False
    _settings: Mapping[str, str] = _OWN_SETTINGS

    def text(self, value: str) -> str:
        return backslashed(value)

    @contextmanager
    def flagged(self, flags: Flags) -> Iterator[None]:
        """Custom SQL runs with the project's settings and its own flags, and none of dqkit's."""
        self._settings = {}
        try:
            with super().flagged(flags):
                yield
        finally:
            self._settings = _OWN_SETTINGS

    def _dial(self, undo: ExitStack) -> Any:
        """PyODPS's own form: odps://access_id:secret@project/?endpoint=https://…"""
        options = dict((url := parsed_url(self.address)).query)
        self._full_scan = options.pop("full_scan", None) == "true"
        return driver("odps", "dqkit[maxcompute]").ODPS(url.username, url.password, url.host, **options)

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        self._connection.get_project().reload()
        self._cancelled = threading.Event()

    def _cancel(self) -> None:
        self._cancelled.set()

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        self._settings = {**self._settings, name: value.strip("'")}

    def _result(self, sql: str) -> Any:
        hints = ({"odps.sql.allow.fullscan": "true"} if self._full_scan else {}) | dict(self._settings)
        job, pause = self._connection.run_sql(sql, hints=hints), 0.1
        try:
            while not job.is_terminated():
                if self._cancelled.wait(pause := min(pause * 1.5, 3)):
                    raise TimeoutError
        except (KeyboardInterrupt, TimeoutError):
            job.stop()
            raise
        job.wait_for_success()
        # Without the tunnel, a result is cut off at 10,000 rows in silence.
        try:
            return job.open_reader(tunnel=True, limit=False)
        except driver("odps.errors", "dqkit[maxcompute]").NoPermission:
            reader = job.open_reader(tunnel=True, limit=True)
        if reader.count >= _MOST_PROTECTED_ROWS:
            raise MeasureError(
                f"This project is protected, and gives out under {_MOST_PROTECTED_ROWS:,} rows at a time. "
                "Ask for fewer rows or groups, or get the Download permission."
            )
        return reader

    def _explain(self, error: Exception) -> str:
        if "ODPS-0130071" in str(error) and "full scan" in str(error):
            return (
                "This project refuses to read every partition of a table. Give a scope, such as "
                "ds=$[yyyymmdd-1], or add full_scan=true to the URL's query, and pay for the whole table."
            )
        return super()._explain(error)

    def _batches(self, sql: str) -> Iterator[Sequence[Row]]:
        records = iter(self._result(sql))
        while True:
            with driver("odps.config", "dqkit[maxcompute]").option_context({"local_timezone": False}):
                rows = [record.values for record in islice(records, BATCH_ROWS)]
            if not rows:
                return
            yield rows

    def _rows(self, sql: str) -> Sequence[Row]:
        return [row for rows in self._batches(sql) for row in rows]

    def _frames(self, sql: str, columns: Sequence[Column]) -> Generator[pl.DataFrame, None, None]:
        yield from as_frames(self._batches(sql), columns)

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        with self.running():
            schema = (
                self._table(name).table_schema
                if name
                else self._result(f"SELECT * FROM {relation} t LIMIT 0").schema
            )
            return [
                self.column(each.name, position, str(each.type).lower(), each.comment)
                for position, each in enumerate(schema.columns)
            ]

    def tables(self) -> list[TableEntry]:
        with self.running():
            listed = self._connection.list_tables(extended=True)
            return [TableEntry(dotted(t.name), "VIEW" in t.type.name, t.comment or None) for t in listed]

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        with self.running():
            table = self._table(name)
            keys = [each.name for each in table.table_schema.partitions or ()]
            if table.is_virtual_view or any(column.name not in keys for column, _ in partition):
                return None
            if not partition:
                return int(table.size)
            wanted = ",".join(f"{column.name}={self.text(value)}" for column, value in partition)
            return sum(each.size for each in table.iterate_partitions(wanted))

    def _table(self, name: Sequence[str]) -> Any:
        return self._connection.get_table(".".join(name))
