"""Where one cycle of a baseline stands, and how it is likely to end."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.core.status import Status
from dqkit.deadlines.clock import by_the_clock, rounded, seconds_between, shown
from dqkit.deadlines.promise import Promise
from dqkit.deadlines.runs import IS_BROKEN

if TYPE_CHECKING:
    from dqkit.render.figures import Figure


class Outlook(StrEnum):
    """Members are listed from the least to the most serious."""

    SAFE = "safe"
    UNKNOWN = "unknown"
    AT_RISK = "at_risk"
    LATE = "late"
    BREACHED = "breached"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def label(self) -> str:
        return self.replace("_", " ")

    @property
    def looks_like(self) -> Status:
        """The status of a check that is as grave."""
        others = {"safe": Status.PASSED, "unknown": Status.LEARNING, "breached": Status.CRITICAL}
        return others.get(self, Status.WARNING)


def outlook(
    now: datetime, alert_time: datetime, deadline: datetime, finish: datetime | None, done: bool, stuck: bool
) -> Outlook:
    after_alert = seconds_between(alert_time, finish or now) > 0
    if done and finish and not after_alert:
        return Outlook.SAFE
    if done and finish:
        return Outlook.BREACHED if seconds_between(deadline, finish) > 0 else Outlook.LATE
    if seconds_between(deadline, now) >= 0:
        return Outlook.BREACHED
    if after_alert or stuck:
        return Outlook.AT_RISK
    return Outlook.SAFE if finish else Outlook.UNKNOWN


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forecast:
    """With too little history the estimates are None, and `unknown_because` says what is missing."""

    baseline: Promise
    cycle: datetime
    now: datetime
    done: bool
    tasks: pl.DataFrame
    obstacles: list[str]
    """The failed and blocked tasks that stand in the way. The estimates take them to start again now."""
    critical_path: list[str]
    finish: datetime | None = None
    """The median forecast or, once `done`, the actual finish."""
    finish_p10: datetime | None = None
    finish_p90: datetime | None = None
    mean_finish: datetime | None = None
    """The finish if each task took its mean over the last ten cycles."""
    on_time_probability: float | None = None
    """The chance of finishing by the deadline."""
    unknown_because: str | None = None

    @property
    def deadline(self) -> datetime:
        return self.baseline.deadline(self.cycle)

    @property
    def alert_time(self) -> datetime:
        return self.baseline.alert_time(self.cycle)

    @property
    def status(self) -> Outlook:
        return outlook(self.now, self.alert_time, self.deadline, self.finish, self.done, bool(self.obstacles))

    @property
    def margin(self) -> timedelta | None:
        """How long before the alert time it finishes. Negative when after."""
        return timedelta(seconds=seconds_between(self.finish, self.alert_time)) if self.finish else None

    @property
    def headline(self) -> str:
        verb = "was" if self.done else "is"
        return f"Baseline {self.baseline.name} {verb} {self.status.label}"

    @property
    def chance(self) -> str:
        """The chance of being on time, in words that claim no certainty from a few dozen cycles."""
        if (share := self.on_time_probability) is None:
            return "unknown"
        return "over 95%" if share > 0.95 else "under 5%" if share < 0.05 else f"{share:.0%}"

    @property
    def remarks(self) -> list[str]:
        """What the figures do not tell."""
        in_the_way = [f"In the way: {self._obstacles_in_words()}."] if self.obstacles else []
        if self.obstacles and self.finish:
            in_the_way.append("The forecast holds only if that is put right now.")
        return in_the_way + ([self.unknown_because] if self.unknown_because else [])

    @property
    def lines(self) -> list[str]:
        """What a person needs to know, a sentence each."""
        lines = [
            f"The cycle of {self.cycle:%Y-%m-%d %H:%M} is due at {self.clock(self.deadline)} "
            f"({self.baseline.timezone}), with the alert time at {self.clock(self.alert_time)}.",
            *self.remarks,
        ]
        if self.finish is None or self.margin is None or self.finish_p90 is None:
            return lines
        side = "after" if self.margin < timedelta() else "before"
        when = (
            f"at {self.clock(self.finish)}, {rounded(abs(by_the_clock(self.margin)))} {side} the alert time"
        )
        if self.done:
            return [*lines, f"It finished {when}."]
        path = self.critical_path
        return [
            *lines,
            f"It should finish {when}, and 9 times in 10 by {self.clock(self.finish_p90)}.",
            f"The chance of meeting the deadline is {self.chance}.",
            f"Critical path: {' → '.join(path if len(path) <= 9 else [*path[:4], '…', *path[-4:]])}.",
        ]

    def clock(self, at: datetime) -> str:
        return shown(at, beside=self.deadline if self.done else self.now)

    def to_data(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        times = ("cycle", "now", "alert_time", "deadline", "finish", "finish_p90", "mean_finish")
        plain = ("done", "on_time_probability", "critical_path", "obstacles", "unknown_because")
        return (
            {"baseline": self.baseline.name, "status": self.status.value}
            | {name: (at := getattr(self, name)) and at.isoformat() for name in times}
            | {name: getattr(self, name) for name in plain}
        )

    def plot(self, title: str | None = None) -> "Figure":
        """The cycle's timeline, as a plotly figure."""
        from dqkit.deadlines.figures import DrawnCycle, timeline

        drawn = DrawnCycle(**{each.name: getattr(self, each.name) for each in fields(DrawnCycle)})
        return timeline(drawn, title or f"{self.headline}: the cycle of {self.cycle:%Y-%m-%d %H:%M}")

    def _obstacles_in_words(self) -> str:
        broken = dict(self.tasks.filter(IS_BROKEN)["task", "state"].rows())
        named = [
            f"{name} ({broken.get(name, 'failed in the previous cycle')})" for name in self.obstacles[:5]
        ]
        return ", ".join(named) + (f" and {len(self.obstacles) - 5} more" if len(self.obstacles) > 5 else "")

    def __repr__(self) -> str:
        return "\n  ".join([f"{self.headline}.", *self.lines])
