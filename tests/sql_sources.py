"""Storing a polars frame in each kind of SQL source, with the nearest faithful types."""

import itertools
import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC
from functools import cache, partial

import polars as pl
import pytest

import dqkit as dq

_NUMBERS = itertools.count()
_CASE_BLIND = {
    "duckdb-connection",
    "duckdb-file",
    "sqlite",
    "mariadb",
    "mysql",
    "analyticdb",
    "trino",
    "snowflake",
    "hive",
}
_HEAVY = {
    "spark": "spark", "spark-connect": "spark", "hive": "spark", "mysql": "mysql", "analyticdb": "mysql",
    "trino": "trino", "snowflake": "snowflake", "hologres": "hologres",
}  # fmt: skip
_SQL_TYPES = {
    # PostgreSQL, MySQL, SQLite, Trino, Snowflake
    pl.Int8: ("smallint", "tinyint", "integer", "tinyint", "int"),
    pl.Int16: ("smallint", "smallint", "integer", "smallint", "int"),
    pl.Int32: ("integer", "int", "integer", "integer", "int"),
    pl.Int64: ("bigint", "bigint", "integer", "bigint", "int"),
    pl.UInt8: ("smallint", "tinyint unsigned", "integer", "smallint", "int"),
    pl.UInt16: ("integer", "smallint unsigned", "integer", "integer", "int"),
    pl.UInt32: ("bigint", "int unsigned", "integer", "bigint", "int"),
    pl.UInt64: ("numeric(20, 0)", "bigint unsigned", "integer", "decimal(20, 0)", "number(20, 0)"),
    pl.Float32: ("real", "float", "real", "real", "float"),
    pl.Float64: ("double precision", "double", "real", "double", "float"),
    pl.String: ("text", "text", "text collate nocase", "varchar", "varchar"),
    pl.Boolean: ("boolean", "boolean", "boolean", "boolean", "boolean"),
    pl.Date: ("date", "date", "date", "date", "date"),
    pl.Datetime: ("timestamp", "datetime(6)", "datetime", "timestamp(6)", "timestamp_ntz"),
    pl.Time: ("time", "time(6)", "time", "time(6)", "time"),
    pl.Duration: ("interval", None, None, None, None),
    pl.Binary: ("bytea", "blob", "blob", "varbinary", "binary"),
    "zoned": ("timestamptz", "timestamp(6) null", "text", "timestamp(6) with time zone", "timestamp_tz"),
}


def load(kind, frame, request):
    """What dq.check takes for this frame, stored in that kind of source."""
    if kind in _CASE_BLIND and len({name.lower() for name in frame.columns}) < frame.width:
        pytest.skip(f"{kind} cannot hold names that differ only by case")
    plain = frame.cast({pl.Null: pl.String, pl.Int128: pl.Decimal(38, 0)})
    return _LOADERS[kind](plain, f"t{next(_NUMBERS)}", request)


def chosen(*kinds):
    """As a fixture's parameters, less those that DQKIT_TEST_SOURCES leaves out."""
    wanted = os.environ.get("DQKIT_TEST_SOURCES", ",".join(kinds)).split(",")
    return [param(kind) for kind in kinds if kind in wanted]


def param(kind):
    """The tests of a heavy server or a stand-in go to one worker, and are marked slow by that."""
    return pytest.param(kind, marks=[pytest.mark.xdist_group(_HEAVY[kind])] if kind in _HEAVY else [])


@cache
def engine_for(url):
    from sqlalchemy import create_engine

    return create_engine(url)


def execute(url, *statements):
    """Runs statements on a test server, commits, and gives the rows of the last."""
    with closing(engine_for(url).raw_connection()) as connection, closing(connection.cursor()) as cursor:
        for statement in statements:
            cursor.execute(statement)
        rows = list(cursor.fetchall()) if cursor.description else None
        connection.commit()
    return rows


def _quoted(name, mark='"'):
    return mark + name.replace(mark, mark * 2) + mark


def _duckdb(frame, table, path=":memory:"):
    import duckdb

    connection = duckdb.connect(path)
    connection.from_arrow(frame.to_arrow()).create(table)
    return connection


def _duckdb_relation(frame, table, request):
    connection = _duckdb(frame, table)
    request.addfinalizer(connection.close)
    named = (f"#{place} AS {_quoted(name)}" for place, name in enumerate(frame.columns, start=1))
    return connection.sql(f"SELECT {', '.join(named)} FROM {table}")


def _duckdb_connection(frame, table, request):
    connection = _duckdb(frame, table)
    request.addfinalizer(connection.close)
    return dq.table(connection, table)


def _duckdb_file(frame, table, request):
    path = request.getfixturevalue("tmp_path") / f"{table}.duckdb"
    _duckdb(frame, table, path).close()
    return dq.table(path, table)


def _sql_type(dtype, engine):
    if dtype.is_decimal():
        return f"decimal({dtype.precision}, {dtype.scale})"
    kind = "zoned" if getattr(dtype, "time_zone", None) else dtype.base_type()
    kind = pl.String if kind in (pl.Categorical, pl.Enum) else kind
    if kind not in _SQL_TYPES or not _SQL_TYPES[kind][engine]:
        pytest.skip(f"this database has no type for {dtype}")
    return _SQL_TYPES[kind][engine]


def _creating(frame, table, engine, mark='"'):
    columns = ", ".join(f"{_quoted(each.name, mark)} {_sql_type(each.dtype, engine)}" for each in frame)
    return f"CREATE TABLE {table} ({columns})"


