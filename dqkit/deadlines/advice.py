"""A deadline and a margin that a pipeline's history supports."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from dqkit.deadlines.clock import LAST_MINUTE, clock_of, later, seconds_between, shown
from dqkit.deadlines.graph import Floats
from dqkit.deadlines.promise import Promise

_STEP = 5


@dataclass(frozen=True)
class Advice:
    """With too little history there is only the `message`."""

    message: str
    usual_finish: datetime | None = None
    due: str | dict[int, str] | None = None
    margin: str | None = None
    warning: str | None = None
    """Set when the baseline, as it is, would alert on most days."""


def advise(baseline: Promise, cycle: datetime, lengths: Floats, slowest: float) -> Advice:
    """19 cycles in 20 finish by the alert time, and the margin lets the `slowest` task run again."""
    usual = later(cycle, float(np.median(lengths)))
    margin = _steps(max(slowest, 1))
    allowed = _steps(cycle.minute * 60 + float(np.quantile(lengths, 0.95))) + margin

    def due_for(hour: int) -> str:
        return clock_of(min(hour * 60 + allowed, LAST_MINUTE))

    hourly = baseline.due if isinstance(baseline.due, dict) else None
    alert_time, warning = baseline.alert_time(cycle), None
    if seconds_between(alert_time, usual) > 0:
        warning = (
            f"The usual finish, {shown(usual, cycle)}, is after the alert time, {shown(alert_time, cycle)}, "
            "so most cycles would alert."
        )
    return Advice(
        f"19 of 20 cycles have finished by {clock_of(cycle.hour * 60 + allowed - margin)}. A margin of "
        f"{margin}m leaves time to run the slowest task again, so the deadline is {due_for(cycle.hour)}.",
        usual,
        {hour: due_for(hour) for hour in hourly} if hourly else due_for(cycle.hour),
        f"{margin}m",
        warning,
    )


def _steps(seconds: float) -> int:
    return math.ceil(seconds / 60 / _STEP) * _STEP
