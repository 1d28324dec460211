"""PostgreSQL."""

from dqkit.sources.sql.postgres.database import on_engine, on_url
from dqkit.sources.sql.postgres.dialect import PostgreSQL

__all__ = ["DIALECTS", "on_engine", "on_url"]

DIALECTS = (PostgreSQL,)
