"""StarRocks."""

from dqkit.sources.sql.starrocks.database import on_engine, on_url
from dqkit.sources.sql.starrocks.dialect import StarRocks

__all__ = ["DIALECTS", "on_engine", "on_url"]

DIALECTS = (StarRocks,)
