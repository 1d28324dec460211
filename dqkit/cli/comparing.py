"""`dqkit compare` and `dqkit drift`."""

from typing import Annotated, Any

import typer

import dqkit as dq
from dqkit.cli.common import AsJson, At, Columns, Html, Scope, reads_table, show

commands = typer.Typer()
Other = Annotated[str, typer.Argument(help="A file or, with --table, another table of the same database.")]
Ignored = Annotated[list[str] | None, typer.Option(help="Not this column. Repeat for more.")]


@commands.command()
@reads_table
def compare(
    data: Any,
    new: Other,
    on: Annotated[list[str] | None, typer.Option(help="The key. Repeat for more columns.")] = None,
    tolerance: Annotated[
        list[str] | None, typer.Option(help="Such as price=0.01 or price=1%, or one amount for all numbers.")
    ] = None,
    column: Columns = None,
    ignore: Ignored = None,
    scope: Scope = None,
    at: At = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Compare an old table, FILE, with a new one row by row. The exit status is 1 if they differ."""
    amounts = {name: amount for name, _, amount in (each.rpartition("=") for each in tolerance or ())}
    if "" in amounts and len(amounts) > 1:
        raise dq.DefinitionError(
            "Give --tolerance one amount for all numbers, or amounts by column, not both."
        )
    allowed = amounts.get("") or amounts or None
    found = dq.compare(
        data, _like(data, new), on, tolerance=allowed, columns=column, ignore=ignore, scope=scope, at=at
    )
    show(found, as_json, html)
    raise typer.Exit(int(not found.ok))


@commands.command()
@reads_table
def drift(
    data: Any,
    reference: Other,
    column: Columns = None,
    ignore: Ignored = None,
    scope: Annotated[str | None, typer.Option(help="FILE's rows: key=value, or a SQL condition.")] = None,
    at: At = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Rank FILE's columns by their drift from a reference. The exit status is 1 if any has drifted."""
    found = dq.drift(data, _like(data, reference), columns=column, ignore=ignore, scope=scope, at=at)
    show(found, as_json, html)
    raise typer.Exit(int(not found.ok))


def _like(first: Any, path: str) -> Any:
    """The options for reading a file hold for both."""
    return first.replace(path=path) if isinstance(first, dq.FileRef) else path
