"""Sources hold times that Python's calendar lacks, such as infinity. They are reported as its ends."""

from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

_EPOCH, _NO_OFFSET = datetime(1970, 1, 1), timedelta()
_STEPS = {"ms": timedelta(milliseconds=1), "us": timedelta(microseconds=1)}


def within_calendar(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    step = timedelta(days=1) if dtype == pl.Date else _STEPS.get(getattr(dtype, "time_unit", ""))
    if step is None or dtype == pl.Duration:
        return values
    first, last = datetime.min - _EPOCH, datetime.max - _EPOCH
    if zone := getattr(dtype, "time_zone", None):
        # An instant must be in the calendar both in UTC and on its own clock.
        first -= min(ZoneInfo(zone).utcoffset(datetime.min) or _NO_OFFSET, _NO_OFFSET)
        last -= max(ZoneInfo(zone).utcoffset(datetime.max) or _NO_OFFSET, _NO_OFFSET)
    return values.to_physical().clip(first // step, last // step).cast(dtype)


def to_python(values: pl.Series) -> list[Any]:
    return within_calendar(values).to_list()
