"""Services with no server here: a relative that refuses what their manuals rule out, or an emulator."""

import re

import pytest

from tests.servers import installed
from tests.sql_sources import execute

NOT_IN_HOLOGRES = r"SAVEPOINT|\bCOLLATE\b|SNAPSHOT|pg_total_relation_size|WITH RECURSIVE"
NOT_IN_ANALYTICDB = (
    r"^(SET(?! NAMES)|START|BEGIN|SAVEPOINT|ROLLBACK|COMMIT)\b|^SELECT.*(\bCOLLATE\b|USING utf8mb4|_utf8mb4)"
)


@pytest.fixture(scope="session")
def postgres_of_bytes(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url.replace("+psycopg", ""), autocommit=True) as connection:
        connection.execute("CREATE DATABASE holo TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C'")
    return postgres_url.removesuffix("postgres") + "holo"


@pytest.fixture
def hologres_url(postgres_of_bytes, monkeypatch):
    import psycopg

    _refuse(monkeypatch, psycopg.Cursor, NOT_IN_HOLOGRES, "SELECT feature_not_supported()")
    return postgres_of_bytes.replace("postgresql+psycopg", "hologres")


@pytest.fixture(scope="session")
def mysql_of_bytes(mysql_url):
    execute(mysql_url, "CREATE DATABASE adb COLLATE utf8mb4_0900_bin")
    return mysql_url.removesuffix("shop") + "adb"


@pytest.fixture
def analyticdb_url(mysql_of_bytes, monkeypatch):
    from pymysql.cursors import Cursor

    _refuse(monkeypatch, Cursor, NOT_IN_ANALYTICDB, "SELECT feature_not_supported()")
    return mysql_of_bytes.replace("mysql+pymysql", "analyticdb")


def _refuse(monkeypatch, cursor, statements, failing):
    """The server itself fails, so a transaction is spoiled as it would be."""
    send = cursor.execute

    def guarded(self, sql, *rest, **options):
        if sql == "SET NAMES utf8mb4":  # AnalyticDB's constants tell case apart too
            sql += " COLLATE utf8mb4_0900_bin"
        bare = re.sub(r"^/\*.*?\*/ ", "", sql) if isinstance(sql, str) else ""
        return send(self, failing if re.search(statements, bare, re.DOTALL) else sql, *rest, **options)

    monkeypatch.setattr(cursor, "execute", guarded)


@pytest.fixture(scope="session")
def snowflake_url():
    """fakesnow stands in for the connector, so nothing logs in. Its pins need an environment of its own."""
    if not installed("fakesnow"):
        pytest.skip("The Snowflake emulator is missing: pip install fakesnow, in an environment of its own")
    import fakesnow

    with fakesnow.patch():
        yield "snowflake://dq@emulated/shop/public"
