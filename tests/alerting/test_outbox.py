"""Limits and retries, with an injected clock."""

from datetime import timedelta

import pytest

import dqkit as dq
from dqkit.alerting.outbox import notify, withdraw_alerts
from tests.alerts.services import NOON, notice

HOOK = dq.Subscription("webhook", url="${HOOK_URL}")


def states(ws):
    return ws.outbox()["state"].reverse().to_list()


def test_the_maximum_and_the_interval(desk):
    heard = [desk.at(minute).tell() for minute in (0, 29, 30, 59, 60, 90, 500)]
    assert heard == [1, 0, 1, 0, 1, 0, 0]
    assert desk.at(510).tell(period=NOON + timedelta(days=1)) == 1


def test_a_new_or_worse_problem_is_not_held_back_by_an_old_one(desk):
    heard = [desk.tell(problems=each) for each in [("a",), ("a",), ("a", "b"), ("b",), ("a:worse",)]]
    assert heard == [1, 0, 1, 0, 1]


def test_a_long_interval_spans_hourly_periods_but_not_a_catch_up_of_days(desk):
    desk.use(min_interval="6h")
    hours = [0, 1, 5, 24, 48]
    assert [desk.tell(period=NOON + timedelta(hours=each)) for each in hours] == [1, 0, 0, 1, 1]


def test_a_fact_is_told_once(desk):
    assert [desk.at(minute).tell(once=True) for minute in (0, 60)] == [1, 0]


def test_recovery_is_told_once_and_only_after_an_alert(desk):
    levels = ["recovered", "critical", "recovered", "recovered", "critical"]
    assert [desk.tell(level=level) for level in levels] == [0, 1, 1, 0, 1]


def test_an_earlier_period_passing_is_no_recovery(desk):
    desk.tell()
    assert desk.tell(level="recovered", period=NOON - timedelta(days=1)) == 0


def test_recovery_and_whole_subscriptions_can_be_turned_off(desk):
    desk.use(recovery=False)
    assert [desk.tell(), desk.tell(level="recovered")] == [1, 0]
    desk.use(enabled=False)
    assert desk.tell() == 0


def test_a_flapping_problem_goes_quiet_but_never_ends_on_a_false_recovery(desk):
    for minute in range(20):
        desk.at(minute).tell(level="recovered" if minute % 2 else "critical")
    assert len(desk.heard) == 6
    assert desk.at(20).tell() == 0
    assert desk.at(34).ws.send_alerts() == 1
    assert desk.heard[-1].level == "critical"


def test_quiet_hours_across_midnight_hold_the_latest_word_until_their_end(desk):
    desk.use(quiet_hours="22:00-08:00", timezone="Asia/Shanghai")  # 14:00 to 00:00 in UTC
    assert [desk.at(minute).tell(title=f"at {minute}") for minute in (120, 300, 719)] == [0, 0, 0]
    assert states(desk.ws) == ["held"]
    assert desk.at(720).ws.send_alerts() == 1
    assert [each.title for each in desk.heard] == ["at 719"]
    assert desk.at(721).tell() == 0


def test_a_problem_that_ends_in_quiet_hours_wakes_nobody(desk):
    desk.use(quiet_hours="22:00-08:00")
    desk.at(11 * 60).tell()
    desk.at(13 * 60).tell(level="recovered")
    assert desk.at(21 * 60).ws.send_alerts() == 0
    assert states(desk.ws) == ["cancelled"]


def test_a_retry_waits_for_quiet_hours_too(desk, serve):
    service = serve("webhook")
    service.failing, desk.subscription = 500, HOOK.replace(quiet_hours="12:01-13:00")
    desk.tell()
    service.failing = None
    assert [desk.at(minute).ws.send_alerts() for minute in (5, 59, 60)] == [0, 0, 1]


def test_the_third_alert_reaches_the_secondary(desk, mail):
    for name in ("first", "second"):
        desk.ws.save(dq.Contact(name, email=f"{name}@example.com"))
    desk.ws.save(dq.ShiftSchedule("rota", [dq.Shift("2026-03-01", "2026-03-08", "first", "second")]))
    desk.subscription = dq.Subscription("email", to="shift:rota")
    for minute in (0, 30, 60):
        desk.at(minute).tell()
    desk.tell(level="recovered")
    assert [each.partition("@")[0] for each in mail.recipients] == ["first"] * 3 + [
        "second",
        "first",
        "second",
    ]


def test_calls_within_20_minutes_and_good_news_become_text_messages(desk, serve):
    service = serve("call")
    desk.subscription = dq.Subscription("call", url="${HOOK_URL}", to="+12025550100")
    for minute in (0, 19, 20):
        desk.at(minute).tell(topic=f"monitor:{minute}")
    desk.at(90).tell(topic="monitor:0", level="recovered")
    assert [each["by"] for each in service.accepted] == ["call", "sms", "call", "sms"]


