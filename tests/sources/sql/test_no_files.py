"""A rule's SQL may come from anyone's file, so it reads the database's tables and nothing else."""

from pathlib import Path

import duckdb
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.support import only, values


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shared.csv").write_text("x\na\nb\n")
    Path("private.csv").write_text("x\nCANARY\n")
    with duckdb.connect("shop.duckdb") as connection:
        connection.sql("create table t as select 'a' as x; create view seen as from 'shared.csv'")
        connection.sql("create macro firsts() as table from t limit 1")


@pytest.mark.parametrize(
    "query",
    [
        "select content from read_text('private.csv')",
        "from 'private.csv'",
        "from private.csv",
        "select (select max(x) from 'private.csv')",
        "from query('from private.csv')",
        "from (summarize 'private.csv')",
        "from (with \"private.csv\" as (select 1) select 1), 'private.csv'",
        "from (pivot 'private.csv' on x)",
        "select json_serialize_plan('from private.csv')",
    ],
)
def test_sql_reads_no_file_through_duckdb(query):
    for table in (dq.table("shop.duckdb", "t"), duckdb.sql("select 1")):
        report = dq.check(table, [r.sql_rows(query)])
        assert report.status == "error" and "CANARY" not in report.to_html()


def test_sql_still_reads_the_databases_tables_views_and_macros():
    query = "with c as (from main.seen) select count(*) from c, ${tableName}, firsts(), range(3)"
    catalogue = "select count(*) from information_schema.columns where table_name = 't'"
    assert values(dq.table("shop.duckdb", "seen"), r.sql(query), r.sql(catalogue)) == [12, 1]


def test_sql_reads_no_file_through_a_server(postgres_url, mariadb_url):
    path = Path("private.csv").resolve()
    for url, function in ((postgres_url, "pg_read_file"), (mariadb_url, "LOAD_FILE")):
        result = only(dq.table(url, query="select 1 as x"), r.sql_rows(f"select {function}('{path}')"))
        assert "only the database's own tables" in result.message
