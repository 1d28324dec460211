"""Rows written to files batch by batch, so that their number is not bound by memory."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from dqkit.core.errors import DefinitionError, DqError
from dqkit.engine.scoped_table import unused_name

_FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"


def private_file(path: Path) -> BinaryIO:
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def write_parquet(batches: Iterator[pl.DataFrame], file: BinaryIO) -> int:
    """Returns the number of rows."""
    from polars.io.plugins import register_io_source

    first = next(batches)
    rows, failure = first.height, []

    def source(*pushed_down: object) -> Iterator[pl.DataFrame]:
        nonlocal rows
        yield first
        try:
            for batch in batches:
                rows += batch.height
                yield batch.cast(first.schema)
        except DqError as error:
            failure.append(error)

    register_io_source(source, schema=first.schema).sink_parquet(file)
    if failure:
        raise failure[0]
    return rows


def export(rows: pl.LazyFrame, path: Path) -> Path:
    """The file appears whole or not at all, and only its owner can read it."""
    if (suffix := path.suffix.lower()) not in (".csv", ".parquet"):
        raise DefinitionError(f"{path.name} does not say which format to write. End it in .csv or .parquet.")
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with private_file(draft) as file:
            if suffix == ".csv":
                # The byte order mark is what makes Excel read UTF-8.
                _for_spreadsheets(rows).sink_csv(file, include_bom=True)
            else:
                rows.sink_parquet(file)
        draft.replace(path)
    except OSError as error:
        raise DqError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)
    return path


def _for_spreadsheets(rows: pl.LazyFrame) -> pl.LazyFrame:
    schema = rows.collect_schema()
    cells: dict[str, pl.Expr] = {}
    headers = pl.select(_defused(pl.lit(pl.Series(schema.names())))).to_series()
    for position, (header, dtype) in enumerate(zip(headers, schema.dtypes(), strict=True)):
        column = pl.nth(position)
        if dtype == pl.List(pl.String):
            column = _defused(column.list.join("; "))
        elif dtype in (pl.String, pl.Categorical, pl.Enum):
            column = _defused(column.cast(pl.String))
        elif dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
            column = _defused(column.map_batches(_spelled, pl.String, is_elementwise=True))
        cells[unused_name(header, cells)] = column
    return rows.select(column.alias(name) for name, column in cells.items())


def _defused(text: pl.Expr) -> pl.Expr:
    acts = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(acts).then(pl.lit("'") + text).otherwise(text)


def _spelled(values: pl.Series) -> pl.Series:
    return pl.Series([None if value is None else str(value) for value in values.to_list()], dtype=pl.String)
