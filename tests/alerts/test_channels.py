import logging
import traceback

import pytest

from dqkit.alerts import Subscription
from dqkit.alerts.channels import DeliveryError, send
from tests.alerts.services import SECRET, TOKEN, notice

ROBOTS = ["dingtalk", "lark", "wecom"]
OVER_HTTP = [*ROBOTS, "slack", "teams", "webhook", "apprise", "sms", "call"]
PHONE = "+12025550100"


def deliver(channel, message=None, **options):
    send(Subscription(channel, url="${HOOK_URL}", **options), message or notice(), PHONE)


@pytest.mark.parametrize("channel", OVER_HTTP)
def test_a_notice_arrives(serve, channel):
    service = serve(channel)
    deliver(channel)
    assert service.texts == ["orders is blocked\nrows: 0"]


@pytest.mark.parametrize("channel", ["dingtalk", "lark"])
def test_only_the_right_signature_is_taken(serve, channel):
    service = serve(channel)
    service.secret = "another"
    with pytest.raises(DeliveryError, match=r"refused the message.*sign"):
        deliver(channel, secret="${HOOK_SECRET}")
    service.secret = SECRET
    deliver(channel, secret="${HOOK_SECRET}")
    assert len(service.accepted) == 1


@pytest.mark.parametrize("at_all", [True, False])
@pytest.mark.parametrize(
    ("channel", "mentions_all"),
    [
        ("dingtalk", lambda body: body["at"]["isAtAll"]),
        ("lark", lambda body: '<at user_id="all">' in body["content"]["text"]),
        ("wecom", lambda body: body["text"]["mentioned_list"] == ["@all"]),
    ],
)
def test_everyone_is_mentioned_only_when_asked(serve, channel, mentions_all, at_all):
    service = serve(channel)
    deliver(channel, at_all=at_all)
    assert mentions_all(service.accepted[0]) is at_all


@pytest.mark.parametrize("filler", ["金额", '&"\\'])
@pytest.mark.parametrize("channel", OVER_HTTP)
def test_a_long_notice_fits_and_counts_what_is_left_out(serve, channel, filler):
    service = serve(channel)
    lines = (filler * 150,) * 1_000
    deliver(channel, notice(title=filler * 5_000, lines=lines, link="https://example.com/7"))
    shown = service.texts[0].splitlines()
    if channel != "call":
        assert shown.pop() == "https://example.com/7"
    assert shown[-1] == f"… and {1_000 - (len(shown) - 2):,} more lines"


@pytest.mark.parametrize(
    ("channel", "pause"),
    [("dingtalk", 600), ("lark", 60), ("wecom", 60), ("slack", 30), ("teams", 30), ("sms", None)],
)
def test_throttling_is_a_failure_that_says_how_long_to_wait(serve, channel, pause):
    serve(channel).throttled = True
    with pytest.raises(DeliveryError) as refusal:
        deliver(channel)
    assert refusal.value.pause == pause


CONNECTOR = "Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error"


@pytest.mark.parametrize(
    ("channel", "reply", "pause"),
    [
        ("dingtalk", {"errcode": 660026, "errmsg": "sending too many messages per minute"}, 600),
        ("teams", f"{CONNECTOR} 429 with ContextId 7", 60),
        ("teams", f"{CONNECTOR} 413 with ContextId 429", None),
    ],
)
def test_a_refusal_inside_an_http_200_is_a_failure(serve, channel, reply, pause):
    serve(channel).reply = reply
    with pytest.raises(DeliveryError, match="refused the message") as refusal:
        deliver(channel)
    assert refusal.value.pause == pause


def test_the_link_on_a_teams_card_can_be_clicked(serve):
    service = serve("teams")
    deliver("teams", notice(link="https://example.com/7"))
    (link,) = service.accepted[0]["attachments"][0]["content"]["body"][-1]["inlines"]
    assert link["selectAction"] == {"type": "Action.OpenUrl", "url": "https://example.com/7"}


def test_a_receiver_that_is_down_is_named_in_plain_words(serve):
    serve("slack").stop()
    with pytest.raises(DeliveryError, match=r"^The receiver refused the connection\. Check"):
        deliver("slack")


@pytest.mark.parametrize("channel", ROBOTS)
def test_an_http_200_without_the_success_code_is_no_success(serve, channel):
    serve(channel).failing = 200
    with pytest.raises(DeliveryError, match="refused"):
        deliver(channel)


@pytest.mark.parametrize("channel", [*ROBOTS, "slack", "teams", "apprise", "call"])
def test_names_stay_text(serve, channel):
    service = serve(channel)
    names = '<!channel> <at user_id="all">x</at> <@U1> @everyone one\r\ntwo'
    deliver(channel, notice(title=names, lines=(f"{names} expected < 5",)))
    (text,) = service.texts
    assert text.count("\n") == 1 and text.count("one  two") == 2
    assert not any(markup in text for markup in ("<!", "<at", "</at", "<@"))
    assert ("&lt;!channel&gt;" if channel == "slack" else "＜!channel> ") in text
    assert text.endswith("&lt; 5" if channel == "slack" else "< 5")


@pytest.mark.parametrize("channel", OVER_HTTP)
def test_no_secret_is_in_errors_or_logs_though_the_service_echoes_it(serve, channel, caplog):
    caplog.set_level(logging.DEBUG)
    serve(channel).failing = 500
    with pytest.raises(DeliveryError, match="500") as failure:
        deliver(channel)
    assert TOKEN not in "".join(traceback.format_exception(failure.value)) + caplog.text


@pytest.mark.parametrize(
    ("channel", "hint"),
    [("slack", "https://"), ("sms", "twilio://"), ("apprise", "apprise"), ("email", "smtp://")],
)
def test_a_wrong_or_missing_address_names_its_variable(monkeypatch, channel, hint):
    monkeypatch.delenv("HOOK_URL", raising=False)
    with pytest.raises(DeliveryError, match="HOOK_URL is not set"):
        deliver(channel)
    monkeypatch.setenv("HOOK_URL", TOKEN)
    with pytest.raises(DeliveryError, match="HOOK_URL") as failure:
        deliver(channel)
    assert hint in str(failure.value) and TOKEN not in str(failure.value)


def test_a_text_message_is_not_cut_at_160_characters(serve):
    service = serve("sms")
    deliver("sms", notice(lines=("x" * 400,)))
    assert service.texts[0].endswith("x" * 400)
    assert service.accepted == [{"by": "sms", "to": PHONE}]


def test_callbacks_of_one_name_get_their_own_notices():
    first, second = [], []
    subscriptions = [Subscription("callback", callback=box.append) for box in (first, second)]
    send(Subscription.from_data(subscriptions[0].to_data()), notice())
    assert (first, second) == ([notice()], [])


def test_a_callback_is_never_imported_by_name():
    with pytest.raises(DeliveryError, match="register_callback"):
        send(Subscription("callback", callback="builtins.print"), notice())


def test_a_callback_that_raises_is_a_failed_delivery():
    with pytest.raises(DeliveryError, match="ZeroDivisionError"):
        send(Subscription("callback", callback=lambda _: 1 / 0), notice())


def test_a_number_that_apprise_drops_is_not_counted_as_reached(serve):
    service = serve("sms")
    with pytest.raises(DeliveryError, match="number"):
        send(Subscription("sms", url="${HOOK_URL}"), notice(), "+29912345")
    assert service.requests == 0
