"""A pipeline: a graph of tasks that runs once a cycle."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from dqkit.core import constructors
from dqkit.core.arguments import Takes
from dqkit.core.definition import Definition
from dqkit.core.durations import Duration, parse_duration
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.periods import ZoneName, parse_cycle
from dqkit.deadlines.clock import DAY_MINUTES, Clock, as_clock, minutes_of

MOST_TASKS = 100_000


def _names(given: Any) -> Any:
    """One name or several. A definition stands for its name."""
    if isinstance(given, str | Definition):
        given = [given]
    if not isinstance(given, Iterable):
        return given
    return [getattr(each, "name", each) for each in given]


Name = Annotated[str, StringConstraints(min_length=1, max_length=500)]
Names = Annotated[
    tuple[Name, ...], BeforeValidator(_names), Takes(str | Definition | Iterable[str | Definition])
]


class Task(constructors.TaskInit, Definition):
    """One step of a pipeline.

    `run` is called with no argument, or with the cycle if it needs one. Without it, a task only checks.

    Only the function's name is saved, and it is never imported: see `Pipeline.bind`.

    >>> dq.Task("load", run=print, after="extract", monitors="orders", retries=2)
    """

    name: Name = Field(kw_only=False)
    run: Callable[..., Any] | str | None = None
    after: Names = ()
    after_previous: Names = Field((), description="Tasks whose previous cycle must have succeeded.")
    monitors: Names = Field((), description="They run after the task, and fail it if they block.")
    writes: Names = Field((), description="The tables that it writes.")
    owner: str | None = None
    retries: int = Field(0, ge=0, le=100)
    retry_delay: Duration = "0s"
    earliest_start: str | None = Field(None, description="A time like 02:00, or 20m after the cycle.")

    @field_validator("earliest_start")
    @classmethod
    def _time_or_delay(cls, text: str | None) -> str | None:
        if text is not None and ":" in text:
            return as_clock(text)
        if text is not None:
            parse_duration(text)
        return text

    def given(self) -> dict[str, Any]:
        given = super().given()
        return given | {"run": _Function(self.run)} if callable(self.run) else given

    def to_data(self) -> dict[str, Any]:
        data = super().to_data()
        return data | {"run": repr(data["run"])} if callable(self.run) else data

    def replace(self, **changes: Any) -> Self:
        return super().replace(**{"run": self.run} | changes)


class _Function:
    """Prints a function as its name."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __repr__(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)


class Pipeline(constructors.PipelineInit, Definition):
    """A graph of tasks that runs once a day or once an hour.

    >>> dq.Pipeline("nightly", [dq.Task("extract"), dq.Task("load", after="extract")], starts="01:00")
    """

    name: Name = Field(kw_only=False)
    tasks: tuple[Task, ...] = Field(kw_only=False, min_length=1, max_length=MOST_TASKS)
    every: Annotated[Literal["1d", "1h"], BeforeValidator(parse_cycle)] = "1d"
    starts: Clock | None = Field(
        None, description="When it is scheduled. By default, as its last cycles were."
    )
    timezone: ZoneName | None = None
    owner: str | None = None

    @field_validator("starts")
    @classmethod
    def _within_a_day(cls, clock: str | None) -> str | None:
        if clock and minutes_of(clock) >= DAY_MINUTES:
            raise ValueError("A cycle starts between 00:00 and 23:59.")
        return clock

    @model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        if len(self.by_name) < len(self.tasks):
            name = Counter(task.name for task in self.tasks).most_common(1)[0][0]
            raise ValueError(f"Two tasks are called {name!r}. Give each its own name.")
        for task in self.tasks:
            for name in (*task.after, *task.after_previous):
                if name not in self.by_name:
                    hint = suggest_names(name, self.by_name)
                    raise ValueError(f"{task.name!r} comes after {name!r}, which is not a task. {hint}")
        try:
            _ = self.order
        except CycleError as error:
            circle = error.args[1] if len(error.args[1]) <= 12 else [*error.args[1][:10], "…"]
            raise ValueError(
                f"The tasks form a cycle, {' → '.join(circle)}, so none of them could start. Remove one link."
            ) from None
        return self

    @cached_property
    def by_name(self) -> dict[str, Task]:
        return {task.name: task for task in self.tasks}

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The tasks' names, parents before their children."""
        return tuple(TopologicalSorter({task.name: task.after for task in self.tasks}).static_order())

    @property
    def last_tasks(self) -> list[str]:
        parents = {parent for task in self.tasks for parent in task.after}
        return [task.name for task in self.tasks if task.name not in parents]

    def task(self, name: str) -> Task:
        if name not in self.by_name:
            hint = suggest_names(name, self.by_name)
            raise DefinitionError(f"The pipeline {self.name!r} has no task {name!r}. {hint}")
        return self.by_name[name]

    def upstream(self, names: Iterable[str]) -> list[str]:
        """These tasks and all their ancestors within one cycle, parents first."""
        needed = {self.task(name).name for name in names}
        for name in reversed(self.order):
            if name in needed:
                needed.update(self.by_name[name].after)
        return [name for name in self.order if name in needed]

    def bind(self, **functions: Callable[..., Any]) -> Self:
        """A copy whose tasks, named by the keywords, run these functions."""
        return self.with_tasks(self.task(name).replace(run=run) for name, run in functions.items())

    def with_tasks(self, tasks: Iterable[Task]) -> Self:
        """A copy in which these tasks are added, or take the place of those of the same name."""
        return self.replace(tasks=list((self.by_name | {task.name: task for task in tasks}).values()))
