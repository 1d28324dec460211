"""Options and output that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from dqkit.core.errors import DefinitionError
from dqkit.core.status import Status
from dqkit.render.look import COLORS, SYMBOLS

if TYPE_CHECKING:
    from dqkit.checks.report import Report
    from dqkit.workspace import Workspace

At = Annotated[
    str | None, typer.Option(help="The scheduled time, such as '2026-03-02 06:00'. By default now.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]
Columns = Annotated[list[str] | None, typer.Option(help="Only this column. Repeat for more.")]
Html = Annotated[Path | None, typer.Option(help="Also write the result as one HTML file.")]
Scope = Annotated[str | None, typer.Option(help="The rows to read: key=value, or a SQL condition.")]
Peek = Annotated[
    list[str] | None,
    typer.Option(help="A further column for the bad rows in --html, or all, or none. Repeat for more."),
]
WorkspaceFolder = Annotated[
    str, typer.Option("--workspace", "-w", envvar="DQKIT_WORKSPACE", help="The workspace's folder.")
]

_TABLE = Annotated[
    str, typer.Argument(metavar="FILE", help="A file, folder or glob; with --table, a database.")
]
_READING = {
    "table": (str, "A table in FILE, which is then a database file or URL."),
    "format": (str, "parquet, csv, tsv, json, jsonl, arrow or xlsx, if the name does not say."),
    "separator": (str, "The character between cells."),
    "encoding": (str, "The text encoding, such as cp1252."),
    "decimal": (str, "The decimal mark: . or ,"),
    "date_format": (str, "How dates are written, such as %d/%m/%Y."),
    "skip_rows": (int, "The number of lines above the header."),
    "null_values": (list[str], "Text that means missing. Repeat for more."),
    "sheet": (str, "The workbook's sheet."),
    "empty_rows": (str, "keep or skip rows whose every cell is empty."),
    "quoting": (bool, "Whether quotes may enclose a cell, or are plain text."),
}


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE and the options for reading it, as its first argument, `data`."""

    @wraps(command)
    def with_table(file: str, **options: Any) -> None:
        from dqkit.core.tables import FileRef, TableRef

        reading = {name: value for name in _READING if (value := options.pop(name)) is not None}
        if table := reading.pop("table", None):
            command(TableRef(connection=file, name=table), **options)
        else:
            command(FileRef(path=file, **reading) if reading else file, **options)

    def option(name: str, kind: Any, text: str) -> inspect.Parameter:
        annotation = Annotated[kind | None, typer.Option(help=text)]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    file = inspect.Parameter("file", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=_TABLE)
    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [file, *own, *(option(name, *about) for name, about in _READING.items())]
    with_table.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_table.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_table


def open_workspace(folder: str) -> "Workspace":
    from dqkit.workspace import Workspace

    return Workspace(folder, create=False)


def refuse_existing(*paths: Path | None) -> None:
    if path := next((each for each in paths if each and each.exists()), None):
        raise DefinitionError(f"{path} is already there, and may hold edits. Move it, or give another name.")


def show(result: Any, as_json: bool, html: Path | None) -> None:
    if html:
        result.to_html(html)
    typer.echo(result.to_json() if as_json else repr(result))


def finish(report: "Report", as_json: bool, html: Path | None, peek: list[str] | None = None) -> NoReturn:
    """Print a report, in colour on a terminal, and exit with its verdict."""
    if html:
        report.to_html(html, peek=False if peek == ["none"] else peek or True)
    if as_json:
        typer.echo(report.to_json())
    else:
        headline, *lines = repr(report).split("\n")
        typer.echo("\n".join([typer.style(headline, bold=True), *map(_coloured, lines)]))
    raise typer.Exit(int(report.blocked))


def _coloured(line: str) -> str:
    for status in Status:
        if line.startswith(lead := f"  {SYMBOLS[status]} {status}"):
            red, green, blue = bytes.fromhex(COLORS[status][1:])
            return typer.style(lead, fg=(red, green, blue)) + line.removeprefix(lead)
    return line
