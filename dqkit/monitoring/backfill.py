"""Filling in a monitor's past, exactly as running each period in order would."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from time import perf_counter
from typing import Any

from dqkit.checks.history.scans import Progress, listed_moments, reporting
from dqkit.checks.history.timeline import stamp
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import plural
from dqkit.core.periods import Moment, moment, period_of
from dqkit.definitions import Context
from dqkit.monitoring.judge import Judge, Made
from dqkit.monitoring.measuring import measure_each, timed_rules
from dqkit.monitoring.problem_rows import tidy
from dqkit.monitoring.running import as_saved, table_or
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run
from dqkit.rules.base import Rule

_SECONDS_BETWEEN_COMMITS = 0.5


@dataclass(frozen=True)
class Backfill:
    """`skipped` are the rules that measure the same whatever the run's time, and so were left out."""

    monitor: str
    runs: Sequence[Run]
    skipped: Sequence[Rule]
    cancelled: bool = False

    def __repr__(self) -> str:
        counts = Counter(run.status for run in sorted(self.runs, key=lambda run: -run.status.rank))
        tally = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        lead = "Cancelled after" if self.cancelled else "Backfilled"
        lines = [f"{lead} {plural(len(self.runs), 'period')} of {self.monitor}" + f": {tally}" * bool(tally)]
        lines += [f"  Skipped {rule.label!r}, which measures only today's table." for rule in self.skipped]
        return "\n".join(lines)


def backfill(
    ws: Context,
    monitor: str | Monitor,
    start: Moment,
    end: Moment,
    *,
    data: Any = None,
    progress: Progress = None,
    cancel: Event | None = None,
) -> Backfill:
    """Run each period from the `at` of `start` to that of `end`, and send no alerts.

    Setting `cancel`, or an interrupt, stops it and keeps the periods that are done.
    """
    saved = as_saved(ws, monitor)
    moments = listed_moments(moment(start, saved.zone), moment(end, saved.zone), saved.every)
    if stamp(period_of(moments[-1], saved.every)) > stamp(ws.now()):
        raise DefinitionError(
            f"{moments[-1]:%Y-%m-%d %H:%M} is in the future, which has no data yet. End the backfill today."
        )
    table, timed = table_or(ws, saved, data, moments[0]), timed_rules(saved)
    if not timed:
        raise DefinitionError(
            f"No enabled rule of {saved.name!r} depends on the run's time, so a backfill would record "
            "today's table as the past. Give it over='a date column' or a scope like ds=$[yyyymmdd-1]."
        )
    judge = Judge(ws, saved, table, moments[0], moments[-1])
    measuring = measure_each(ws, saved, table, timed, moments)

    def judged() -> Iterator[Made]:
        while not (cancel and cancel.is_set()) and (measured := next(measuring, None)):
            blank = blank_run(saved, "backfill", ws.now(), measured.at)
            yield judge.finish(judge.judge(blank, measured), measured.began)

    with reporting(progress, len(moments), f"Backfill of {saved.name}") as report, closing(measuring):
        runs = _record(judge, judged(), report)
    tidy(ws)
    skipped = [rule for rule in saved.rules if rule.enabled and rule not in timed]
    return Backfill(saved.name, runs, skipped, len(runs) < len(moments))


def _record(judge: Judge, periods: Iterator[Made], report: Callable[[int], object]) -> list[Run]:
    """Commits many runs at once, and what is left over however the work ends."""
    committed = perf_counter()
    runs: list[Run] = []
    waiting: list[Made] = []

    def commit() -> None:
        batch, waiting[:] = list(waiting), []
        judge.record(batch)

    try:
        for made in periods:
            waiting.append(made)
            runs.append(made[0])
            if perf_counter() - committed > _SECONDS_BETWEEN_COMMITS:
                commit()
                committed = perf_counter()
            report(len(runs))
    finally:
        if waiting:
            commit()
    return runs
