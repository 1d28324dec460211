"""Types that a database compares in a way of its own."""

import itertools
import sqlite3
from contextlib import closing

import duckdb
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.sql import catalogue
from tests.sql_sources import execute
from tests.support import only, values

KEY = "00000000-0000-4000-8000-00000000000a"


def test_equal_json_and_intervals_are_duplicates_however_they_are_spelled(postgres_url):
    rows = """values ('{"a":1.0}'::jsonb, interval '1 day'), ('{"a":1}', '24 hours'), ('[]', '1 hour')"""
    table = dq.table(postgres_url, query=f"select * from ({rows}) as t(j, i)")
    report = dq.check(table, [r.unique("j"), r.unique("i"), r.unique(), r.row_count(by="j"), r.not_null("i")])
    assert [each.value for each in report] == [1, 1, 1, 2, 0]
    assert sorted(report.bad_rows()["j"]) == ['{"a": 1.0}', '{"a": 1}']


@pytest.mark.parametrize("source", ["postgres", "duckdb"])
def test_a_uuid_may_be_written_in_capitals(request, source):
    connection = request.getfixturevalue("postgres_url") if source == "postgres" else duckdb.connect()
    table = dq.table(connection, query=f"select '{KEY}'::uuid as u")
    rules = [r.row_count(where=f"u = '{KEY.upper()}'"), r.in_set("u", [KEY.upper()])]
    assert values(table, *rules, scope=f"u={KEY.upper()}") == [1, 0]


def test_a_tinyint_of_width_one_keeps_its_numbers(mariadb_url):
    execute(mariadb_url, "CREATE TABLE stars (n tinyint(1))", "INSERT INTO stars VALUES (0), (1), (4), (5)")
    table = dq.table(mariadb_url, "stars")
    assert values(table, r.sum("n"), r.max("n")) == [10, 5]
    assert len(only(table, r.row_count(by="n")).groups) == 4


def test_a_rule_that_aborts_the_users_transaction_never_lets_the_load_go_on():
    connection = duckdb.connect()
    connection.sql("create table t (s text); begin; insert into t values ('x')")
    table, rules = dq.table(connection, "t"), [r.row_count(expect="> 0")]
    assert dq.check(table, [*rules, r.not_null("nowhere", severity="weak")])
    with pytest.raises(dq.SourceError, match="aborted your open transaction"):
        dq.check(table, [*rules, r.satisfies("s::int > 0", severity="weak", by="s")])


@pytest.mark.parametrize("declared", ["integer", "real", "text", "boolean", "date", "datetime", ""])
def test_sqlite_types_a_column_alike_wherever_an_odd_value_stands(declared):
    times = [
        "2026-03-01",
        "2026-02-30",
        "2026-03-01 06:00:00",
        "2026-03-01T06:00:00.25",
        "2026-03-01 24:00:00",
    ]
    cells = [None, 1, 7, 1.5, "x", b"x", *times, "2026-03-01 06:00:00Z", "2026-03-01 06:00:00+00:00"]
    pairs = list(itertools.product(cells, repeat=2))
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE t ({', '.join(f'c{at} {declared}' for at in range(len(pairs)))})")
        usual, odd = zip(*pairs, strict=True)
        connection.executemany(
            f"INSERT INTO t VALUES ({', '.join('?' * len(pairs))})", [usual] * 1000 + [odd]
        )
        late = catalogue(connection).columns("t").columns
        connection.execute("DELETE FROM t WHERE rowid < 1000")
        assert late == catalogue(connection).columns("t").columns
