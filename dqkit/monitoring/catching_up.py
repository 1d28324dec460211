"""Checking the recent periods that a schedule missed, as when its machine slept."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime
from time import monotonic
from typing import Any

from dqkit import store
from dqkit.core.errors import SourceError
from dqkit.core.periods import Cycle, period_of, shift, stamp
from dqkit.definitions import Context
from dqkit.monitoring.judge import Judge, Made
from dqkit.monitoring.measuring import measure_each, timed_rules
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run

_MOST_MISSED: dict[Cycle, int] = {"1h": 168, "1d": 14, "1w": 4, "1mo": 3}


def missed_times(ws: Context, monitor: Monitor, run: Run) -> list[datetime]:
    """The run's time in each recent period, since the monitor was first used, that nothing has measured."""
    if not timed_rules(monitor):
        return []
    times = (shift(run.at, monitor.every, steps) for steps in range(-_MOST_MISSED[monitor.every], 0))
    by_period = {stamp(period_of(at, monitor.every)): at for at in times}
    checked = store.runs.checked_periods(ws.database, monitor.name, min(by_period), max(by_period))
    missed = sorted(by_period.keys() - checked)
    if not missed or not (began := store.runs.first_use(ws.database, monitor.name)):
        return []
    first = stamp(period_of(began.astimezone(monitor.zone), monitor.every))
    return [by_period[period] for period in missed if first <= period <= stamp(run.started)]


def caught_up(
    ws: Context, monitor: Monitor, table: Any, judge: Judge, times: Sequence[datetime], deadline: float
) -> Iterator[Made]:
    """What cannot be read now, or is not reached by the monotonic `deadline`, is left for the next run."""
    measuring = measure_each(ws, monitor, table, timed_rules(monitor), times)
    with suppress(SourceError), closing(measuring):
        for measured in measuring:
            if measured.rows is not None or not measured.error:
                yield judge.judge(
                    blank_run(monitor, "backfill", ws.now(), measured.at), measured, explain=True
                )
            if monotonic() > deadline:
                return
