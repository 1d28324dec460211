"""DuckDB."""

from dqkit.sources.sql.duck.database import OWN_NAME, DuckRelation, in_memory, on_connection, on_file
from dqkit.sources.sql.duck.dialect import DuckDB

__all__ = ["DIALECTS", "OWN_NAME", "DuckRelation", "in_memory", "on_connection", "on_file"]

DIALECTS = (DuckDB,)
