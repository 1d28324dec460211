"""Named sources, and relative paths that mean the same from every working directory."""

import glob
import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, field_validator

from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError
from dqkit.core.locations import Location
from dqkit.core.partitions import depends_on_time
from dqkit.core.secrets import literal_secrets
from dqkit.core.tables import FileRef, PathText, TableRef

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Base = Annotated[
    PathText | None,
    Field(title="Paths start from", description="A folder, as seen from the workspace's. Saving sets it."),
]
_FILE_URL = re.compile(r"(?:duckdb|sqlite)(?:\+\w+)?:///")
_SPELLED_PASSWORD = re.compile(r"(?:^|\s)(?:password|pwd)\s*=\s*+(?!\$\{)", re.IGNORECASE)


class DataSource(Definition):
    """A database, or a folder whose files and folders are its tables."""

    name: Name = Field(kw_only=False, title="Name")
    connection: PathText = Field(
        kw_only=False,
        min_length=1,
        title="Connection",
        description="A URL, a DuckDB or SQLite file, or a folder.",
        examples=["postgresql://dq:${SHOP_PASSWORD}@db/shop"],
    )
    description: str | None = Field(None, title="Description")
    base: Base = None

    @classmethod
    def call_name(cls) -> str:
        return "ws.add_source"

    @field_validator("connection", mode="before")
    @classmethod
    def _can_be_saved(cls, connection: Any) -> Any:
        if not isinstance(connection, str | os.PathLike):
            raise ValueError("A live connection cannot be saved. Give a URL, a database file or a folder.")
        refuse_secrets(os.fspath(connection))
        return connection

    @property
    def has_relative_paths(self) -> bool:
        return is_relative(self.connection)


def refuse_secrets(place: Any) -> None:
    """`place` is a path, a connection, or a reference to a table."""
    match place:
        case FileRef(path=url) | TableRef(connection=str(url)) | str(url):
            pass
        case _:
            return
    if literal_secrets(url) or _SPELLED_PASSWORD.search(url):
        raise DefinitionError(
            "The connection spells out a secret, which is never saved. "
            "Put it in an environment variable and write ${NAME} in its place."
        )


def dated_path(table: Any) -> str | None:
    """The table's path or name, if it has a `$[…]` expression in it and so is another in each period."""
    path = table.path if isinstance(table, FileRef) else table
    return path if isinstance(path, str) and "$[" in path and depends_on_time(path) else None


def is_relative(table: Any) -> bool:
    return bool(anchored(table, Path(os.path.abspath(os.sep))) != table)


def anchored(table: Any, base: Path | Location) -> Any:
    """A path, connection or reference to a table, with a relative path in it made to start from `base`."""
    match table:
        case FileRef():
            return table.model_copy(update={"path": anchored(table.path, base)})
        case TableRef(connection=str()):
            return table.model_copy(update={"connection": anchored(table.connection, base)})
        case str() if found := _FILE_URL.match(table):
            return found[0] + anchored(table[found.end() :], base)
        case str() if not Location(table).is_url and not table.startswith(("~", "${")):
            if isinstance(base, Location):
                return (base / table).text
            return os.path.join(glob.escape(str(base)) if "*" in table else base, table)
    return table
