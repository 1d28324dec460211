"""Tables in databases and clusters. Each driver is imported only when its kind of database is opened."""

from dqkit.sources.sql.browsing import catalogue, check_connection
from dqkit.sources.sql.source import SqlSource, open_live, open_table

__all__ = ["SqlSource", "catalogue", "check_connection", "open_live", "open_table"]
