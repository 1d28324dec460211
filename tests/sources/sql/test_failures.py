"""What goes wrong with a database is an error that names the cause, and shows no secret."""

import signal
import sys
import threading

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import DefinitionError
from dqkit.sources.sql import open_table
from tests.servers import PASSWORD, free_port, wait_until
from tests.support import only, values

SERVERS = pytest.mark.parametrize("shop", ["postgres", "mariadb"], indirect=True)
ENDLESS = {
    "duckdb": "select sum(hash(range) % 2) from range(1000000000000)",
    "sqlite": "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n",
    "postgres": "select count(*) from pg_sleep(59)",
    "mariadb": "select count(*) from seq_1_to_99999999999 where seq % 59 = 0",
}
RUNNING = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND query ~ 'sleep.5[9]'",
    "mariadb": "SELECT id FROM information_schema.processlist WHERE info REGEXP 'seq_1_to_[9]'",
}


def failure(table):
    report = dq.check(table, [r.row_count()])
    assert (report.results[0].status, report.blocked) == ("error", True)
    return report.results[0].message


@SERVERS
def test_a_wrong_password(shop, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "s3cr@t/word")
    for secret in ("${SHOP_PASSWORD}", "s3crword"):
        message = failure(dq.table(shop.connection.replace(PASSWORD, secret), shop.name))
        assert "password" in message
        assert "s3cr" not in message


@SERVERS
def test_a_password_from_the_environment_may_hold_any_character(shop, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "p@ss/w:rd%41#?")
    user = {"postgres": "USER u_{0} PASSWORD", "mariadb": "USER u_{0}@'127.0.0.1' IDENTIFIED BY"}[shop.kind]
    grantee = "u_{0}" + "@'127.0.0.1'" * (shop.kind == "mariadb")
    shop.run(
        f"CREATE {user} 'p@ss/w:rd%41#?'", f"GRANT SELECT ON {{0}} TO {grantee}", "CREATE TABLE {0}_x (a int)"
    )
    url = shop.connection.replace(f"dq:{PASSWORD}", f"u_{shop.name}:${{SHOP_PASSWORD}}")
    assert values(dq.table(url, shop.name), r.row_count()) == [3]
    assert "denied" in failure(dq.table(url, f"{shop.name}_x"))


@pytest.mark.parametrize("scheme", ["postgresql", "mysql", "starrocks"])
def test_an_unreachable_host(scheme):
    message = failure(dq.table(f"{scheme}://dq:s3crword@127.0.0.1:{free_port()}/shop", "orders"))
    assert "Cannot connect" in message
    assert "refused" in message
    assert "s3cr" not in message


def test_a_missing_table_names_the_near_ones(shop):
    assert f"Did you mean '{'public.' * (shop.kind == 'postgres')}{shop.name}'" in failure(
        dq.table(shop.connection, shop.name.replace("orders", "ordres"))
    )
    assert values(dq.table(shop.connection, shop.name.upper()), r.row_count()) == [3]


def test_wrong_connections(tmp_path, monkeypatch):
    (tmp_path / "notes.db").write_text("not a database")
    monkeypatch.delenv("NO_SUCH_URL", raising=False)
    assert "No such file" in failure(dq.table(tmp_path / "new.duckdb", "t"))
    assert "No such file" in failure(dq.table(f"sqlite:///{tmp_path}/new.db", "t"))
    assert "neither a DuckDB nor a SQLite" in failure(dq.table(tmp_path / "notes.db", "t"))
    assert "Did you mean 'postgresql'" in failure(dq.table("postgresq://127.0.0.1/shop", "t"))
    assert "NO_SUCH_URL is not set" in failure(dq.table("${NO_SUCH_URL}", "t"))
    assert "s3cr" not in failure(dq.table("host=127.0.0.1 password=s3crword", "t"))
    assert "s3cr" not in failure(dq.table("postgresql://dq:s3cr@word@127.0.0.1:x/shop", "t"))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.db"]
    with pytest.raises(DefinitionError, match="A dict is not a connection"):
        dq.check(dq.table({}, "t"), [r.row_count()])


@pytest.mark.parametrize(
    ("scheme", "module", "package"),
    [
        ("postgresql", "psycopg", "dqkit[postgres]"),
        ("mysql", "pymysql", "dqkit[mysql]"),
        ("hive", "impala.dbapi", "dqkit[hive]"),
        ("sc", "pyspark.sql.connect.session", "dqkit[spark]"),
        ("trino", "trino.dbapi", "dqkit[trino]"),
        ("snowflake", "snowflake.connector", "dqkit[snowflake]"),
        ("odps", "odps", "dqkit[maxcompute]"),
    ],
)
def test_a_missing_driver_says_how_to_install_it(monkeypatch, scheme, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install '{package}'" in failure(dq.table(f"{scheme}://127.0.0.1:{free_port()}/shop", "t"))


@SERVERS
def test_a_dropped_connection(shop):
    source = open_table(shop.table())
    asked, ended = {
        "postgres": ("SELECT pg_backend_pid()", "SELECT pg_terminate_backend({}, 5000)"),
        "mariadb": ("SELECT CONNECTION_ID()", "KILL {}"),
    }[shop.kind]
    shop.run(ended.format(source.database.rows(asked)[0][0]))
    assert all("was lost" in message for message in values(source, r.row_count(), r.not_null("id")))
    assert values(source, r.row_count()) == [3]


def test_the_time_limit_cancels_the_query(shop):
    late, rows = values(shop.table(timeout="0.4s"), r.sql(ENDLESS[shop.kind]), r.row_count())
    assert "time limit of 0.4s" in late
    assert rows == 3
    wait_until(lambda: shop.kind not in RUNNING or not shop.run(RUNNING[shop.kind]), seconds=5)


def test_an_interrupt_cancels_the_query(shop):
    def interrupt():
        wait_until(lambda: shop.kind not in RUNNING or shop.run(RUNNING[shop.kind]))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    assert only(shop.table(), r.sql("select 1")).value == 1
    threading.Timer(0.4, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        dq.check(shop.table(), [r.sql(ENDLESS[shop.kind])])
    wait_until(lambda: shop.kind not in RUNNING or not shop.run(RUNNING[shop.kind]), seconds=5)
    shop.run("DROP TABLE {0}")


def test_custom_sql_must_return_one_number(shop):
    queries = [
        "select id from ${tableName}",
        "select null",
        "select 'seven'",
        "select 1 from ${tableName} where 0 = 1",
    ]
    found = values(shop.table(), *map(r.sql, queries))
    assert [message.split("returned ")[1][:7] for message in found] == [
        "several",
        "NULL. W",
        "somethi",
        "no row.",
    ]


@pytest.mark.parametrize("shop", ["mariadb"], indirect=True)
def test_a_pattern_that_the_server_gives_up_on_is_no_verdict(shop):
    source = dq.table(shop.connection, query="select concat(repeat('a', 60), 'cb') as s")
    assert "gave up" in only(source, r.matches("s", r"(a|aa)+b|.*")).message
