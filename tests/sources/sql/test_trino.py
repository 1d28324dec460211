"""Trino's catalogue, types, flags and time limit."""

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.sql import catalogue
from tests.servers import free_port, installed, wait_until
from tests.sql_sources import engine_for, execute
from tests.support import only, require, values

pytestmark = pytest.mark.xdist_group("trino")


def test_the_catalogue_and_its_own_types(trino_url):
    execute(
        trino_url,
        "CREATE TABLE odd (c char(3) COMMENT 'It''s padded', u uuid, a array(int), "
        "z timestamp with time zone)",
        "INSERT INTO odd VALUES ('a', UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59', ARRAY[1], "
        "TIMESTAMP '2026-03-01 23:00 -05:00'), ('a', NULL, ARRAY[1], TIMESTAMP '2026-03-02 04:00 UTC')",
    )
    assert catalogue(trino_url).columns("odd").columns[0].comment == "It's padded"
    everywhere = catalogue(trino_url.removesuffix("/memory/default"))
    assert "memory.default.odd" in [table.name for table in everywhere.tables()]
    rules = [r.in_set("c", ["a"]), r.length("u", 36, 36), r.unique("a"), r.unique("z")]
    for connection in (trino_url, engine_for(trino_url)):
        assert values(dq.table(connection, "odd"), *rules, scope="z=20260302", timezone="UTC") == [0, 0, 1, 1]
    assert "Did you mean 'odd'" in only(dq.table(trino_url, "oddd"), r.row_count()).message


def test_flags_last_for_their_query_and_no_query_is_passed_on(trino_url):
    connection = engine_for(trino_url).raw_connection()
    table = dq.table(connection.dbapi_connection, query="select 1")
    hour = "select timezone_hour(now())"
    before, flagged, after, unknown, passed_on = values(
        table,
        r.sql(hour),
        r.sql(hour, flags="set time zone 'Asia/Kathmandu'; set query_priority = 2"),
        r.sql(hour + " + 0"),
        r.sql("select 1", flags="set nope = 1"),
        r.sql("select count(*) from table(pg.system.query(query => 'select 1'))"),
    )
    assert (flagged, after, "nope" in unknown, "own tables" in passed_on) == (5, before, True, True)
    assert connection.cursor().execute("SHOW SESSION LIKE 'query_priority'").fetchall()[0][1] == "1"
    connection.close()


def test_the_time_limit_cancels_the_query(trino_url):
    many = "unnest(sequence(1, 9959))"
    endless = f"select sum(a * b % c) from {many} x(a), {many} y(b), {many} z(c)"
    late, rows = values(dq.table(trino_url, query="select 1", timeout="4s"), r.sql(endless), r.row_count())
    assert ("time limit" in late, rows) == (True, 1)
    running = "SELECT 1 FROM system.runtime.queries WHERE state = 'RUNNING' AND regexp_like(query, '995[9]')"
    wait_until(lambda: not execute(trino_url, running), seconds=20)


def test_a_server_that_is_not_there():
    require(installed("trino"), "The Trino client is missing: pip install 'dqkit[trino]'")
    result = only(dq.table(f"trino://dq:s3crword@127.0.0.1:{free_port()}/memory", "t"), r.row_count())
    assert ("Cannot connect to Trino" in result.message, "s3cr" in result.message) == (True, False)
