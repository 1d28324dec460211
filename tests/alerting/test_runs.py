"""What a monitor's runs send, and that they survive receivers and processes that fail."""

import logging
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa

import dqkit as dq
from dqkit import rules as r
from dqkit.alerting import claims, outbox, runs
from dqkit.alerting.outbox import notify
from dqkit.alerting.overdue import alert_overdue
from dqkit.store.tables import alerts
from tests.alerts.services import SECRET, TOKEN, notice
from tests.servers import PASSWORD, wait_until

HOOK = dq.Subscription("webhook", url="${HOOK_URL}")


def test_one_message_names_the_partition_and_each_failing_rule(desk):
    desk.monitor(
        r.not_null("amount", severity="weak"),
        r.row_count(expect=dq.Fluctuation("1d")),
        r.unique("ds", expect="< 100"),
        scope="ds=$[yyyymmdd-1]",
    )
    desk.run("2026-03-01", ds=["20260228"] * 10, amount=[1] * 10)
    run = desk.run(ds=["20260301"] * 2, amount=[1, None])
    (heard,) = desk.heard
    title, about, count, nulls = heard.text.splitlines()
    assert title == "Blocked: orders (ds=20260301) failed 2 of 3 rules"
    assert run.run_id in about and "2026-03-02 12:00 UTC" in about
    assert "[critical, blocks]: 2, down 80% from 1 day earlier (10); expected a change within 10%" in count
    assert "[critical]: 1 of 2 rows (50%) breaks the rule, expected = 0" in nulls


def test_a_value_that_an_error_quoted_is_left_out(desk, serve):
    service = serve("webhook")
    desk.monitor(r.mean("amount", expect="> 0"), subscriptions=[HOOK])
    assert "private-note" in desk.run(amount=["1", "private-note"]).results[0].message
    assert "[error, blocks]" in service.texts[0] and "private-note" not in str(service.accepted)


def test_the_policy_chooses_what_alerts_and_test_runs_never_do(desk):
    desk.monitor(
        r.not_null("a"), r.not_null("b", severity="weak"), policy=dq.Policy(alert_on=["strong:critical"])
    )
    desk.run(a=[1, 2], b=[1, None])
    desk.ws.test_run("orders", data=pl.DataFrame({"a": [1, None], "b": [1, 2]}))
    assert desk.ws.outbox().is_empty()


def test_a_repeat_is_explained_in_its_runs_log_and_a_fix_is_told(desk):
    desk.monitor(r.not_null("a"))
    runs = [desk.run(a=[1, value]) for value in (None, None, 2)]
    assert [each.title for each in desk.heard] == ["Blocked: orders failed 1 of 1 rule", "Recovered: orders"]
    assert desk.ws.outbox(runs[1]).select("state", "note").rows() == [
        ("suppressed", "The same problem was alerted less than 30m before.")
    ]


def test_disabling_a_monitor_is_no_recovery(desk):
    monitor = desk.monitor(r.not_null("a"))
    desk.run(a=[1, None])
    desk.ws.save(monitor.replace(enabled=False))
    desk.run(a=[1, None])
    assert len(desk.heard) == 1


def test_a_monitor_that_misses_its_run_is_overdue_until_it_runs(desk):
    desk.monitor(r.not_null("a"))
    desk.at(60).run(a=[1])
    assert [alert_overdue(desk.at(hours * 60).ws) for hours in (31, 31.1, 31.2)] == [
        [],
        ["orders"],
        ["orders"],
    ]
    desk.ws.send_alerts()
    desk.run(a=[1])
    assert [each.title for each in desk.heard] == ["Overdue: orders has not run", "Running again: orders"]
    assert "2026-03-03 13:00 UTC" in desk.heard[0].text and desk.ws.overdue() == {}


def test_a_monitor_that_never_ran_is_overdue_unless_disabled(desk):
    monitor = desk.monitor(r.not_null("a"), every="1h")
    assert [list(desk.at(minute).ws.overdue()) for minute in (75, 76)] == [[], ["orders"]]
    desk.ws.save(monitor.replace(enabled=False))
    assert desk.at(500).ws.overdue() == {}


def test_a_preview_is_worded_for_its_channel(desk):
    monitor = desk.monitor(r.row_count(expect="> 0", name="<!channel>"))
    preview = desk.ws.preview_alert(monitor, dq.Subscription("lark", url="${HOOK_URL}"))
    assert preview.endswith("- ＜!channel> [critical, blocks]: (value), expected > 0")
    assert "- <!channel> [" in desk.ws.preview_alert(monitor, dq.Subscription("slack", url="${HOOK_URL}"))


def test_the_link_leads_to_a_page_under_the_configured_base(desk):
    desk.ws.configure(report_url="https://example.com/dq/")
    desk.monitor(r.not_null("a"))
    run = desk.run(a=[1, None])
    assert desk.heard[0].link == f"https://example.com/dq/{run.run_id}.html"
    assert "Blocked" in (desk.ws.folder / "reports" / f"{run.run_id}.html").read_text()


@pytest.mark.parametrize("trouble", ["down", "failing", "slow"])
def test_a_troubled_receiver_leaves_the_verdict_and_gets_the_alert_later(desk, serve, monkeypatch, trouble):
    service = serve("webhook")
    desk.monitor(r.not_null("a", severity="weak"), subscriptions=[HOOK, desk.subscription])
    service.failing = 500
    if trouble == "down":
        service.stop()
    if trouble == "slow":
        monkeypatch.setattr(runs, "RUN_WAITS_SECONDS", 0.2)
        service.answering.clear()
    run = desk.run(a=[1, None])
    assert (run.status, run.blocked) == ("critical", False)
    wait_until(lambda: desk.heard)
    if trouble == "slow":
        assert service.asked.wait(30) and desk.ws.send_alerts() == 0 and service.requests == 1
    service.answering.set()
    wait_until(lambda: desk.ws.outbox(run.run_id)["note"].drop_nulls().len())
    service.failing = None
    if trouble == "down":
        service.start()
    assert (desk.ws.send_alerts(), len(service.accepted), len(desk.heard)) == (1, 1, 1)