def test_a_call_that_failed_does_not_count(desk, serve):
    service = serve("call")
    service.failing, desk.subscription = 500, dq.Subscription("call", url="${HOOK_URL}", to="+12025550100")
    desk.tell()
    service.failing = None
    desk.ws.send_alerts()
    assert [each["by"] for each in service.accepted] == ["call"]


def test_a_retry_goes_only_to_those_not_yet_reached(desk, mail):
    desk.subscription = dq.Subscription("email", to=["a@example.com", "b@example.com", "nobody"])
    mail.refused.add("a@example.com")
    desk.tell()
    mail.refused.clear()
    assert desk.ws.send_alerts() == 1
    assert mail.recipients == ["b@example.com", "a@example.com"]
    assert "no contact 'nobody'" in desk.ws.outbox()["note"][0]


def test_an_alert_waits_for_a_missing_contact(desk, mail):
    desk.subscription = dq.Subscription("email")
    assert desk.tell(owner="data-team") == 0
    desk.ws.save(dq.Contact("data-team", email="data-team@example.com"))
    desk.ws.path_of(dq.Contact, "broken").write_text("email: 7")
    assert desk.ws.send_alerts() == 1


def test_retries_back_off_and_end_after_three_days(desk, serve):
    service = serve("webhook")
    service.failing, desk.subscription = 503, HOOK
    desk.tell()
    attempts = []
    for second in (0, 14, 15, 44, 45, 3 * 86_400 + 1, 4 * 86_400):
        desk.at(second / 60).ws.send_alerts()
        attempts.append(service.requests)
    assert (attempts, states(desk.ws)) == ([2, 2, 3, 3, 4, 5, 5], ["failed"])
    service.failing = None
    assert desk.ws.retry_alerts() == 1


def test_a_recovery_does_not_overtake_its_alert(desk, serve):
    service = serve("webhook")
    service.failing, desk.subscription = 503, HOOK
    desk.tell()
    desk.ws.send_alerts()
    service.failing = None
    assert desk.tell(level="recovered") == 0
    assert desk.at(1).ws.send_alerts() == 2
    assert [each["dqkit"]["level"] for each in service.accepted] == ["critical", "recovered"]


def test_a_missing_variable_costs_no_attempt(desk, serve, monkeypatch, caplog):
    monkeypatch.delenv("HOOK_URL", raising=False)
    desk.subscription = HOOK
    desk.tell()
    assert "HOOK_URL is not set" in desk.ws.outbox()["note"][0] and "HOOK_URL" in caplog.text
    serve("webhook")
    assert desk.ws.send_alerts() == 1
    assert desk.ws.outbox().select("attempts", "note").row(0) == (1, None)


def burst(desk, channel, count):
    for number in range(count):
        notify(desk.ws, notice(topic=str(number)), [dq.Subscription(channel, url="${HOOK_URL}")])
    return desk.ws.send_alerts()


def test_a_burst_stays_within_dingtalks_20_a_minute(desk, serve):
    service = serve("dingtalk")
    assert (burst(desk, "dingtalk", 22), service.requests) == (20, 20)
    service.accepted.clear()
    assert desk.at(2).ws.send_alerts() == 2


@pytest.mark.parametrize("channel", ["slack", "lark"])
def test_messages_are_spaced_as_the_service_wants(desk, serve, channel):
    service = serve(channel)
    assert (burst(desk, channel, 2), service.requests) == (2, 2)


def test_throttling_pauses_all_that_waits_for_the_address(desk, serve):
    service = serve("wecom")
    service.throttled = True
    assert (burst(desk, "wecom", 3), service.requests) == (0, 1)
    service.throttled = False
    assert [desk.at(minute).ws.send_alerts() for minute in (0.9, 1)] == [0, 3]


def test_a_withdrawn_alert_is_not_sent(desk):
    notify(desk.ws, notice(), [desk.subscription])
    assert (withdraw_alerts(desk.ws, "monitor:orders"), desk.ws.send_alerts()) == (1, 0)


def test_a_test_message_reports_who_was_reached_and_who_was_not(desk, mail):
    desk.ws.save(dq.Contact("data-team", email="data-team@example.com"))
    subscription = dq.Subscription("email", to=["owner", "data-taem"], quiet_hours="11:00-13:00")
    assert repr(desk.ws.test_alert(subscription, "data-team", send=False)).startswith("Reaches data-team.")
    trial = desk.ws.test_alert(subscription, "data-team")
    assert repr(trial) == "Sent to data-team. There is no contact 'data-taem'. Did you mean 'data-team'?"
    assert not trial and mail.recipients == ["data-team@example.com"]
