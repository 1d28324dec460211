"""Alerts that have to wait: the order in which they arrive, and where they go once things have changed."""

import json
import random
import threading

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.alerting.outbox import notify
from tests.alerts.services import NOON, notice

HOOK = dq.Subscription("webhook", url="${HOOK_URL}")
TYPO = HOOK.replace(url="${HOOK_ULR}")
GOOD, BAD = [1], [1, None]


def levels(service):
    return [each["dqkit"]["level"] for each in service.accepted]


def states(desk):
    return desk.ws.outbox()["state"].reverse().to_list()


def test_a_waiting_recovery_never_arrives_after_a_newer_failure(desk, serve):
    service = serve("webhook")
    desk.monitor(r.not_null("a"), subscriptions=[HOOK])
    desk.run(a=BAD)
    service.failing = 503
    desk.at(1).run(a=GOOD)
    desk.ws.send_alerts()
    service.failing = None
    desk.run(a=BAD)
    desk.at(60).ws.retry_alerts()
    assert (levels(service), states(desk)) == (["critical", "critical"], ["sent", "cancelled", "sent"])


@pytest.mark.parametrize("seed", range(4))
def test_the_last_word_is_true_whatever_the_receiver_and_the_data_did(desk, serve, seed):
    chance, service, minute = random.Random(seed), serve("webhook"), 0
    desk.monitor(r.not_null("a"), subscriptions=[HOOK.replace(max_alerts=2, quiet_hours="13:00-14:00")])
    for _ in range(4):
        for _ in range(4):
            service.failing, minute = chance.choice([None, 503]), minute + chance.choice([0, 1, 20])
            run = desk.at(minute).run(a=chance.choice([GOOD, BAD]))
        service.failing, minute = None, minute + 70
        desk.at(minute).ws.send_alerts()
        desk.at(minute := minute + 60).ws.send_alerts()
        assert ["recovered", *levels(service)][-1] == ("critical" if run.blocked else "recovered")


def test_a_cancelled_recovery_is_still_owed(desk):
    desk.use(quiet_hours="13:00-14:00")
    desk.tell()
    for level in ("recovered", "critical", "recovered"):
        desk.at(70).tell(level=level)
    desk.at(120).ws.send_alerts()
    assert [each.level for each in desk.heard] == ["critical", "recovered"]


def test_a_failure_waits_for_a_recovery_that_is_on_its_way(desk):
    begun, go_on = threading.Event(), threading.Event()

    def hear(told):
        if told.recovered:
            begun.set()
            go_on.wait(30)
        desk.heard.append(told.level)

    desk.subscription = dq.Subscription("callback", callback=hear)
    desk.tell()
    notify(desk.ws, notice(level="recovered"), [desk.subscription])
    desk.ws.send_alerts(wait=0)
    assert begun.wait(30)
    notify(desk.ws, notice(), [desk.subscription])
    threading.Timer(0.3, go_on.set).start()
    desk.ws.send_alerts()
    assert desk.heard == ["critical", "recovered", "critical"]


def test_a_bouncing_recipient_is_named_and_later_hears_all_in_order(desk, mail):
    desk.subscription = dq.Subscription("email", to=["a@example.com", "b@example.com"])
    mail.refused.add("b@example.com")
    desk.tell(title="bad")
    desk.ws.send_alerts()
    assert desk.ws.outbox().select("to", "state", "note").row(0) == (
        "b@example.com (not reached), a@example.com",
        "pending",
        "b@example.com: The mail server refused the recipient b@example.com: 450 mailbox busy.",
    )
    mail.refused.clear()
    desk.tell(title="good", level="recovered")
    desk.at(1).ws.send_alerts()
    heard = [f"{each['To'][0]} {each['Subject']}" for each in mail.messages]
    assert heard == ["a bad", "a good", "b bad", "b good"]


