"""Running a monitor: measure, judge against history, keep problem rows, record, and act."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from dqkit import store
from dqkit.alerting.runs import queue_run_alerts, send_run_alerts
from dqkit.checks import judging
from dqkit.checks.lookup import RuleChoice, find_rule
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, name_period, period_of, shift, stamp
from dqkit.definitions import Context, as_saved, given_or_saved, note_change, several
from dqkit.incidents.signs import problem_of
from dqkit.monitoring.catching_up import caught_up, missed_times
from dqkit.monitoring.judge import Judge, Made
from dqkit.monitoring.lookback import corrections, recent_runs, remark_on
from dqkit.monitoring.measuring import measure_once, timed_rules
from dqkit.monitoring.problem_rows import tidy
from dqkit.monitoring.sources import table_of, table_or, vetted_rules
from dqkit.monitoring.waking import woken
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run
from dqkit.rules.base import Rule


class Judged(NamedTuple):
    """A run that is not yet on record. `news` are earlier periods whose problems changed with late rows."""

    monitor: Monitor
    run: Run
    news: list[Run]
    write: Callable[[], None]
    missed: Sequence[Run] = ()


def run_monitor(
    ws: Context,
    monitor: str | Monitor,
    at: Moment | None = None,
    *,
    data: Any = None,
    raise_if_blocked: bool = False,
    task: str | None = None,
    task_owner: str | None = None,
) -> Run:
    """Check the period that holds `at`, record it, and alert. `data` is for a monitor with no table."""
    __tracebackhide__ = True
    saved = as_saved(ws, monitor)
    judged = judge_period(ws, saved, blank_run(saved, "run", ws.now(), at, task), data)
    record(ws, judged, task_owner)
    send_run_alerts(ws, judged.monitor, [*judged.news, judged.run])
    tidy(ws)
    if raise_if_blocked:
        judged.run.raise_if_blocked()
    return judged.run


def judge_period(
    ws: Context, saved: Monitor, blank: Run, data: Any = None, catch_up_until: float | None = None
) -> Judged:
    """Periods that were missed are checked first, if there is a monotonic time by which that must end."""
    table = table_or(ws, saved, data, blank.at)
    if (awake := woken(ws, saved, table, min(blank.at, blank.started))) is not saved:
        saved, blank = awake, blank_run(awake, "run", blank.started, blank.at, blank.task)
    with ws.database.reading():
        recent, times = (
            recent_runs(ws, saved, blank),
            missed_times(ws, saved, blank) if catch_up_until else [],
        )
        rules, too_late = _rules_for(ws, saved, blank)
        judge = Judge(ws, saved, table, min([*(each.at for each in recent), *times, blank.at]), blank.at)
    changes = list(corrections(ws, saved, table, judge, recent, blank.started))
    missed = (
        list(caught_up(ws, saved, table, judge, times, catch_up_until)) if times and catch_up_until else []
    )
    remarks = tuple(remark_on(before, made[0]) for before, made in changes)
    blank = replace(blank, remarks=remarks, corrected=tuple(made[0] for _, made in changes))
    run, kept = _measure_and_judge(ws, saved, judge, blank, table, rules)
    if too_late:
        timed = timed_rules(saved)
        kept = [point if rule in timed else None for rule, point in zip(saved.rules, kept, strict=True)]
    news = [made[0] for before, made in changes if _problems(made[0]) != _problems(before)]
    write = partial(judge.record, [*(made for _, made in changes), *missed, (run, kept)])
    return Judged(saved, run, news, write, [each for each, _ in missed])


def record(ws: Context, judged: Judged, task_owner: str | None = None) -> None:
    """The run and its alerts, both or neither."""
    with ws.database.transaction():
        note_change(ws, Monitor, judged.monitor.name)
        judged.write()
        queue_run_alerts(ws, judged.monitor, judged.run, task_owner, judged.news, judged.missed)


def test_run(
    ws: Context,
    monitor: str | Monitor,
    at: Moment | None = None,
    *,
    rules: Iterable[RuleChoice] | RuleChoice | None = None,
    data: Any = None,
    source: str | None = None,
) -> Run:
    """A run that sends no alerts and is never a baseline. The monitor need not be saved.

    `rules` are new ones, or its own by name or position. `data` or `source` stands in for its table.
    """
    tried = given_or_saved(ws, Monitor, monitor).replace(enabled=True)
    if rules is not None:
        own = tried.rules
        tried = tried.replace(
            rules=[r if isinstance(r, Rule) else own[find_rule(own, r)] for r in several(rules)]
        )
    if data is not None and source is not None:
        raise DefinitionError("Give data= or source=, not both.")
    with suppress(DefinitionError):  # The run tells of each rule that is out of reach.
        tried = tried.replace(rules=vetted_rules(ws, tried, tried.rules))
    blank = blank_run(tried, "test", ws.now(), at)
    table = table_of(ws, tried, source, blank.at) if data is None else data
    judge = Judge(ws, tried, table, blank.at, blank.at)
    made = _measure_and_judge(ws, tried, judge, blank, table, [rule for rule in tried.rules if rule.enabled])
    judge.record([made])
    tidy(ws)
    return made[0]


def _measure_and_judge(
    ws: Context, monitor: Monitor, judge: Judge, blank: Run, table: Any, rules: Sequence[Rule]
) -> Made:
    if not monitor.enabled:
        results = [judging.skipped(rule, "The monitor is disabled.") for rule in monitor.rules]
        return replace(blank, results=results), [None] * len(results)
    measured = measure_once(ws, monitor, table, rules, blank.at)
    with closing(measured.scoped) if measured.scoped else nullcontext():
        return judge.judge(blank, measured, explain=True)


def _rules_for(ws: Context, monitor: Monitor, run: Run) -> tuple[list[Rule], bool]:
    """The rules to run, and whether the run comes too late for today's table to stand for its period.

    Such a run still judges, as in a scheduler's catch-up, but must not replace what was measured in time.
    """
    enabled, timed = [rule for rule in monitor.rules if rule.enabled], timed_rules(monitor)
    period, present = stamp(run.period), stamp(period_of(run.started, monitor.every))
    if monitor.table is None or not monitor.enabled or len(timed) == len(enabled) or period >= present:
        return enabled, False
    # A scheduler's time may lag by a cycle, and its retries by a little more, so the record has to tell.
    recorded = store.runs.in_periods(ws.database, monitor.name, period, present)
    long_ago = shift(run.started, monitor.every, -1)
    too_late = any(row.period > period or row.started < long_ago for row in recorded)
    if not too_late or recorded[0].period > period:
        return enabled, too_late
    if not timed:
        raise DefinitionError(
            f"{monitor.name!r} checks its table as it is now, so running "
            f"{name_period(run.period, monitor.every)} again would record today's table as the past. "
            "Run it without a time, or use a test run."
        )
    return timed, True


def _problems(run: Run) -> set[str]:
    return set(map(problem_of, run.failures))
