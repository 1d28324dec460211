"""For Airflow 3: an operator that gates on a monitor, and the recording of a DAG's graph and task times."""

import os
import re
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator

from dqkit.core.documents import PathLike
from dqkit.core.errors import Blocked
from dqkit.deadlines import Pipeline, Task
from dqkit.deadlines.runs import TaskState

try:
    from airflow.sdk.exceptions import AirflowFailException
except ImportError:  # Airflow 3.1 has it elsewhere.
    from airflow.exceptions import AirflowFailException

if TYPE_CHECKING:
    from dqkit.workspace import Workspace

Context = MutableMapping[str, Any]
_CALLBACKS = {
    "on_execute_callback": TaskState.RUNNING,
    "on_success_callback": TaskState.SUCCEEDED,
    "on_skipped_callback": TaskState.SKIPPED,
    "on_retry_callback": TaskState.RETRYING,
    "on_failure_callback": TaskState.FAILED,
}


class QualityGate(BaseOperator):  # type: ignore[misc]
    """Runs a monitor for the DAG run's scheduled time. If it blocks, the task fails without retrying."""

    template_fields = ("monitor", "workspace", "at")
    ui_color = "#dcefe4"

    def __init__(self, *, monitor: str, workspace: PathLike, at: str | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.monitor, self.workspace, self.at = monitor, os.fspath(workspace), at

    def execute(self, context: Context) -> dict[str, Any]:
        at = self.at or _cycle(context)
        report = _open(self.workspace).run(self.monitor, at=at, task=self.task_id, task_owner=_owner(self))
        self.log.info("%s", report)
        with _failing_for_good(context):
            report.raise_if_blocked()
        return {"run_id": report.run_id, "ok": report.ok}


def record(dag: Any, workspace: PathLike, *, gates: bool = True) -> Any:
    """Has each of the DAG's tasks report to the workspace. Call it once all tasks are added.

    Monitors that the workspace ties to a task run as its gates, unless `gates` is False. Recording itself
    never fails a task, and nothing is opened while Airflow parses the file.
    """
    for task in dag.tasks:
        for hook, state in _CALLBACKS.items():
            existing = getattr(task, hook) or []
            ours = partial(_report, os.fspath(workspace), state)
            setattr(task, hook, [*([existing] if callable(existing) else existing), ours])
        if gates and isinstance(task, BaseOperator):
            task.post_execute = partial(_check, os.fspath(workspace), type(task).post_execute)
        elif gates:
            own = task.partial_kwargs.get("post_execute")
            task.partial_kwargs["post_execute"] = partial(_refuse_gates, os.fspath(workspace), own)
    return dag


def pipeline_of(dag: Any) -> Pipeline:
    tasks = [
        Task(
            name=task.task_id,
            after=tuple(sorted(task.upstream_task_ids)),
            after_previous=(task.task_id,) if task.depends_on_past else (),
            writes=tuple(outlet.name for outlet in task.outlets if hasattr(outlet, "name")),
            owner=_owner(task),
        )
        for task in dag.tasks
    ]
    return Pipeline(name=dag.dag_id, tasks=tuple(tasks), timezone=getattr(dag.timezone, "key", None))


@contextmanager
def _failing_for_good(context: Context) -> Iterator[None]:
    try:
        yield
    except Blocked as blocked:
        context["dqkit_blocked"] = True  # Airflow 3.1 does not hand callbacks the exception.
        raise AirflowFailException(str(blocked)) from blocked


def _check(folder: str, post_execute: Callable[..., object], context: Context, result: Any = None) -> None:
    """Runs the monitors that the workspace ties to this task."""
    post_execute(context["task"], context, result)
    workspace = _open(folder)
    with _failing_for_good(context):
        pipeline = workspace.update_graph(pipeline_of(context["dag"]))
        workspace.check_task(pipeline.name, context["ti"].task_id, _cycle(context))


def _refuse_gates(folder: str, own: Callable[..., object] | None, context: Context, result: Any) -> None:
    """No copy of a mapped task knows that the table is whole, and a gate must not be passed over unseen."""
    from dqkit.pipelines.running import gates_of

    if own:
        own(context, result)
    workspace, name = _open(folder), context["ti"].task_id
    if monitors := gates_of(workspace, workspace.update_graph(pipeline_of(context["dag"]))).get(name):
        raise AirflowFailException(
            f"The mapped task {name} cannot run the monitors {', '.join(monitors)}. "
            "Take it out of their `after`, and put a QualityGate below it."
        )


def _report(folder: str, state: TaskState, context: Context) -> None:
    workspace, dag, instance = _open(folder), context["dag"], context["ti"]
    pipeline = workspace.update_graph(pipeline_of(dag))
    task, error = dag.get_task(instance.task_id), context.get("exception")
    attempt = f"{instance.run_id}#{instance.try_number}"
    message = type(error).__name__ if isinstance(error, Exception) else None
    if context.get("dqkit_blocked"):
        state, message = TaskState.BLOCKED, "A monitor blocked it."
    if instance.map_index is not None and instance.map_index >= 0:
        state, attempt = _of_all_copies(instance, state), instance.run_id
    note = partial(workspace.record_task, pipeline.name, at=_cycle(context))
    note(task.task_id, state, attempt=attempt, message=message)
    if state is TaskState.SKIPPED or (state is TaskState.SUCCEEDED and task.inherits_from_skipmixin):
        for name in _skipped_below(task, state, _states(instance, sorted(task.downstream_task_ids))):
            note(name, TaskState.SKIPPED, attempt=instance.run_id)


def _states(instance: Any, names: list[str]) -> dict[str, str | None]:
    found = instance.get_task_states(instance.dag_id, task_ids=names, run_ids=[instance.run_id])
    return dict(found.get(instance.run_id, {}))


def _of_all_copies(instance: Any, own: TaskState) -> TaskState:
    """A mapped task is one task here, from its first copy's start to its last one's end."""
    states = _states(instance, [instance.task_id])
    others = {state for key, state in states.items() if not re.search(f"_{instance.map_index}$", key)}
    if own in (TaskState.FAILED, TaskState.BLOCKED):
        return own
    if "failed" in others:
        return TaskState.FAILED
    ended = own in (TaskState.SUCCEEDED, TaskState.SKIPPED) and others <= {"success", "skipped", "removed"}
    return TaskState.SUCCEEDED if ended else TaskState.RUNNING


def _skipped_below(task: Any, state: TaskState, children: dict[str, str | None]) -> list[str]:
    """Airflow calls nothing back for the tasks that a branch passes over."""
    skipped = {name for name, each in children.items() if each == "skipped"}
    skipped |= {task.task_id} if state is TaskState.SKIPPED else set()
    for below in task.dag.topological_sort():
        above = below.upstream_task_ids
        if above & skipped and (
            below.trigger_rule == "all_success"
            or (above <= skipped and below.trigger_rule == "none_failed_min_one_success")
        ):
            skipped.add(below.task_id)
    return sorted((skipped - {task.task_id}) & set(task.dag.task_ids))


def _cycle(context: Context) -> datetime:
    """The end of the data interval is the scheduled time under both kinds of Airflow timetable."""
    at = context.get("data_interval_end") or context["dag_run"].run_after
    return datetime.fromtimestamp(at.timestamp(), UTC)


def _owner(task: Any) -> str | None:
    return None if task.owner == "airflow" else task.owner


def _open(folder: str) -> "Workspace":
    from dqkit.workspace import Workspace

    return Workspace(folder, create=False)
