"""Tables that Python already holds: polars, Arrow and pandas."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, starmap
from typing import Any

import polars as pl

from dqkit.core.errors import MeasureError, SourceError
from dqkit.core.schema import Column, Schema
from dqkit.sources.base import PolarsSource, column_of, key

_SHORTEST_CHUNK = 4_000
_REORDERS = re.compile(
    r"JOIN|AGGREGATE|UNIQUE|SORT|PIVOT|PYTHON|maintain_order: false"
    r"|\.(?:unique|sample|shuffle|mode|value_counts|top_k|bottom_k|sort_by|python_udf)"
)


class PolarsFrame(PolarsSource):
    in_memory = True
    label = "frame"

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame.clone()
        self.schema = Schema(map(column_of, frame.columns, range(frame.width), frame.dtypes))
        self._frame.columns = [key(column) for column in self.schema]

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        return self._frame.lazy()

    def size_in_bytes(self) -> int:
        return int(self._frame.estimated_size())


class LazyPolarsFrame(PolarsSource):
    """A query whose rows may come in another order each time is run once, as passes are lined up by row."""

    label = "lazy frame"

    def __init__(self, frame: pl.LazyFrame) -> None:
        try:
            types = frame.collect_schema()
            plan = re.sub(r'"[^"]*"', "", frame.explain(optimized=False))
            self.in_memory = bool(_REORDERS.search(plan))
            frame = frame.collect().lazy() if self.in_memory else frame
        except (pl.exceptions.PolarsError, OSError) as error:
            raise SourceError(f"The lazy frame cannot be read: {str(error).splitlines()[0]}") from None
        self.schema = Schema(map(column_of, types, range(len(types)), types.values()))
        self._frame = frame.rename({column.name: key(column) for column in self.schema})
        self.rereads_cheaply = self.in_memory or plan.startswith(("DF [", "Parquet SCAN", "Ipc SCAN"))

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        return self._frame


class Converted(dict[int, pl.Series]):
    """Another library's columns by position, each converted when it is first used."""

    def __init__(self, names: Sequence[str], height: int, convert: Callable[[int], pl.Series]) -> None:
        self._names, self._height, self._convert = names, height, convert

    def __missing__(self, position: int) -> pl.Series:
        try:
            return self.setdefault(position, self._convert(position))
        except (ValueError, NotImplementedError, pl.exceptions.PolarsError) as error:
            said = str(error).split("\n")[0]
            raise MeasureError(f"{self._names[position]!r} cannot be read", quoted=said) from None

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        converted = [self[column.position].alias(key(column)) for column in columns]
        return pl.DataFrame(_chunked_alike(converted) or None, height=self._height).lazy()


def _chunked_alike(columns: list[pl.Series]) -> list[pl.Series]:
    """pandas holds numbers in one piece and text in many. polars would copy the text for every query."""
    lengths: list[int] = max((each.chunk_lengths() for each in columns), key=len, default=[])
    if len(lengths) < 2:
        return columns
    if sum(lengths) < _SHORTEST_CHUNK * len(lengths):
        return [each.rechunk() for each in columns]
    cuts = list(zip(accumulate(lengths, initial=0), lengths, strict=False))
    return [
        each
        if each.chunk_lengths() == lengths
        else pl.concat(starmap(each.rechunk().slice, cuts), rechunk=False)
        for each in columns
    ]


class ArrowTable(PolarsSource):
    in_memory = True
    label = "frame"

    def __init__(self, table: Any) -> None:
        from dqkit.sources.arrow_types import described, from_arrow

        def column(position: int) -> Column:
            field, values = table.field(position), table.column(position)
            plain = column_of(field.name, position, from_arrow(values.slice(0, 0)).dtype)
            return described(plain, field, lambda: values)

        self.table = table
        self._converted = Converted(table.column_names, len(table), lambda at: from_arrow(table.column(at)))
        self.schema = Schema(map(column, range(table.num_columns)), self.shape_of)

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        return self._converted.scan(columns)

    def size_in_bytes(self) -> int:
        return int(self.table.nbytes)
