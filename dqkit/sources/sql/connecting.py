"""From what users give as a connection to the kind of database that it is."""

import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dqkit.core.errors import DefinitionError, SourceError, suggest_names
from dqkit.core.locations import DATABASE_FILE_URL
from dqkit.core.secrets import REFERENCE, expand
from dqkit.sources.sql.database import SqlDatabase
from dqkit.sources.sql.engines import DUCKDB, ENGINES, SQLITE, Engine

_SCHEMES = {scheme: engine for engine in ENGINES for scheme in engine.schemes}
_OF_FILES = (DUCKDB, SQLITE)


def connect(connection: Any, timeout: float) -> SqlDatabase:
    """Nothing is sent until the database is first read."""
    if isinstance(connection, str | os.PathLike):
        return _from_text(os.fspath(connection), timeout)
    for engine in ENGINES:
        if any(is_a(connection, name) for name in engine.connections):
            return engine.database(connection, timeout)
    if is_a(connection, "sqlalchemy.Engine") or is_a(connection, "sqlalchemy.Connection"):
        engine = _engine(connection.dialect.name, connection.engine.url.host or "")
        if not engine.takes_sqlalchemy:
            raise _unreadable(engine)
        return engine.database(connection, timeout)
    raise DefinitionError(
        f"A {type(connection).__name__} is not a connection. Give a URL, a DuckDB or SQLite file or "
        "connection, a SQLAlchemy engine or a Spark session."
    )


def expand_url(template: str) -> str:
    """One reference may stand for the whole URL. Inside one, a value is a part, which may hold @ or /."""
    whole = "://" not in template or REFERENCE.fullmatch(template)
    return expand(template, str if whole else lambda value: _escaped(value, template))


def driver(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise SourceError(f"This source needs a driver. Install it with: pip install '{package}'") from None


def _escaped(value: str, template: str) -> str:
    return value if DATABASE_FILE_URL.fullmatch(template) else quote(value, safe=":")


def _from_text(template: str, timeout: float) -> SqlDatabase:
    try:
        text = expand_url(template)
    except DefinitionError as error:
        raise SourceError(str(error)) from None
    if found := DATABASE_FILE_URL.fullmatch(text):
        text = found[1]
    if scheme := re.match(r"([\w.-]+)(?:\+\w+)?://(?:[^/]*@)?([\w.-]*)", text):
        if (engine := _engine(scheme[1].lower(), scheme[2])) in _OF_FILES:
            raise _unreadable(engine)
        return engine.database(template, timeout)
    path = Path(text).expanduser()
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        shown = "of that name" if re.search(r"[=@]", template) else template
        raise SourceError(
            f"Cannot open a database file {shown}: {error.strerror}. "
            "Give a DuckDB or SQLite file, or a URL such as postgresql://user@host/database."
        ) from None
    if not start.startswith(b"SQLite") and b"DUCK" not in start:
        raise SourceError(f"{template} is neither a DuckDB nor a SQLite database.")
    return (SQLITE if start.startswith(b"SQLite") else DUCKDB).database(path.resolve(), timeout)


def _engine(scheme: str, host: str) -> Engine:
    if scheme not in _SCHEMES:
        raise SourceError(
            f"dqkit cannot read this {scheme} connection. {suggest_names(scheme, list(_SCHEMES))}"
        )
    hosted = (each for each in ENGINES if each.domain and host.lower().endswith(each.domain))
    return next(hosted, _SCHEMES[scheme])


def _unreadable(engine: Engine) -> SourceError:
    scheme, place = engine.schemes[0], "/path/to/file" if engine in _OF_FILES else "user@host/database"
    return SourceError(f"dqkit cannot read this {scheme} connection. Write {scheme}://{place}.")


def is_a(thing: Any, class_name: str) -> bool:
    library, _, name = class_name.rpartition(".")
    return library in sys.modules and isinstance(thing, getattr(sys.modules[library], name))
