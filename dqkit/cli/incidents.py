"""`dqkit incidents`, `incident` and `scorecard`."""

import json
from typing import Annotated, Any, cast

import typer

from dqkit.cli.common import AsJson, Html, WorkspaceFolder, open_workspace
from dqkit.core.errors import DefinitionError

commands = typer.Typer()


@commands.command()
def incidents(
    state: Annotated[
        list[str] | None, typer.Option(help="open, acknowledged or resolved. By default the first two.")
    ] = None,
    monitor: Annotated[str | None, typer.Option(help="Only those of this monitor.")] = None,
    as_json: AsJson = False,
    workspace: WorkspaceFolder = ".",
) -> None:
    """List incidents, newest first."""
    from dqkit.checks.presenting import printable
    from dqkit.incidents.incident import clock, name_some
    from dqkit.render.columns import aligned

    states = cast(Any, state or ["open", "acknowledged"])
    found = open_workspace(workspace).incidents(states, monitor=monitor).to_dicts()
    rows = [
        [str(e["id"]), e["state"], clock(e["opened"]), name_some(e["monitors"] or e["tasks"], 2), e["cause"]]
        for e in found
    ]
    table = aligned(
        [["Id", "State", "Opened", "Of", "Cause"], *([*map(printable, row)] for row in rows)], [0]
    )
    text = "\n".join(table) if found else f"No incident is {' or '.join(states)}."
    typer.echo(json.dumps(found, indent=2, default=str) if as_json else text)


@commands.command()
def incident(
    number: Annotated[int, typer.Argument(metavar="ID", help="As dqkit incidents lists it.")],
    acknowledge: Annotated[
        bool, typer.Option("--acknowledge", help="Stop its alerts from repeating.")
    ] = False,
    pause: Annotated[str | None, typer.Option(help="Acknowledge it for this long, such as 2h.")] = None,
    resolve: Annotated[str | None, typer.Option(help="Close it as real, new_level or false_alarm.")] = None,
    reopen: Annotated[bool, typer.Option("--reopen", help="Make it open again.")] = False,
    owner: Annotated[str | None, typer.Option(help="Give it this owner.")] = None,
    note: Annotated[str | None, typer.Option(help="Add a note.")] = None,
    rows: Annotated[bool, typer.Option("--rows", help="Also print some of the rows behind it.")] = False,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Show an incident, or acknowledge, resolve or reopen it."""
    if sum(map(bool, (acknowledge or pause, resolve, reopen))) > 1:
        raise DefinitionError("Choose one of --acknowledge, --resolve and --reopen.")
    ws = open_workspace(workspace)
    with ws.database.transaction():
        if acknowledge or pause:
            ws.acknowledge_incident(number, note, pause=pause)
        elif resolve is not None:
            ws.resolve_incident(number, cast(Any, resolve.replace("-", "_")), note)
        elif reopen:
            ws.reopen_incident(number, note)
        else:
            ws.update_incident(number, note)
        shown = ws.update_incident(number, owner=owner)
    typer.echo(repr(shown))
    if rows:
        from dqkit.checks.presenting import printable

        typer.echo("\n".join(map(printable, str(ws.incident_rows(number, limit=10)).split("\n"))))


@commands.command()
def scorecard(
    by: Annotated[str, typer.Option(help="table, dimension, owner or tag.")] = "table",
    every: Annotated[str, typer.Option(help="1d, 1w or 1mo.")] = "1w",
    periods: Annotated[int, typer.Option(help="How many of those to cover.")] = 12,
    as_json: AsJson = False,
    html: Html = None,
    workspace: WorkspaceFolder = ".",
) -> None:
    """Show the share of checks passed, coverage, incidents and the time to resolve them."""
    card = open_workspace(workspace).scorecard(cast(Any, by), every, periods=periods)
    if html:
        card.to_html(html)
    if as_json:
        frame = card.to_polars()
        frame = frame.with_columns(frame["time_to_resolve"].dt.total_seconds())
        typer.echo(json.dumps(frame.to_dicts(), indent=2, default=str))
    else:
        typer.echo(repr(card))
