"""The days on which a table is closed: as users name them, or as its history shows."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator

from dqkit.core.errors import DefinitionError
from dqkit.thresholds.days_off import as_holidays, days_off

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY_NAMES = {
    **{spelled: (day[:3],) for day in _WEEKDAYS for spelled in (day, day[:3], f"{day}s")},
    "weekend": ("sat", "sun"),
    "weekends": ("sat", "sun"),
}
NEVER = "never"
DAYS_AROUND = 23
_WEEK = timedelta(days=7)
_WEEKS_TO_CLOSE, _WEEKS_TO_OPEN = 2, 3
_LONGEST_BREAK = timedelta(days=16)
# The calendars that are tried on empty days which nothing else explains.
_COMMON_HOLIDAYS = "US GB-ENG DE FR CA AU CN JP IN BR ES IT NL MX KR PL SE CH SG".split()  # noqa: SIM905


def parse_closed(given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    several = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "country")
    parts = given.split(",") if isinstance(given, str) else list(given) if several else [given]
    weekdays, codes, dates = set[str](), set[str](), []
    for part in parts:
        if (word := str(part).strip().lower() if isinstance(part, str) else "?") in _WEEKDAY_NAMES:
            weekdays.update(_WEEKDAY_NAMES[word])
        elif word[:1].isdigit() or isinstance(part, date):
            dates.append(part)
        elif word not in (NEVER, ""):
            try:
                codes.add(_as_code(part))
            except DefinitionError:
                raise DefinitionError(
                    f"{str(part)[:50]!r} is not a day. Give weekdays like 'sat', a country's holidays like "
                    "'US' or 'DE-BY', dates like 2026-12-24, or 'never'."
                ) from None
    if len(weekdays) == len(_WEEKDAYS):
        raise DefinitionError("A table cannot be closed on every day of the week.")
    in_order = [day[:3] for day in _WEEKDAYS if day[:3] in weekdays]
    return (*in_order, *sorted(codes), *(as_holidays(dates) or ())) or (NEVER,)


def _as_code(part: Any) -> str:
    if not isinstance(code := as_holidays(part), str):
        raise DefinitionError("Not a code.")
    return code


ClosedDays = Annotated[tuple[str, ...] | None, BeforeValidator(parse_closed)]
"""A definition's field of weekdays, holiday codes and dates. None stands for days that are learned."""


def told_closed(closed: tuple[str, ...], day: date) -> str | None:
    """Words that continue "closed …", if the day is one of those named."""
    listed, codes = _listed(closed)
    if _WEEKDAYS[day.weekday()][:3] in listed:
        return _on_weekday(day)
    if day.isoformat() in listed:
        return f"on {day}"
    return next((f"on holidays ({code})" for code in codes if day in days_off(code)), None)


@lru_cache(maxsize=64)
def _listed(closed: tuple[str, ...]) -> tuple[frozenset[str], list[str]]:
    return frozenset(closed), [each for each in closed if each[0].isupper()]


Filled = Mapping[datetime, bool]
"""Whether each day or hour had rows, by its start on the wall clock."""


@dataclass
class LearnedCalendar:
    """A weekday, or an hour of the week, is closed if it was empty from the start, and until it fills.

    One that has been open never closes by itself, or an outage that came every Sunday would pass.
    `around` looks at the table itself in the weeks on either side, while the record is too short.
    """

    record: Filled
    around: Callable[[list[datetime]], Filled] | None = None
    hourly: bool = False

    def __post_init__(self) -> None:
        self._evidence = _Evidence(self.record)

    def closed(self, at: datetime, empty: bool = True) -> str | None:
        """Words that continue "closed …". Only what came before `at` counts, unless that is too little."""
        seen = [filled for time, filled in self._evidence.like(at) if time < at]
        young = any(at - weeks * _WEEK not in self.record for weeks in range(1, _WEEKS_TO_CLOSE + 2))
        if empty and self.around and young and len(seen) < _WEEKS_TO_CLOSE and not any(seen):
            earlier = {time: filled for time, filled in self.record.items() if time < at}
            near = _Evidence({**self.around(_times_around(at, self.hourly)), **earlier})
            seen = [filled for time, filled in near.like(at) if time != at]
        if _stays_closed(seen):
            return _on_weekday(at) + f" at {at:%H:%M}" * self.hourly
        return self._holiday(at) if empty else None

    def _holiday(self, at: datetime) -> str | None:
        """The same date was empty a year ago, or the empty days so far were one country's holidays."""
        if (at.month, at.day) != (2, 29) and self._evidence.is_break(at.replace(year=at.year - 1)):
            return "on this date, as a year ago"
        settled = self._evidence.last_filled(at)
        weekly = [
            _stays_closed([f for t, f in self._evidence.like(at - timedelta(n)) if t < settled])
            for n in range(7)
        ]
        days = {
            time.date(): filled
            for time, filled in self._evidence.by_hour.get(at.hour, ())
            if time < settled and not weekly[(at - time).days % 7]
        }
        if list(days.values()).count(False) < 2:
            return None
        for code in _COMMON_HOLIDAYS:
            if at.date() in (holidays := days_off(code)):
                empty = [not filled for day, filled in days.items() if day in holidays and day.weekday() < 5]
                if sum(empty) >= max(2, 0.7 * len(empty)):
                    return f"on holidays ({code})"
        return None


class _Evidence:
    """An empty period only tells of a habit if the table had rows soon before and soon after."""

    def __init__(self, record: Filled) -> None:
        self._record, self._filled = record, sorted(time for time, filled in record.items() if filled)
        self._slots: dict[tuple[int, int], list[tuple[datetime, bool]]] = {}
        self.by_hour: dict[int, list[tuple[datetime, bool]]] = {}
        for time in sorted(record):
            if record[time] or self.is_break(time):
                self.by_hour.setdefault(time.hour, []).append((time, record[time]))
            if record[time] or self.is_break(time, _WEEK):
                self._slots.setdefault((time.weekday(), time.hour), []).append((time, record[time]))

    def like(self, at: datetime) -> list[tuple[datetime, bool]]:
        return self._slots.get((at.weekday(), at.hour), [])

    def last_filled(self, at: datetime) -> datetime:
        before = bisect_left(self._filled, at)
        return self._filled[before - 1] if before else datetime.min

    def is_break(self, time: datetime, longest: timedelta = _LONGEST_BREAK) -> bool:
        after = bisect_left(self._filled, time)
        if self._record.get(time) is not False or not 0 < after < len(self._filled):
            return False
        return self._filled[after] - self._filled[after - 1] <= longest


def _times_around(at: datetime, hourly: bool) -> list[datetime]:
    """The same time on each day nearby and, as a night hour may never have rows, each noon."""
    days = [at + timedelta(days) for days in range(-DAYS_AROUND, DAYS_AROUND + 1)]
    return sorted({*days, *(day.replace(hour=12) for day in days if hourly)})


def _stays_closed(filled: list[bool]) -> bool:
    first = filled[: _WEEKS_TO_CLOSE + 1]
    if first.count(False) < _WEEKS_TO_CLOSE or first[0]:
        return False
    return bytes([True] * _WEEKS_TO_OPEN) not in bytes(filled) and 2 * sum(filled) < len(filled)


def _on_weekday(day: date) -> str:
    return f"on {_WEEKDAYS[day.weekday()].title()}s"
