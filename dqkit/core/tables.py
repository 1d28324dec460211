"""References to tables, which definitions can hold and sources can open."""

import os
import posixpath
import re
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from pydantic import BeforeValidator, Field, model_validator

from dqkit.core import constructors
from dqkit.core.arguments import Takes
from dqkit.core.definition import Code, Definition
from dqkit.core.durations import Duration
from dqkit.core.errors import DefinitionError
from dqkit.core.locations import Location
from dqkit.core.secrets import literal_secrets, mask_url

_PATH_AS_TEXT = BeforeValidator(lambda given: os.fspath(given) if isinstance(given, os.PathLike) else given)
PathText = Annotated[str, _PATH_AS_TEXT, Takes(str | os.PathLike[str])]
_LOCATING_OPTIONS = {"host", "port", "unix_socket", "dbname", "database", "catalog", "schema", "options"}


def _tab_as_typed(separator: Any) -> Any:
    return "\t" if separator in (r"\t", "tab") else separator


def _refuse_secrets(url: str) -> None:
    if literal_secrets(url):
        raise DefinitionError(
            f"{mask_url(url)} spells out a secret, which is never saved. "
            "Put it in an environment variable and write ${NAME} in its place."
        )


class FileRef(constructors.FileRefInit, Definition):
    """A file, folder or glob, with the options that say how to read it.

    >>> dq.file("orders.csv", separator=";", decimal=",")
    """

    path: PathText = Field(kw_only=False)
    format: Literal["parquet", "csv", "tsv", "json", "jsonl", "arrow", "xlsx"] | None = None
    separator: Annotated[str, BeforeValidator(_tab_as_typed)] | None = Field(None, min_length=1, max_length=1)
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    skip_rows: int | None = Field(None, ge=0)
    null_values: tuple[str, ...] | None = None
    sheet: str | None = None
    empty_rows: Literal["keep", "skip"] | None = None
    quoting: bool | None = None

    @classmethod
    def call_name(cls) -> str:
        return "dq.file"

    def to_data(self) -> dict[str, Any]:
        if Location(self.path).is_url:
            _refuse_secrets(self.path)
        return super().to_data()

    def __repr__(self) -> str:
        shown = mask_url(self.path) if Location(self.path).is_url else self.path
        return Definition.__repr__(self.model_copy(update={"path": shown}))


class TableRef(constructors.TableRefInit, Definition):
    """A table, view or query behind a URL, a database file or a live connection.

    >>> dq.table("postgresql://dq:${SHOP_PASSWORD}@db/shop", "public.orders")
    """

    connection: Annotated[Any, _PATH_AS_TEXT] = Field(kw_only=False)
    name: str | None = Field(None, kw_only=False)
    query: str | None = None
    timeout: Duration = "10m"

    @model_validator(mode="after")
    def _one_target(self) -> "TableRef":
        if (self.name is None) == (self.query is None):
            raise ValueError("Give either a table's name or query=.")
        return self

    @classmethod
    def call_name(cls) -> str:
        return "dq.table"

    @property
    def metric_key(self) -> str:
        """Which table this is, to a history. The driver, login and timeout are no part of that."""
        if not isinstance(self.connection, str):
            return ascii([id(self.connection), self.name, self.query])
        address, _, options = re.sub(r"^[\w+]+://(?:[^/]*@)?/?", "", self.connection).partition("?")
        locating = sorted(each for each in parse_qsl(options) if each[0].lower() in _LOCATING_OPTIONS)
        return ascii([posixpath.normpath(address), locating, self.name, self.query])

    def to_data(self) -> dict[str, Any]:
        if not isinstance(self.connection, str):
            raise DefinitionError("A live connection cannot be saved. Give dq.table a URL or a file instead.")
        _refuse_secrets(self.connection)
        return super().to_data()

    def __repr__(self) -> str:
        live = Code(f"<{type(self.connection).__name__}>")
        shown = mask_url(self.connection) if isinstance(self.connection, str) else live
        return Definition.__repr__(self.model_copy(update={"connection": shown}))


class LiveTable(Definition):
    """A frame or relation in memory. It can be checked against, but not saved."""

    data: Any = Field(kw_only=False)

    def given(self) -> dict[str, Any]:
        return {"data": self.data}

    @property
    def metric_key(self) -> str:
        return str(id(self.data))

    def to_data(self) -> dict[str, Any]:
        raise DefinitionError(
            f"A rule that points at an in-memory {type(self.data).__name__} cannot be saved. "
            "Write it to a file, and point the rule at that path or at dq.table(...)."
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LiveTable) and other.data is self.data

    def __hash__(self) -> int:
        return id(self.data)

    def __repr__(self) -> str:
        return f"<{type(self.data).__name__}>"


def _as_reference(table: Any) -> Any:
    match table:
        case str() if Location(table).is_remote and literal_secrets(table):
            return FileRef(path=table)
        case str() | FileRef() | TableRef() | LiveTable():
            return table
        case os.PathLike():
            return os.fspath(table)
        case {"path": _}:
            return FileRef.from_data(table)
        case {"connection": _}:
            return TableRef.from_data(table)
        case None | int() | float() | list() | dict():
            raise ValueError("Give a frame, a path, a table's name, dq.file(...) or dq.table(...).")
    return LiveTable(data=table)


SavedTable = str | os.PathLike[str] | FileRef | TableRef
Table = Annotated[
    str | FileRef | TableRef | LiveTable, BeforeValidator(_as_reference), Takes(SavedTable | Any)
]
"""A definition's field that points at a table. Text is a path, or a name beside the checked SQL table."""


def table_name(table: Table) -> str:
    """What a sentence calls the table."""
    match table:
        case FileRef(path=name) | TableRef(name=str(name)) | str(name):
            return mask_url(name) if Location(name).is_url else name
    return "the other table"


file = FileRef
table = TableRef
