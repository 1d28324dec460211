"""Where MySQL 8 differs from MariaDB, and what both must do with long text and geometry."""

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.sql import check_connection
from tests import sql_sources
from tests.servers import PASSWORD
from tests.sql_sources import execute
from tests.support import only, values

MYSQL = pytest.mark.xdist_group("mysql")


@pytest.fixture(params=sql_sources.chosen("mariadb", "mysql"))
def url(request):
    return request.getfixturevalue(f"{request.param}_url")


@MYSQL
def test_a_first_login_without_tls(mysql_url):
    """The server has not cached this password, so the driver must send it by RSA."""
    execute(
        mysql_url,
        "CREATE USER new@'127.0.0.1' IDENTIFIED BY 'first-time'",
        "GRANT SELECT ON shop.* TO new@'127.0.0.1'",
    )
    url = mysql_url.replace(f"dq:{PASSWORD}", "new:first-time") + "?ssl_disabled=true"
    assert check_connection(url).startswith("Connected to MySQL")


@MYSQL
def test_a_size_is_not_taken_from_the_cache(mysql_url):
    cached = "SELECT data_length FROM information_schema.tables WHERE table_name = 'grown'"
    execute(mysql_url, "CREATE TABLE grown (s longtext) STATS_PERSISTENT = 0", "ANALYZE TABLE grown")
    execute(mysql_url, *["INSERT INTO grown VALUES (REPEAT('x', 100000))"] * 20)
    assert execute(mysql_url, cached) == [(16_384,)]
    assert only(dq.table(mysql_url, "grown"), r.table_size()).value > 1_000_000


@MYSQL
def test_the_time_limit_cancels_the_query(mysql_url):
    table = dq.table(mysql_url, query="select 1 as one", timeout="2s")
    endless = r.sql("select count(*) from (select sleep(59) union all select sleep(59)) s")
    late, rows = values(table, endless, r.row_count())
    assert ("time limit" in late, rows) == (True, 1)


def test_a_query_with_geometry(url):
    execute(
        url,
        "CREATE TABLE places (id int, g geometry)",
        "INSERT INTO places VALUES (1, POINT(1, 2)), (2, NULL)",
    )
    report = dq.check(dq.table(url, query="select * from places"), [r.not_null("g"), r.between("id", 2, 2)])
    assert [result.value for result in report.results] == [1, 1]
    assert sorted(report.bad_rows()["id"]) == [1, 2]


def test_like_on_long_text(url):
    table = dq.table(url, query="select concat(repeat('a', 1000000), 'É!%') as s")
    tests = ["s like '%É!%'", "s ilike 'A%é_%'", "s like '%É!$%' escape '$'", "s like '%é%'", "s like '%b%'"]
    assert values(table, *map(r.satisfies, tests)) == [0, 0, 0, 1, 1]