def test_a_run_and_its_alerts_are_stored_together_or_not_at_all(desk, monkeypatch):
    desk.monitor(r.not_null("a"))
    queue = outbox._queue_problem

    def interrupted(*arguments):
        if queue(*arguments):
            raise KeyboardInterrupt
        return False

    monkeypatch.setattr(outbox, "_queue_problem", interrupted)
    with pytest.raises(KeyboardInterrupt):
        desk.run(a=[1, None])
    assert desk.ws.outbox().is_empty() and desk.ws.runs().is_empty()


def test_an_alert_survives_a_process_killed_while_sending_it(desk, serve):
    service = serve("webhook")
    service.failing = 500
    service.answering.clear()
    desk.monitor(r.row_count(expect="> 5"), table=desk.ws.folder / "absent.csv", subscriptions=[HOOK])
    code = "import sys, dqkit as dq; dq.Workspace(sys.argv[1]).run('orders')"
    with subprocess.Popen([sys.executable, "-c", code, desk.ws.folder]) as process:
        assert service.asked.wait(60)
        process.kill()
    service.failing = None
    service.answering.set()
    assert dq.Workspace(desk.ws.folder).watch(once=True).sent == len(service.accepted) == 1


def test_another_machines_claim_holds_until_its_lease_ends(desk):
    notify(desk.ws, notice(), [desk.subscription])
    delivered = []
    for age in (0, claims.LEASE_SECONDS + 1):
        with desk.ws.database.transaction() as connection:
            connection.execute(alerts.update(), {"claimant": "1@elsewhere", "touched": time.time() - age})
        delivered.append(desk.ws.send_alerts())
    assert delivered == [0, 1]


def test_an_alert_that_outlasts_its_senders_starves_no_other_and_is_given_up(desk):
    for topic in ("ancient", "abandoned"):
        notify(desk.at(5_000 * (topic != "ancient")).ws, notice(topic=topic), [desk.subscription])
    with desk.ws.database.transaction() as connection:
        connection.execute(alerts.update(), {"claimant": "1@elsewhere", "touched": 0})
    desk.tell(topic="new")
    assert [each.topic for each in desk.heard] == ["new", "abandoned"]
    assert desk.ws.outbox(topic="ancient")["state"].to_list() == ["failed"]


@pytest.mark.slow
def test_two_watchers_raise_and_send_each_alert_once(desk, serve):
    service = serve("webhook")
    code = """if True:
        import sys, dqkit as dq
        from dqkit.alerting.outbox import notify
        from tests.alerts.services import notice
        ws, hook = dq.Workspace(sys.argv[1]), dq.Subscription("webhook", url="${HOOK_URL}")
        print(flush=True)
        sys.stdin.readline()
        for number in range(12):
            notify(ws, notice(topic=str(number)), [hook])
        ws.watch(once=True)
    """
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    watchers = [subprocess.Popen([sys.executable, "-c", code, desk.ws.folder], **options) for _ in range(2)]
    for step in (
        lambda each: each.stdout.readline(),
        lambda each: each.stdin.close(),
        lambda each: each.wait(60),
    ):
        for watcher in watchers:
            step(watcher)
    assert [watcher.returncode for watcher in watchers] == [0, 0]
    assert sorted(int(each["dqkit"]["topic"]) for each in service.accepted) == list(range(12))


def test_watchers_that_share_postgresql_send_each_alert_once(tmp_path, postgres_url, monkeypatch):
    with sa.create_engine(
        postgres_url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool
    ).connect() as server:
        server.exec_driver_sql("CREATE DATABASE alerts")
    monkeypatch.setenv("PASSWORD", PASSWORD)
    history = postgres_url.replace(PASSWORD, "${PASSWORD}").removesuffix("postgres") + "alerts"
    heard, together = [], threading.Barrier(2)
    subscription = dq.Subscription("callback", callback=heard.append)

    def watch(ws):
        together.wait(30)
        for number in range(5):
            notify(ws, notice(topic=str(number), title="a\0b"), [subscription])
        return ws.send_alerts()

    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(watch, [dq.Workspace(tmp_path / name, history) for name in "ab"])) == 5
    assert sorted(each.topic for each in heard) == list("01234")


def test_no_secret_is_in_the_workspace_logs_or_reprs(desk, serve, mail, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.ERROR, "mail.log")  # The test's own mail server.
    serve("dingtalk").failing, mail.password = 500, "another"
    robot = dq.Subscription("dingtalk", url="${HOOK_URL}", secret="${HOOK_SECRET}")
    monitor = desk.monitor(
        r.not_null("a"), subscriptions=[robot, HOOK, dq.Subscription("email", to="a@example.com")]
    )
    caplog.set_level(logging.DEBUG)
    run = desk.run(a=[1, None])
    wait_until(lambda: desk.ws.outbox()["note"].null_count() == 0)
    files = [path.read_bytes() for path in desk.ws.folder.rglob("*") if path.is_file()]
    everything = repr([files, monitor, run, desk.ws.outbox().rows(), desk.ws.test_alert(robot), caplog.text])
    assert "HTTP 500" in everything and TOKEN not in everything and SECRET not in everything


def test_alerts_that_could_reach_nobody_are_refused_on_saving(desk):
    with pytest.raises(dq.DefinitionError, match="go to the owner"):
        desk.monitor(subscriptions=[dq.Subscription("email")])
    assert desk.ws.monitors() == []
