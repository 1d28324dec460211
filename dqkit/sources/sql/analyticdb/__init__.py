"""AnalyticDB for MySQL."""

from dqkit.sources.sql.analyticdb.database import on_engine, on_url
from dqkit.sources.sql.analyticdb.dialect import AnalyticDB

__all__ = ["DIALECTS", "on_engine", "on_url"]

DIALECTS = (AnalyticDB,)
