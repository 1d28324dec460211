"""What the engine needs of a table, wherever it lives."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self, cast

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Schema, Type
from dqkit.sources.json_shapes import MOST_DOCUMENTS, shaped


class Source(ABC):
    label: str
    """What reports call the table. It holds no secret."""

    schema: Schema
    prefers_pandas = False
    path: str | None = None
    """Of a file, folder or glob, as it was given."""
    connection: str | None = None
    """Of a table in a database: its URL or file, or "" for a live one."""

    notes: Sequence[str] = ()
    """What a report should say of how the table was read, such as that a row of totals was left out."""

    doubt_about_nulls = ""
    """Why there may be more missing values than the rows show."""

    @property
    def spoiled(self) -> bool:
        """Whether it changed during a read, so that the answers so far may mix two versions."""
        return False

    def present(self) -> "Source":
        """The table as it is now. Only a source that holds one version of files is ever out of date."""
        return self

    def expect(self, mentions: Iterable[object]) -> None:  # noqa: B027
        """A hint: the columns about to be used are named in these texts, or lists of texts."""

    def size_in_bytes(self) -> int:
        raise MeasureError(f"{self.label} has no size of its own. Measure table_size on a file or a table.")

    def sibling(self, name: str) -> "Source | None":
        """The table of that name on the same connection, for a source that has one."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of connections. A closed source opens again when it is next read."""

    def tell_of_damage(self) -> None:  # noqa: B027
        """Raise if reading has cost the user something, which a result's status alone might hide."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class PolarsSource(Source):
    """A frame or files. polars expands names such as `*`, so columns go by `key`: their position."""

    in_memory = False
    """Whether scanning again is free, and holding whole columns is safe."""

    rereads_cheaply = True
    """Whether a pass over some columns costs only those columns, so that several passes can pay."""

    skips_by_statistics = False
    """Whether the rows are in a few large Parquet files, whose statistics can answer a filter."""

    @abstractmethod
    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        """All rows, always in the same order, with at least these columns, each named `key(column)`."""

    def unchanged(self) -> AbstractContextManager[None]:
        """Scans are collected inside this, which raises SourceError if they met another version."""
        return nullcontext()

    def shape_of(self, column: Column) -> Column:
        """Of a JSON column, for its schema."""
        try:
            first = self.scan([column]).select(key(column)).drop_nulls().head(MOST_DOCUMENTS).collect()
        except (pl.exceptions.PolarsError, OSError):  # The rules on it will say why.
            return column
        return shaped(column, first.to_series().to_list())

    def null_counts(self) -> dict[str, int]:
        """The nulls, but not the NaNs, of the columns for which they are known without reading."""
        return {}

    def partition_bytes(self, partition: Sequence[tuple[Column, str]]) -> int:
        """The stored size of the part of the table where each column has the value spelled beside it."""
        raise MeasureError("table_size can be scoped only by the folder keys of a partitioned table.")


def key(column: Column) -> str:
    return f"c{column.position}"


def column_of(name: str, position: int, dtype: pl.DataType, places: int = 0) -> Column:
    zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
    scale = places or scale_of(dtype)
    kind, native, typed = _type_of(dtype), dtype.base_type().__name__, cast(Any, dtype)
    levels = tuple(typed.categories) if native == "Enum" else ()
    inside = typed.to_schema() if kind is Type.STRUCT else {"": typed.inner} if kind is Type.LIST else None
    inner = tuple(map(column_of, inside, range(len(inside)), inside.values())) if inside else ()
    return Column(name, position, kind, native, zoned, None, scale, levels, inner, native == "Null")


def scale_of(dtype: pl.DataType) -> int:
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return {"ms": 3, "us": 6, "ns": 9}[dtype.time_unit]
    return dtype.scale if isinstance(dtype, pl.Decimal) else 9 if dtype == pl.Time else 0


def for_duckdb(values: pl.Expr, dtype: pl.DataType, scale: int) -> pl.Expr:
    """The same values in a type that Arrow can carry and DuckDB can read."""
    if dtype.is_float() and scale:
        return values.cast(pl.Decimal(38, scale))
    if dtype.is_float():
        return (values.cast(pl.Float32) if dtype == pl.Float16 else values).fill_nan(None)
    if dtype in (pl.Int128, pl.UInt128):
        return values.cast(pl.Decimal(38, 0))
    return values.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else values


def _type_of(dtype: pl.DataType) -> Type:
    if dtype.is_integer():
        return Type.INTEGER
    return Type.FLOAT if dtype.is_float() else _TYPES.get(dtype.base_type(), Type.OTHER)


_TYPES: dict[object, Type] = {
    pl.Decimal: Type.DECIMAL,
    pl.String: Type.TEXT,
    pl.Categorical: Type.TEXT,
    pl.Enum: Type.TEXT,
    pl.Null: Type.TEXT,
    pl.Boolean: Type.BOOLEAN,
    pl.Date: Type.DATE,
    pl.Datetime: Type.TIMESTAMP,
    pl.Duration: Type.DURATION,
    pl.Time: Type.TIME,
    pl.List: Type.LIST,
    pl.Array: Type.LIST,
    pl.Struct: Type.STRUCT,
}
