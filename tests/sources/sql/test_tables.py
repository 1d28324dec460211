"""Catalogues, sizes, each database's own types, and reading no more than is needed."""

import sqlite3
from contextlib import closing
from datetime import datetime

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import SourceError
from dqkit.engine.scoped_table import ScopedTable
from dqkit.engine.sql import known_matches, runner
from dqkit.expr.nodes import ROWS
from dqkit.sources.sql import catalogue, check_connection, open_table
from dqkit.sources.sql.database import SqlDatabase
from tests.sql_sources import execute
from tests.support import only, values


def statement_for(table, scope):
    with ScopedTable(open_table(table), dq.check(table, [r.row_count()]).at, scope) as scoped:
        scoped.read([r.row_count()])
        return scoped.runner.describe([ROWS])


def uses_an_index(shop, sql):
    sql = sql.replace("{", "{{").replace("}", "}}")
    explaining, sign = {
        "sqlite": ([f"EXPLAIN QUERY PLAN {sql}"], "SEARCH"),
        "postgres": (["SET LOCAL enable_seqscan = off", f"EXPLAIN {sql}"], "Index Cond"),
        "mariadb": ([f"EXPLAIN FORMAT=JSON {sql}"], "possible_keys"),
    }[shop.kind]
    return sign in str(shop.run(*explaining))


def test_the_catalogue_has_tables_views_types_and_comments(shop):
    noting = "COMMENT ON COLUMN {0}.city IS 'Where it''s sent'"
    noting = {
        "mariadb": "ALTER TABLE {0} MODIFY city text COMMENT 'Where it''s sent'",
        "sqlite": "SELECT 1",
    }.get(shop.kind, noting)
    shop.run(noting, "CREATE VIEW {0}_v AS SELECT id FROM {0}")
    browsed = catalogue(shop.connection)
    table, view = (each for each in browsed.tables() if each.name.endswith((shop.name, f"{shop.name}_v")))
    assert (table.is_view, view.is_view) == (False, True)
    assert [(column.name, column.type, column.comment) for column in browsed.columns(table.name)] == [
        ("id", "integer", None),
        ("city", "text", None if shop.kind == "sqlite" else "Where it's sent"),
        ("amount", "float", None),
    ]
    schemas = browsed.schemas(["gone", view.name])
    assert (type(schemas["gone"]), schemas[view.name].names) == (SourceError, ["id"])
    assert check_connection(shop.connection).startswith("Connected to")


def test_any_table_name_works(shop):
    mark = "`" if shop.kind == "mariadb" else '"'
    shop.run(f"CREATE TABLE {mark}{{0}} 5% it's.金额{mark} AS SELECT id FROM {{0}}")
    (name,) = (each.name for each in catalogue(shop.connection).tables() if f"{shop.name} 5%" in each.name)
    rules = [r.row_count(), r.sql("select count(*) from ${tableName}"), r.table_size(expect="> 0")]
    assert [result.status for result in dq.check(dq.table(shop.connection, name), rules)] == [
        *["measured"] * 2,
        "passed",
    ]


def test_only_a_stored_table_has_a_size(shop):
    shop.run("CREATE VIEW {0}_v AS SELECT id FROM {0}")
    assert only(shop.table(), r.table_size()).value >= 4096
    assert "no size of its own" in only(dq.table(shop.connection, f"{shop.name}_v"), r.table_size()).message
    assert "keeps no size for this scope" in only(shop.table(), r.table_size(), scope="id=1").message


def test_references_join_inside_the_database(shop):
    shop.run("CREATE TABLE {0}_c AS SELECT lower(city) AS city, id FROM {0} UNION ALL SELECT 'Rome', 2")
    for other in (f"{shop.name}_c", dq.table(shop.connection, f"{shop.name}_c")):
        rule = r.references("city", other)
        with ScopedTable(open_table(shop.table()), dq.check(shop.table(), [rule]).at) as scoped:
            (measurements,) = scoped.read([rule])
            assert (measurements.values, "LEFT JOIN" in scoped.runner.describe(measurements.measures)) == (
                [1],
                True,
            )
    assert values(pl.DataFrame({"city": ["Rome", "Bonn"]}), r.references("city", shop.table())) == [1]


