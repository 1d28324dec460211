"""StarRocks, through MySQL's protocol."""

from contextlib import ExitStack

from dqkit.sources.sql.mysql.database import MysqlLookalike
from dqkit.sources.sql.starrocks.dialect import StarRocks


class StarRocksDatabase(MysqlLookalike):
    dialect = StarRocks
    zoned_type = ""

    def _begin(self, version: str, undo: ExitStack) -> None:
        self._set("query_timeout", str(int(self.timeout or 0) + 2), undo)
