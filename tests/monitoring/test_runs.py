"""Running, and the record that it leaves."""

import sqlite3
from contextlib import closing

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.checks.policy import CATEGORIES
from tests.monitors.tables import daily, rows, watch

FAILING = {
    "critical": r.row_count(expect="> 5"),
    "warning": r.row_count(expect=dq.Fixed("> 5", critical="= 0")),
    "error": r.not_null("absent"),
}


@pytest.mark.parametrize("category", CATEGORIES)
def test_the_policy_decides_what_blocks(ws, category):
    severity, status = category.split(":")
    rule, others = FAILING[status].replace(severity=severity), set(CATEGORIES) - {category}
    for block_on, blocked in [([category], True), (sorted(others), False)]:
        watch(ws, rule, policy=dq.Policy(block_on=block_on))
        assert ws.report(ws.run("m", data=rows(1)).run_id).blocked == blocked


def test_a_blocked_run_is_recorded_before_it_raises(ws):
    watch(ws, FAILING["critical"])
    with pytest.raises(dq.Blocked, match="m is blocked") as raised:
        ws.run("m", data=rows(1), raise_if_blocked=True)
    assert ws.runs(blocked=True)["run_id"].to_list() == [raised.value.report.run_id]


def test_a_stored_report_is_the_report(either_ws):
    moving = dq.Fluctuation(["1d", "7d"])
    rules = [
        r.row_count(expect=moving), r.row_count(by="g", expect=moving), r.not_null("g", by="t"), r.mean("t"),
        r.max("x", enabled=False), r.sum("x", description="Größe 金额"), r.in_set("g", ["a\0"]),
    ]  # fmt: skip
    watch(either_ws, *rules, timezone="America/Lima")
    table = pl.DataFrame({"g": ["a", None], "x": [1.5, float("inf")], "t": ["1", "secret"]})
    either_ws.run("m", "2026-03-01", data=table.head(1))
    run = either_ws.run("m", "2026-03-02 06:00", data=table, task="nightly/load")
    stored = dq.Workspace("quality").report(run.run_id)
    assert (stored.results, stored.to_json(), stored.log) == (run.results, run.to_json(), run.log)
    assert (stored.task, stored.period, stored.started) == ("nightly/load", run.period, run.started)
    assert stored[2].query == run[2].query != ""
    assert "secret" not in stored[3].message_without_data
    with pytest.raises(dq.DefinitionError, match="no run 'x'"):
        either_ws.report("x")


def test_runs_are_filtered_and_paged(either_ws):
    ws, run = either_ws, watch(either_ws, r.row_count(expect="> 1"), r.not_null("id"), owner="data-team")
    for day in range(1, 6):
        run(f"2026-03-0{day} 06:00", day)
    ws.save(dq.Monitor("other", rules=[r.row_count()], timezone="UTC"))
    ws.save(dq.Monitor("unrun"))
    ws.run("other", "2026-03-09", data=rows(1), task="p/t")
    ws.test_run("m", "2026-03-08", data=rows(0))

    def days(*monitor, **filters):
        return ws.runs(*monitor, **filters)["at"].dt.day().to_list()

    assert days() == [8, 9, 5, 4, 3, 2, 1]
    assert days("m", kind="run", limit=2, offset=1) == [4, 3]
    assert days("m", since="2026-03-02", until="2026-03-03") == [3, 2]
    assert days(status=["critical", "measured"]) == [8, 9, 1]
    assert days(rule="NOT NULL", status="error") == [8]
    assert days(task="p/t") == [9]
    assert days(table="%") == []
    assert ws.count_runs(owner="data-team", blocked=False) == 4
    assert ws.overview().select("monitor", "status").rows() == [
        ("m", "passed"),
        ("other", "measured"),
        ("unrun", None),
    ]
    assert ws.history("m", "row count", since="2026-03-04").to_polars()["value"].to_list() == [4, 5]
    with pytest.raises(dq.DefinitionError, match="Did you mean 'critical'"):
        ws.runs(status="critcal")


def test_the_clock_is_a_parameter():
    ws = dq.Workspace("quality", clock=lambda: "2026-03-02 06:00Z")
    watch(ws, r.row_count(), scope="ds=$bizdate")
    assert ws.run("m", data=daily(d1=4))[0].value == 4


def test_a_table_that_cannot_be_read_is_a_blocked_run(ws, monkeypatch):
    monkeypatch.delenv("SHOP_FILE", raising=False)
    ws.add_source("shop", "${SHOP_FILE}")
    for table in ({"table": "gone.parquet"}, {"source": "shop", "table": "orders"}):
        watch(ws, r.row_count(), r.schema_change(), r.sum("x", by="g"), **table)
        run = ws.run("m")
        assert (run.blocked, run.counts) == (True, {"error": 3})
    assert "SHOP_FILE is not set" in ws.report(run.run_id).log


