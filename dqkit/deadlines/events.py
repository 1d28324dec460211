"""What is wrong with the tasks that a baseline covers."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import polars as pl

from dqkit.core.durations import parse_duration
from dqkit.deadlines.clock import rounded, seconds_between
from dqkit.deadlines.forecast import Forecast
from dqkit.deadlines.promise import EventKind
from dqkit.deadlines.runs import BROKEN, DONE, IS_BROKEN, TaskState

EventState = Literal["new", "handling", "ignored", "recovered"]


@dataclass(frozen=True)
class Finding:
    kind: EventKind
    task: str
    message: str


def findings(forecast: Forecast) -> list[Finding]:
    """Any covered task that is broken, and any on the critical path that runs long."""
    found = []
    baseline = forecast.baseline
    notable = forecast.tasks.filter(IS_BROKEN | (pl.col("state") == TaskState.RUNNING.value))
    for row in () if forecast.done else notable.iter_rows(named=True):
        if row["state"] in BROKEN:
            how = "failed" if row["state"] == TaskState.FAILED else "was blocked by a monitor"
            found.append(Finding("error", row["task"], f"Task {row['task']} {how}"))
        elif row["critical"]:
            elapsed = timedelta(seconds=seconds_between(row["start"], forecast.now))
            beyond = elapsed - row["usual"]
            if elapsed > parse_duration(baseline.slow_after) and beyond > parse_duration(baseline.slow_by):
                message = f"Task {row['task']} has run for {rounded(elapsed)}, and usually takes "
                found.append(Finding("slow", row["task"], message + rounded(row["usual"])))
    return found


def has_recovered(kind: EventKind, state: str) -> bool:
    """An error lasts until the task has succeeded, and slowness until it stops running."""
    return state in DONE if kind == "error" else state != TaskState.RUNNING


def tightest(forecasts: list[Forecast]) -> Forecast:
    """The one with the least margin. Where none is known, the one that is due first."""
    return min(forecasts, key=lambda f: (f.margin is None, f.margin or timedelta(), f.alert_time.timestamp()))
