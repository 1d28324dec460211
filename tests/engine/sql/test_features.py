"""Backtests, monitors, profiles and suggestions give on a SQL source what they give on the frame."""

from datetime import date, timedelta

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests import sql_sources

ORDERS = pl.DataFrame(
    {
        "id": range(40),
        "day": [date(2026, 3, 1) + timedelta(days=i // 4) for i in range(40)],
        "status": ["paid", "paid", "sent", None] * 10,
        "amount": [-1.0 if i == 37 else 10.0 + i % 7 for i in range(40)],
    }
)


@pytest.fixture
def orders(load):
    return load(ORDERS)


@pytest.fixture(
    params=sql_sources.chosen(
        "duckdb-file", "sqlite", "postgres", "mariadb", "mysql", "trino", "snowflake", "spark-connect", "hive"
    )
)
def kind(request):
    return request.param


def test_backtests(orders):
    rules = [r.sum("amount", expect=dq.Fluctuation("1d", warn="10%")), r.unique("status"), r.freshness("day")]
    found, wanted = (dq.backtest(data, rules, over="day").to_polars() for data in (orders, ORDERS))
    assert found.height == 30
    assert found.rows() == wanted.rows()


def test_profiles_and_suggestions(orders):
    found, wanted = (dq.profile(data).to_polars() for data in (orders, ORDERS))
    facts = [name for name in wanted.columns if name not in ("native", "stored_as")]
    assert found.select(facts).rows() == wanted.select(facts).rows()
    assert list(dq.suggest(orders)) == list(dq.suggest(ORDERS))


def test_a_monitor_keeps_problem_rows_and_records_failures(kind, request, tmp_path, monkeypatch):
    if kind == "spark-connect":
        sql_sources.load("spark", ORDERS, request).createOrReplaceGlobalTempView("monitored")
        url, name = request.getfixturevalue("spark_connect_url"), "global_temp.monitored"
    else:
        table = sql_sources.load(kind, ORDERS, request)
        url = (
            table.connection if isinstance(table.connection, str) else request.getfixturevalue(f"{kind}_url")
        )
        name = table.name
    monkeypatch.setenv("SHOP_URL", url)
    ws = dq.Workspace(tmp_path / "quality")
    ws.add_source("shop", "${SHOP_URL}")
    rules = [r.row_count(expect="> 0"), r.between("amount", 0, None, retain=True)]
    ws.save(dq.Monitor("orders", source="shop", table=name, scope="day=$[yyyymmdd-1]", rules=rules))
    report = ws.run("orders", at="2026-03-11 06:00")
    assert [result.value for result in report.results] == [4, 1]
    assert ws.problem_rows(report.run_id)["id"].to_list() == [37]
    monkeypatch.setenv("SHOP_URL", str(tmp_path / "gone.db"))
    failed = ws.report(ws.run("orders", at="2026-03-12 06:00").run_id)
    assert "Cannot open" in failed.results[0].message
