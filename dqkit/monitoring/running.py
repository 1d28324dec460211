"""Running a monitor: measure, judge against history, keep problem rows, record, and act."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from time import perf_counter
from typing import Any

from dqkit.alerting.runs import queue_run_alerts, send_run_alerts
from dqkit.checks import judging
from dqkit.checks.history import RuleChoice, find_rule
from dqkit.checks.history.scans import TIMELESS
from dqkit.checks.history.timeline import Point, Timeline, left_out
from dqkit.checks.result import Result
from dqkit.core.durations import format_duration
from dqkit.core.errors import DefinitionError, DqError, SourceError
from dqkit.core.periods import Moment
from dqkit.core.status import Status
from dqkit.definitions import Context, given_or_saved, load_monitor, note_change, prepared, several
from dqkit.engine.scoped_table import ScopedTable
from dqkit.monitoring.marks import timelines_of
from dqkit.monitoring.problem_rows import keep_problem_rows, tidy
from dqkit.monitoring.sources import opener_of, table_of
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run
from dqkit.rules.base import Rule
from dqkit.rules.plan import Measurements
from dqkit.sources.open import open_source
from dqkit.store.runs import Recorder

_LONGEST_QUERY = 20_000
Made = tuple[Run, list[Point | None]]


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
    blank = blank_run(saved, "run", ws.now(), at, task)
    run, kept = measure_and_judge(ws, saved, blank, table_or(ws, saved, data, blank.at))
    with ws.database.transaction():
        note_change(ws, Monitor, saved.name)
        Recorder(ws.database, saved).write([(run, kept)])
        queue_run_alerts(ws, saved, run, task_owner)
    send_run_alerts(ws, saved, run)
    tidy(ws)
    if raise_if_blocked:
        run.raise_if_blocked()
    return run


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
    tried = (given_or_saved(ws, Monitor, monitor)).replace(enabled=True)
    if rules is not None:
        own = tried.rules
        tried = tried.replace(
            rules=[r if isinstance(r, Rule) else own[find_rule(own, r)] for r in several(rules)]
        )
    if data is not None and source is not None:
        raise DefinitionError("Give data= or source=, not both.")
    blank = blank_run(tried, "test", ws.now(), at)
    made = measure_and_judge(
        ws, tried, blank, table_of(ws, tried, source, blank.at) if data is None else data
    )
    Recorder(ws.database, tried).write([made])
    tidy(ws)
    return made[0]


def as_saved(ws: Context, monitor: str | Monitor) -> Monitor:
    saved = load_monitor(ws, monitor)
    if isinstance(monitor, Monitor) and saved not in (monitor, prepared(ws, monitor)):
        raise DefinitionError(f"This is not the {saved.name!r} that is saved. Save it, or use ws.test_run.")
    return saved


def table_or(ws: Context, monitor: Monitor, data: Any, at: datetime) -> Any:
    if data is not None and monitor.table is not None:
        raise DefinitionError(
            f"The monitor {monitor.name!r} has a table of its own, and other data would spoil its "
            "history. Use ws.test_run(..., data=...)."
        )
    return table_of(ws, monitor, at=at) if data is None else data


def measure_and_judge(
    ws: Context, monitor: Monitor, run: Run, table: Any, timelines: Mapping[str, Timeline] | None = None
) -> Made:
    began = perf_counter()
    if not monitor.enabled:
        results = [left_out(rule, "The monitor is disabled.") for rule in monitor.rules]
        return replace(run, results=results), [None] * len(results)
    enabled = [rule for rule in monitor.rules if rule.enabled]
    if timelines is None:
        timelines = timelines_of(ws, monitor, run.period, run.period)
    try:
        source = open_source(table)
    except SourceError as error:
        measurements = {rule.metric_key: Measurements([error]) for rule in enabled}
        return judged(ws, monitor, run, measurements, timelines, began)
    with ScopedTable(source, run.at, monitor.scope, opener=opener_of(ws, monitor)) as scoped:
        measurements = {
            rule.metric_key: read for rule, read in zip(enabled, scoped.read(enabled), strict=True)
        }
        return judged(ws, monitor, replace(run, scoped=scoped), measurements, timelines, began)


def judged(
    ws: Context,
    monitor: Monitor,
    run: Run,
    measurements: Mapping[str, Measurements],
    timelines: Mapping[str, Timeline],
    began: float,
) -> Made:
    """`measurements` go by metric key. An enabled rule without any is one that a backfill leaves out."""
    results, kept = [], []
    for rule in monitor.rules:
        if rule.enabled and (read := measurements.get(rule.metric_key)):
            result, point = timelines[rule.metric_key].judge(rule, read, run.period, _query(run.scoped, read))
        else:
            result, point = left_out(rule, TIMELESS) if rule.enabled else judging.skipped(rule), None
        results.append(result)
        kept.append(point)
    run = replace(run, results=results)
    retention = keep_problem_rows(ws, monitor, run)
    seconds = perf_counter() - began
    return replace(run, seconds=seconds, log=_log(run, retention, seconds)), kept


def _query(scoped: ScopedTable | None, measurements: Measurements) -> str:
    if scoped is None or not measurements.measures:
        return ""
    try:
        return scoped.runner.describe(measurements.measures)[:_LONGEST_QUERY]
    except DqError:
        return ""


def _log(run: Run, retention: Sequence[str], seconds: float) -> str:
    def line(result: Result) -> str:
        return f"{result.status}: {result.rule.label}: {result.message}"

    opening = f"{_clock(run.started)} Checking {run.table} as of {_clock(run.at)}"
    closing = f"{'Blocked' if run.blocked else 'Not blocked'}, after {format_duration(seconds)}."
    scope = f", in {run.partition}." if run.partition else "."
    told = [line(result) for result in run.results if result.status is not Status.PASSED]
    passed = f"{len(run.results) - len(told):,} of {len(run.results):,} passed."
    return "\n".join([opening + scope, *told, *retention, f"{passed} {closing}"])


def _clock(at: datetime) -> str:
    return at.isoformat(" ", "seconds")
