"""SQLite."""

from dqkit.sources.sql.sqlite.database import on_connection, on_engine, on_file
from dqkit.sources.sql.sqlite.dialect import SQLite

__all__ = ["DIALECTS", "on_connection", "on_engine", "on_file"]

DIALECTS = (SQLite,)
