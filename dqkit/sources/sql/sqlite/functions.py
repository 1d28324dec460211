"""The functions that SQLite lacks, or has only for ASCII."""

import math
import sqlite3
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo


def register(connection: sqlite3.Connection) -> None:
    # SQLite refuses to define a function again while one of the user's statements is half read.
    if connection.execute("SELECT 1 FROM pragma_function_list WHERE name = 'dqkit_stddev'").fetchall():
        return
    connection.create_function("dqkit_matches", 2, _matches, deterministic=True)
    connection.create_function("dqkit_local", 2, _local, deterministic=True)
    connection.create_function("dqkit_lower", 1, lambda text: text and text.lower(), deterministic=True)
    connection.create_function("dqkit_upper", 1, lambda text: text and text.upper(), deterministic=True)
    connection.create_aggregate("dqkit_stddev", 1, _Stddev)  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2

    return re2.compile(pattern.encode())


def _matches(text: str | None, pattern: str) -> bool | None:
    """Most columns repeat their values, and a match costs ten times a look-up."""
    if text is None:
        return None
    return (_remembered_match if len(text) <= 100 else _match)(text, pattern)


def _match(text: str, pattern: str) -> bool:
    return _compiled(pattern).fullmatch(text.encode()) is not None


_remembered_match = lru_cache(maxsize=10_000)(_match)


def _local(utc: str | None, zone: str) -> str | None:
    try:
        at = datetime.fromisoformat(utc or "").replace(tzinfo=UTC).astimezone(ZoneInfo(zone))
    except ValueError:
        return None
    except OverflowError:  # an end of time is the same in every zone
        return utc
    return at.replace(tzinfo=None).isoformat(" ", "microseconds")


class _Stddev:
    """Welford's method, which stays accurate far from zero."""

    def __init__(self) -> None:
        self._count, self._mean, self._squares = 0, 0.0, 0.0

    def step(self, value: float | None) -> None:
        if value is not None:
            self._count += 1
            gap = value - self._mean
            self._mean += gap / self._count
            self._squares += gap * (value - self._mean)

    def finalize(self) -> float | str | None:
        if self._count < 2:
            return None
        return math.sqrt(self._squares / (self._count - 1)) if self._squares >= 0 else "NaN"
