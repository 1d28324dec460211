"""Time zones, moments, and the periods by which history is kept.

Two aware datetimes of one zone compare by wall clock, so the repeated hour of an autumn night equals
itself. Use `instant` as the key wherever periods are compared, sorted or looked up.
"""

from calendar import monthrange
from collections.abc import Iterator
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import AfterValidator, BeforeValidator

from dqkit.core.errors import DefinitionError, suggest_names

Moment = str | date | datetime
Cycle = Literal["1h", "1d", "1w", "1mo"]
PERIOD_NAMES: dict[Cycle, str] = {"1h": "hour", "1d": "day", "1w": "week", "1mo": "month"}

_CYCLES: dict[str, Cycle] = {
    "1h": "1h", "1d": "1d", "1w": "1w", "1mo": "1mo", "7d": "1w",
    "hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "1mo",
}  # fmt: skip


def parse_cycle(every: Any) -> Cycle:
    if not isinstance(every, str) or every not in _CYCLES:
        raise DefinitionError(f"{every!r} is not a cycle. Choose 1h, 1d, 1w or 1mo.")
    return _CYCLES[every]


def machine_zone() -> str:
    from tzlocal import get_localzone_name

    return get_localzone_name() or "UTC"


def zone(name: str | None = None) -> ZoneInfo:
    """The named zone, or the machine's."""
    try:
        return ZoneInfo(str(name or machine_zone()))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = suggest_names(str(name), sorted(available_timezones()), most=3)
        raise DefinitionError(f"{name!r} is not a time zone. {hint}") from None


def moment(at: Moment | None, timezone: ZoneInfo) -> datetime:
    """`at` as an aware time in `timezone`. A naive one is read there, and None is now."""
    if at is None:
        return datetime.now(timezone)
    if isinstance(at, str):
        try:
            at = datetime.fromisoformat(at.strip())
        except ValueError:
            raise DefinitionError(f"{at!r} is not a time. Write it like 2026-03-02 06:00.") from None
    if not isinstance(at, date) or at != at:
        raise DefinitionError(f"{at!r} is not a time. Give a datetime, or text like '2026-03-02 06:00'.")
    if not isinstance(at, datetime):
        at = datetime.combine(at, time())
    aware = at if at.tzinfo else at.replace(tzinfo=timezone)
    # The way through UTC moves a time that the clocks skipped to one that exists. The calendar's
    # first and last years, which stand for "no limit", have no room for it.
    return instant(aware).astimezone(timezone) if MINYEAR < at.year < MAXYEAR else aware


def instant(at: datetime) -> datetime:
    return at.astimezone(UTC)


def stamp(period: datetime) -> int:
    """The whole seconds since 1970, under which history keeps a period."""
    return int(period.timestamp())


def period_of(at: datetime, every: Cycle) -> datetime:
    """The start of the hour, day, week (from Monday) or month that holds the aware time `at`."""
    if every == "1h":
        return at.replace(minute=0, second=0, microsecond=0)
    day = at.date()
    first = {"1d": day, "1w": day - timedelta(days=day.weekday()), "1mo": day.replace(day=1)}[every]
    return datetime.combine(first, time(), at.tzinfo)


def shift(at: datetime, every: Cycle, steps: int) -> datetime:
    """`at` moved by whole cycles: hours as they elapse, and the others by the calendar."""
    if every == "1h":
        return (instant(at) + timedelta(hours=steps)).astimezone(at.tzinfo)
    if every == "1mo":
        return add_months(at, steps)
    return at + timedelta(days=steps * (7 if every == "1w" else 1))


def periods_apart(earlier: datetime, later: datetime, every: Cycle) -> int:
    """How many steps of `shift` lead from the period of one time to that of the other."""
    first, last = period_of(earlier, every), period_of(later, every)
    if every == "1h":
        return round((instant(last) - instant(first)) / timedelta(hours=1))
    if every == "1mo":
        return (last.year - first.year) * 12 + last.month - first.month
    return (last.date() - first.date()).days // (7 if every == "1w" else 1)


def name_period(period: datetime, every: Cycle) -> str:
    return f"{period:{ {'1h': '%Y-%m-%d %H:%M', '1mo': '%Y-%m'}.get(every, '%Y-%m-%d') }}"


def is_repeated(at: datetime) -> bool:
    """Whether the clock shows this time twice, as on the night that it goes back."""
    return instant(at.replace(fold=0)) < instant(at.replace(fold=1))


def add_months(at: datetime, months: int) -> datetime:
    """A day that the month reached does not have becomes its last."""
    year, month = divmod(at.year * 12 + at.month - 1 + months, 12)
    return at.replace(year=year, month=month + 1, day=min(at.day, monthrange(year, month + 1)[1]))


def moments_between(first: datetime, last: datetime, every: Cycle) -> Iterator[datetime]:
    """`first`, and the same time in each later period up to and including that of `last`."""
    end, steps = instant(period_of(last, every)), 0
    while instant(period_of(at := shift(first, every, steps), every)) <= end:
        yield at
        steps += 1


Every = Annotated[Cycle, BeforeValidator(parse_cycle)]
ZoneName = Annotated[str, AfterValidator(lambda name: zone(name).key)]
