"""Running all the monitors that are due: measured in threads, and recorded here, once for each period."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic

from dqkit import store
from dqkit.alerting.runs import send_run_alerts
from dqkit.checks import judging
from dqkit.checks.progress import Progress, reporting
from dqkit.core.causes import Cause
from dqkit.core.durations import format_duration, parse_duration
from dqkit.core.errors import DefinitionError, DqError, SourceError, suggest_names
from dqkit.core.periods import Moment, instant, moment, period_of, stamp
from dqkit.core.tables import TableRef
from dqkit.definitions import Context, load_monitor, names_of, several
from dqkit.monitoring.browsing import matching
from dqkit.monitoring.running import Judged, judge_period, record
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run
from dqkit.monitors.runs import Runs
from dqkit.store.runs import Recorder

_TRIED_AGAIN_AFTER = timedelta(minutes=30)
Outcome = Judged | DqError


def chosen_monitors(
    ws: Context, monitors: str | Iterable[str] | None, tags: str | Iterable[str] | None, runs: Runs
) -> list[Monitor]:
    """Those that can run on a schedule. `runs` is told why each other one does not."""
    named, found = [] if monitors is None else several(monitors), []
    for name in matching(names_of(ws, Monitor), None if monitors is None else named, "monitor"):
        try:
            found.append(load_monitor(ws, name))
        except DefinitionError as error:
            runs.problems[name] = str(error)
    if tags is not None:
        wanted, known = set(several(tags)), {tag for each in found for tag in each.tags}
        if (stray := sorted(wanted - known)) and not runs.problems:
            raise DefinitionError(f"No monitor has the tag {stray[0]!r}. {suggest_names(stray[0], known)}")
        found = [each for each in found if wanted.intersection(each.tags)]
    for each in found:
        if not each.enabled or not each.rules:
            runs.left[each.name] = "without rules" if each.enabled else "disabled"
        elif each.table is None:
            runs.left[each.name] = "without a table"
        elif each.after and each.name not in named:
            runs.left[each.name] = "run by a task"
    return [each for each in found if each.name not in runs.left]


def run_due(
    ws: Context,
    monitors: list[Monitor],
    at: Moment | None,
    runs: Runs,
    *,
    batch: str,
    per_source: int,
    seconds: float,
    progress: Progress,
) -> None:
    """Adds to `runs` each run as it is recorded."""
    now, done = ws.now(), 0
    if at is None:
        runs.left |= {each.name: "waiting for its delay" for each in monitors if _is_early(each, now)}
    times = {m.name: moment(now if at is None else at, m.zone) for m in monitors if m.name not in runs.left}
    due = _claim(ws, batch, [each for each in monitors if each.name in times], times, runs)
    with reporting(progress, len(due), "Running", "monitors") as report:
        for ended in _measured(ws, due, times, per_source, seconds, runs):
            _record(ws, ended, runs)
            report(done := done + len(ended))


def _is_early(monitor: Monitor, now: datetime) -> bool:
    began = period_of(now.astimezone(monitor.zone), monitor.every)
    return monitor.delay is not None and now < instant(began + parse_duration(monitor.delay))


def _is_due(ws: Context, monitor: Monitor, at: datetime) -> bool:
    """A backfill alerts nobody, so only a run counts. One that could measure nothing counts for a while."""
    last = store.runs.last_of_period(ws.database, monitor.name, stamp(period_of(at, monitor.every)))
    return last is None or (not last.measured and ws.now() - last.started >= _TRIED_AGAIN_AFTER)


def _claim(
    ws: Context, batch: str, monitors: list[Monitor], times: dict[str, datetime], runs: Runs
) -> list[Monitor]:
    """Those that are due and that no living process is running. They are the batch's until it ends."""
    with ws.database.transaction():
        taken, due = store.batches.claimed(ws.database), {}
        for monitor in monitors:
            key = monitor.name, stamp(period_of(times[monitor.name], monitor.every))
            if not _is_due(ws, monitor, times[monitor.name]):
                runs.left[monitor.name] = "already run"
            elif key in taken:
                runs.left[monitor.name] = "running elsewhere"
            else:
                due[key] = monitor
        store.batches.claim(ws.database, batch, due)
    return list(due.values())


