"""What drivers return, as the exact Python values and polars frames that a column's type promises."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from operator import itemgetter
from types import NoneType
from typing import Any

import polars as pl

from dqkit.core.schema import NESTED, TEMPORAL, Column, Type

Row = Sequence[Any]
BATCH_ROWS = 20_000
_DIGITS = 38
_UNSTATED_SCALE = 18
_AS_GIVEN = {Type.INTEGER: int, Type.FLOAT: float, Type.DECIMAL: Decimal, Type.TEXT: str, Type.DATE: date}
_BEYOND = re.compile(r"(?P<early>-|.*BC)|infinity|\+?\d{5,}-")


def as_python(values: Sequence[Any], kind: Type, zoned: bool = False) -> list[Any]:
    """Drivers give the instants of a zoned column in UTC, some with the zone and some without."""
    read = as_instant if zoned else _READERS[kind]
    return [None if value is None else read(value) for value in values]


def as_frames(batches: Iterator[Sequence[Row]], columns: Sequence[Column]) -> Iterator[pl.DataFrame]:
    """At least one frame, and all with the same types."""
    first = next(batches, [])
    yield _frame(first, columns, alone=len(first) < BATCH_ROWS)
    for batch in batches:
        yield _frame(batch, columns, alone=False)


def is_uint64(column: Column) -> bool:
    return column.native.startswith("bigint") and "unsigned" in column.native


def _frame(rows: Sequence[Row], columns: Sequence[Column], alone: bool) -> pl.DataFrame:
    cells = (list(map(itemgetter(at), rows)) for at in range(len(columns)))
    return pl.DataFrame({f"v{at}": _series(each, columns[at], alone) for at, each in enumerate(cells)})


def _series(stored: Sequence[Any], column: Column, alone: bool) -> pl.Series:
    """Reading each value in Python is slow, and most columns need none of it."""
    held = set(map(type, stored)) - {NoneType}
    if held == {str} and column.type in TEMPORAL:
        with suppress(pl.exceptions.PolarsError):  # An offset or infinity takes the slow way.
            layout = "%F" if column.type is Type.DATE else "%F %T%.f"
            return pl.Series(stored).str.to_datetime(layout, time_unit="us").cast(_dtype(column, None))
    values = stored if held == {_AS_GIVEN.get(column.type)} else as_python(stored, column.type, column.zoned)
    if column.type is Type.BOOLEAN:
        values = [value if value is None else bool(value) for value in values]
    if column.type is Type.DECIMAL:
        values = [value if value is not None and value.is_finite() else None for value in values]
    return pl.Series(values, dtype=_dtype(column, values if alone else None))


def _dtype(column: Column, all_values: Sequence[Any] | None) -> pl.DataType:
    if column.type is Type.DECIMAL:
        if stated := re.search(r"\((\d+), ?(\d+)\)", column.native):
            return pl.Decimal(_DIGITS, min(int(stated[2]), _DIGITS))
        if all_values is None:
            return pl.Decimal(_DIGITS, _UNSTATED_SCALE)
        return pl.Decimal(
            _DIGITS, max([0, *(-each.as_tuple().exponent for each in all_values if each is not None)])
        )
    if column.type is Type.TIMESTAMP:
        return pl.Datetime("us", "UTC" if column.zoned else None)
    if column.type is Type.INTEGER and (
        is_uint64(column) or max(filter(None, all_values or ()), default=0) >> 63 > 0
    ):
        return pl.UInt64()
    return _DTYPES[column.type]


def _timestamp(value: Any) -> datetime:
    """A time past either end of Python's calendar, such as infinity, becomes that end."""
    if isinstance(value, datetime):
        return value
    if beyond := _BEYOND.match(text := str(value)):
        return datetime.min if beyond["early"] else datetime.max
    return datetime.fromisoformat(text)


def as_instant(value: Any) -> datetime:
    at = _timestamp(value)
    try:
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except OverflowError:
        return (datetime.min if at.year == 1 else datetime.max).replace(tzinfo=UTC)


def _text(value: Any) -> str:
    return "0x" + value.hex() if isinstance(value, bytes | bytearray | memoryview) else str(value)


def _duration(value: Any) -> timedelta:
    """Most dialects read one as its seconds."""
    return value if isinstance(value, timedelta) else timedelta(seconds=float(value))


def _time_of_day(value: Any) -> time:
    if isinstance(value, time):
        return value
    return time.max if _duration(value).days else (datetime.min + _duration(value)).time()


def _nested(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=_text, ensure_ascii=False)


_READERS: dict[Type, Callable[[Any], Any]] = {
    Type.INTEGER: int,
    Type.FLOAT: float,
    Type.DECIMAL: lambda value: Decimal(str(value)),
    Type.TEXT: _text,
    Type.BOOLEAN: lambda value: bool(value) if value in (0, 1) else value,
    Type.DATE: lambda value: value if type(value) is date else _timestamp(value).date(),
    Type.TIMESTAMP: _timestamp,
    Type.DURATION: _duration,
    Type.TIME: _time_of_day,
    **dict.fromkeys(NESTED, _nested),
    Type.OTHER: _text,
}
_DTYPES: dict[Type, pl.DataType] = {
    Type.INTEGER: pl.Int64(),
    Type.FLOAT: pl.Float64(),
    Type.TEXT: pl.String(),
    Type.BOOLEAN: pl.Boolean(),
    Type.DATE: pl.Date(),
    Type.DURATION: pl.Duration("us"),
    Type.TIME: pl.Time(),
    **dict.fromkeys(NESTED | {Type.OTHER}, pl.String()),
}
