"""StarRocks, through MySQL's protocol."""

from contextlib import ExitStack
from typing import Any

from dqkit.sources.sql.cursors import from_engine, from_url
from dqkit.sources.sql.mysql.database import MysqlLookalike
from dqkit.sources.sql.starrocks.dialect import StarRocks


class StarRocksDatabase(MysqlLookalike):
    dialect = StarRocks
    zoned_type = ""

    def _begin(self, version: str, undo: ExitStack) -> None:
        self._set("query_timeout", str(int(self.timeout or 0) + 2), undo)


def on_url(template: str, timeout: float) -> StarRocksDatabase:
    return StarRocksDatabase(template, timeout, from_url(template, "mysql", "pymysql", "mysql"))


def on_engine(engine: Any, timeout: float) -> StarRocksDatabase:
    return StarRocksDatabase(id(engine), timeout, from_engine(engine))
