"""`dqkit init`, `run`, `backfill` and `report`."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from dqkit.cli.common import (
    AsJson,
    At,
    Peek,
    WorkspaceFolder,
    finish,
    open_workspace,
    reads_table,
    write_html,
)

commands = typer.Typer()
_CRON = {"1h": "15 * * * *", "1d": "0 6 * * *", "1w": "0 6 * * 1", "1mo": "0 6 1 * *"}
MonitorName = Annotated[str, typer.Argument(metavar="MONITOR", help="The monitor's name.")]
Data = Annotated[str | None, typer.Option(help="A file to check, for a monitor with no table or a test run.")]


@commands.command()
@reads_table
def init(
    data: Any,
    over: Annotated[str | None, typer.Option(help="The time column. By default it is found.")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Watch the whole table from run to run.")] = False,
    name: Annotated[str | None, typer.Option(help="The monitor's name. By default the table's.")] = None,
    every: Annotated[str | None, typer.Option(help="The period: 1h, 1d, 1w or 1mo.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who answers for the table.")] = None,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Put a table under watch, and show what the monitor would have said about its past."""
    from dqkit.workspace import Workspace

    made = Workspace(workspace).auto_monitor(
        data, False if whole else over, name=name, every=every, owner=owner
    )
    command = shlex.join(["dqkit", "run", made.name, "-w", os.path.abspath(workspace)])
    typer.echo(f"{made!r}\nFor cron: {_CRON[made.monitor.every]}  {command}")


@commands.command()
def run(
    monitor: MonitorName,
    at: At = None,
    test: Annotated[bool, typer.Option("--test", help="Send no alerts, and never be a baseline.")] = False,
    data: Data = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, typer.Option(help="Also write the report as one HTML file.")] = None,
    peek: Peek = None,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Run a monitor, record the run, and send its alerts."""
    ws = open_workspace(workspace)
    report = (ws.test_run if test else ws.run)(monitor, at, data=data)
    write_html(report, html, peek)
    finish(report, as_json)


@commands.command()
def backfill(
    monitor: MonitorName,
    start: Annotated[str, typer.Argument(help="The first run's scheduled time, such as 2026-01-01.")],
    end: Annotated[str, typer.Argument(help="The last run's.")],
    data: Data = None,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Fill in a monitor's history. It sends no alerts, and blocks nothing."""
    typer.echo(repr(open_workspace(workspace).backfill(monitor, start, end, data=data)))


@commands.command()
def report(
    monitors: Annotated[
        list[str] | None, typer.Argument(help="The monitors to show. By default all.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("report.html"),
    run_id: Annotated[str | None, typer.Option("--run", help="Show just this run.")] = None,
    periods: Annotated[int, typer.Option(min=1, help="How many periods the charts show.")] = 90,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Write monitors' latest runs and history as one HTML file that works offline."""
    ws = open_workspace(workspace)
    if run_id:
        ws.report(run_id).to_html(output)
    else:
        ws.to_html(output, monitors or None, periods=periods)
    typer.echo(f"Wrote {output}")
