"""Snowflake."""

from dqkit.sources.sql.snowflake.database import on_connection, on_engine, on_url
from dqkit.sources.sql.snowflake.dialect import Snowflake

__all__ = ["DIALECTS", "on_connection", "on_engine", "on_url"]

DIALECTS = (Snowflake,)