def _measured(
    ws: Context,
    monitors: list[Monitor],
    times: dict[str, datetime],
    per_source: int,
    seconds: float,
    runs: Runs,
) -> Iterator[dict[str, Outcome]]:
    """The outcomes that have come in since the last. A thread that is given up on has written no run."""
    waiting: dict[object, deque[Monitor]] = {}
    for monitor in monitors:
        waiting.setdefault(_source_of(monitor), deque()).append(monitor)
    running: dict[str, tuple[Monitor, Run, float]] = {}
    arrived = SimpleQueue[tuple[str, Outcome]]()

    def start_more() -> None:
        busy = Counter(_source_of(monitor) for monitor, _, _ in running.values())
        for source, queue in waiting.items():
            for _ in range(min(per_source - busy[source], len(queue))):
                monitor = queue.popleft()
                blank = blank_run(monitor, "run", ws.now(), times[monitor.name])
                running[monitor.name] = monitor, blank, monotonic() + seconds
                Thread(target=measure, args=(monitor, blank), name="dqkit-monitor", daemon=True).start()

    def measure(monitor: Monitor, blank: Run) -> None:
        outcome: Outcome
        try:
            outcome = judge_period(ws, monitor, blank, catch_up_until=monotonic() + seconds / 2)
        except DqError as error:
            outcome = error
        except BaseException as error:  # A panic in polars is no Exception.
            logging.getLogger("dqkit").exception("The run of %s crashed.", monitor.name)
            outcome = _unmeasured(
                ws, monitor, blank, f"The run stopped on an unexpected {type(error).__name__}."
            )
        arrived.put((monitor.name, outcome))

    start_more()
    while running:
        came = []
        with suppress(Empty):
            came.append(arrived.get(timeout=max(min(end for *_, end in running.values()) - monotonic(), 0)))
            while True:
                came.append(arrived.get_nowait())
        ended = {name: outcome for name, outcome in came if running.pop(name, None)}
        for name, (monitor, blank, end) in list(running.items()):
            if end <= monotonic():
                said = f"The run had not ended after {format_duration(seconds)}, and was given up."
                ended[name] = _unmeasured(ws, monitor, replace(blank, seconds=seconds), said)
                runs.given_up.append(running.pop(name)[0].name)
        start_more()
        yield ended


def _source_of(monitor: Monitor) -> object:
    """Files that are of no named source count as one."""
    return monitor.source or (monitor.table.connection if isinstance(monitor.table, TableRef) else None)


def _unmeasured(ws: Context, monitor: Monitor, blank: Run, why: str) -> Judged:
    causes, error = (Cause(why, "unreadable"),), SourceError(why)
    results = [
        replace(judging.failed(rule, error), causes=causes) if rule.enabled else judging.skipped(rule)
        for rule in monitor.rules
    ]
    run = replace(blank, results=results, log=why)
    write = partial(Recorder(ws.database, monitor).write, [(run, [None] * len(results))])
    return Judged(monitor, run, [], write)


def _record(ws: Context, ended: dict[str, Outcome], runs: Runs) -> None:
    for name, outcome in ended.items():
        try:
            if isinstance(outcome, DqError):
                raise outcome
            with ws.database.transaction():
                # `ws.run` takes no claim, and a claim lapses if its machine falls silent.
                if not _is_due(ws, outcome.monitor, outcome.run.at):
                    runs.left[name] = "already run"
                    continue
                record(ws, outcome)
        except DqError as error:
            runs.problems[name] = str(error)
        else:
            runs += [*outcome.missed, outcome.run]
            if outcome.monitor.subscriptions:
                send_run_alerts(ws, outcome.monitor, [*outcome.news, *outcome.missed, outcome.run])
