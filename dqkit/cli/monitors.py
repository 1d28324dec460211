"""`dqkit init`, `run`, `backfill`, `report` and `prune`."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dqkit.cli.common import AsJson, At, Html, Peek, WorkspaceFolder, finish, open_workspace, reads_table
from dqkit.core.errors import DefinitionError

if TYPE_CHECKING:
    from dqkit.monitors.runs import Runs
    from dqkit.workspace import Workspace

commands = typer.Typer()
_ENTRIES_COMPARED = 50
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
    timezone: Annotated[str | None, typer.Option(help="Of its periods. By default the machine's.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who answers for the table.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="A tag to give. Repeat for more.")] = None,
    delay: Annotated[str | None, typer.Option(help="How far into each period run --all waits.")] = None,
    tables: Annotated[
        list[str] | None, typer.Option(help="A name or glob of a source's tables. Repeat for more.")
    ] = None,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Put a table under watch, or all the tables of a database, a folder or a saved source."""
    from dqkit.workspace import Workspace

    ws = Workspace(workspace)
    shared = dict[str, Any](every=every, timezone=timezone, owner=owner, tags=tag or (), delay=delay)
    if not tables and not _is_source(ws, data):
        one = ws.auto_monitor(data, False if whole else over, name=name, **shared)
        typer.echo(f"{one!r}\nFrom cron: {shlex.join(['dqkit', 'run', '--all', '-w', str(ws.folder)])}")
        return
    if over or whole or name or not isinstance(data, str):
        raise DefinitionError("--over, --whole, --name, --table and the options for reading suit one table.")
    made = ws.auto_monitor_all(data, tables or "*", **shared)
    typer.echo(repr(made))
    raise typer.Exit(2 if made.failed else 0)


def _is_source(ws: "Workspace", given: Any) -> bool:
    """A folder whose entries all have the same columns is one table."""
    from dqkit.core.locations import Location
    from dqkit.core.schema import Schema
    from dqkit.monitoring.sources import schemas_of
    from dqkit.monitors import DataSource
    from dqkit.sources.lakes import tables_in

    if not isinstance(given, str):
        return False
    if given in ws.names(DataSource) or given.startswith("${") or Location(given).is_database:
        return True
    place = Location(given)
    entries = [(place / name).text for name in tables_in(place) if "=" not in name][:_ENTRIES_COMPARED]
    schemas = [each for each in schemas_of(ws, None, entries).values() if isinstance(each, Schema)]
    return len({frozenset(column.name for column in each) for each in schemas}) > 1


@commands.command()
def run(
    monitors: Annotated[
        list[str] | None, typer.Argument(help="A monitor. Of several names or globs, those that are due.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Run all that are due, and watch once.")] = False,
    tag: Annotated[list[str] | None, typer.Option(help="Only those with this tag. Repeat for more.")] = None,
    at: At = None,
    per_source: Annotated[int, typer.Option(min=1, help="How many runs a source takes at a time.")] = 4,
    timeout: Annotated[str, typer.Option(help="When one of several runs is given up.")] = "15m",
    test: Annotated[bool, typer.Option("--test", help="Send no alerts, and never be a baseline.")] = False,
    data: Data = None,
    as_json: AsJson = False,
    junit: Annotated[Path | None, typer.Option(help="Also write the results as JUnit XML.")] = None,
    html: Html = None,
    peek: Peek = None,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Run a monitor, or all that are due. Record the runs, and send their alerts."""
    from dqkit.monitors import Monitor
    from dqkit.monitors.runs import Runs

    if not (monitors or everything or tag):
        raise DefinitionError("Name a monitor, or give --all.")
    ws, (first, *others) = open_workspace(workspace), monitors or ["*"]
    is_glob = any(sign in first for sign in "*?[") and first not in ws.names(Monitor)
    if not (everything or tag or others or is_glob):
        report = (ws.test_run if test else ws.run)(first, at, data=data)
        if junit:
            Runs([report]).to_junit(junit)
        finish(report, as_json, html, peek)
    if test or data or peek:
        raise DefinitionError("--test, --data and --peek suit one monitor only.")
    runs = ws.run_all(at, monitors=monitors or None, tags=tag or None, per_source=per_source, timeout=timeout)
    if junit:
        runs.to_junit(junit)
    if html:
        ws.to_html(html)
    _finish_all(runs, as_json)


def _finish_all(runs: "Runs", as_json: bool) -> None:
    typer.echo(json.dumps([each.to_dict() for each in runs], indent=2) if as_json else repr(runs))
    for name, why in runs.problems.items() if as_json else ():
        typer.echo(f"Error: {name} could not be run. {why}", err=True)
    status = 2 if runs.problems else int(runs.blocked)
    if runs.given_up:  # Python's exit would wait for those runs' helper threads.
        sys.stdout.flush()
        os._exit(status)
    raise typer.Exit(status)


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


@commands.command()
def prune(
    before: Annotated[str, typer.Argument(help="A date, or an age such as 400d.")],
    monitors: Annotated[list[str] | None, typer.Argument(help="Names or globs. By default all.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count them, and delete nothing.")] = False,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Delete old runs for good. The values that monitors still judge by stay."""
    from dqkit.core.numbers import plural

    counts = open_workspace(workspace).prune(before, monitors or None, dry_run=dry_run).remove(runs=0)
    total = f"{plural(int(counts['runs'].sum()), 'run')} of {plural(counts.height, 'monitor')}"
    typer.echo(f"{'Would delete' if dry_run else 'Deleted'} {total}.")
