"""Hologres, AnalyticDB for MySQL and Snowflake, as far as their stand-ins can show."""

import pytest
from sqlalchemy import create_engine, text

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import MeasureError
from dqkit.sources.sql import catalogue
from dqkit.sources.sql.connecting import connect
from dqkit.sources.sql.hologres.database import HologresDatabase
from tests.sql_sources import execute
from tests.support import only, values


@pytest.mark.parametrize(
    ("url", "title"),
    [
        ("postgresql://dq:a@b@made-up.hologres.aliyuncs.com:80/shop", "Hologres"),
        ("mysql+pymysql://made-up.ADS.aliyuncs.com/shop", "AnalyticDB for MySQL"),
        ("postgresql://made-up.hologres.aliyuncs.com:secret@127.0.0.1/shop", "PostgreSQL"),
    ],
)
def test_a_service_is_known_by_its_host_before_anything_is_sent(url, title):
    assert connect(url, 1).title == title


def test_hologres_recovers_and_stays_read_only_without_savepoints(postgres_of_bytes, hologres_url):
    execute(
        postgres_of_bytes,
        "CREATE TABLE kept (id int, ds text) PARTITION BY LIST (ds)",
        "CREATE TABLE kept_1 PARTITION OF kept FOR VALUES IN ('1')",
        "INSERT INTO kept VALUES (1, '1')",
        "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM kept RETURNING 1'",
    )
    setting = "select current_setting('geqo_effort')::int"
    rules = [r.sql(setting, flags="set geqo_effort = 7"), r.sql(setting), r.row_count(), r.table_size()]
    _, wiped, *found = values(
        dq.table(hologres_url, "kept"), r.sql("select nope"), r.sql("select wipe()"), *rules
    )
    assert ("read-only" in wiped, found) == (True, [7, 5, 1, 8192])
    assert "public.kept" in [table.name for table in catalogue(hologres_url).tables()]
    assert "Cannot connect" in only(dq.table(postgres_of_bytes, "kept"), r.row_count()).message


def test_hologres_leaves_an_open_transaction_alone(postgres_of_bytes):
    engine = create_engine(postgres_of_bytes)
    with engine.begin() as connection:
        with pytest.raises(dq.SourceError, match="Commit first"):
            HologresDatabase(connection, 5).open()
        assert connection.execute(text("SELECT 1")).scalar() == 1
    engine.dispose()


@pytest.mark.xdist_group("mysql")
def test_analyticdb_needs_no_transaction_and_no_set(mysql_of_bytes, analyticdb_url):
    execute(mysql_of_bytes, "CREATE TABLE plain AS SELECT 1 AS id")
    rules = [r.sql("select nope"), r.sql("select 1", flags="set a = 1"), r.row_count()]
    _, flagged, rows = values(dq.table(analyticdb_url, "plain"), *rules)
    assert ("takes no flags" in flagged, rows) == (True, 1)
    assert "Cannot connect" in only(dq.table(mysql_of_bytes, "plain"), r.row_count()).message


@pytest.mark.xdist_group("snowflake")
def test_snowflake_finds_names_that_it_keeps_in_capitals(snowflake_url):
    import snowflake.connector

    connection = snowflake.connector.connect(database="shop", schema="public")
    connection.cursor().execute("create table orders (id int, price number(9, 2), city text)")
    connection.cursor().execute("insert into orders values (1, 1.25, 'Oslo'), (2, 2.5, null)")
    table = dq.table(snowflake_url, "public.orders")
    rules = [r.not_null("city"), r.sum("price"), r.sql("select max(id) from ${tableName}")]
    assert values(table, *rules) == [1, 3.75, 2]
    assert "ORDERS" in [each.name for each in catalogue(snowflake_url).tables()]


@pytest.mark.parametrize(
    "query",
    ["select $1 from @files/a.csv", "select $1 from '@files'", "select system$wait(9)", "select s.nextval"],
)
def test_snowflakes_stages_and_system_functions_are_out_of_reach(query):
    database = connect("snowflake://unconnected", 1)
    database.require_no_files("select 1 from t where mail like '%@%' or mail = '@system$a'")
    with pytest.raises(MeasureError, match="own tables"):
        database.require_no_files(query)


def test_snowflakes_flags_are_put_back():
    database, sent = connect("snowflake://unconnected", 1), []
    database.open = lambda: None
    own = {
        "SHOW PARAMETERS LIKE 'query_tag' IN SESSION": [("QUERY_TAG", "it's", "", "SESSION", "", "STRING")]
    }
    database._rows = lambda sql: sent.append(sql) or own.get(sql, [])
    with database.flagged([("query_tag", "'dq'"), ("week_start", "7")]):
        sent.clear()
    assert sent == ["ALTER SESSION UNSET week_start", "ALTER SESSION SET query_tag = 'it''s'"]
