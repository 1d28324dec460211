"""A report that a monitor made, with what its record holds beside the results."""

import os
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from dqkit.checks.report import Report
from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import resolve
from dqkit.core.periods import Moment, moment, period_of
from dqkit.core.tables import table_name
from dqkit.monitors.monitor import Monitor
from dqkit.monitors.places import dated_path

RunKind = Literal["run", "test", "backfill"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run(Report):
    """`at` is the scheduled time, and `started` the real one. `task` is the task that triggered it."""

    monitor: str
    run_id: str
    period: datetime
    started: datetime
    kind: RunKind = "run"
    task: str | None = None
    log: str = ""
    size: int | None = None
    """The rows in scope, where they were counted. A run that is read back does not have it."""
    corrected: tuple["Run", ...] = ()
    """The new records of earlier periods in which the monitor's lookback found a change."""


def blank_run(
    monitor: Monitor, kind: RunKind, now: datetime, at: Moment | None = None, task: str | None = None
) -> Run:
    """A run that has no results yet."""
    if not monitor.rules:
        raise DefinitionError(f"The monitor {monitor.name!r} has no rules to check. Add some.")
    started = now.astimezone(monitor.zone)
    scheduled = started if at is None else moment(at, monitor.zone)
    return Run(
        [],
        table_name(monitor.table_at(scheduled)) if dated_path(monitor.table) else monitor.table_label,
        scheduled,
        monitor.full_scope and resolve(monitor.full_scope, scheduled),
        monitor.policy,
        monitor=monitor.name,
        run_id=os.urandom(6).hex(),
        period=period_of(scheduled, monitor.every),
        started=started,
        kind=kind,
        task=task,
    )
