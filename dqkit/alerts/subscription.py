"""A standing wish to be told of problems: through which channel, whom, and how often."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from dqkit.alerts.callbacks import Callback, register_callback
from dqkit.alerts.people import OWNER, Email, Name
from dqkit.alerts.quiet import QuietHours
from dqkit.core import constructors
from dqkit.core.arguments import Takes
from dqkit.core.definition import Definition
from dqkit.core.durations import Duration
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.periods import ZoneName
from dqkit.core.secrets import REFERENCE


@dataclass(frozen=True)
class ChannelKind:
    label: str
    options: tuple[str, ...]
    """The options that not every channel takes. The first is required, unless it has a default."""
    default_url: str | None = None
    per_minute: int | None = None
    gap: float = 0
    """Seconds that the service wants between two messages."""


CHANNELS = {
    "email": ChannelKind("Email", ("url", "to", "sender"), "${DQKIT_SMTP_URL}"),
    "sms": ChannelKind("Text message", ("url", "to"), "${DQKIT_TWILIO_URL}"),
    "call": ChannelKind("Phone call", ("url", "to"), "${DQKIT_TWILIO_URL}"),
    "slack": ChannelKind("Slack", ("url",), gap=1),
    "teams": ChannelKind("Teams", ("url",), gap=0.25),
    "dingtalk": ChannelKind("DingTalk", ("url", "secret", "at_all"), per_minute=20),
    "lark": ChannelKind("Lark", ("url", "secret", "at_all"), per_minute=100, gap=0.2),
    "wecom": ChannelKind("WeCom", ("url", "at_all"), per_minute=20),
    "webhook": ChannelKind("Webhook", ("url",)),
    "apprise": ChannelKind("Apprise URL", ("url",)),
    "callback": ChannelKind("Python callback", ("callback",)),
}
CHANNEL_OPTIONS = tuple(dict.fromkeys(option for kind in CHANNELS.values() for option in kind.options))
_ALIASES = {"text": "sms", "phone": "call", "feishu": "lark"}
# A server's address is no secret, as long as its password is a reference and nothing follows the host.
_SERVER = re.compile(rf"(smtps?|twilio)://([^:/\s]+:{REFERENCE.pattern}@)?[^@/?#\s]+/?(\?tls=off)?")


def _channel(name: Any) -> str:
    channel = _ALIASES.get(folded := str(name).strip().lower(), folded)
    if channel not in CHANNELS:
        # The name is not repeated: an address given in its place would be a secret.
        raise ValueError(f"There is no such channel. {suggest_names(channel, CHANNELS)}")
    return channel


def _by_name(callback: Any) -> Any:
    return register_callback(callback) if callable(callback) else callback


Channel = Annotated[str, BeforeValidator(_channel), Takes(Literal[*CHANNELS, *_ALIASES])]
Recipients = Annotated[
    tuple[Name, ...],
    BeforeValidator(lambda to: (to,) if isinstance(to, str) else to),
    Takes(str | Iterable[str]),
]


class Subscription(constructors.SubscriptionInit, Definition):
    """Who is told of problems, through which channel, and how often.

    Addresses and secrets are `${ENV}` references, read at the moment of sending.

    >>> dq.Subscription("slack", url="${SLACK_URL}", quiet_hours="22:00-08:00")
    """

    channel: Channel = Field(kw_only=False, title="Channel")
    url: str | None = Field(
        None,
        max_length=500,
        title="Address",
        description="An environment variable, read when sending.",
        examples=["${HOOK_URL}"],
    )
    secret: str | None = Field(None, title="Signing secret", examples=["${HOOK_SECRET}"])
    at_all: bool = Field(False, title="Mention everyone")
    to: Recipients = Field(
        (OWNER,),
        min_length=1,
        max_length=100,
        title="Recipients",
        description="Contacts, addresses, owner, task_owner or shift:NAME.",
    )
    sender: Email | None = Field(None, title="From", examples=["dqkit@example.com"])
    callback: Annotated[Name | None, BeforeValidator(_by_name), Takes(Callback | str | None)] = Field(
        None, title="Function"
    )
    max_alerts: int = Field(3, ge=1, title="Maximum alerts", description="For each problem and period.")
    min_interval: Duration = Field("30m", title="Minimum interval", description="Between repeats.")
    quiet_hours: QuietHours | None = Field(None, title="Quiet hours", examples=["22:00-08:00"])
    timezone: ZoneName | None = Field(
        None, title="Time zone", description="Of quiet hours, if not the monitor's."
    )
    recovery: bool = Field(True, title="Tell of recovery")
    overdue: bool = Field(True, title="Tell of missed runs")
    enabled: bool = Field(True, title="Enabled")

    @field_validator("url", "secret")
    @classmethod
    def _no_literal(cls, text: str | None, info: ValidationInfo) -> str | None:
        if text is None or REFERENCE.fullmatch(text := text.strip()):
            return text
        kind = CHANNELS.get(info.data.get("channel", ""))
        if info.field_name == "url" and kind and kind.default_url:
            if _SERVER.fullmatch(text):
                return text
            raise ValueError(
                "A password is never saved. Write the server like smtp://user:${PASSWORD}@host:587 or "
                "twilio://SID:${TOKEN}@+12025550100, or all of it as ${NAME}."
            )
        raise ValueError(
            "This is a secret, which is never saved. "
            "Put all of it in an environment variable and write ${NAME} in its place."
        )

    @model_validator(mode="after")
    def _fits_channel(self) -> Self:
        kind, given = self.kind, self.given()
        if stray := [name for name in CHANNEL_OPTIONS if name in given and name not in kind.options]:
            takers = ", ".join(name for name, each in CHANNELS.items() if stray[0] in each.options)
            raise ValueError(f"{stray[0]} does not apply to {self.channel}, only to {takers}.")
        if kind.options[0] not in given and not kind.default_url:
            example = "${HOOK_URL}" if kind.options[0] == "url" else "my_function"
            raise DefinitionError.of_field(kind.options[0], f"Say where the alerts go, like {example}.")
        return self

    @property
    def kind(self) -> ChannelKind:
        return CHANNELS[self.channel]

    @property
    def address(self) -> str:
        """Where alerts go, unexpanded and so safe to show."""
        return self.url or self.callback or self.kind.default_url or ""

    @property
    def personal(self) -> bool:
        """Whether it reaches people one by one, rather than a group or a program."""
        return "to" in self.kind.options

    @property
    def key(self) -> str:
        """The same for subscriptions that reach the same audience, whatever their limits."""
        audience = (self.channel, self.address, sorted(self.to))
        return hashlib.sha256(repr(audience).encode()).hexdigest()[:16]
