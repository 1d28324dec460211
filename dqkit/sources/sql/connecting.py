"""From what users give as a connection to the kind of database that it is."""

import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dqkit.core.errors import DefinitionError, SourceError, suggest_names
from dqkit.core.secrets import REFERENCE, expand
from dqkit.sources.sql.database import SqlDatabase
from dqkit.sources.sql.engines import DUCKDB, ENGINES, SQLITE, Engine

_SCHEMES = {scheme: engine for engine in ENGINES for scheme in engine.schemes}
_FILE_URL = re.compile(r"(?:duckdb|sqlite)(?:\+\w+)?:///([^?]*).*")


def connect(connection: Any, timeout: float) -> SqlDatabase:
    """Nothing is sent until the database is first read."""
    if isinstance(connection, str | os.PathLike):
        return _from_text(os.fspath(connection), timeout)
    for engine in ENGINES:
        if any(_is_a(connection, name) for name in engine.connections):
            return _open(engine, "on_connection", connection, timeout)
    if _is_a(connection, "sqlalchemy.Engine") or _is_a(connection, "sqlalchemy.Connection"):
        return _open(
            _engine(connection.dialect.name, connection.engine.url.host or ""),
            "on_engine",
            connection,
            timeout,
        )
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
    return value if _FILE_URL.fullmatch(template) else quote(value, safe=":")


def _from_text(template: str, timeout: float) -> SqlDatabase:
    try:
        text = expand_url(template)
    except DefinitionError as error:
        raise SourceError(str(error)) from None
    if found := _FILE_URL.fullmatch(text):
        text = found[1]
    if scheme := re.match(r"([\w.-]+)(?:\+\w+)?://(?:[^/]*@)?([\w.-]*)", text):
        return _open(_engine(scheme[1].lower(), scheme[2]), "on_url", template, timeout)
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
    return _open(SQLITE if start.startswith(b"SQLite") else DUCKDB, "on_file", path, timeout)


def _engine(scheme: str, host: str) -> Engine:
    if scheme not in _SCHEMES:
        raise SourceError(
            f"dqkit cannot read this {scheme} connection. {suggest_names(scheme, list(_SCHEMES))}"
        )
    hosted = (each for each in ENGINES if each.domain and host.lower().endswith(each.domain))
    return next(hosted, _SCHEMES[scheme])


def _open(engine: Engine, opener: str, connection: Any, timeout: float) -> SqlDatabase:
    if not hasattr(engine.package, opener):
        place = "/path/to/file" if hasattr(engine.package, "on_file") else "user@host/database"
        raise SourceError(
            f"dqkit cannot read this {engine.schemes[0]} connection. Write {engine.schemes[0]}://{place}."
        )
    database: SqlDatabase = getattr(engine.package, opener)(connection, timeout)
    return database


def _is_a(thing: Any, class_name: str) -> bool:
    library, _, name = class_name.rpartition(".")
    return library in sys.modules and isinstance(thing, getattr(sys.modules[library], name))
