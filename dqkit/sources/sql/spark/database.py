"""Spark, classic or through Spark Connect: catalogue tables, and frames."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any
from uuid import uuid4

import polars as pl

from dqkit.core.schema import Column, Type
from dqkit.sources.sql.connecting import driver, expand_url
from dqkit.sources.sql.hive_like import HiveLike
from dqkit.sources.sql.spark.dialect import Spark
from dqkit.sources.sql.values import BATCH_ROWS, Row

_ROWS_AT_ONCE = 100_000


class SparkDatabase(HiveLike):
    dialect = Spark
    zoned_type = "timestamp"

    @cached_property
    def _tag(self) -> str:
        return f"dqkit_{uuid4().hex}"

    def _dial(self, undo: ExitStack) -> Any:
        session = driver("pyspark.sql.connect.session", "dqkit[spark]").SparkSession(expand_url(self.address))
        undo.callback(session.stop)
        # Spark's own default is to try for ten minutes.
        retries = driver("pyspark.sql.connect.client.retries", "dqkit[spark]")
        session.client.set_retry_policies([retries.DefaultPolicy(max_retries=3)])
        session.conf.get("spark.sql.session.timeZone")
        return session

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        self._is_remote = ".connect." in type(self._connection).__module__
        if self._is_remote:
            self._connection.addTag(self._tag)
            undo.callback(self._connection.removeTag, self._tag)
        else:
            self._connection.sparkContext.addJobTag(self._tag)
            undo.callback(self._connection.sparkContext.removeJobTag, self._tag)

    def _cancel(self) -> None:
        if self._is_remote:
            self._connection.interruptTag(self._tag)
        else:
            self._connection.sparkContext.cancelJobsWithTag(self._tag)

    def _recover(self, error: Exception) -> bool:
        return not any(sign in str(error) for sign in ("UNAVAILABLE", "RETRIES_EXCEEDED", "SESSION_CLOSED"))

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        name, conf = "spark.sql.session.timeZone" if name == "timezone" else name, self._connection.conf
        before = conf.get(name, None)
        conf.set(name, value.strip("'"))
        undo.callback(lambda: conf.unset(name) if before is None else conf.set(name, before))

    def _rows(self, sql: str) -> Sequence[Row]:
        return self._connection.sql(sql).collect()  # type: ignore[no-any-return]

    def _frames(self, sql: str, columns: Sequence[Column]) -> Generator[pl.DataFrame, None, None]:
        """Arrow is fast but brings a result whole, so a long one comes partition by partition."""
        frame = self._connection.sql(sql).toDF(*(f"v{position}" for position in range(len(columns))))
        first = frame.limit(_ROWS_AT_ONCE + 1).toArrow()
        if len(first) <= _ROWS_AT_ONCE:
            yield _in_zones(first, columns)
            return
        from pyspark.sql.conversion import LocalDataToArrowConversion

        rows = frame.toLocalIterator()
        while batch := list(islice(rows, BATCH_ROWS)):
            yield _in_zones(LocalDataToArrowConversion.convert(batch, frame.schema, False), columns)

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        with self.running():
            return self._of_frame(self._connection.sql(f"SELECT * FROM {relation} AS t"))

    def _of_frame(self, frame: Any) -> list[Column]:
        return [
            self._typed(field.name, position, field.dataType, field.metadata.get("comment"))
            for position, field in enumerate(frame.schema.fields)
        ]

    def _typed(self, name: str, position: int, kind: Any, comment: str | None = None) -> Column:
        column = self.column(name, position, kind.simpleString(), comment)
        if kind.typeName() == "array":
            return replace(column, type=Type.LIST, inner=(self._typed("", 0, kind.elementType),))
        if kind.typeName() == "struct":
            inner = (self._typed(each.name, at, each.dataType) for at, each in enumerate(kind.fields))
            return replace(column, type=Type.STRUCT, inner=tuple(inner))
        return replace(column, type=Type.DURATION) if kind.typeName() == "daytimeinterval" else column


class SparkFrame(SparkDatabase):
    """SQL reaches the frame through a temporary view, which lasts until it is closed."""

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.sparkSession, None)
        self._frame = frame
        self.view = self._tag

    def _connect(self, undo: ExitStack) -> None:
        super()._connect(undo)
        # Dropping a view of the very frame would drop it from the user's cache too.
        self._frame.where("1 = 1").createTempView(self.view)
        undo.callback(self._connection.catalog.dropTempView, self.view)

    def columns(self, relation: str, name: Sequence[str] = ()) -> list[Column]:
        if relation != self.view:
            return super().columns(relation, name)
        with self.running():
            return self._of_frame(self._frame)


def _in_zones(table: Any, columns: Sequence[Column]) -> pl.DataFrame:
    frame = pl.DataFrame(table)
    naive = (
        f"v{i}" for i, column in enumerate(columns) if column.zoned and frame.dtypes[i] == pl.Datetime("us")
    )
    return frame.with_columns(pl.col(name).dt.replace_time_zone("UTC") for name in naive)