def test_an_alert_that_is_retried_after_all_gets_its_recovery(desk, serve):
    service = serve("webhook")
    service.failing, desk.subscription = 503, HOOK
    desk.tell()
    desk.at(4 * 24 * 60).ws.send_alerts()
    service.failing = None
    desk.ws.retry_alerts()
    desk.tell(level="recovered")
    assert levels(service) == ["critical", "recovered"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_waiting_alert_follows_a_corrected_address(desk, serve, by_hand):
    service = serve("webhook")
    monitor = desk.monitor(r.not_null("a"), subscriptions=[TYPO])
    desk.run(a=BAD)
    if by_hand:
        path = desk.ws.path_of(dq.Monitor, "orders")
        path.write_text(path.read_text().replace("ULR", "URL"))
    else:
        desk.ws.save(monitor.replace(subscriptions=[HOOK]))
    desk.run(a=GOOD)
    assert levels(service) == ["critical", "recovered"]


def test_a_waiting_alert_follows_a_corrected_secret_at_once(desk, serve):
    service = serve("dingtalk")
    service.secret, robot = "SECsigning-77b2e0", dq.Subscription("dingtalk", url="${HOOK_URL}")
    monitor = desk.monitor(r.not_null("a"), subscriptions=[robot])
    desk.run(a=BAD)
    desk.ws.send_alerts()
    desk.ws.save(monitor.replace(subscriptions=[robot.replace(secret="${HOOK_SECRET}")]))
    assert desk.ws.send_alerts() == 1


@pytest.mark.parametrize("change", ["removed", "disabled", "deleted"])
def test_a_waiting_alert_is_cancelled_with_its_subscription(desk, serve, monkeypatch, change):
    service = serve("webhook")
    monitor = desk.monitor(r.not_null("a"), subscriptions=[HOOK, TYPO])
    desk.run(a=BAD)
    if change == "deleted":
        desk.ws.delete(monitor)
    else:
        left = [TYPO.replace(enabled=False)] if change == "disabled" else []
        desk.ws.save(monitor.replace(subscriptions=[HOOK, *left]))
    monkeypatch.setenv("HOOK_ULR", service.url)
    desk.ws.retry_alerts()
    assert (levels(service), states(desk)) == (["critical"], ["sent", "cancelled"])


def test_a_broken_file_cancels_nothing(desk, serve, monkeypatch):
    service = serve("webhook")
    desk.monitor(r.not_null("a"), subscriptions=[TYPO])
    desk.run(a=BAD)
    desk.ws.path_of(dq.Monitor, "orders").write_text("rules: [")
    monkeypatch.setenv("HOOK_ULR", service.url)
    assert desk.ws.send_alerts() == 1


def test_a_baselines_alerts_and_events_follow_too(desk, serve):
    service, ws = serve("webhook"), desk.ws
    ws.save(dq.Pipeline("daily", [dq.Task("load")], timezone="UTC"))
    wrong = {"subscriptions": [TYPO], "event_subscriptions": [TYPO]}
    baseline = ws.save(dq.Baseline("a:b", pipeline="daily", tasks="load", due="13:00", **wrong))
    with pytest.raises(ZeroDivisionError), ws.track("daily", "load", at=NOON.replace(hour=0)):
        1 / 0  # noqa: B018
    ws.watch(once=True)
    ws.save(baseline.replace(subscriptions=[HOOK], event_subscriptions=[HOOK]))
    assert ws.send_alerts() == 2
    assert sorted(each["dqkit"]["topic"][:5] for each in service.accepted) == ["basel", "event"]


def test_a_rule_that_could_not_judge_has_not_recovered(desk):
    monitor = desk.monitor(r.not_null("a", severity="weak"), policy=dq.Policy(alert_on=["weak:critical"]))
    desk.run(a=BAD)
    assert not desk.run(b=GOOD).blocked
    assert [each.level for each in desk.heard] == ["critical"]
    desk.run(a=GOOD)
    assert desk.heard[-1].title == f"Recovered: {monitor.name}"


def test_a_good_partition_does_not_vouch_for_the_bad_one_before_it(desk):
    desk.monitor(r.not_null("a"), scope="d=$[yyyymmdd-1]")
    desk.run(d=["20260301"] * 2, a=BAD)
    desk.at(24 * 60).run(d=["20260302"], a=GOOD)
    assert desk.heard[-1].lines[-1] == (
        "An earlier period (d=20260301) failed, and no run since has found that data fixed."
    )


def test_alerts_and_their_pages_carry_only_failing_groups(desk, serve):
    service = serve("webhook")
    rules = [r.between("x", 0, None, by="who"), r.max("x", by="who", expect="< 9"), r.row_count(by="who")]
    desk.monitor(*rules, subscriptions=[HOOK])
    who = ["innocent", "guilty", "culprit"]
    desk.run(who=who, x=[1, -1, -1])
    desk.run(who=who, x=[3, 2, 1])
    pages = [page.read_text() for page in (desk.ws.folder / "reports").glob("*.html")]
    assert (levels(service), len(pages)) == (["critical", "recovered"], 2)
    samples = service.accepted[0]["ruleChecks"][0]["sampleValue"]
    assert sorted(each["discreteProperty"] for each in samples) == ["culprit", "guilty"]
    assert "innocent" not in json.dumps(service.accepted) + "".join(pages)
    assert "guilty" not in json.dumps(service.accepted[1])
