"""Recording dbt's builds."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import polars as pl

from dqkit import store
from dqkit.core.documents import PathLike
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment
from dqkit.deadlines import Pipeline
from dqkit.deadlines.dbt_artifacts import Invocation, Log, Manifest, read_results
from dqkit.deadlines.liveness import beating
from dqkit.deadlines.runs import State
from dqkit.definitions import Context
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
    manifest = Manifest(Path(target))
    if log is None:
        return _record_invocation(ws, pipeline, manifest, read_results(Path(target)), at=at)
    followed = Log(Path(log))
    followed.read_on()
    if followed.invocation is None:
        raise DefinitionError(f"{log} holds no dbt build. Run dbt with --log-format-file json.")
    return _record_invocation(ws, pipeline, manifest, followed.invocation, at=at)


def track_dbt(
    ws: Context,
    pipeline: str,
    command: Sequence[str] = ("dbt", "build"),
    *,
    project: PathLike = ".",
    at: Moment | None = None,
) -> int:
    """Run dbt in `project`, recording each model as it goes. Returns its status, or 1 if blocked."""
    log_file = _folder(project, command, "log", "logs") / "dbt.log"
    target = _folder(project, command, "target", "target")
    log = Log(log_file, log_file.stat().st_size if log_file.exists() else 0)
    logging = {"DBT_LOG_FORMAT_FILE": "json", "DBT_LOG_LEVEL_FILE": "debug"}
    manifest: Manifest | None = None

    def record() -> None:
        nonlocal manifest
        # dbt has written its manifest by the time the first model starts.
        if log.invocation and log.invocation.nodes:
            manifest = manifest or Manifest(target)
            _record_invocation(ws, pipeline, manifest, log.invocation, at=at, process=process.pid)

    with (
        subprocess.Popen(command, cwd=project, env=os.environ | logging) as process,
        beating(lambda: store.task_runs.beat(ws.database, process.pid)),
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
            # Monitors wait until dbt has let go of the database.
            if log.read_on() and log.invocation and not log.invocation.ended:
                record()
    log.end(datetime.now(UTC))
    record()
    if process.returncode or log.invocation is None:
        return process.returncode
    return int(
        State.BLOCKED.value in store.task_runs.of_attempt(ws.database, pipeline, log.invocation.id)["status"]
    )


def _record_invocation(
    ws: Context,
    pipeline: str,
    manifest: Manifest,
    invocation: Invocation,
    *,
    at: Moment | None = None,
    process: int | None = None,
) -> int:
    """`process` is dbt's, where it runs on this machine."""
    with ws.database.transaction():
        saved = update_graph(ws, Pipeline(name=pipeline, tasks=tuple(manifest.tasks)))
        known = store.task_runs.of_attempt(ws.database, pipeline, invocation.id)
        states = dict(known["task", "status"].rows())
        runs = manifest.runs(invocation) if invocation.builds else []
        news = [row for row in runs if states.get(row["task"]) not in (row["status"], State.BLOCKED)]
        cycle = known["cycle"][0] if len(known) else cycle_of(ws, saved, at, invocation.started)
        store.task_runs.note(ws.database, pipeline, cycle, invocation.id, news, process)
    if invocation.ended:
        _check_models(ws, saved, cycle, invocation.id)
    return len(news)


def _check_models(ws: Context, pipeline: Pipeline, cycle: datetime, invocation: str) -> None:
    """Run the monitors tied to the built models. A message marks those already checked."""
    gates = gates_of(ws, pipeline)
    built = store.task_runs.of_attempt(ws.database, pipeline.name, invocation)
    for row in built.filter(pl.col("message").is_null(), status=State.SUCCEEDED.value).to_dicts():
        if monitors := gates.get(row["task"]):
            runs = run_gates(ws, pipeline, row["task"], cycle, monitors)
            blocking = [name for name, run in zip(monitors, runs, strict=True) if run.blocked]
            state, word = (State.BLOCKED, "Blocked") if blocking else (State.SUCCEEDED, "Checked")
            verdict = {"status": state.value, "message": f"{word} by {', '.join(blocking or monitors)}."}
            store.task_runs.note(ws.database, pipeline.name, cycle, invocation, [row | verdict])


def _folder(project: PathLike, command: Sequence[str], kind: str, default: str) -> Path:
    """Where dbt will write, by its own order: the option, the environment, the default."""
    words = [part for word in command for part in word.split("=", 1)]
    options = dict(pairwise(words))
    home = Path(project, options.get("--project-dir", os.environ.get("DBT_PROJECT_DIR", ".")))
    chosen = options.get(f"--{kind}-path", os.environ.get(f"DBT_{kind.upper()}_PATH"))
    return Path(project, chosen) if chosen and kind == "log" else home / (chosen or default)