def test_stand_ins_are_for_test_runs_alone(ws):
    for name, count in {"live": 2, "staging": 5}.items():
        with closing(sqlite3.connect(f"{name}.db")) as connection, connection:
            connection.execute("create table orders (id integer)")
            connection.execute("create table known as select cast(0 as integer) as id")
            connection.executemany("insert into orders values (?)", rows(count).rows())
        ws.add_source(name, f"{name}.db")
    watch(ws, r.row_count(), r.references("id", "known"), source="live", table="orders")
    assert [result.value for result in ws.run("m")] == [2, 1]
    assert "select" in ws.run("m")[0].query.lower()
    assert [result.value for result in ws.test_run("m", source="staging")] == [5, 4]
    assert [result.value for result in ws.test_run("m", rules="row count", data=rows(7))] == [7]
    unsaveable = ws.test_run("m", rules=[r.references("id", rows(2)), 0])
    assert [result.value for result in ws.report(unsaveable.run_id)] == [0, 2]
    with pytest.raises(dq.DefinitionError, match="test_run"):
        ws.run("m", data=rows(7))
    with pytest.raises(dq.DefinitionError, match="not the 'm' that is saved"):
        ws.run(ws.monitor("m").replace(source="staging"))


def test_a_gate_never_passes_without_judging(ws):
    watch(ws)
    with pytest.raises(dq.DefinitionError, match="no rules"):
        ws.run("m", data=rows(1))
    watch(ws, r.row_count())
    with pytest.raises(dq.DefinitionError, match="no table"):
        ws.run("m")


def test_a_disabled_monitor_skips_its_rules_but_can_be_tried(ws):
    assert watch(ws, FAILING["critical"], enabled=False)(1, 1).status == "skipped"
    assert ws.test_run("m", data=rows(1)).blocked


def test_only_a_real_run_alerts(ws):
    told = []

    def remember_monitor_notice(notice):
        told.append(notice)

    subscription = dq.Subscription("callback", callback=remember_monitor_notice)
    run = watch(ws, FAILING["critical"], scope="ds=$[yyyymmdd]", subscriptions=[subscription])
    ws.test_run("m", "2026-03-01", data=daily(d1=1))
    ws.backfill("m", "2026-03-01", "2026-03-02", data=daily(d1=1))
    ws.send_alerts()
    assert told == []
    run(1, daily(d1=1))
    assert len(told) == 1


@pytest.mark.parametrize("table", ["in_$[yyyymmdd-1].csv", dq.file("in_$[yyyymmdd-1].csv", separator=",")])
def test_a_file_with_a_date_in_its_name_is_one_history(ws, table):
    for day, count in {1: 10, 2: 10, 3: 12, 5: 2}.items():
        rows(count).write_csv(f"in_2026030{day}.csv")
    ws.save(dq.Monitor("m", table=table, rules=[r.row_count(expect=dq.Fluctuation("previous"))]))
    filled = ws.backfill("m", "2026-03-02", "2026-03-05")
    assert [run.status for run in filled.runs] == ["learning", "passed", "warning", "error"]
    run = ws.run("m", "2026-03-06 06:00")
    assert (run.table, run.status, run.results[0].comparisons[0].value) == ("in_20260305.csv", "critical", 12)
    assert ws.test_run("m", "2026-03-04").results[0].value == 12
    assert ws.history("m").to_polars()["value"].to_list() == [10, 10, 12, None, 2]


def test_a_mistyped_year_does_not_stand_as_the_latest_run():
    ws = dq.Workspace("quality", clock=lambda: "2026-03-02 12:00")
    watch(ws, r.row_count(expect="> 0"))
    ws.run("m", "2062-03-01", data=rows(1))
    today = ws.run("m", data=rows(0))
    assert ws.overview()["run_id"].to_list() == [today.run_id]


def test_a_run_that_passed_has_no_problem_rows_and_wrong_calls_are_named(ws):
    watch(ws, r.row_count(expect="> 0"))
    run = ws.run("m", data=rows(1))
    assert ws.problem_rows(run.run_id).is_empty() and ws.report(run).results == run.results
    with pytest.raises(dq.DefinitionError, match="There is no run 'absent'"):
        ws.problem_rows("absent")
    with pytest.raises(dq.DefinitionError, match=r"ws.delete\(dq.Monitor, 'm'\)"):
        ws.delete("m")