def test_postgres_prunes_partitions_and_measures_them(postgres_url):
    execute(
        postgres_url,
        "CREATE TABLE parted (ds text, n int) PARTITION BY LIST (ds)",
        *(
            f"CREATE TABLE parted_{ds} PARTITION OF parted FOR VALUES IN ('{ds}')"
            for ds in (20260301, 20260401)
        ),
        "INSERT INTO parted SELECT CASE WHEN n < 9 THEN '20260301' ELSE '20260401' END, n "
        "FROM generate_series(1, 999) n",
    )
    table = dq.table(postgres_url, "parted")
    conditions = ("ds in ('20260301') and n > 0", "ds < '20260302'", "ds like '202603%'")
    for scope in ("ds=20260301", "ds during 2026-03-01", *conditions):
        plan = str(execute(postgres_url, "EXPLAIN " + statement_for(table, scope)))
        assert ("parted_20260301" in plan, "parted_20260401" in plan) == (True, False), scope
    ((first, second),) = execute(
        postgres_url,
        "SELECT pg_total_relation_size('parted_20260301'), pg_total_relation_size('parted_20260401')",
    )
    assert values(table, r.table_size(), scope="ds=20260301") == [first]
    assert values(table, r.table_size()) == [first + second]


@pytest.mark.parametrize("shop", ["sqlite", "postgres", "mariadb"], indirect=True)
@pytest.mark.parametrize(
    "scope",
    ["city=Oslo", "id=1", "at=20260301", "at >= '2026-03-01' and at < '2026-03-02'", "ds during 2026-03-01"],
)
def test_scopes_can_use_an_index(shop, scope):
    column, stamp = scope.split("=")[0].split()[0], "timestamptz" if shop.kind == "postgres" else "timestamp"
    shop.run("ALTER TABLE {0} ADD ds varchar(30)", "UPDATE {0} SET ds = '2026-03-01T06:00Z' WHERE id = 1")
    shop.run(f"ALTER TABLE {{0}} ADD at {stamp} NULL", f"CREATE INDEX i_{{0}} ON {{0}} ({column})")
    shop.run(
        "UPDATE {0} SET at = CASE id WHEN 1 THEN '2026-03-01 12:00:00' END"
        + "::timestamptz" * (shop.kind == "postgres")
    )
    assert uses_an_index(shop, statement_for(shop.table(), scope))
    assert values(shop.table(), r.sum("id"), scope=scope) == [1]


@pytest.mark.parametrize("shop", ["sqlite", "postgres", "mariadb"], indirect=True)
def test_every_scan_of_a_run_over_a_text_column_uses_its_index(shop, tmp_path, monkeypatch):
    shop.run("ALTER TABLE {0} ADD ds varchar(10) DEFAULT '2026-03-01'", "CREATE INDEX i_{0} ON {0} (ds)")
    monkeypatch.setenv("SHOP", shop.connection)
    ws, sent, rows = dq.Workspace(tmp_path), [], SqlDatabase.rows
    rules = [r.sum("id", expect="> 0"), r.undated_rows("ds")]
    ws.save(dq.Monitor("m", table=dq.table("${SHOP}", shop.name), over="ds", rules=rules))
    monkeypatch.setattr(SqlDatabase, "rows", lambda self, sql: sent.append(sql) or rows(self, sql))
    assert [result.value for result in ws.run("m", at="2026-03-02").results] == [6, 0]
    assert [uses_an_index(shop, sql) for sql in sent if sql.startswith("SELECT COUNT(*) AS m0")] == [
        True,
        True,
    ]


@pytest.mark.parametrize("shop", ["sqlite", "postgres", "mariadb"], indirect=True)
def test_many_rows_come_in_batches(shop):
    copies = ", ".join(f"{shop.name} {alias}" for alias in "abcde")
    digits = f"(SELECT a.id + 1 AS n FROM {copies})"
    source = dq.table(shop.connection, query=f"SELECT x.n FROM {digits} x, {digits} y")
    with ScopedTable(open_table(source), dq.check(shop.table(), [r.row_count()]).at) as scoped:
        assert [len(batch) for batch in scoped.problem_rows(r.between("n", 0, 1))] == [20_000, 20_000, 19_049]


