"""Channels that are one JSON POST: the chat robots and the custom webhook."""

import base64
import hmac
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx

from dqkit.alerts.channels.errors import TIMEOUT, DeliveryError, library_logs_withheld, why_unreachable
from dqkit.alerts.notice import Notice
from dqkit.alerts.subscription import Subscription
from dqkit.alerts.wording import webhook_message, wording
from dqkit.core.secrets import expand

Json = dict[str, Any]

# These services refuse inside an HTTP 200: the code's field, and the seconds to wait by throttling code.
_REFUSALS: dict[str, tuple[str, dict[int, float]]] = {
    "dingtalk": ("errcode", {130101: 600, 410100: 600, 660026: 600}),
    "lark": ("code", {11232: 60}),
    "wecom": ("errcode", {45009: 60}),
}


def post_to_hook(subscription: Subscription, notice: Notice) -> None:
    address = expand(subscription.address).strip()
    if not address.startswith(("https://", "http://")):
        raise DeliveryError(f"{subscription.address} must hold an address that starts with https://.")
    url = httpx.URL(address)
    if subscription.channel == "dingtalk" and subscription.secret:
        stamp, secret = str(round(time.time() * 1000)), expand(subscription.secret)
        url = url.copy_merge_params({"timestamp": stamp, "sign": _sign(secret, f"{stamp}\n{secret}")})
    if subscription.channel == "webhook":
        body = webhook_message(notice)
    elif subscription.channel == "teams":
        body = _teams(notice)
    else:
        body = _BODIES[subscription.channel](subscription, wording(subscription.channel, notice))
    try:
        with library_logs_withheld():
            response = httpx.post(url, json=body, timeout=TIMEOUT)
    except httpx.TransportError as error:
        raise DeliveryError(f"The receiver {why_unreachable(error)}", pause=0) from None
    _check(subscription, response)


def _sign(key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


def _dingtalk(subscription: Subscription, text: str) -> Json:
    return {"msgtype": "text", "text": {"content": text}, "at": {"isAtAll": subscription.at_all}}


def _lark(subscription: Subscription, text: str) -> Json:
    everyone = '\n<at user_id="all">everyone</at>' * subscription.at_all
    body: Json = {"msg_type": "text", "content": {"text": text + everyone}}
    if subscription.secret:
        stamp = str(int(time.time()))
        body |= {"timestamp": stamp, "sign": _sign(f"{stamp}\n{expand(subscription.secret)}", "")}
    return body


def _wecom(subscription: Subscription, text: str) -> Json:
    return {"msgtype": "text", "text": {"content": text, "mentioned_list": ["@all"] * subscription.at_all}}


def _slack(_: Subscription, text: str) -> Json:
    return {"text": text, "mrkdwn": False}


def _teams(notice: Notice) -> Json:
    # A TextRun, unlike the TextBlock that apprise sends, is not read as Markdown.
    title, _break, rest = wording("teams", replace(notice, link=None)).partition("\n")
    runs: list[Json] = [{"text": title, "weight": "Bolder"}, {"text": rest}]
    if link := notice.link:
        runs.append({"text": link, "selectAction": {"type": "Action.OpenUrl", "url": link}})
    blocks = [
        {"type": "RichTextBlock", "inlines": [{"type": "TextRun", **run}]} for run in runs if run["text"]
    ]
    card = {"type": "AdaptiveCard", "version": "1.4", "body": blocks, "msteams": {"width": "Full"}}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


_BODIES: dict[str, Callable[[Subscription, str], Json]] = {
    "dingtalk": _dingtalk,
    "lark": _lark,
    "wecom": _wecom,
    "slack": _slack,
}


def _check(subscription: Subscription, response: httpx.Response) -> None:
    label, said = subscription.kind.label, response.text[:2_000].strip()
    if not response.is_success:
        asked = response.headers.get("Retry-After", "")
        pause = min(int(asked), 3_600) if asked.isdecimal() else 60 if response.status_code == 429 else None
        raise DeliveryError(f"{label} answered HTTP {response.status_code}. {said}".strip(), pause=pause)
    if subscription.channel == "teams" and re.search("delivery failed|returned HTTP error", said):
        # A connector, unlike a workflow, answers HTTP 200 whatever became of the message.
        raise DeliveryError(f"Teams refused the message: {said}", pause=60 if "error 429" in said else None)
    if subscription.channel in _REFUSALS:
        field, pauses = _REFUSALS[subscription.channel]
        code: Any = None
        with suppress(ValueError, AttributeError):
            code = response.json().get(field)
        if code != 0:
            raise DeliveryError(f"{label} refused the message: {said}", pause=pauses.get(code))
