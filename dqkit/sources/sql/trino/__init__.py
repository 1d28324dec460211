"""Trino."""

from dqkit.sources.sql.trino.database import on_connection, on_engine, on_url
from dqkit.sources.sql.trino.dialect import Trino

__all__ = ["DIALECTS", "on_connection", "on_engine", "on_url"]

DIALECTS = (Trino,)
