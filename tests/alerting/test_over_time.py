"""Alerts across periods and weeks: held ones, missed runs, and what is forgotten."""

from datetime import timedelta

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.alerting.overdue import alert_overdue, missed_run
from tests.alerts.services import NOON

DAY = 24 * 60


def titles(desk):
    return [each.title for each in desk.heard]


def test_a_held_alert_outlives_later_partitions_but_not_its_own_repair(desk):
    desk.use(quiet_hours="12:00-18:00")
    desk.monitor(r.not_null("a"), every="1h", scope="h=$[hh24]")
    for hour, value in [(12, None), (13, None), (14, None), (15, 1)]:
        desk.at((hour - 12) * 60).run(h=[str(hour)] * 2, a=[1, value])
    desk.run("2026-03-02 13:00", h=["13"], a=[1])
    desk.at(6 * 60).ws.send_alerts()
    desk.run(h=["18"], a=[1])
    assert titles(desk) == [
        "Blocked: orders (h=12) failed 1 of 1 rule",
        "Blocked: orders (h=14) failed 1 of 1 rule",
        "Recovered: orders (h=18)",
    ]


def test_a_held_alert_on_a_whole_table_ends_when_the_table_passes(desk, tmp_path):
    desk.use(quiet_hours="12:00-18:00")
    desk.monitor(r.not_null("a"), every="1h", table=tmp_path / "t.parquet")
    for minutes, value in [(0, None), (60, 1)]:
        pl.DataFrame({"a": [1, value]}).write_parquet(tmp_path / "t.parquet")
        desk.at(minutes).ws.run("orders")
    desk.at(6 * 60).ws.send_alerts()
    assert (desk.heard, desk.ws.outbox()["state"].to_list()) == ([], ["cancelled"])


def test_a_run_that_blocks_or_judges_nothing_is_no_recovery(desk):
    monitor = desk.monitor(r.not_null("a"), policy=dq.Policy(alert_on=["strong:critical"]))
    desk.run(a=[1, None])
    assert desk.run(b=[1]).blocked
    desk.ws.save(monitor.replace(rules=[r.not_null("a", enabled=False)]))
    desk.run(a=[1, None])
    assert titles(desk) == ["Blocked: orders failed 1 of 1 rule"]


WEEKDAYS = [0, 1, 2, 3, 4, 7, 8, 9, 10, 11]
OFFICE_HOURS = [day + hour / 24 for day in WEEKDAYS[:6] for hour in range(6)]


@pytest.mark.parametrize(
    ("every", "ran", "expected"),
    [
        ("1d", range(12), 12),
        ("1d", WEEKDAYS, 14),
        ("1d", WEEKDAYS[:-1], 11),
        ("1d", [*WEEKDAYS, 11.4], 14),  # Run again on Friday evening.
        ("1d", WEEKDAYS[:5], 5),  # The first weekend cannot be known.
        ("1d", [day for day in range(19) if day != 12], 19),  # One outage is no habit.
        ("1d", [0, 30, 31, 32], 33),  # Tried once, and scheduled later.
        ("1d", [0, 10, 10.1, 25], None),
        ("1h", OFFICE_HOURS, 8),
        ("1w", [0, 7, 14], 21),
    ],
)
def test_a_run_is_expected_when_the_monitor_usually_runs(every, ran, expected):
    """Days count from a Monday's noon."""
    starts = [NOON + timedelta(days=day) for day in reversed(ran)]
    found = missed_run(dq.Monitor("m", every=every, timezone="UTC"), starts, NOON + timedelta(days=99))
    assert found == (expected and NOON + timedelta(days=expected))


def test_a_weekday_monitor_is_overdue_on_monday(desk):
    desk.monitor(r.not_null("a"))
    for day in WEEKDAYS:
        desk.at(day * DAY).run(a=[1])
    assert [alert_overdue(desk.at(day * DAY).ws) for day in (13, 14.2, 14.3)] == [[], [], ["orders"]]


def test_a_monitor_whose_file_breaks_is_overdue_for_those_who_subscribed(desk):
    desk.monitor(r.not_null("a"))
    desk.ws.path_of(dq.Monitor, "orders").write_bytes("# café".encode("cp1252"))
    assert desk.at(2 * DAY).ws.watch(once=True).overdue == ["orders"]
    assert titles(desk) == ["Overdue: orders has not run"]


def test_old_alerts_and_their_pages_go_unless_the_problem_remains(desk):
    desk.ws.configure(report_url="https://example.com/dq")
    desk.monitor(r.not_null("a"))
    *_, remaining = [desk.at(day * DAY).run(a=[1, value]) for day, value in enumerate([None, 1, None])]
    reports = desk.ws.folder / "reports"
    (reports / "mine.html").touch()
    desk.at(89 * DAY).ws.send_alerts()
    desk.ws.send_alerts(now="2099-01-01")
    assert len(desk.ws.outbox()) == 3
    desk.at(95 * DAY).ws.send_alerts()
    assert desk.ws.outbox()["run_id"].to_list() == [remaining.run_id]
    assert {page.stem for page in reports.glob("*.html")} == {"mine", remaining.run_id}


def test_the_linked_page_leaves_out_a_value_that_an_error_quoted(desk):
    desk.ws.configure(report_url="https://example.com/dq")
    desk.monitor(r.mean("amount", expect="> 0"))
    run = desk.run(amount=["1", "private-note"])
    page = (desk.ws.folder / "reports" / f"{run.run_id}.html").read_text()
    assert "amount" in page and "private-note" not in page
