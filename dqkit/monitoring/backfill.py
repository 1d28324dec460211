"""Filling in a monitor's past, exactly as running each period in order would."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from threading import Event
from time import perf_counter
from typing import Any

from dqkit.checks.history.scans import listed_moments
from dqkit.checks.progress import Progress, reporting
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import plural
from dqkit.core.periods import Cycle, Moment, moment, period_of, stamp
from dqkit.definitions import Context, as_saved
from dqkit.monitoring.judge import Judge, Made
from dqkit.monitoring.measuring import Known, measure_each, timed_rules
from dqkit.monitoring.problem_rows import tidy
from dqkit.monitoring.sources import table_or
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run
from dqkit.rules.base import Rule

PERIODS_TO_FILL: dict[Cycle, int] = {"1h": 840, "1d": 366, "1w": 160, "1mo": 60}
"""How much of its past an automatic monitor is given."""
_SECONDS_BETWEEN_COMMITS = 0.5
_MOST_GROUPS = 200_000
"""How many groups' results, over all periods, a backfill holds in memory."""


@dataclass(frozen=True)
class Backfill:
    """`skipped` are the rules that measure the same whatever the run's time, and so were left out.

    After 200,000 groups in all, `runs` come without their groups, which `ws.report` has.
    """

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
    return fill(ws, saved, table_or(ws, saved, data, moments[0]), moments, progress, cancel)


def fill(
    ws: Context,
    saved: Monitor,
    table: Any,
    moments: Sequence[datetime],
    progress: Progress,
    cancel: Event | None = None,
    known: Known | None = None,
) -> Backfill:
    if not (timed := timed_rules(saved)):
        raise DefinitionError(
            f"No enabled rule of {saved.name!r} depends on the run's time, so a backfill would record "
            "today's table as the past. Give it over='a date column' or a scope like ds=$[yyyymmdd-1]."
        )
    measuring, runs = measure_each(ws, saved, table, timed, moments, known), list[Run]()

    def judged(judge: Judge) -> Iterator[Made]:
        groups = 0
        while (
            groups < _MOST_GROUPS and not (cancel and cancel.is_set()) and (measured := next(measuring, None))
        ):
            blank = blank_run(saved, "backfill", ws.now(), measured.at)
            yield (made := judge.judge(blank, measured))
            groups += sum(len(each.by_group.values) for each in made[0].results if each.by_group)

    with reporting(progress, len(moments), f"Backfill of {saved.name}") as report, closing(measuring):
        while len(runs) < len(moments):
            # A judge remembers all that it has seen, and a new one loads only what it needs.
            judge = Judge(ws, saved, table, moments[len(runs)], moments[-1])
            if not (more := _record(judge, judged(judge), lambda count: report(len(runs) + count))):
                break
            runs.extend(map(_without_groups, more) if runs else more)
    tidy(ws)
    skipped = [rule for rule in saved.rules if rule.enabled and rule not in timed]
    return Backfill(saved.name, runs, skipped, len(runs) < len(moments))


def _without_groups(run: Run) -> Run:
    return replace(run, results=[replace(result, by_group=None) for result in run.results])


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
