"""MySQL and MariaDB."""

from dqkit.sources.sql.mysql.database import on_engine, on_url
from dqkit.sources.sql.mysql.dialect import MariaDB, MySQL

__all__ = ["DIALECTS", "on_engine", "on_url"]

DIALECTS = (MariaDB, MySQL)
