"""Two tables' versions of a column, brought to one type."""

from zoneinfo import ZoneInfo

import polars as pl


def alike(old: pl.Series, new: pl.Series, zone: ZoneInfo) -> tuple[pl.Series, pl.Series]:
    """NaN becomes missing. Values that one type cannot hold are compared as text."""
    old, new = _plain(old), _plain(new)
    if old.dtype == new.dtype:
        return old, new
    if old.null_count() == len(old) or new.null_count() == len(new):
        dtype = new.dtype if old.null_count() == len(old) else old.dtype
        return _cast_or_empty(old, dtype), _cast_or_empty(new, dtype)
    if new.dtype == pl.String:
        return _beside_text(old, new, zone)
    if old.dtype == pl.String:
        return _beside_text(new, old, zone)[::-1]
    if _is_time(old) and _is_time(new):
        return _as_times(old, new, zone)
    if _is_number(old) and _is_number(new):
        floats = [each for each in (pl.Float32, pl.Float64) if each in (old.dtype, new.dtype)]
        scale = max(getattr(each.dtype, "scale", 0) for each in (old, new))
        shared = floats[0] if floats else pl.Decimal(38, scale) if scale else pl.Int128
        return old.cast(shared), new.cast(shared)
    return _as_text(old), _as_text(new)


def _plain(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        return (values.cast(pl.Float32) if values.dtype == pl.Float16 else values).fill_nan(None)
    return _as_text(values) if values.dtype in (pl.Categorical, pl.Enum, pl.Null, pl.Object) else values


def _cast_or_empty(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    return values if values.dtype == dtype else pl.Series(dtype=dtype).clear(len(values))


def _is_time(values: pl.Series) -> bool:
    return values.dtype in (pl.Date, pl.Datetime)


def _is_number(values: pl.Series) -> bool:
    return values.dtype.is_numeric() or values.dtype == pl.Boolean


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series([None if each is None else str(each) for each in values.to_list()], dtype=pl.String)
    return values.cast(pl.String)


def _as_times(old: pl.Series, new: pl.Series, zone: ZoneInfo) -> tuple[pl.Series, pl.Series]:
    """A date is its midnight, and an instant beside a naive time is read on the check's clock."""
    sides = (old, new)
    is_fine = any(each.dtype == pl.Datetime and (each.dt.nanosecond() % 1000).sum() for each in sides)
    zoned = [getattr(each.dtype, "time_zone", None) for each in sides]

    def converted(values: pl.Series, own_zone: str | None) -> pl.Series:
        values = values.cast(pl.Datetime("ns" if is_fine else "us", own_zone))
        values = values.dt.convert_time_zone(zone.key) if own_zone else values
        return values if all(zoned) else values.dt.replace_time_zone(None)

    return converted(old, zoned[0]), converted(new, zoned[1])


def _beside_text(typed: pl.Series, text: pl.Series, zone: ZoneInfo) -> tuple[pl.Series, pl.Series]:
    """One stray word makes a file's column text, and its other values still mean what they did."""
    if _is_time(typed):
        try:
            read = text.str.to_datetime(strict=False)
        except pl.exceptions.PolarsError:
            return _as_text(typed), text
    elif typed.dtype.is_float() or typed.dtype.is_decimal():
        read = text.cast(pl.Float64, strict=False)
    else:  # 007 is not 7: losing the zeros is a change.
        return _as_text(typed), text
    typed, read = alike(typed, read, zone)
    if read.null_count() == text.null_count():
        return typed, read
    return _as_text(typed), _as_text(read).fill_null(text)
