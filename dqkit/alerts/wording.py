"""A notice as one channel shows it: inert as markup, and within the service's size limit."""

import html
import json
import re
from collections.abc import Callable
from typing import Any

from dqkit.alerts.notice import Notice, one_line
from dqkit.core.numbers import plural

_LONGEST_LINE = 600
_TAG = re.compile(r"<(?=\s*[A-Za-z/!@#])")
_MENTION = re.compile(r"(?<![A-Za-z0-9])@")


def defuse(text: str) -> str:
    """For services that have no escape syntax: tags, mentions and links get look-alike characters."""
    return _MENTION.sub("＠", _TAG.sub("＜", text)).replace("](", "] (")


def _for_slack(text: str) -> str:
    return html.escape(text, quote=False)


# Limits count bytes as JSON, and leave room for the envelope. Speech may grow fivefold as XML.
_STYLES: dict[str, tuple[Callable[[str], str], int]] = {
    "email": (str, 100_000),
    "sms": (str, 1_600),
    "call": (defuse, 750),
    "slack": (_for_slack, 4_000),
    "teams": (defuse, 18_000),
    "dingtalk": (defuse, 19_000),
    "lark": (defuse, 19_000),
    "wecom": (defuse, 2_048),
    "webhook": (str, 100_000),
    "apprise": (defuse, 4_000),
    "callback": (str, 100_000),
}


def wording(channel: str, notice: Notice) -> str:
    """The title on the first line. Lines that do not fit are counted, and the link is always kept."""
    escape, limit = _STYLES[channel]
    longest = min(_LONGEST_LINE, limit // 3)
    lines = [escape(_shorten(one_line(line), longest)) for line in (notice.title, *notice.lines)]
    ending = [escape(one_line(notice.link))] if notice.link and channel != "call" else []
    room = limit - sum(map(_size, [*ending, "… and 1,000,000 more lines"]))
    for count, line in enumerate(lines):
        if (room := room - _size(line)) < 0 and count:
            lines[count:] = [f"… and {plural(len(lines) - count, 'more line')}"]
            break
    return "\n".join(lines + ending)


def as_read(channel: str, notice: Notice) -> str:
    """The wording as recipients see it, once the service has undone its escapes."""
    text = wording(channel, notice)
    return html.unescape(text) if channel == "slack" else text


def _size(line: str) -> int:
    return len(json.dumps(line, ensure_ascii=False).encode())


def _shorten(line: str, most_bytes: int) -> str:
    encoded = line.encode()
    return line if len(encoded) <= most_bytes else encoded[:most_bytes].decode(errors="ignore") + "…"


def webhook_message(notice: Notice) -> dict[str, Any]:
    """DataWorks' fields, empty unless a check's payload fills them, and the notice itself under `dqkit`."""
    entity = {"entityName": "", "actualExpression": "", "strongRuleAlarmNum": 0, "weakRuleAlarmNum": 0}
    return {
        "detailUrl": notice.link or "",
        "datasourceName": "",
        "engineTypeName": "",
        "projectName": "",
        "dqcEntityQuality": entity,
        "ruleChecks": [],
        **notice.payload,
        "dqkit": {
            "version": 1,
            "level": notice.level,
            "topic": notice.topic,
            "period": notice.period.isoformat(),
            "runId": notice.run_id,
            "incident": notice.incident,
            "text": wording("webhook", notice),
        },
    }
