"""The engines that dqkit reads. Each is a package beside this file, and a line here.

In its package, `database.py` connects and reads, and `dialect.py` spells the nodes.
"""

from dataclasses import dataclass
from importlib import import_module

from dqkit.sources.sql.database import SqlDatabase


@dataclass(frozen=True)
class Engine:
    package: str
    class_name: str
    schemes: tuple[str, ...]
    """What its URLs start with."""
    connections: tuple[str, ...] = ()
    """The classes of its live connections."""
    domain: str | None = None
    """Of its hosts, for a service that people reach with another engine's URL."""
    takes_sqlalchemy: bool = True

    @property
    def database(self) -> type[SqlDatabase]:
        found: type[SqlDatabase] = getattr(
            import_module(f"{__package__}.{self.package}.database"), self.class_name
        )
        return found


_SPARK_SESSIONS = ("pyspark.sql.SparkSession", "pyspark.sql.connect.session.SparkSession")
ENGINES = (
    DUCKDB := Engine(
        "duck", "DuckDatabase", ("duckdb",), ("duckdb.DuckDBPyConnection",), takes_sqlalchemy=False
    ),
    SQLITE := Engine("sqlite", "SqliteDatabase", ("sqlite",), ("sqlite3.Connection",)),
    Engine("postgres", "PostgresDatabase", ("postgresql", "postgres")),
    Engine("mysql", "MysqlDatabase", ("mysql", "mariadb")),
    Engine("spark", "SparkDatabase", ("sc",), _SPARK_SESSIONS, takes_sqlalchemy=False),
    Engine("trino", "TrinoDatabase", ("trino",), ("trino.dbapi.Connection",)),
    Engine("snowflake", "SnowflakeDatabase", ("snowflake",), ("snowflake.connector.SnowflakeConnection",)),
    Engine("hologres", "HologresDatabase", ("hologres",), domain=".hologres.aliyuncs.com"),
    Engine("analyticdb", "AnalyticDatabase", ("analyticdb",), domain=".ads.aliyuncs.com"),
    Engine("hive", "HiveDatabase", ("hive",), takes_sqlalchemy=False),
    Engine("starrocks", "StarRocksDatabase", ("starrocks",)),
    Engine(
        "maxcompute", "MaxComputeDatabase", ("odps", "maxcompute"), ("odps.ODPS",), takes_sqlalchemy=False
    ),
)
