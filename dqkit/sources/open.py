"""From whatever users call a table to a Source."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import polars as pl

from dqkit.core.errors import DefinitionError
from dqkit.core.locations import Location
from dqkit.core.tables import FileRef, LiveTable, TableRef
from dqkit.sources.base import PolarsSource, Source
from dqkit.sources.forks import require_threads
from dqkit.sources.frames import ArrowTable, LazyPolarsFrame, PolarsFrame


def open_source(data: Any, beside: Source | None = None, mentions: Sequence[object] = ()) -> Source:
    """Text is a path or, if it is not a file's and there is one, the name of a table `beside` another.

    `mentions` are a hint, as for `Source.expect`.
    """
    require_threads()
    match data:
        case Source():
            return data
        case pl.DataFrame():
            return PolarsFrame(data)
        case pl.LazyFrame():
            return LazyPolarsFrame(data)
        case pl.Series():
            return PolarsFrame(data.to_frame())
        case LiveTable():
            return open_source(data.data)
        case str() | os.PathLike():
            return _open_path(os.fspath(data), beside, mentions)
        case FileRef():
            return open_files(data, mentions)
        case TableRef():
            from dqkit.sources.sql import open_table

            return open_table(data)
    return _open_foreign(data)


def open_files(ref: FileRef, mentions: Sequence[object] = ()) -> PolarsSource:
    from dqkit.sources.files import open_file
    from dqkit.sources.lakes import open_lake

    return open_lake(ref) or open_file(ref, mentions)


def _open_path(path: str, beside: Source | None, mentions: Sequence[object]) -> Source:
    if beside and not Location(path).is_files and (sibling := beside.sibling(path)):
        return sibling
    if Location(path).is_database:
        raise DefinitionError(
            "That is a database. Name one of its tables, as in dq.table(database, 'orders')."
        )
    return open_files(FileRef(path=path), mentions)


def _open_foreign(data: Any) -> Source:
    """A library that is not imported cannot have made the data."""
    pandas, arrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series):
        from dqkit.sources.pandas_frame import PandasFrame

        return PandasFrame(pandas.DataFrame(data))
    if arrow and isinstance(data, arrow.Table | arrow.RecordBatch | arrow.RecordBatchReader):
        return ArrowTable(arrow.table(data))
    from dqkit.sources.sql import open_live

    if source := open_live(data):
        return source
    if hasattr(data, "__arrow_c_stream__"):
        return PolarsFrame(pl.DataFrame(data))
    raise DefinitionError(
        f"A {type(data).__name__} is not a table that dqkit reads. Give a pandas, polars or Spark frame, an "
        "Arrow table, a DuckDB relation, a path, dq.file(...) or dq.table(connection, name)."
    )
