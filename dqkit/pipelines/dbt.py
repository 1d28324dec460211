"""Recording dbt's builds."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import polars as pl

from dqkit import store
from dqkit.core.documents import PathLike
from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.periods import Moment
from dqkit.deadlines import Pipeline
from dqkit.deadlines.dbt_artifacts import Invocation, Manifest, read_results
from dqkit.deadlines.dbt_log import JSON_LOGGING, LogFollower, log_and_target
from dqkit.deadlines.liveness import beating
from dqkit.deadlines.runs import TaskState
from dqkit.definitions import Context, load_pipeline
from dqkit.pipelines.graphs import update_graph
from dqkit.pipelines.records import cycle_of
from dqkit.pipelines.running import gates_of, run_gates

_SECONDS_BETWEEN_LOOKS = 1


def record_dbt(
    ws: Context,
    pipeline: str,
    target: PathLike = "target",
    *,
    at: Moment | None = None,
    log: PathLike | None = None,
) -> int:
    """Record dbt's graph and its last build, once. With its JSON `log`, a build may still be going on.

    Once it has ended, the monitors tied to its models run. Returns how many models there was news of.
    """
    return record_build(ws, pipeline, target, at, log)[0]


def record_build(
    ws: Context, pipeline: str, target: PathLike, at: Moment | None, log: PathLike | None = None
) -> tuple[int, list[str]]:
    """How many models there was news of, and those that are blocked."""
    manifest = Manifest(Path(target))
    if log is None:
        build = read_results(Path(target))
    else:
        followed = LogFollower(Path(log))
        if not followed.read_on() or not followed.builds:
            raise DefinitionError(f"{log} holds no dbt build. Run dbt with --log-format-file json.")
        *_, build = followed.builds.values()
    news = _record(ws, pipeline, manifest, build, at)
    return news, _check_models(ws, pipeline, build) if build.ended else []


def track_dbt(
    ws: Context,
    pipeline: str,
    command: Sequence[str] = ("dbt", "build"),
    *,
    project: PathLike = ".",
    at: Moment | None = None,
) -> int:
    """Run dbt in `project`, recording each model as it goes. Returns its status, or 1 if blocked."""
    log_file, target = log_and_target(project, command)
    log, began = LogFollower(log_file, from_end=True), datetime.now(UTC)
    manifest_of = cache(lambda build: Manifest(target))

    def record() -> None:
        # dbt has written its manifest by the time the first model starts.
        for build in log.builds.values():
            if build.nodes:
                _record(ws, pipeline, manifest_of(build.id), build, at, process.pid)

    with (
        subprocess.Popen(command, cwd=project, env=os.environ | JSON_LOGGING) as process,
        beating(lambda: store.task_runs.beat(ws.database, process.pid)),
    ):
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
            # How a build ended is left to its results.
            if log.read_on() and not all(build.ended for build in log.builds.values()):
                record()
    log.read_on()
    with suppress(SourceError):  # A dbt that was killed writes no results.
        if (results := read_results(target)).builds and results.started >= began:
            log.builds[results.id] = results
    for build in log.builds.values():
        build.end(datetime.now(UTC))
    record()
    if not log.builds and not process.returncode:
        raise SourceError(
            f"No dbt build was seen in {log_file} or {target}, so nothing was recorded and no monitor ran. "
            "Track dbt build, run, seed, snapshot or retry. If a script moves those files, "
            "set DBT_LOG_PATH and DBT_TARGET_PATH to match."
        )
    # Monitors wait until dbt has let go of the database.
    blocked = [_check_models(ws, pipeline, build) for build in log.builds.values()]
    return process.returncode or int(any(blocked))


def _record(
    ws: Context,
    pipeline: str,
    manifest: Manifest,
    invocation: Invocation,
    at: Moment | None,
    process: int | None = None,
) -> int:
    """`process` is dbt's, where it runs on this machine."""
    with ws.database.transaction():
        saved = update_graph(ws, Pipeline(name=pipeline, tasks=tuple(manifest.tasks)))
        known = store.task_runs.of_attempt(ws.database, pipeline, invocation.id)
        states = dict(known["task", "status"].rows())
        runs = manifest.runs(invocation) if invocation.builds else []
        news = [row for row in runs if states.get(row["task"]) not in (row["status"], TaskState.BLOCKED)]
        cycle = known["cycle"][0] if len(known) else cycle_of(ws, saved, at, invocation.started)
        store.task_runs.note(ws.database, pipeline, cycle, invocation.id, news, process)
    return len(news)


def _check_models(ws: Context, name: str, invocation: Invocation) -> list[str]:
    """Run the monitors tied to the built models, once, and name the models that are blocked."""
    recorded = partial(store.task_runs.of_attempt, ws.database, name, invocation.id)
    # A message marks those already checked.
    if built := recorded().filter(pl.col("message").is_null(), status=TaskState.SUCCEEDED.value).to_dicts():
        gates = gates_of(ws, pipeline := load_pipeline(ws, name))
    for row in built:
        if monitors := gates.get(row["task"]):
            runs = run_gates(ws, pipeline, row["task"], row["cycle"], monitors)
            blocking = [monitor for monitor, run in zip(monitors, runs, strict=True) if run.blocked]
            state, word = (TaskState.BLOCKED, "Blocked") if blocking else (TaskState.SUCCEEDED, "Checked")
            verdict = {"status": state.value, "message": f"{word} by {', '.join(blocking or monitors)}."}
            store.task_runs.note(ws.database, name, row["cycle"], invocation.id, [row | verdict])
    return recorded().filter(status=TaskState.BLOCKED.value)["task"].to_list()
