"""AnalyticDB for MySQL, which has no transactions and no SET."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.sources.sql.analyticdb.dialect import AnalyticDB
from dqkit.sources.sql.database import Partition
from dqkit.sources.sql.mysql.database import MysqlLookalike


class AnalyticDatabase(MysqlLookalike):
    dialect = AnalyticDB

    def _executed(self, sql: str, streaming: bool = False) -> AbstractContextManager[Any]:  # type: ignore[override]
        """The server keeps to the time limit too. It is set late, so that ours speaks first."""
        limit = f"/*+ QUERY_TIMEOUT={int((self.timeout or 0) * 1000) + 2000} */ "
        return super()._executed(limit + sql if sql.startswith("SELECT") else sql, streaming)

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        raise MeasureError(f"{self.title} has no SET, so it takes no flags.")

    def size_in_bytes(self, name: Sequence[str], partition: Partition) -> int | None:
        return None
