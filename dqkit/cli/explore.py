"""`dqkit profile`, `dqkit suggest` and `dqkit schema`: the help in writing rules."""

from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer

import dqkit as dq
from dqkit.cli.common import AsJson, At, Columns, Html, Scope, reads_table, refuse_existing, show

commands = typer.Typer()


@commands.command()
@reads_table
def profile(
    data: Any,
    column: Columns = None,
    scope: Scope = None,
    at: At = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Describe each column of a file or table."""
    show(dq.profile(data, columns=column, scope=scope, at=at), as_json, html)


@commands.command()
@reads_table
def suggest(
    data: Any,
    over: Annotated[
        str | None, typer.Option(help="A date column. Gives a monitor's rules, tried on its past.")
    ] = None,
    every: Annotated[str | None, typer.Option(help="With --over, the period: 1h, 1d, 1w or 1mo.")] = None,
    column: Columns = None,
    scope: Scope = None,
    at: At = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the rules in this new YAML file.")
    ] = None,
) -> None:
    """Suggest rules, as YAML for `dqkit check --rules`. Their summary goes to standard error."""
    from dqkit.core.documents import dump_document
    from dqkit.rules.files import rules_document

    refuse_existing(output)
    rules = dq.suggest(data, over=over, every=every, columns=column, scope=scope, at=at)
    if output:
        dq.save_rules(rules, output)
        typer.echo(f"{rules!r}\nSaved in {output}.")
    else:
        typer.echo(dump_document(rules_document(rules)), nl=False)
        typer.echo(repr(rules), err=True)


class Document(StrEnum):
    RULES = "rules"
    MONITOR = "monitor"


@commands.command()
def schema(of: Annotated[Document, typer.Argument(help="The sort of YAML file.")] = Document.RULES) -> None:
    """Print the JSON Schema by which editors complete and check a rules file or a monitor."""
    typer.echo((files("dqkit") / "schemas" / f"{of}.schema.json").read_text(encoding="utf-8"), nl=False)