def test_postgres_types(postgres_url):
    execute(
        postgres_url,
        "CREATE TYPE mood AS ENUM ('ok', 'sad')",
        "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
        "CREATE TABLE odd (m mood, u uuid, j json, a int[], n numeric, "
        "s text COLLATE blind, c char(4), i interval)",
        "INSERT INTO odd VALUES ('ok', gen_random_uuid(), '{\"a\": 1}', '{1}', 'NaN', 'ab', 'x', '1 day'), "
        "('sad', NULL, NULL, NULL, 1.125, 'AB', 'x', NULL)",
    )
    table = dq.table(postgres_url, "odd")
    rules = [r.in_set("m", ["ok", "new"]), r.has_format("u", "uuid"), r.unique(), r.not_null("j"), r.sum("n")]
    report = dq.check(
        table, [*rules, r.unique("s"), r.matches("s", "ab"), r.length("c", 1, 1), r.not_null("n")]
    )
    assert [result.value for result in report.results] == [1, 0, 0, 1, 1.125, 0, 1, 0, 1]
    assert report.bad_rows().sort("m").select("j", "a", "n").rows() == [
        ('{"a": 1}', "[1]", None),
        (None, None, 1.125),
    ]
    assert [values(table, r.row_count(), scope=scope) for scope in ("s=ab", "m=ok", "u=nothing")] == [
        [1],
        [1],
        [0],
    ]


def test_mariadb_types(mariadb_url):
    execute(
        mariadb_url,
        "CREATE TABLE odd (d date, u bigint unsigned, k int unsigned, "
        "s varchar(4) CHARACTER SET latin1, b blob)",
        "INSERT INTO odd VALUES ('0000-00-00', 18446744073709551615, 1, 'é', x'fe'), "
        "('2026-03-01', 1, 2, 'E', x'ff')",
    )
    for table in (dq.table(mariadb_url, "odd"), dq.table(mariadb_url, query="select * from odd")):
        rules = [
            r.not_null("d"),
            r.sum("u"),
            r.satisfies("k - 2 < 0"),
            r.in_set("s", ["é", "金"]),
            r.unique("b"),
        ]
        report = dq.check(table, rules)
        assert [result.value for result in report.results] == [1, 2**64, 1, 1, 0]
        assert report.bad_rows(0).select("d", "u", "b").rows() == [(None, 2**64 - 1, "0xfe")]


def test_sqlite_columns_take_the_type_that_their_values_have():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("""
            CREATE TABLE odd (n integer, f integer, at datetime, day date, ok boolean);
            INSERT INTO odd VALUES (3, 1, '2026-03-01T10:00', '2026-02-30', 1),
                                   ('n/a', 1.5, '2026-03-01 10:00:00.000', '2026-03-01', 2);
        """)
        types = [column.type for column in catalogue(connection).columns("odd")]
        assert types == ["text", "float", "timestamp", "text", "integer"]
        rules = [r.between("n", 0, 10), r.sum("f"), r.unique("at"), r.between("day", "2026-01-01", None)]
        report = dq.check(dq.table(connection, "odd"), rules)
        assert [result.value for result in report.results] == [1, 2.5, 1, 1]
        assert report.bad_rows(2)["at"].to_list() == [datetime(2026, 3, 1, 10)] * 2


def test_patterns_on_known_values_count_the_same_and_log_no_data(postgres_url, monkeypatch):
    codes = "(ARRAY['AB', 'it''s', 'ab', NULL, 'C' || n])[n % 5 + 1]"
    execute(postgres_url, f"CREATE TABLE codes AS SELECT {codes} AS s FROM generate_series(1, 500) n")
    monkeypatch.setattr(runner, "LARGE_SCOPE", 1)
    monkeypatch.setattr(known_matches, "_SAMPLE_ROWS", 20)
    table, rule = dq.table(postgres_url, "codes"), r.matches("s", r"[A-Z]+\d*|it.s")
    with ScopedTable(open_table(table), dq.check(table, [rule]).at) as scoped:
        (measurements,) = scoped.read([rule])
        assert (measurements.values, measurements.skipped) == ([100], [100])
        assert "'AB'" not in scoped.runner.describe(measurements.measures)
