"""`dqkit check` and `dqkit demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import dqkit as dq
from dqkit.cli.common import AsJson, At, Html, Peek, Scope, finish, reads_table

commands = typer.Typer()


@commands.command()
@reads_table
def check(
    data: Any,
    rules: Annotated[
        Path | None, typer.Option(help="A YAML file of rules. Without it, suggested rules.")
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(help="A file, folder or connection that the rules may also reach. Repeat for more."),
    ] = None,
    scope: Scope = None,
    at: At = None,
    as_json: AsJson = False,
    html: Html = None,
    peek: Peek = None,
) -> None:
    """Check a file or table against rules."""
    if rules is None:
        typer.echo("No --rules were given, so these rules are suggested by the data itself.", err=True)
        report = dq.suggest(data, scope=scope, at=at).report
    else:
        report = dq.check(data, dq.load_rules(rules, sources=source or ()), scope=scope, at=at)
    finish(report, as_json, html, peek)


@commands.command()
def demo(as_json: AsJson = False, html: Html = None) -> None:
    """Check a made-up shop's orders, in which a few incidents are planted."""
    report = replace(dq.check(dq.demo.orders(), dq.demo.rules()), table="orders of a made-up shop")
    finish(report, as_json, html)
