"""Which failures are one incident, and that each is one alert."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

import dqkit as dq
from dqkit import rules as r
from tests.alerts.services import NOON
from tests.incidents.depot import DAY, empty, twice, with_gaps, without_lga

HOOK = dq.Subscription("webhook", url="${HOOK_URL}")


def test_a_shared_cause_is_one_alert_and_one_recovery(depot):
    depot.watch(
        "a", "b", "c", "d", rules=[r.row_count(expect=dq.Fluctuation("previous")), r.not_null("amount")]
    )
    depot.run_together(a=without_lga, b=with_gaps, c=without_lga, d=None)
    assert depot.groups() == [["a", "c"], ["b"]]
    assert depot.titles == [
        "Not blocked: 2 monitors failed: origin = LGA accounts for all of the drop",
        "Blocked: b (day during 2026-03-01) failed 1 of 2 rules",
    ]
    assert depot.ws.outbox()["state"].to_list() == ["grouped", "sent", "sent"]
    depot.run_together(a=None, c=None)
    assert (depot.titles[2:], depot.groups("open")) == (["Recovered: a and c"], [["b"]])
    assert depot.ws.incident(1).resolution == "recovered"


def test_incidents_need_no_subscriber_and_ignore_test_runs_and_backfills(depot):
    depot.watch("a", subscriptions=[])
    depot.load("a", 0, with_gaps)
    depot.ws.test_run("a")
    depot.ws.backfill("a", "2026-03-02", "2026-03-02")
    assert depot.groups() == []
    depot.ws.run("a")
    assert depot.ws.incidents().select("id", "state", "monitors").rows() == [(1, "open", ["a"])]


def test_separate_runs_alert_at_once_and_then_send_one_update(depot):
    depot.watch("a", "b", "c")
    for minutes, name in enumerate("abc"):
        depot.run(name, 0, without_lga, minutes)
    assert (len(depot.heard), depot.groups()) == (1, [["a", "b", "c"]])
    depot.desk.at(31).ws.watch(once=True)
    assert depot.heard[1].lines[:2] == ("Incident 1: b and c.", "Also failing: a.") and not depot.heard[2:]


def test_a_worse_failure_does_not_wait_for_the_update(depot):
    depot.watch("a")
    depot.watch("b", rules=[r.row_count(expect="> 80")])
    depot.run("a", 0, without_lga)
    depot.run("b", 0, without_lga)
    assert ([each.level for each in depot.heard], depot.groups()) == (["warning", "critical"], [["a", "b"]])


def test_the_same_cause_goes_on_and_another_starts_anew(depot):
    depot.watch("a", "b", rules=[r.row_count(expect="between 80 and 100"), r.not_null("amount")])
    for day, fault in enumerate([with_gaps, with_gaps, twice]):
        depot.run("a", day, fault)
    depot.run("b", 4, twice)
    assert depot.ws.incidents()["state", "monitors"].rows() == [
        ("open", ["b"]),
        ("open", ["a"]),
        ("resolved", ["a"]),
    ]


def test_an_empty_day_does_not_end_the_incident_before_it(depot):
    depot.watch("a")
    depot.run("a", 0, with_gaps)
    depot.run("a", 1, empty)
    assert depot.groups("open") == [["a"], ["a"]]


def test_each_owner_gets_their_own_tables_by_mail(depot, mail):
    for name, owner in [("a", "ana"), ("b", "ana"), ("c", "bo")]:
        depot.watch(name, owner=f"{owner}@example.com", subscriptions=[dq.Subscription("email")])
    depot.run_together(a=without_lga, b=without_lga, c=without_lga)
    ana, bo = (each.get_content() for each in mail.messages)
    assert mail.recipients == ["ana@example.com", "bo@example.com"]
    assert "Incident 1: a and b." in ana and "Also failing: c." in ana and "Also failing: a and b." in bo


def test_a_group_that_fails_to_go_is_retried_whole(depot, serve):
    (service := serve("webhook")).failing = 503
    depot.watch("a", "b", subscriptions=[HOOK])
    depot.run_together(a=without_lga, b=without_lga)
    service.failing = None
    assert depot.desk.at(5).ws.send_alerts() == 1
    assert [each["tableName"] for each in service.accepted[0]["ruleChecks"]] == ["a.parquet", "b.parquet"]


@pytest.mark.parametrize("order", ["".join(each) for each in permutations("ulr")][::2])
def test_lineage_puts_the_most_upstream_first_in_any_order(depot, order):
    depot.watch("u", "l", "r", "x", rules=[r.row_count(expect="between 80 and 100"), r.not_null("amount")])
    tasks = [dq.Task(name, after="u", writes=f"{name}.parquet") for name in "lr"]
    last = dq.Task("report", after="l", writes="mart.revenue")
    depot.ws.save(dq.Pipeline("nightly", [dq.Task("u", monitors="u"), *tasks, last]))
    faults = {"u": without_lga, "l": twice, "r": with_gaps}
    depot.run_together(**{name: faults[name] for name in order}, x=empty)
    assert sorted(depot.groups()) == [["u", "l", "r"], ["x"]] and len(depot.heard) == 2
    assert depot.heard[0].title == "Blocked: 3 monitors failed: origin = LGA accounts for all of the drop"
    assert (
        depot.heard[0].lines[0].endswith(": u, l and r.")
        and depot.heard[0].lines[1] == "Downstream: mart.revenue."
    )


def test_a_failed_task_and_the_table_after_it_are_one_incident(depot):
    ws = depot.ws
    depot.watch("a")
    ws.save(
        dq.Pipeline(
            "daily", [dq.Task("load"), dq.Task("build", after="load", writes="a.parquet")], timezone="UTC"
        )
    )
    ws.save(dq.Baseline("built", pipeline="daily", tasks="build", due="13:00"))
    with pytest.raises(ZeroDivisionError), ws.track("daily", "load", at=NOON.replace(hour=0)):
        1 / 0  # noqa: B018
    ws.watch(once=True)
    depot.run("a", 0, empty)
    assert ws.incidents()["cause", "tasks", "monitors"].rows() == [
        ("Task load failed", ["daily/load"], ["a"])
    ]
    ws.handle_event(1, "2h", "On it")
    assert (ws.incident(1).state, ws.incident(1).notes[0].text) == ("acknowledged", "On it")
    ws.reopen_incident(1)
    assert ws.events()["state", "incident"].rows() == [("new", 1)]


def test_monitors_that_stop_running_are_one_incident(depot):
    depot.watch("a", "b")
    depot.run_together(a=None, b=None)
    depot.desk.at(1.5 * DAY).ws.watch(once=True)
    assert (depot.titles, depot.groups("open")) == (["Overdue: 2 monitors have not run"], [["a", "b"]])
    depot.run_together(2, a=None, b=None)
    assert (depot.titles[1:], depot.groups("open")) == (["Recovered: a and b"], [])


def test_two_batches_at_once_send_one_alert_when_the_last_ends(depot):
    depot.watch("a", "b")
    for name in "ab":
        depot.load(name, 0, without_lga)

    def other_batch():
        with depot.ws.alerts_together():
            depot.ws.run("a")
            depot.ws.run("b")

    with depot.ws.alerts_together(), ThreadPoolExecutor() as pool:
        pool.submit(other_batch).result()
        depot.ws.run("a")
        assert depot.heard == []
    assert [each.lines[0] for each in depot.heard] == ["Incident 1: a and b."]


def test_a_batch_that_hangs_holds_alerts_for_ten_minutes_only(depot):
    depot.watch("a")
    with depot.ws.alerts_together():
        depot.run("a", 0, without_lga)
        assert [depot.desk.at(minutes).ws.send_alerts() for minutes in (9, 11)] == [0, 1]


@pytest.mark.slow
def test_a_batch_that_is_killed_and_started_again_sends_one_alert(depot, serve):
    service = serve("webhook")
    depot.watch("a", "b", "c", subscriptions=[HOOK])
    for name in "abc":
        depot.load(name, 0, without_lga)
    code = """if True:
        import os, signal, sys, dqkit as dq
        ws = dq.Workspace(sys.argv[1], clock=lambda: "2026-03-02 12:00Z")
        with ws.alerts_together():
            ws.run("a")
            os.kill(os.getpid(), signal.SIGKILL)
    """
    assert subprocess.run([sys.executable, "-c", code, depot.ws.folder]).returncode == -signal.SIGKILL
    assert service.accepted == []
    with depot.desk.at(120).ws.alerts_together():
        depot.ws.run("c")
        depot.ws.run("b")
    assert ["Incident 1: a, b and c." in each["dqkit"]["text"] for each in service.accepted] == [True]


def test_an_empty_days_incident_ends_when_rows_come_even_if_they_fail(depot):
    depot.watch("a", rules=[r.row_count(expect="> 80")])
    depot.run("a", 0, empty)
    depot.run("a", 1, lambda rows: rows.head(45))
    assert depot.ws.incidents()["state"].to_list() == ["open", "resolved"]


def test_one_column_that_is_gone_from_two_tables_is_one_incident(depot):
    depot.watch("a", "b", rules=[r.not_null("price")])
    depot.watch("c", rules=[r.not_null("cost")])
    depot.run_together(a=None, b=None, c=None)
    assert depot.groups() == [["a", "b"], ["c"]]
