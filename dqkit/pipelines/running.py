"""Running tasks with their monitors as gates: a whole pipeline, or one task that something else starts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from time import sleep

from dqkit import store
from dqkit.core.errors import Blocked, DefinitionError, DqError, suggest_names
from dqkit.core.periods import Moment, instant, shift
from dqkit.core.secrets import mask_url
from dqkit.deadlines import Pipeline, Task
from dqkit.deadlines.execution import Outcome, PipelineRun, already_done, call, execute, refuse_unbound
from dqkit.deadlines.liveness import beating
from dqkit.deadlines.runs import BROKEN, DONE, TaskState
from dqkit.deadlines.timetable import Timetable
from dqkit.definitions import (
    Context,
    last_good,
    load_monitor,
    load_pipeline,
    names_of,
    prepared,
    save,
    text_of,
)
from dqkit.monitoring.running import run_monitor
from dqkit.monitors import Monitor, Run
from dqkit.pipelines.graphs import task_priorities
from dqkit.pipelines.records import cycle_of, running_elsewhere, runs_of

_LONGEST_MESSAGE = 300
_SECONDS_BETWEEN_LOOKS = 1


def run_pipeline(
    ws: Context,
    pipeline: str | Pipeline,
    at: Moment | None = None,
    *,
    resume: bool = False,
    dry_run: bool = False,
    workers: int = 4,
) -> PipelineRun:
    """Save the pipeline's graph and run one cycle. A task that fails stops its descendants alone.

    `resume` leaves out what has succeeded in this cycle. A dry run gives the order, and does nothing.
    """
    if workers < 1:
        raise DefinitionError(f"workers is {workers}. Give at least 1.")
    graph = prepared(ws, pipeline) if isinstance(pipeline, Pipeline) else load_pipeline(ws, pipeline)
    cycle, gates = cycle_of(ws, graph, at), gates_of(ws, graph, strict=True)
    timetable = Timetable(graph, [], cycle.tzinfo)  # type: ignore[arg-type]
    settled = _held_by_previous(ws, graph, cycle)
    if resume:
        done = [name for name, state in _states(ws, graph, cycle).items() if state in DONE]
        settled |= already_done(graph, done)
    if not dry_run:
        refuse_unbound(graph)
        save(ws, graph)

    def attempt(task: Task, will_retry: bool) -> Outcome:
        if dry_run:
            checks = f", and then {', '.join(gates[task.name])}" if gates[task.name] else ""
            return Outcome(task.name, TaskState.SKIPPED, message=f"It would run{checks}.")
        with _attempt(ws, graph, task, cycle, gates[task.name], will_retry) as ended:
            call(task, cycle)
        return ended[0]

    held = [] if dry_run else [task for task in graph.tasks if task.earliest_start]
    outcomes = execute(
        graph,
        attempt,
        settled=settled,
        priorities=task_priorities(ws, graph),
        not_before={task.name: timetable.earliest_start(task, cycle) for task in held},
        workers=1 if dry_run else workers,
        now=ws.now,
    )
    return PipelineRun(graph.name, cycle, outcomes)


@contextmanager
def track(ws: Context, pipeline: str | Pipeline, task: str, at: Moment | None = None) -> Iterator[datetime]:
    """Record the block as a run of a task, then run its monitors. It yields the cycle.

    Raises `dq.Blocked` at once below a broken task, and after the block if a monitor blocks.
    """
    __tracebackhide__ = True
    graph = save(ws, pipeline) if isinstance(pipeline, Pipeline) else load_pipeline(ws, pipeline)
    tracked, cycle = graph.task(task), cycle_of(ws, graph, at)
    gates, ancestors = gates_of(ws, graph, strict=True)[task], graph.upstream(tracked.after)
    _wait_for(ws, graph, task, ancestors, cycle)
    if held := _held_by_previous(ws, graph, cycle).get(task):
        raise Blocked(f"The task {task!r} did not start. {held.message}")
    with _attempt(ws, graph, tracked, cycle, gates, will_retry=False) as ended:
        yield cycle
    if ended[0].error:
        raise ended[0].error


def _wait_for(ws: Context, pipeline: Pipeline, task: str, ancestors: Iterable[str], cycle: datetime) -> None:
    """An ancestor with no run in this cycle counts as in the one before: that is the data it left.

    So a load at 23:00 gates a task at 01:30, even where the cycles start at midnight.
    """
    waiting, previous = list(ancestors), _previous_cycle(ws, pipeline, cycle)
    recent = previous and instant(previous) >= instant(shift(cycle, pipeline.every, -1))
    for each in [cycle, previous] if previous and recent else [cycle]:
        # One that is still at work has not passed its gates yet.
        while running_elsewhere(ws, pipeline.name, each).intersection(waiting):
            sleep(_SECONDS_BETWEEN_LOOKS)
        states = _states(ws, pipeline, each)
        for name in waiting:
            if states.get(name) in BROKEN:
                raise Blocked(
                    f"The task {task!r} did not start: {name!r} is {states[name]} in the cycle of "
                    f"{each.astimezone(cycle.tzinfo):%Y-%m-%d %H:%M}. Run that again first."
                )
        waiting = [name for name in waiting if name not in states]


def _previous_cycle(ws: Context, pipeline: Pipeline, cycle: datetime) -> datetime | None:
    before = cycle - timedelta(microseconds=1)
    return max(store.task_runs.last_cycles(ws.database, pipeline.name, before, 1), default=None)


@contextmanager
def _attempt(
    ws: Context, pipeline: Pipeline, task: Task, cycle: datetime, gates: list[str], will_retry: bool
) -> Iterator[list[Outcome]]:
    """Records the block and the gates after it. The outcome lands in the list, errors and all."""
    attempt = os.urandom(6).hex()
    note = partial(store.task_runs.note, ws.database, pipeline.name, cycle, attempt, process=os.getpid())
    ended: list[Outcome] = []
    outcome = Outcome(task.name, TaskState.RUNNING, ws.now())
    note([outcome.record])
    try:
        with beating(partial(store.task_runs.beat, ws.database, os.getpid())):
            try:
                yield ended
            except SystemExit as stop:
                if stop.code:
                    raise
                outcome = replace(outcome, error=stop)
            runs = run_gates(ws, pipeline, task.name, cycle, gates)
        outcome = replace(outcome, status=TaskState.SUCCEEDED, reports=runs)
        for run in runs:
            run.raise_if_blocked()
    except BaseException as error:
        failed = TaskState.RETRYING if will_retry and isinstance(error, Exception) else TaskState.FAILED
        status = TaskState.BLOCKED if isinstance(error, Blocked) else failed
        outcome = replace(outcome, status=status, error=error, message=_in_brief(error))
    ended.append(replace(outcome, finished=ws.now()))
    # The text of a task's own error may quote data or a secret, so only its type is kept.
    foreign = outcome.message and not isinstance(outcome.error, DqError)
    note([(replace(ended[0], message=type(outcome.error).__name__) if foreign else ended[0]).record])


def check_task(ws: Context, pipeline: str, task: str, at: Moment | None = None) -> None:
    """For a scheduler's hooks: run the monitors tied to a task, and raise `dq.Blocked` if one blocks."""
    saved = load_pipeline(ws, pipeline)
    monitors = gates_of(ws, saved)[saved.task(task).name]
    for run in run_gates(ws, saved, task, cycle_of(ws, saved, at), monitors):
        run.raise_if_blocked()


