"""`dqkit import` and `dqkit export`."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

import dqkit as dq
from dqkit.cli.common import refuse_existing
from dqkit.core.errors import DefinitionError

commands = typer.Typer()


@commands.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="Of dbt, Soda, Great Expectations, pandera, ODCS or DataWorks.")
    ],
    table: Annotated[str | None, typer.Option(help="Only this table's rules.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new YAML file, or a folder for one per table.")
    ] = None,
) -> None:
    """Convert another tool's checks to rules files. What was skipped, and why, goes to standard error."""
    from dqkit.core.documents import dump_document
    from dqkit.rules.files import rules_document

    imported = dq.import_rules(file)
    typer.echo(repr(imported), err=True)
    if output is None or output.suffix in (".yaml", ".yml"):
        if table is None and len(imported.tables) > 1:
            raise DefinitionError("A rules file is for one table. Give --table, or a folder as --output.")
        if output is None:
            return typer.echo(dump_document(rules_document(imported.rules_of(table))), nl=False)
        files = {output: imported.rules_of(table)}
    else:
        tables = {table: imported.rules_of(table)} if table else imported.tables
        files = {output / f"{quote(name, safe=' ')}.yaml": rules for name, rules in tables.items() if rules}
    refuse_existing(*files)
    for path, rules in files.items():
        dq.save_rules(rules, path)
        typer.echo(f"Saved {path}.")
    return None


@commands.command()
def export(
    file: Annotated[Path, typer.Argument(help="A rules file, or any file that `dqkit import` reads.")],
    table: Annotated[str | None, typer.Option(help="The table's name. By default, the file's.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file for the contract.")
    ] = None,
) -> None:
    """Write rules as a contract in the Open Data Contract Standard."""
    imported = dq.import_rules(file)
    if imported.tool != "dqkit":
        typer.echo(repr(imported), err=True)
    tables = (
        {table: imported.rules_of(table if len(imported.tables) > 1 else None)} if table else imported.tables
    )
    refuse_existing(output)
    contract = dq.export_odcs(tables, output)
    typer.echo(f"Saved {output}.\n" if output else contract, nl=False)