def _postgres(frame, table, request, server="postgres_url"):
    url = request.getfixturevalue(server)
    with closing(engine_for(url).raw_connection()) as connection, connection.cursor() as cursor:
        cursor.execute(_creating(frame, table, 0))
        with cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)
        connection.commit()
    return dq.table(engine_for(url), table)


def _mysql(frame, table, request, server="mysql_url"):
    url = request.getfixturevalue(server)
    if any(column.is_infinite().any() for column in frame if column.dtype.is_float()):
        pytest.skip("MySQL cannot hold infinity")
    if any(name != name.rstrip() for name in frame.columns):
        pytest.skip("MySQL cannot hold a name that ends in a space")
    in_utc = [c.dt.convert_time_zone("UTC") if getattr(c.dtype, "time_zone", None) else c for c in frame]
    rows = [[None if value != value else value for value in row] for row in zip(*in_utc, strict=True)]
    with closing(engine_for(url).raw_connection()) as connection, connection.cursor() as cursor:
        cursor.execute(_creating(frame, table, 1, "`"))
        connection.dbapi_connection.query("SET time_zone = '+00:00'")
        cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * frame.width)})", rows)
        connection.dbapi_connection.query("SET time_zone = DEFAULT")
        connection.commit()
    return dq.table(engine_for(url), table)


def _hologres(frame, table, request):
    _postgres(frame, table, request, "postgres_of_bytes")
    return dq.table(request.getfixturevalue("hologres_url"), table)


def _analyticdb(frame, table, request):
    _mysql(frame, table, request, "mysql_of_bytes")
    return dq.table(request.getfixturevalue("analyticdb_url"), table)


def _trino(frame, table, request):
    url = request.getfixturevalue("trino_url")
    types = [_sql_type(column.dtype, 3) for column in frame]
    names = ", ".join(map(_quoted, frame.columns))
    cells = ", ".join(
        f"{'from_hex' if kind == 'varbinary' else ''}(r[{place}])".join(("CAST(", f" AS {kind})"))
        for place, kind in enumerate(types, start=1)
    )
    # One JSON text is planned far faster than many VALUES.
    rows = json.dumps([[_trino_text(value) for value in row] for row in frame.iter_rows()]).replace("'", "''")
    listed = f"UNNEST(CAST(JSON_PARSE('{rows}') AS ARRAY(ARRAY(VARCHAR)))) AS u(r)"
    execute(url, f"CREATE TABLE {table} ({names}) AS SELECT {cells} FROM {listed}")
    return dq.table(url, table)


def _trino_text(value):
    if isinstance(value, float):
        return json.dumps(value)
    if getattr(value, "tzinfo", None):
        value = value.astimezone(UTC)
    return value.hex() if isinstance(value, bytes) else None if value is None else str(value)


def _snowflake(frame, table, request):
    url = request.getfixturevalue("snowflake_url")
    import snowflake.connector

    with closing(snowflake.connector.connect(database="shop", schema="public")) as connection:
        connection.cursor().execute(_creating(frame, table, 4))
        connection._duck_conn.from_arrow(frame.to_arrow()).insert_into(table)
    return dq.table(url, table)


def _sqlite(frame, table, request):
    """It has no decimals, which become reals, and no instants, which become text with an offset."""
    path = request.getfixturevalue("tmp_path") / f"{table}.sqlite"
    rows = [[_sqlite_value(value) for value in row] for row in frame.iter_rows()]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute(_creating(frame, table, 2))
        connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", rows)
    return dq.table(path, table)


def _sqlite_value(value):
    if isinstance(value, int) and value >= 2**63:
        pytest.skip("SQLite cannot hold an integer past 64 bits")
    return value if isinstance(value, int | float | str | bytes | None) else str(value)


def _spark_frame(session, frame):
    """A local relation, which Spark reads with no file and no Python worker."""
    from pyspark.sql.pandas.types import from_arrow_schema

    signed = {pl.UInt8: pl.Int16, pl.UInt16: pl.Int32, pl.UInt32: pl.Int64, pl.UInt64: pl.Decimal(20, 0)}
    plain = frame.cast(signed | {pl.Categorical: pl.String, pl.Enum: pl.String})
    table = plain.to_arrow(compat_level=pl.CompatLevel.oldest()).rename_columns(
        [f"c{i}" for i in range(frame.width)]
    )
    schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
    return session.createDataFrame(table, schema).toDF(*frame.columns)


def _hive(frame, table, request):
    url = request.getfixturevalue("hive_url")
    _spark_frame(request.getfixturevalue("spark"), frame).createGlobalTempView(table)
    return dq.table(url, f"global_temp.{table}")


_LOADERS = {
    "duckdb-relation": _duckdb_relation,
    "duckdb-connection": _duckdb_connection,
    "duckdb-file": _duckdb_file,
    "sqlite": _sqlite,
    "postgres": _postgres,
    "mariadb": partial(_mysql, server="mariadb_url"),
    "mysql": _mysql,
    "trino": _trino,
    "spark": lambda frame, table, request: _spark_frame(request.getfixturevalue("spark"), frame),
    "spark-connect": lambda frame, table, request: _spark_frame(
        request.getfixturevalue("spark_connect"), frame
    ),
    "hive": _hive,
}
KINDS = list(_LOADERS)
_LOADERS |= {"hologres": _hologres, "analyticdb": _analyticdb, "snowflake": _snowflake}
"""These have only stand-ins. They run the tests of dialects, and others if DQKIT_TEST_SOURCES names them."""
