"""A workspace's sources, and opening the tables that its monitors name."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any

from dqkit.core.errors import DefinitionError, SourceError, suggest_names
from dqkit.core.locations import Location
from dqkit.core.periods import Moment, moment
from dqkit.core.schema import Schema
from dqkit.core.secrets import expand
from dqkit.core.tables import FileRef, Table, TableRef
from dqkit.definitions import Context, base_of, free_name, given_or_saved, load, names_of, save, usable
from dqkit.engine.reach import require_reach
from dqkit.engine.scoped_table import Opener
from dqkit.monitors import DataSource, Monitor
from dqkit.monitors.places import anchored
from dqkit.rules.base import Rule
from dqkit.rules.other_tables import as_vetted, unvetted_tables
from dqkit.sources.base import Source
from dqkit.sources.open import open_source


def add_source(
    ws: Context, name: str, connection: str | os.PathLike[str], description: str | None = None
) -> None:
    """Name a database's URL or file, or a folder of tables. Write a password as ${NAME}."""
    save(ws, DataSource.from_data({"name": name, "connection": connection, "description": description}))


def source_named(ws: Context, given: str | os.PathLike[str]) -> str:
    """The saved source of that name or connection. A new one is tried, and saved under its last word."""
    from dqkit.sources.sql import check_connection

    saved = names_of(ws, DataSource)
    if isinstance(given, str) and given in saved:
        return given
    new = DataSource.from_data({"name": "new", "connection": given})
    place = anchored(new.connection, Path.cwd())
    for name in saved:
        if os.path.normpath(connection_of(ws, name)) == os.path.normpath(place):
            return name
    if Location(expand(place)).is_remote:
        _remote_tables(Location(place if Location(place).is_remote else expand(place)))
    elif not os.path.isdir(path := os.path.expanduser(expand(place))):
        if not Location(path).is_url and not os.path.exists(path):
            known = suggest_names(new.connection, saved)
            raise DefinitionError(f"{new.connection!r} is no saved source, URL, database or folder. {known}")
        check_connection(place)
    word = re.sub(r"\W+", "_", PurePath(os.path.normpath(place.partition("?")[0])).stem).strip("_")
    return save(ws, new.replace(name=free_name(word or "source", saved))).name


def connection_of(ws: Context, source: str) -> str:
    """What dq.table takes for a source, from any working directory. Secrets stay references."""
    named = load(ws, DataSource, source)
    return str(anchored(named.connection, base_of(ws, named)))


def list_tables(ws: Context, source: str) -> dict[str, str | None]:
    """The names of a source's tables, each with its description."""
    from dqkit.sources.sql import catalogue

    if isinstance(folder := _folder_of(ws, source), Location):
        return dict.fromkeys(_remote_tables(folder))
    if folder:
        names = sorted(path.name for path in folder.glob("[!._]*"))
        tables = (name for name in names if not (folder / name / "workspace.yaml").exists())
        return {name: None for name in tables if (folder / name).is_dir() or Location(name).is_files}
    return {table.name: table.comment for table in catalogue(connection_of(ws, source)).tables()}


def schemas_of(ws: Context, source: str | None, tables: list[str]) -> dict[str, Schema | SourceError]:
    """The columns of a source's tables or, with no source, of paths; or why each is unreadable."""
    from dqkit.sources.sql import catalogue

    if source and not _folder_of(ws, source):
        return catalogue(connection_of(ws, source)).schemas(tables)
    found: dict[str, Schema | SourceError] = {}
    for table in tables:
        try:
            found[table] = open_source(_in_source(ws, source, table) if source else table).schema
        except SourceError as error:
            found[table] = error
    return found


def table_of(ws: Context, monitor: str | Monitor, source: str | None = None, at: Moment | None = None) -> Any:
    """A monitor's table as dq.check takes it, or the table of that name in another `source`."""
    monitor = given_or_saved(ws, Monitor, monitor)
    if monitor.table is None:
        raise DefinitionError(f"The monitor {monitor.name!r} has no table. Give it one, or pass data=.")
    table = monitor.table_at(moment(ws.now() if at is None else at, monitor.zone))
    if source := source or monitor.source:
        return _in_source(ws, source, table)
    return anchored(table, base_of(ws, monitor))


def table_or(ws: Context, monitor: Monitor, data: Any, at: datetime) -> Any:
    if data is not None and monitor.table is not None:
        raise DefinitionError(
            f"The monitor {monitor.name!r} has a table of its own, and other data would spoil its "
            "history. Use ws.test_run(..., data=...)."
        )
    return table_of(ws, monitor, at=at) if data is None else data


def opener_of(ws: Context, monitor: Monitor) -> Opener:
    """Opens the other tables that a monitor's rules point at."""

    def opened(table: Table, beside: Source) -> Source:
        located = anchored(table, base_of(ws, monitor))
        if isinstance(table, str):
            if monitor.source and (folder := _folder_of(ws, monitor.source)) and _has(folder, table):
                return open_source(anchored(table, folder))
            # What happens to lie in the working directory does not make a table's name a path.
            is_name = not os.path.exists(located) and (os.path.exists(table) or not Location(table).is_files)
            if is_name and (sibling := beside.sibling(table)):
                return sibling
        return open_source(located)

    return opened


def vetted_rules(ws: Context | None, monitor: Monitor, rules: Sequence[Rule]) -> list[Rule]:
    """A monitor's rules are trusted, so those from a file may join only if their tables are within reach."""
    if not any(any(unvetted_tables(rule)) for rule in rules):
        return list(rules)
    own = table_of(ws, monitor) if ws and monitor.table is not None else monitor.table
    base = base_of(ws, monitor) if ws else Path.cwd()
    folder = _folder_of(ws, monitor.source) if ws and monitor.source else None

    def locate(table: Table) -> Any:
        return anchored(table, folder if folder and isinstance(table, str) and _has(folder, table) else base)

    for rule in rules:
        require_reach(
            rule,
            file=own.path if isinstance(own, FileRef) else own if isinstance(own, str) else None,
            connection=str(own.connection) if isinstance(own, TableRef) else None,
            sources=[connection_of(ws, each.name) for each in usable(ws, DataSource)] if ws else [],
            locate=locate,
        )
    return list(map(as_vetted, rules))


def _in_source(ws: Context, source: str, table: Table) -> Any:
    if isinstance(table, TableRef):
        return table.replace(connection=connection_of(ws, source))
    if folder := _folder_of(ws, source):
        return anchored(table, folder)
    if isinstance(table, FileRef):
        raise DefinitionError(f"The source {source!r} is not a folder, so it has no file {table.path}.")
    return TableRef(connection=connection_of(ws, source), name=str(table))


def _has(folder: Path | Location, table: str) -> bool:
    """A remote source is not asked: every relative path is taken to be its own."""
    return isinstance(folder, Location) or (folder / table).exists()


def _remote_tables(folder: Location) -> list[str]:
    from dqkit.sources.lakes import tables_in

    return [
        n for n in tables_in(folder) if folder.service == "catalog" or "." not in n or Location(n).is_files
    ]


def _folder_of(ws: Context, source: str) -> Path | Location | None:
    if (remote := Location(connection_of(ws, source))).is_remote:
        return remote
    try:
        place = os.path.expanduser(expand(remote.text))
    except DefinitionError:
        return None  # An unset variable is for the connection to report, as a verdict.
    if Location(place).is_remote:
        return Location(place)
    return Path(place) if os.path.isdir(place) else None
