"""Arrow columns as polars ones, also where polars lacks the type, or would take it for bytes."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl
import pyarrow as pa

from dqkit.core.schema import Column, Type

_EXTENSION, _PERIOD = b"ARROW:extension:name", "pandas.period"
_LACKED = (
    pa.types.is_decimal256,
    pa.types.is_interval,
    pa.types.is_union,
    pa.types.is_run_end_encoded,
    pa.types.is_list_view,
    pa.types.is_large_list_view,
)


def needs_converting(dtype: Any) -> bool:
    if isinstance(dtype, pa.BaseExtensionType):
        return isinstance(dtype, pa.UuidType | pa.JsonType) or needs_converting(dtype.storage_type)
    if pa.types.is_dictionary(dtype):
        return needs_converting(dtype.value_type)
    inner = (dtype.field(at).type for at in range(dtype.num_fields))
    return _has_offset(dtype) or any(lacked(dtype) for lacked in _LACKED) or any(map(needs_converting, inner))


def from_arrow(values: Any) -> pl.Series:
    """A type that has no match becomes the bytes of its values' text: missing and equal where they are."""
    dtype = values.type
    if not needs_converting(dtype):
        series = pl.Series(pl.from_arrow(values, rechunk=False))
        return period_starts(series) if is_period(series.dtype) else series
    try:
        plain = values.cast(_plain(dtype))
    except pa.ArrowException:
        plain = values
    if needs_converting(plain.type):
        texts = [None if each is None else str(each).encode() for each in values.to_pylist()]
        return pl.Series(texts, dtype=pl.Binary)
    series = pl.Series(pl.from_arrow(plain, rechunk=False))
    return pl.select(uuid_text(pl.lit(series))).to_series() if isinstance(dtype, pa.UuidType) else series


def described(column: Column, field: Any, values: Callable[[], Any]) -> Column:
    """With what Arrow knows of the column, and polars forgets."""
    dtype = field.type
    if column.type is not Type.TEXT:
        extension = getattr(dtype, "extension_name", "").encode() or (field.metadata or {}).get(_EXTENSION)
        return replace(column, native="Period") if extension == _PERIOD.encode() else column
    if pa.types.is_dictionary(dtype) and dtype.ordered and not column.levels:
        levels = (level for chunk in values().chunks for level in chunk.dictionary.to_pylist())
        return replace(column, levels=tuple(dict.fromkeys(levels)))
    if isinstance(dtype, pa.JsonType):
        return replace(column, type=Type.JSON, native="JSON")
    return replace(column, native="Uuid") if isinstance(dtype, pa.UuidType) else column


def is_period(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Extension) and dtype.ext_name() == _PERIOD


def period_starts(periods: pl.Series) -> pl.Series:
    """pandas stores each as a count of its frequency's steps, which only pandas can read."""
    import pandas as pd

    dtype: Any = periods.dtype
    steps = periods.ext.storage().fill_null(pd.NaT.value).to_numpy()
    return starts_of(pd.arrays.PeriodArray(steps, pd.PeriodDtype(json.loads(dtype.ext_metadata())["freq"])))


def starts_of(periods: Any) -> pl.Series:
    """pandas names frequencies in capitals from a day up."""
    starts = pl.Series(pa.array(periods.start_time, from_pandas=True))
    return starts if periods.dtype.name.islower() else starts.cast(pl.Date)


def uuid_text(value: pl.Expr) -> pl.Expr:
    digits = value.bin.encode("hex")
    groups = ((0, 8), (8, 4), (12, 4), (16, 4), (20, 12))
    return pl.concat_str([digits.str.slice(*group) for group in groups], separator="-")


def _has_offset(dtype: Any) -> bool:
    """polars takes no zone that is only an offset, such as +05:30. An instant is the same in UTC."""
    return bool(pa.types.is_timestamp(dtype) and dtype.tz and dtype.tz[0] in "+-")


def _plain(dtype: Any) -> Any:
    if isinstance(dtype, pa.BaseExtensionType):
        return _plain(dtype.storage_type)
    if pa.types.is_struct(dtype):
        return pa.struct([each.with_type(_plain(each.type)) for each in dtype])
    if pa.types.is_list(dtype) or pa.types.is_large_list(dtype):
        return pa.large_list(_plain(dtype.value_type))
    if pa.types.is_decimal256(dtype):
        return pa.decimal128(dtype.precision, dtype.scale) if dtype.precision <= 38 else dtype
    return pa.timestamp(dtype.unit, "UTC") if _has_offset(dtype) else dtype
