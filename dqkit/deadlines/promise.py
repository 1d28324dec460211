"""What a baseline promises: its fields, and each cycle's deadline. Forecasts are made of this."""

from collections.abc import Iterable
from datetime import datetime, time
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from dqkit.alerts import Subscription
from dqkit.core.arguments import Takes
from dqkit.core.definition import Definition
from dqkit.core.durations import Duration, parse_duration
from dqkit.core.periods import ZoneName, machine_zone, period_of, zone
from dqkit.deadlines.clock import DAY_MINUTES, as_clock, clock_of, later, minutes_of, on_the_clock
from dqkit.deadlines.pipeline import Name, Names, Pipeline

Priority = Literal[1, 3, 5, 7, 8]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
EventKind = Literal["error", "slow"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


def _due(given: Any) -> str | dict[int, str]:
    if isinstance(given, str) and given.startswith(":"):
        given = {hour: f"{hour}{given}" for hour in range(24)}
    if isinstance(given, str) and "=" in given:
        given = {hour.strip(): clock for hour, _, clock in (part.partition("=") for part in given.split(","))}
    if not isinstance(given, dict):
        return as_clock(given)
    if not given or not all(str(hour).isdecimal() and int(hour) < 24 for hour in given):
        raise ValueError("Give each chosen cycle's hour, 0 to 23, and its deadline, like {6: '06:45'}.")
    return dict(sorted((int(hour), as_clock(clock)) for hour, clock in given.items()))


Due = Annotated[str | dict[int, str], BeforeValidator(_due), Takes(str | time | dict[int, str])]


def too_early(due: str, start: str) -> str:
    return (
        f"The deadline {due} is not after the cycle's start at {start}. "
        f"For {due} on the next day, write {clock_of(minutes_of(due) + DAY_MINUTES)}."
    )


class Promise(Definition):
    """`Baseline`, less the methods that forecast."""

    derived = ("tasks",)

    name: Name = Field(kw_only=False, title="Name")
    tasks: Names = Field(min_length=1, title="Tasks", description="Their ancestors are covered too.")
    due: Due = Field(
        title="Deadline",
        description="00:00 to 47:59. For every hour write :45, and for chosen hours 6=06:45, 12=12:45.",
        examples=["06:00"],
    )
    margin: Duration = Field("0s", title="Margin", description="The alert time is this long before.")
    pipeline: Annotated[Name | None, Takes(str | Pipeline | None)] = Field(None, title="Pipeline")
    timezone: ZoneName | None = Field(None, title="Time zone")
    days: tuple[Weekday, ...] = Field(WEEKDAYS, min_length=1, title="Days")
    priority: Priority = Field(1, title="Priority", description="Higher runs first.")
    owner: str | None = Field(None, title="Owner")
    enabled: bool = Field(True, title="Enabled")
    alerting: bool = Field(True, title="Send alerts")
    subscriptions: tuple[Subscription, ...] = Field((), title="Baseline alerts")
    event_subscriptions: tuple[Subscription, ...] = Field((), title="Event alerts")
    events: Annotated[
        tuple[EventKind, ...],
        BeforeValidator(lambda kinds: (kinds,) if isinstance(kinds, str) else kinds),
        Takes(EventKind | Iterable[EventKind]),
    ] = Field(("error", "slow"), title="Events that alert")
    slow_after: Duration = Field("30m", title="Slow after", description="The least that a slow task has run.")
    slow_by: Duration = Field("15m", title="Slow by", description="How far it is beyond its usual time.")

    @model_validator(mode="before")
    @classmethod
    def _whole_pipeline(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if isinstance(whole := data.get("pipeline"), Pipeline):
            data = {"tasks": whole.last_tasks} | data | {"pipeline": whole.name}
        tasks = data.get("tasks")
        whole = tasks[0] if isinstance(tasks, list | tuple) and len(tasks) == 1 else tasks
        if isinstance(whole, Pipeline):
            return data | {"tasks": whole.last_tasks, "pipeline": whole.name}
        return data

    @field_validator("due")
    @classmethod
    def _after_each_hour(cls, due: str | dict[int, str]) -> str | dict[int, str]:
        for hour, clock in (due if isinstance(due, dict) else {0: due}).items():
            if minutes_of(clock) <= hour * 60:
                raise ValueError(too_early(clock, clock_of(hour * 60)))
        return due

    @property
    def every(self) -> Literal["1d", "1h"]:
        return "1h" if isinstance(self.due, dict) else "1d"

    def covers(self, cycle: datetime) -> bool:
        return WEEKDAYS[cycle.weekday()] in self.days and (
            isinstance(self.due, str) or cycle.hour in self.due
        )

    def deadline(self, cycle: datetime) -> datetime:
        cycle = cycle.astimezone(timezone := zone(self.timezone))
        if isinstance(self.due, str):
            return on_the_clock(cycle.date(), self.due, timezone)
        # By elapsed time, so that both runs of an hour that the clocks repeat get their own deadline.
        return later(period_of(cycle, "1h"), (minutes_of(self.due[cycle.hour]) - cycle.hour * 60) * 60)

    def alert_time(self, cycle: datetime) -> datetime:
        return later(self.deadline(cycle), -parse_duration(self.margin).total_seconds())

    def settled(self, pipeline: Pipeline) -> Self:
        """A copy that names its pipeline and time zone, as it is saved."""
        return self.replace(
            pipeline=pipeline.name, timezone=self.timezone or pipeline.timezone or machine_zone()
        )
