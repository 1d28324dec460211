"""Gathers the commands, and turns errors into messages. Commands import what they need when they run."""

import atexit
import gc
import io
import sys
import traceback
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import dqkit
from dqkit.cli import check, comparing, deadlines, exchange, explore, incidents, monitors
from dqkit.core.errors import Blocked, DqError


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"dqkit {dqkit.__version__}")
        raise typer.Exit


def _dqkit(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    imports: Annotated[
        list[Path] | None,
        typer.Option(
            "--import",
            exists=True,
            dir_okay=False,
            help="Run this Python file first, for rules that name its code.",
        ),
    ] = None,
) -> None:
    """Check data, keep its history, and watch pipelines' deadlines.

    Exit status: 0 not blocked, 1 blocked, 2 a wrong call or definition, or a crash.
    """
    for path in imports or ():
        from dqkit.rules.python import import_file

        import_file(path)


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        try:
            return super().invoke(context)
        except (EOFError, BrokenPipeError) as error:  # typer would exit with 1, which means blocked
            raise DqError(f"A file or pipe ended early: {error}") from None


def build() -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_dqkit)
    for module in (check, explore, comparing, exchange, monitors, incidents, deadlines):
        app.add_typer(module.commands)
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # The process is ours. Searching the libraries' objects for garbage would take a third of its time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # On Windows, redirected output is in an old code page.
    try:
        build()(arguments, prog_name="dqkit")
    except Blocked as blocked:
        typer.echo(str(blocked), err=True)
        sys.exit(1)
    except (DqError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException:  # a panic in polars is no Exception
        traceback.print_exc()
        typer.echo("Error: dqkit stopped unexpectedly, so this is no verdict on the data.", err=True)
        sys.exit(2)
