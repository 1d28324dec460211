"""Reading times from text, and cutting them to periods, as polars expressions."""

from datetime import date, datetime
from functools import lru_cache, partial

import polars as pl

from dqkit.core.periods import Cycle
from dqkit.core.schema import Type

_NAIVE = pl.Datetime("us")
_TIME_TEXT = (
    r"(?-u)\A(?:\d{8}|\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?)\z"
)
_QUARTER_HOUR = 900 * 10**6
_BLOCK = 1 << 15
_SINCE_1980 = 3_652 * 96 // _BLOCK + 1
_MOST_BLOCKS = 32


def from_text(text: pl.Expr, zone: str) -> pl.Expr:
    spelled = pl.when(text.str.contains(_TIME_TEXT)).then(text.str.replace("T", " ", literal=True))
    length, zoned = text.str.len_bytes(), text.str.contains(r"(?:Z|[+-]..:..)$")
    seconds = text.str.slice(16, 1) == ":"

    # A failed parse is slow, so each layout sees only the text that has its shape.
    def read(shaped: pl.Expr, layout: str) -> pl.Expr:
        return (
            pl.when(shaped).then(spelled).str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        )

    return pl.coalesce(
        read(length == 8, "%Y%m%d"),
        read(length == 10, "%Y-%m-%d"),
        read(length == 16, "%Y-%m-%d %H:%M"),
        read(length == 19, "%Y-%m-%d %H:%M:%S"),
        read((length > 19) & ~zoned, "%Y-%m-%d %H:%M:%S%.f"),
        _on_clock(read(zoned & ~seconds, "%Y-%m-%d %H:%M%#z"), zone),
        _on_clock(read(zoned & seconds, "%Y-%m-%d %H:%M:%S%.f%#z"), zone),
    )


def period_of_naive(times: pl.Expr, kind: Type, every: Cycle) -> pl.Expr:
    times = times.clip(date.min, date.max) if kind is Type.DATE else times
    return times.cast(_NAIVE).clip(datetime.min, datetime.max).dt.truncate(every)


def period_of_instant(instants: pl.Expr, every: Cycle, zone: str) -> pl.Expr:
    look_up = partial(_looked_up, every=every, zone=zone)
    return instants.dt.epoch("us").map_batches(look_up, _NAIVE, is_elementwise=True)


def _looked_up(micros: pl.Series, every: Cycle, zone: str) -> pl.Series:
    """Converting zones is slow. Offsets since 1980 are whole quarter hours, so convert each once."""
    quarters = micros // _QUARTER_HOUR
    first, last = (int(end or 0) // _BLOCK for end in (quarters.min(), quarters.max()))  # type: ignore[arg-type]
    if first < _SINCE_1980 or last - first >= _MOST_BLOCKS:
        return _converted(micros, every, zone)
    return _periods_of_blocks(first, last, every, zone).gather(quarters - first * _BLOCK)


@lru_cache(maxsize=8)
def _periods_of_blocks(first: int, last: int, every: Cycle, zone: str) -> pl.Series:
    quarters = pl.int_range(first * _BLOCK, (last + 1) * _BLOCK, eager=True)
    return _converted(quarters * _QUARTER_HOUR, every, zone)


def _converted(micros: pl.Series, every: Cycle, zone: str) -> pl.Series:
    in_utc = micros.cast(_NAIVE).clip(datetime.min, datetime.max)
    local = in_utc.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    start = local.dt.truncate(every)
    return in_utc - (local - start) if every == "1h" else start


def _on_clock(instant: pl.Expr, zone: str) -> pl.Expr:
    return instant.dt.convert_time_zone(zone).dt.replace_time_zone(None)
