"""Commands for pipelines and their deadlines."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dqkit.cli.common import AsJson, WorkspaceFolder, open_workspace
from dqkit.core.errors import DqError

if TYPE_CHECKING:
    from dqkit.watching.watcher import Watch

commands = typer.Typer()

PipelineName = Annotated[str, typer.Argument(metavar="PIPELINE", help="The pipeline's name.")]
Command = Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The command to run.")]
Cycle = Annotated[str | None, typer.Option(help="The cycle's scheduled time. By default the current one.")]
Now = Annotated[str | None, typer.Option(help="Look as of this time, such as '2026-03-02 03:00'.")]


class _CommandFailed(DqError):
    pass


@commands.command()
def watch(
    workspace: WorkspaceFolder = ".",
    once: Annotated[bool, typer.Option("--once", help="Look once and stop, as cron wants.")] = False,
    every: Annotated[str, typer.Option(help="The pause between two looks.")] = "1m",
    now: Now = None,
) -> None:
    """Watch deadlines and overdue monitors, and send alerts."""
    last: list[str] | None = None

    def tell_news(look: "Watch") -> None:
        nonlocal last
        if look.lines != last or look.sent:
            typer.echo(repr(look))
        last = look.lines

    look = open_workspace(workspace).watch(once=once, every=every, now=now, report=tell_news)
    raise typer.Exit(2 if look.problems else 0)


@commands.command()
def forecast(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="The baseline's name.")],
    workspace: WorkspaceFolder = ".",
    at: Cycle = None,
    now: Now = None,
    as_json: AsJson = False,
) -> None:
    """Say when a baseline should finish."""
    found = open_workspace(workspace).forecast(baseline, now, cycle=at)
    typer.echo(json.dumps(found.to_data(), indent=2) if as_json else repr(found))


@commands.command()
def track(
    pipeline: PipelineName,
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task's name.")],
    command: Command,
    workspace: WorkspaceFolder = ".",
    at: Cycle = None,
) -> None:
    """Run a command as a pipeline's task, then its monitors.

    It does not start below a failed or blocked task. A command that fails gives its own exit status.
    """
    import os
    import subprocess

    try:
        with open_workspace(workspace).track(pipeline, task, at) as cycle:
            if status := subprocess.call(command, env=os.environ | {"DQKIT_CYCLE": cycle.isoformat()}):
                raise _CommandFailed(f"The command ended with status {status}.")
    except _CommandFailed:
        raise typer.Exit(status if status > 0 else 128 - status) from None


@commands.command()
def track_dbt(
    pipeline: PipelineName, command: Command, workspace: WorkspaceFolder = ".", at: Cycle = None
) -> None:
    """Run a dbt command, recording each model as it goes."""
    raise typer.Exit(open_workspace(workspace).track_dbt(pipeline, command, at=at))


@commands.command()
def record(
    pipeline: PipelineName,
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A file of task runs, or dbt's target folder.")
    ],
    workspace: WorkspaceFolder = ".",
    at: Annotated[str | None, typer.Option(help="For dbt: the cycle. By default the one it ran in.")] = None,
    skip_recorded: Annotated[bool, typer.Option("--skip-recorded", help="Pass over known runs.")] = False,
) -> None:
    """Record task runs from a file, or dbt's last build. A blocked model of that build gives status 1."""
    from dqkit.core.numbers import plural
    from dqkit.pipelines.dbt import record_build

    opened, blocked = open_workspace(workspace), list[str]()
    if path.is_dir():
        count, blocked = record_build(opened, pipeline, path, at)
    else:
        count = opened.record_runs(pipeline, path, skip_recorded=skip_recorded)
    typer.echo(f"Recorded {plural(count, 'task run')}.")
    if blocked:
        typer.echo(f"Blocked: {', '.join(sorted(blocked))}.", err=True)
        raise typer.Exit(1)
