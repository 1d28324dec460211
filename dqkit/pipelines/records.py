"""The record of task runs, from wherever they ran."""

import os
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from dqkit import store
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, instant, moment, zone
from dqkit.deadlines import Pipeline
from dqkit.deadlines.liveness import is_dead, process_mark
from dqkit.deadlines.runs import TIMES, TaskState, read_runs
from dqkit.deadlines.timetable import RECENT_CYCLES, Timetable
from dqkit.definitions import Context, given_or_saved, load_pipeline, prepared, refuse_unknown
from dqkit.pipelines.graphs import update_graph

_LOST = "Its process ended without a word."
_LONGEST_UNWATCHED = timedelta(days=2)


def list_task_runs(ws: Context, pipeline: str | Pipeline, since: Moment | None = None) -> pl.DataFrame:
    """A row for each attempt: task, cycle, started, finished, status and message."""
    saved = load_pipeline(ws, pipeline)
    runs = runs_of(ws, saved, None if since is None else moment(since, zone(saved.timezone)))
    return runs.with_columns(pl.col(TIMES).dt.convert_time_zone(zone(saved.timezone).key))


def record_runs(ws: Context, pipeline: str | Pipeline, runs: Any, *, skip_recorded: bool = False) -> int:
    """Record a frame or file of task runs, all or none. A running one may come again once it ends."""
    graph = given_or_saved(ws, Pipeline, pipeline)
    timezone = zone(prepared(ws, graph).timezone)
    given = read_runs(runs, graph, timezone)
    with ws.database.transaction():
        if graph is pipeline:
            update_graph(ws, graph)
        first = given.select(pl.col("cycle").min()).item() or ws.now()
        known = store.task_runs.in_cycles(ws.database, graph.name, first)
        still_open = (pl.col("status") == TaskState.RUNNING.value) | pl.col("message").eq_missing(_LOST)
        key = ["task", "cycle", "started"]
        repeated = given.join(known.filter(~still_open), key, "semi")
        if len(repeated) and not skip_recorded:
            task, cycle = repeated.row(0)[:2]
            raise DefinitionError(
                f"The run of {task!r} in the cycle {cycle.astimezone(timezone):%Y-%m-%d %H:%M} is "
                "already recorded, so nothing was added. Leave it out, or give skip_recorded=True."
            )
        new = given.join(repeated, key, "anti")
        store.task_runs.add(ws.database, graph.name, new, known.join(new, key, "semi")["id"])
    return len(new)


def record_task(
    ws: Context,
    pipeline: str,
    task: str,
    status: str,
    *,
    attempt: str,
    at: Moment | None = None,
    message: str | None = None,
) -> None:
    """For a scheduler's hooks: the attempt with this id is now running, or has now ended."""
    refuse_unknown("status", [status], list(map(str, TaskState)))
    saved, now = load_pipeline(ws, pipeline), ws.now()
    finished = None if status == TaskState.RUNNING else now
    row = {"task": saved.task(task).name, "finished": finished, "status": TaskState(status).value}
    row |= {"started": now, "message": message}
    store.task_runs.note(ws.database, saved.name, cycle_of(ws, saved, at), attempt, [row])


def cycle_of(ws: Context, pipeline: Pipeline, at: Moment | None, now: datetime | None = None) -> datetime:
    """`at` in the pipeline's zone, or else the last time that the pipeline was scheduled."""
    timezone, now = zone(pipeline.timezone), now or ws.now()
    if at is not None:
        return moment(at, timezone)
    recorded = store.task_runs.last_cycles(ws.database, pipeline.name, now, RECENT_CYCLES)
    return Timetable(pipeline, recorded, timezone).latest(now)


def running_elsewhere(ws: Context, pipeline: str, cycle: datetime) -> set[str]:
    """The tasks that other live processes are running."""
    _fail_dead_tasks(ws)
    here = (None, process_mark(os.getpid()))
    others = (row for row in store.task_runs.unfinished(ws.database) if row.process not in here)
    return {row.task for row in others if (row.pipeline, row.cycle) == (pipeline, instant(cycle))}


def _fail_dead_tasks(ws: Context) -> None:
    now = ws.now()
    for row in store.task_runs.unfinished(ws.database):
        if is_dead(row.process, row.heartbeat) if row.process else now - row.started > _LONGEST_UNWATCHED:
            lost = {"status": TaskState.FAILED.value, "finished": max(now, row.started), "message": _LOST}
            store.task_runs.finish(ws.database, row.id, lost)


def runs_of(
    ws: Context, pipeline: Pipeline, first: datetime | None, last: datetime | None = None
) -> pl.DataFrame:
    """The attempts, in those cycles, of the tasks that the pipeline still has."""
    _fail_dead_tasks(ws)
    runs = store.task_runs.in_cycles(ws.database, pipeline.name, first, last)
    runs = runs.filter(pl.col("task").is_in(pipeline.order))
    # Under a coarse clock, a retry can start at the very time that the attempt before it did.
    runs = runs.sort("id").unique(["task", "cycle", "started"], keep="last", maintain_order=True)
    return runs.sort("cycle", "started", maintain_order=True).drop("id")
