"""Runs one cycle of a pipeline on this machine."""

import heapq
import inspect
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from graphlib import TopologicalSorter
from time import sleep
from typing import Any

import polars as pl

from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError, DqError
from dqkit.deadlines.clock import later, seconds_between
from dqkit.deadlines.pipeline import Pipeline, Task
from dqkit.deadlines.runs import DONE, TaskState

_ANY_TIME = datetime(1970, 1, 1, tzinfo=UTC)
Now = Callable[[], datetime]


@dataclass(frozen=True)
class Outcome:
    task: str
    status: TaskState
    started: datetime | None = None
    finished: datetime | None = None
    attempts: int = 0
    message: str | None = None
    error: BaseException | None = field(default=None, repr=False)
    reports: tuple[Any, ...] = field(default=(), repr=False)

    @property
    def record(self) -> dict[str, Any]:
        times = {"started": self.started, "finished": self.finished}
        return {"task": self.task, **times, "status": self.status.value, "message": self.message}


@dataclass(frozen=True, repr=False)
class PipelineRun:
    """`outcomes` lists the tasks in the order in which they were taken up."""

    pipeline: str
    cycle: datetime
    outcomes: dict[str, Outcome]

    @property
    def statuses(self) -> dict[str, TaskState]:
        return {name: each.status for name, each in self.outcomes.items()}

    @property
    def ok(self) -> bool:
        return all(each.status in DONE for each in self.outcomes.values())

    def raise_if_failed(self) -> None:
        """Raises the first failed task's own error, which is `dq.Blocked` if a monitor blocked it."""
        for each in self.outcomes.values():
            if each.status not in DONE:
                raise each.error or DqError(f"The task {each.task!r} did not run. {each.message}")

    def to_polars(self) -> pl.DataFrame:
        time = pl.Datetime("us", str(self.cycle.tzinfo))
        schema = {
            "task": str,
            "status": str,
            "started": time,
            "finished": time,
            "attempts": int,
            "message": str,
        }
        rows = [[getattr(each, name) for name in schema] for each in self.outcomes.values()]
        return pl.DataFrame(rows, schema=schema, orient="row")  # type: ignore[arg-type]

    def __repr__(self) -> str:
        width = max(map(len, self.outcomes))
        lines = [
            f"  {o.task:{width}}  {o.status:15}  {o.message or ''}".rstrip() for o in self.outcomes.values()
        ]
        ran = any(each.status is not TaskState.SKIPPED for each in self.outcomes.values())
        verdict = "failed" if not self.ok else "went through" if ran else "ran no task"
        return "\n".join([f"Pipeline {self.pipeline} {verdict} for {self.cycle:%Y-%m-%d %H:%M}", *lines])


def refuse_unbound(pipeline: Pipeline) -> None:
    if unbound := next((task for task in pipeline.tasks if isinstance(task.run, str)), None):
        raise DefinitionError(
            f"The task {unbound.name!r} runs {unbound.run}, which is only a name: loading a pipeline runs no "
            f"code. Give it its function, with pipeline.bind({unbound.name}=...), or run it where it belongs."
        )


def call(task: Task, cycle: datetime) -> None:
    if not callable(task.run):
        return
    try:
        inspect.signature(task.run).bind()
        arguments = []
    except TypeError:
        arguments = [cycle]
    result = task.run(*arguments)
    if inspect.iscoroutine(result):
        import asyncio

        asyncio.run(result)


def execute(
    pipeline: Pipeline,
    attempt: Callable[[Task, bool], Outcome],
    *,
    settled: Mapping[str, Outcome],
    priorities: Mapping[str, int],
    not_before: Mapping[str, datetime],
    workers: int,
    now: Now,
) -> dict[str, Outcome]:
    """`attempt` is told whether a retry would follow. Tasks in `settled` keep that outcome and do not run."""
    sorter = TopologicalSorter({task.name: task.after for task in pipeline.tasks})
    sorter.prepare()
    position = {task.name: index for index, task in enumerate(pipeline.tasks)}
    outcomes: dict[str, Outcome] = {}
    tries = dict.fromkeys(position, 0)
    held: dict[str, datetime] = {}
    ready: list[tuple[int, int, str]] = []
    running: dict[Future[Outcome], Task] = {}

    def settle(outcome: Outcome) -> None:
        outcomes[outcome.task] = outcome
        if outcome.status in DONE:
            sorter.done(outcome.task)

    with ThreadPoolExecutor(workers, thread_name_prefix="dqkit-task") as pool:
        while True:
            while names := sorter.get_ready():
                for name in names:
                    if name in settled:
                        settle(settled[name])
                    else:
                        held[name] = not_before.get(name, _ANY_TIME)
            present = now()
            delays = {name: seconds_between(present, at) for name, at in held.items()}
            for name in [name for name, delay in delays.items() if delay <= 0]:
                del held[name], delays[name]
                heapq.heappush(ready, (-priorities[name], position[name], name))
            while ready and len(running) < workers:
                task = pipeline.by_name[heapq.heappop(ready)[2]]
                tries[task.name] += 1
                outcomes.setdefault(task.name, Outcome(task.name, TaskState.RUNNING))
                running[pool.submit(attempt, task, tries[task.name] <= task.retries)] = task
            if not running and not held:
                return outcomes | _held_up(pipeline, outcomes)
            # Waking every second keeps to the clock even if the machine slept.
            pause = min(1, *delays.values()) if delays else None
            if not running:
                sleep(pause or 0)
            for future in wait(running, pause, FIRST_COMPLETED).done if running else ():
                task = running.pop(future)
                settle(replace(future.result(), attempts=tries[task.name]))
                if outcomes[task.name].status is TaskState.RETRYING:
                    held[task.name] = later(now(), parse_duration(task.retry_delay).total_seconds())


def already_done(pipeline: Pipeline, succeeded: Collection[str]) -> dict[str, Outcome]:
    """What resuming leaves alone: a task runs again if any of its ancestors does."""
    kept: dict[str, Outcome] = {}
    for name in pipeline.order:
        if name in succeeded and all(parent in kept for parent in pipeline.by_name[name].after):
            kept[name] = Outcome(name, TaskState.SUCCEEDED, message="It had already succeeded.")
    return kept


def _held_up(pipeline: Pipeline, outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    causes = {name: name for name, each in outcomes.items() if each.status not in DONE}
    for name in pipeline.order:
        if name not in outcomes:
            causes[name] = next(causes[parent] for parent in pipeline.by_name[name].after if parent in causes)
    held = (name for name in causes if name not in outcomes)
    return {
        name: Outcome(name, TaskState.UPSTREAM_FAILED, message=f"It is held up by {causes[name]}.")
        for name in held
    }
