import os
from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

FRIDAY = datetime(2026, 3, 6, 6, tzinfo=UTC)


def load(bad=(), repeated=()):
    """Ten rows for each day of March."""
    rows = [
        (date(2026, 3, day), None if day in bad else n * (day not in repeated))
        for day in range(1, 32)
        for n in range(10)
    ]
    pl.DataFrame(rows, ["day", "id"], orient="row").write_parquet("t.parquet")


@pytest.fixture
def ws(request):
    history = request.getfixturevalue("history_url") if hasattr(request, "param") else None
    made = dq.Workspace("quality", history, clock=lambda: made.time)
    made.time, made.heard = FRIDAY, []
    load()
    return made


def watch(ws, *names):
    told = dq.Subscription("callback", callback=ws.heard.append)
    rules = [r.not_null("id"), r.unique("id", severity="weak")]
    for name in names:
        ws.save(
            dq.Monitor(name, table="t.parquet", over="day", timezone="UTC", rules=rules, subscriptions=told)
        )
    assert len(ws.run_all()) == len(names)


def later(ws, days):
    ws.time += timedelta(days)
    return ws.run_all()


def test_bad_days_that_cron_slept_through_are_one_alert_for_all_tables(ws):
    watch(ws, "a", "b", "c")
    load(bad=[6, 7])
    runs = later(ws, 4)
    assert [(run.period.day, run.blocked) for run in runs if run.monitor == "a"] == [
        (7, True), (8, True), (9, False), (10, False),
    ]  # fmt: skip
    assert runs.summary == "Ran 3 monitors: 3 passing. Caught up on 9 missed periods: 6 blocked, 3 passing."
    assert runs.blocked and "a, day during 2026-03-06 (blocked)" in repr(runs)
    assert len({suite.get("name") for suite in ElementTree.fromstring(runs.to_junit())}) == 12
    (alert,) = ws.heard
    assert "2026-03-06" in alert.text and "2026-03-07" in alert.text
    assert ws.incidents("open")["monitors"].to_list() == [["a", "b", "c"]]
    assert ws.run_all() == [] and len(later(ws, 1)) == 3
    assert [each.level for each in ws.heard] == ["critical", "recovered"]


def test_good_days_are_filled_in_without_a_word(ws):
    watch(ws, "a")
    assert len(later(ws, 3)) == 3 and ws.heard == [] and len(ws.history("a").periods) == 4


def test_a_problem_that_goes_on_today_is_one_alert_and_another_is_not_hidden_by_it(ws):
    watch(ws, "a")
    load(repeated=[6, 7, 8])
    later(ws, 3)
    (alert,) = ws.heard
    assert "2026-03-08" in alert.title and "2026-03-06" in alert.text
    ws.acknowledge_incident(1)
    load(bad=[9], repeated=[10, 11])
    later(ws, 3)
    assert len(ws.heard) == 2 and ws.heard[1].title.startswith("Blocked: a (day during 2026-03-09)")


def test_only_the_last_two_weeks_are_caught_up(ws):
    watch(ws, "a")
    assert [run.period.day for run in later(ws, 24)] == list(range(16, 31))


def test_a_run_by_hand_hides_no_missed_day(ws):
    watch(ws, "a")
    ws.time += timedelta(2)
    ws.run("a")
    assert [run.period.day for run in later(ws, 1)] == [7, 9]


@pytest.mark.parametrize("ws", ["postgresql"], indirect=True)
def test_days_on_which_the_table_was_out_of_reach_are_checked_once_it_is_back(ws):
    watch(ws, "a")
    os.remove("t.parquet")
    assert [run.status for run in later(ws, 2)] == ["error"]
    load(bad=[7])
    assert [(run.period.day, run.blocked) for run in later(ws, 1)] == [(7, False), (8, True), (9, False)]


def test_the_time_before_a_monitor_was_made_and_a_whole_table_have_nothing_to_catch_up(ws):
    ws.save(dq.Monitor("whole", table="t.parquet", rules=r.not_null("id")))
    ws.run_all()
    ws.time += timedelta(3)
    ws.save(dq.Monitor("new", table="t.parquet", over="day", timezone="UTC", rules=r.not_null("id")))
    ws.backfill("new", "2026-03-02", "2026-03-03")
    assert [run.monitor for run in ws.run_all()] == ["new", "whole"]
