"""What an alert says, in plain text, whatever raised it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self

from dqkit.core.periods import zone

Level = Literal["critical", "error", "warning", "recovered", "test"]


@dataclass(frozen=True, kw_only=True)
class Notice:
    title: str
    lines: tuple[str, ...] = ()
    level: Level = "critical"
    topic: str
    """What is watched, such as `monitor:orders`. A `recovered` notice ends its problems up to `period`."""
    period: datetime
    """Aware. Quiet hours are read in its zone, unless a subscription names another."""
    problems: tuple[str, ...] = ("problem",)
    """A stable key for each thing that is wrong. The maximum and the interval count each by itself."""
    once: bool = False
    """A fact that is told a single time, whatever the subscription's maximum."""
    lasting: bool = False
    """Each period has data of its own, so no later period fixes or replaces this one's problems."""
    owner: str | None = None
    task_owner: str | None = None
    run_id: str | None = None
    blocked: bool = False
    incident: int | None = None
    link: str | None = None
    payload: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """More fields for the webhook's JSON message."""

    @property
    def recovered(self) -> bool:
        return self.level == "recovered"

    @property
    def text(self) -> str:
        """The title and the lines, each kept to one line whatever names they hold."""
        return "\n".join(map(one_line, (self.title, *self.lines)))

    def to_data(self) -> dict[str, Any]:
        named_zone = getattr(self.period.tzinfo, "key", None)
        return vars(self) | {"period": self.period.isoformat(), "timezone": named_zone}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        fields = {**data, "lines": tuple(data["lines"]), "problems": tuple(data["problems"])}
        period = datetime.fromisoformat(fields["period"])
        named_zone = fields.pop("timezone")
        fields["period"] = period.astimezone(zone(named_zone)) if named_zone else period
        return cls(**fields)


def one_line(text: str) -> str:
    """`text` with line breaks and other control characters as spaces."""
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
