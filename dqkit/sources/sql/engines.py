"""The engines that dqkit reads. Each is a package beside this file, and a line here.

In its package, `database.py` connects and reads, and `dialect.py` spells the nodes. The package gives its
`DIALECTS`, and those that it has of `on_url`, `on_file`, `on_connection` and `on_engine`, for SQLAlchemy.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class Engine:
    name: str
    """Of its package."""
    schemes: tuple[str, ...]
    """What its URLs start with."""
    connections: tuple[str, ...] = ()
    """The classes of its live connections."""
    domain: str | None = None
    """Of its hosts, for a service that people reach with another engine's URL."""

    @property
    def package(self) -> ModuleType:
        return import_module(f"{__package__}.{self.name}")


ENGINES = (
    DUCKDB := Engine("duck", ("duckdb",), ("duckdb.DuckDBPyConnection",)),
    SQLITE := Engine("sqlite", ("sqlite",), ("sqlite3.Connection",)),
    Engine("postgres", ("postgresql", "postgres")),
    Engine("mysql", ("mysql", "mariadb")),
    Engine("spark", ("sc",), ("pyspark.sql.SparkSession", "pyspark.sql.connect.session.SparkSession")),
    Engine("trino", ("trino",), ("trino.dbapi.Connection",)),
    Engine("snowflake", ("snowflake",), ("snowflake.connector.SnowflakeConnection",)),
    Engine("hologres", ("hologres",), domain=".hologres.aliyuncs.com"),
    Engine("analyticdb", ("analyticdb",), domain=".ads.aliyuncs.com"),
    Engine("hive", ("hive",)),
    Engine("starrocks", ("starrocks",)),
    Engine("maxcompute", ("odps", "maxcompute"), ("odps.ODPS",)),
)
