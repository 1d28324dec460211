"""Lengths of time as people write them: 90s, 30m, 1h30m, 2d, 1w."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator

from dqkit.core.arguments import Takes
from dqkit.core.errors import DefinitionError

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "min": 60, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?(w|d|h|min|m|s) ?")
_LONGEST = timedelta(days=36_525)


def parse_duration(value: str | timedelta) -> timedelta:
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    text = value.strip().lower() if isinstance(value, str) else ""
    if not text or _PART.sub("", text):
        raise DefinitionError(f"{value!r} is not a length of time. Write it like 90s, 30m, 6h, 1h30m or 2d.")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in _PART.findall(text))
    if seconds > _LONGEST.total_seconds():
        raise DefinitionError(f"{value!r} is longer than the limit of 100 years.")
    return timedelta(seconds=seconds)


def format_duration(length: timedelta | float) -> str:
    """The two largest units, for people: '2h 5m'. A number is seconds."""
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    if abs(seconds) < 10:
        return f"{seconds:.2g}s"
    left = round(abs(seconds))
    parts: list[tuple[int, str]] = []
    for unit in ("d", "h", "m", "s"):
        amount, left = divmod(left, _SECONDS[unit])
        if amount or parts:
            parts.append((amount, unit))
    return "-" * (seconds < 0) + " ".join(f"{amount}{unit}" for amount, unit in parts[:2] if amount)


def _as_text(value: Any) -> Any:
    text = (
        f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s" if isinstance(value, timedelta) else value
    )
    parse_duration(text)
    return text


Duration = Annotated[str, BeforeValidator(_as_text), Takes(str | timedelta)]
"""A definition's field that keeps a length of time as it was written."""
