"""The year 1, the year 9999 and infinity stand for "no limit" in real tables."""

from datetime import UTC, date, datetime

import duckdb
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.sql_sources import chosen
from tests.support import values

AT = "2026-03-02 06:00"
ZONES = ["America/New_York", "Asia/Tokyo"]
ENDS = [datetime(1, 1, 1), datetime(2026, 3, 1, 12), datetime(9999, 12, 31, 23, 59, 59)]


@pytest.fixture(params=chosen("polars", "csv", "duckdb-connection", "sqlite", "postgres", "mariadb"))
def kind(request):
    return request.param


def everything_works(table, zone):
    """The table has ids 1 to 3, and in `t` the first time, one on 1 March 2026, and the last."""
    rules = [
        r.between("t", "2000-01-01", "2030-01-01"),
        r.between("t", "0001-01-01", "9999-12-31", expect="< 3"),
        r.unique("t"),
        r.row_count(by="t", expect="= 2"),
        r.reconcile(r.row_count(), table, by="t"),
        r.references("t", table),
        r.satisfies("t < '9999-01-01'"),
        r.freshness("t", expect="< 2d"),
        r.freshness("t", where="id = 1", expect="< 2d"),
        r.date_gaps("t", expect="= 0"),
    ]
    report = dq.check(table, rules, at=AT, timezone=zone)
    assert [(each.rule, each.message) for each in report if each.status == "error"] == []
    assert [each.value for each in report][2:7] == [0, 1, 0, 0, 1]
    assert report[0].value == 2
    assert [each.status for each in report][7:] == ["passed", "critical", "critical"]
    assert len(report.bad_rows(0)) == len(report.split()[1]) == 2
    assert "9999-12-31" in report.to_html()
    assert "Blocked" in repr(report) and '"blocked": true' in report.to_json()
    profile = dq.profile(table, timezone=zone)
    assert profile["t"].distinct == 3
    assert "9999-12-31" in profile.to_json() and "3 rows" in profile.to_html() and "3 rows" in repr(profile)
    assert "id" in repr(dq.suggest(profile))


@pytest.mark.parametrize(
    ("times", "zone"),
    [
        (ENDS, ZONES[0]),
        ([each.date() for each in ENDS], ZONES[1]),
        *(([each.replace(tzinfo=UTC) for each in ENDS], zone) for zone in ZONES),
    ],
    ids=["naive", "dates", "zoned-west", "zoned-east"],
)
def test_the_first_and_last_years(load, kind, times, zone):
    if kind == "mariadb" and getattr(times[0], "tzinfo", None):
        pytest.skip("MariaDB's instants run from 1970 to 2038")
    everything_works(load(id=[1, 2, 3], t=times), zone)


@pytest.mark.parametrize("native", ["date", "timestamp", "timestamptz"])
@pytest.mark.parametrize("source", ["postgres", "duckdb", "parquet"])
def test_infinity(request, tmp_path, source, native):
    rows = "(values (1, '-infinity'), (2, '2026-03-01 12:00'), (3, 'infinity')) as v(id, t)"
    query = f"select id, cast(t as {native}) as t from {rows}"
    connection = request.getfixturevalue("postgres_url") if source == "postgres" else duckdb.connect()
    table = dq.table(connection, query=query)
    if source == "parquet":
        connection.sql(query).write_parquet(str(table := tmp_path / "ends.parquet"))
    for zone in ZONES[: 1 + (native == "timestamptz")]:
        everything_works(table, zone)


def test_nanoseconds_compare_with_the_ends_of_time():
    frame = pl.DataFrame({"t": pl.Series([datetime(2026, 1, 1)], dtype=pl.Datetime("ns"))})
    rules = [r.satisfies("t < '9999-12-31'"), r.satisfies("t > date '0001-01-01'")]
    assert values(frame, *rules, r.between("t", date.min, date.max)) == [0, 0, 0]
