"""StarRocks, through MySQL's protocol."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from dqkit.sources.sql.cursors import from_engine, from_url
from dqkit.sources.sql.mysql.database import MysqlDatabase, native_of
from dqkit.sources.sql.starrocks.dialect import StarRocks


class StarRocksDatabase(MysqlDatabase):
    """It has no read-only transaction. Each statement sees a snapshot of its own."""

    dialect = StarRocks
    zoned_type = ""

    def text(self, value: str) -> str:
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def _begin(self, version: str, undo: ExitStack) -> None:
        self._set("query_timeout", str(int(self.timeout or 0) + 2), undo)

    def _natives(self, relation: str, described: Sequence[Any]) -> list[str]:
        return [native_of(each, "text") for each in described]


def on_url(template: str, timeout: float) -> StarRocksDatabase:
    return StarRocksDatabase(template, timeout, from_url(template, "mysql", "pymysql", "mysql"))


def on_engine(engine: Any, timeout: float) -> StarRocksDatabase:
    return StarRocksDatabase(id(engine), timeout, from_engine(engine))
