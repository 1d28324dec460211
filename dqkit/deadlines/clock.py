"""Clock times that run on past midnight: 06:00 is this morning, and 30:00 is the next."""

import re
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator

from dqkit.core.arguments import Takes
from dqkit.core.durations import format_duration
from dqkit.core.periods import instant, moment

DAY_MINUTES = 24 * 60
LAST_MINUTE = 2 * DAY_MINUTES - 1


def minutes_of(clock: Any) -> int:
    found = re.fullmatch(r"([0-9]{1,2}):([0-5][0-9])", clock.strip()) if isinstance(clock, str) else None
    if not found or (minutes := int(found[1]) * 60 + int(found[2])) > LAST_MINUTE:
        raise ValueError(f"{clock!r} is not a time from 00:00 to 47:59. Write it like 06:00.")
    return minutes


def clock_of(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def on_the_clock(day: date, clock: str, timezone: ZoneInfo) -> datetime:
    """When the wall clock shows that time, however many hours the night had."""
    return moment(datetime.combine(day, time()) + timedelta(minutes=minutes_of(clock)), timezone)


def later(at: datetime, seconds: float) -> datetime:
    """`at` after that much time has really passed."""
    return (instant(at) + timedelta(seconds=seconds)).astimezone(at.tzinfo)


def seconds_between(first: datetime, second: datetime) -> float:
    return (instant(second) - instant(first)).total_seconds()


def shown(at: datetime, beside: datetime) -> str:
    """The time alone, with its date when that is another than `beside`'s."""
    return f"{at:%H:%M}" if at.date() == beside.date() else f"{at:%H:%M} on {at.day} {at:%b}"


def as_clock(value: Any) -> str:
    return clock_of(minutes_of(f"{value:%H:%M}" if isinstance(value, time) else value))


Clock = Annotated[str, BeforeValidator(as_clock), Takes(str | time)]


def by_the_clock(margin: timedelta) -> timedelta:
    """A margin that agrees with the finish beside it, which is shown without its seconds."""
    minute = timedelta(minutes=1)
    return margin if abs(margin) < minute else -(-margin // minute) * minute


def rounded(length: timedelta) -> str:
    """To the minute, where there is one."""
    seconds = length.total_seconds()
    return format_duration(round(seconds / 60) * 60 if abs(seconds) >= 60 else round(seconds))
