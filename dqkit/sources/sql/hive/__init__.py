"""Apache Hive."""

from dqkit.sources.sql.hive.database import on_url
from dqkit.sources.sql.hive.dialect import Hive

__all__ = ["DIALECTS", "on_url"]

DIALECTS = (Hive,)
