"""A pandas frame. Its named index levels are columns too, after the others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa

from dqkit.core.schema import Column, Schema
from dqkit.sources.arrow_types import from_arrow, starts_of
from dqkit.sources.base import PolarsSource, column_of
from dqkit.sources.frames import Converted

_TYPES_OF_OBJECTS = {
    "string", "boolean", "integer", "floating", "decimal", "date", "datetime", "time", "timedelta", "bytes"
}  # fmt: skip


class PandasFrame(PolarsSource):
    """Its functions do not refer to it, so that the converted columns are freed as soon as it is."""

    in_memory = prefers_pandas = True
    label = "frame"

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame = frame.copy(deep=False)
        index = frame.index.set_names([None] * frame.index.nlevels)
        levels = [
            index.get_level_values(level).rename(str(name))
            for level, name in enumerate(frame.index.names)
            if name is not None and name not in frame.columns
        ]
        names = [str(name) for name in (*frame.columns, *(level.name for level in levels))]
        dtypes = [*frame.dtypes, *(level.dtype for level in levels)]
        self._texts = texts = {at for at, dtype in enumerate(dtypes) if isinstance(dtype, pd.StringDtype)}

        @cache
        def values(at: int) -> Any:
            return frame.iloc[:, at] if at < frame.shape[1] else levels[at - frame.shape[1]]

        def column(at: int) -> Column:
            if at in texts:
                return column_of(names[at], at, pl.String())
            found = column_of(names[at], at, converted[at].dtype)
            return replace(found, native=_native(values(at)) or found.native)

        self._values = values
        self._converted = converted = Converted(names, len(frame), lambda at: _converted(values(at)))
        self.schema = Schema.on_demand(names, column)
        labels = enumerate(frame.columns)
        self.schema.aliases = {_dotted(label): at for at, label in labels if isinstance(label, tuple)}

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        """Text is the one type that costs a copy. Given several columns at once, polars uses every core."""
        texts = sorted(self._texts.intersection(each.position for each in columns) - self._converted.keys())
        if len(texts) > 1:
            table = pa.table({str(at): pa.array(self._values(at)) for at in texts})
            self._converted.update(zip(texts, pl.DataFrame(pl.from_arrow(table, rechunk=False)), strict=True))
        return self._converted.scan(columns)

    def size_in_bytes(self) -> int:
        return int(self.frame.memory_usage(deep=True).sum())


def _converted(values: Any) -> pl.Series:
    try:
        return _to_polars(values)
    except (pa.ArrowException, TypeError):  # an extension type that Arrow does not know
        return _as_text(values).cast(pl.Binary)


def _dotted(label: tuple[Any, ...]) -> str:
    return ".".join(str(level) for level in label if level != "")


def _native(values: Any) -> str | None:
    """For the types that are read as another."""
    if isinstance(values.dtype, pd.PeriodDtype):
        return "Period"
    if values.dtype == object and isinstance(next((each for each in values if each is not None), None), UUID):
        return "UUID" if all(isinstance(each, UUID) for each in values.dropna()) else None
    return {"geometry": "Geometry", "extension<arrow.uuid>[pyarrow]": "Uuid"}.get(values.dtype.name)


def _to_polars(values: Any) -> pl.Series:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = pl.Series(values.array.codes)
        levels = _to_polars(dtype.categories)
        if dtype.ordered and levels.dtype == pl.String:
            levels = levels.cast(pl.Enum(levels.unique(maintain_order=True)))
        return levels.gather(codes.set(codes < 0, None))
    if isinstance(dtype, pd.SparseDtype):
        return _to_polars(pd.Series(values.array.to_dense()))
    if isinstance(dtype, pd.PeriodDtype):
        return starts_of(values.array)
    if dtype.name == "geometry":
        return pl.Series([None if shape is None else shape.wkb for shape in values], dtype=pl.Binary)
    if isinstance(dtype, pd.IntervalDtype) or dtype.kind == "c":
        return _as_text(values)
    if pd.api.types.is_object_dtype(dtype):
        return _objects_to_polars(values)
    if not isinstance(dtype, pd.api.extensions.ExtensionDtype) and dtype.kind in "iuf":
        return pl.Series(values.to_numpy())
    return from_arrow(pa.array(values, from_pandas=True))


def _objects_to_polars(values: Any) -> pl.Series:
    """Objects of one type take that type. A mixture is read as text, which loses nothing."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return _as_text(values)
    # Arrow reads some mixtures by their first value, as it does a date before a time.
    if array.type in (pa.string(), pa.null()) or pa.types.is_nested(array.type):
        return from_arrow(array)
    present = values[pd.notna(values)]
    found = pd.api.types.infer_dtype(present)
    if found == "date" and len(set(map(type, present))) > 1:
        return _as_text(values)
    if found == "datetime":
        if len(zoned := {cell.tzinfo is not None for cell in present}) > 1:
            return _as_text(values)
        array = pa.array(pd.to_datetime(values, utc=True in zoned))  # Arrow alone would drop nanoseconds
    return pl.Series(array) if found in _TYPES_OF_OBJECTS | {"mixed-integer-float"} else _as_text(values)


def _as_text(values: Any) -> pl.Series:
    cells = zip(values, pd.isna(values), strict=True)
    return pl.Series([None if missing else str(cell) for cell, missing in cells], dtype=pl.String)
