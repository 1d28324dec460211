"""Watching an archived table by period, once it gets rows again."""

from datetime import datetime
from itertools import dropwhile
from typing import Any

from dqkit.core.errors import SourceError
from dqkit.core.periods import Cycle, shift
from dqkit.definitions import Context, load_monitor, save
from dqkit.monitoring.backfill import PERIODS_TO_FILL, fill
from dqkit.monitoring.measuring import measure_each, timed_rules
from dqkit.monitors import Monitor

SILENT_PERIODS: dict[Cycle, int] = {"1h": 8 * 24, "1d": 14, "1w": 8, "1mo": 4}
"""A table whose newest rows are older than this is taken for archived."""


def woken(ws: Context, monitor: Monitor, table: Any, now: datetime) -> Monitor:
    """If its `wakes_on` column has recent rows, that is saved as `over`, and its past is filled in."""
    if not monitor.wakes_on or monitor.over or not monitor.enabled:
        return monitor
    changes = {"over": monitor.wakes_on, "wakes_on": None}

    def since_first_rows(periods: int) -> list[datetime]:
        times = [shift(now, monitor.every, steps) for steps in range(1 - periods, 1)]
        measured = measure_each(ws, monitor.replace(**changes), table, [], times)
        return [each.at for each in dropwhile(lambda each: not each.rows, measured)]

    try:
        if not since_first_rows(SILENT_PERIODS[monitor.every]):
            return monitor
        past = since_first_rows(PERIODS_TO_FILL[monitor.every])[:-1]
    except SourceError:
        return monitor  # The run will report it.
    awake = save(ws, load_monitor(ws, monitor).replace(**changes))
    if past and timed_rules(awake):
        fill(ws, awake, table, past, progress=False)
    return awake