def run_gates(
    ws: Context, pipeline: Pipeline, task: str, cycle: datetime, monitors: list[str]
) -> tuple[Run, ...]:
    owner = pipeline.task(task).owner or pipeline.owner
    return tuple(run_monitor(ws, name, cycle, task=task, task_owner=owner) for name in monitors)


def gates_of(ws: Context, pipeline: Pipeline, *, strict: bool = False) -> dict[str, list[str]]:
    """Each task's monitors: those it names, and those that name it. All are checked to exist.

    `strict` refuses a monitor whose task is gone. A scheduler's graph may lose tasks at any time.
    """
    gates = {task.name: list(task.monitors) for task in pipeline.tasks}
    for name in {name for names in gates.values() for name in names}:
        load_monitor(ws, name)
    for monitor, task in _triggered_in(ws, pipeline):
        if task in gates:
            gates[task].append(monitor.name)
        elif strict and monitor.enabled:
            raise DefinitionError(
                f"The monitor {monitor.name!r} runs after {task!r}, which is no task of "
                f"{pipeline.name!r}. Correct its `after`. {suggest_names(task, gates)}"
            )
    # Disabling a monitor takes its gate away. Run as one, it would judge nothing and so block.
    return {
        task: [name for name in dict.fromkeys(names) if load_monitor(ws, name).enabled]
        for task, names in gates.items()
    }


def _triggered_in(ws: Context, pipeline: Pipeline) -> Iterator[tuple[Monitor, str]]:
    lead = f"{pipeline.name}/"
    for name in names_of(ws, Monitor):
        try:
            monitor = load_monitor(ws, name)
        except DefinitionError:
            # A broken file stops only the pipelines that it may be a gate of.
            last = last_good(ws, Monitor, name)
            if any(lead in text for text in (text_of(ws, Monitor, name), *(last.after if last else ()))):
                raise
            continue
        yield from ((monitor, each.removeprefix(lead)) for each in monitor.after if each.startswith(lead))


def _states(ws: Context, pipeline: Pipeline, cycle: datetime) -> Mapping[str, str]:
    return dict(runs_of(ws, pipeline, cycle, cycle)["task", "status"].rows())


def _held_by_previous(ws: Context, pipeline: Pipeline, cycle: datetime) -> dict[str, Outcome]:
    waiting = [task for task in pipeline.tasks if task.after_previous]
    earlier = _previous_cycle(ws, pipeline, cycle) if waiting else None
    states = _states(ws, pipeline, earlier) if earlier else {}
    return {
        task.name: Outcome(
            task.name, TaskState.UPSTREAM_FAILED, message=f"It waits for the previous cycle's {name}."
        )
        for task in (waiting if earlier else [])
        for name in task.after_previous
        if states.get(name) not in DONE
    }


def _in_brief(error: BaseException) -> str:
    said = error.without_data if isinstance(error, DqError) else f"{type(error).__name__}: {error}"
    return mask_url(said.strip().partition("\n")[0].removesuffix(":"))[:_LONGEST_MESSAGE]
