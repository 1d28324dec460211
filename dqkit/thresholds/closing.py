"""The days and hours on which a table is closed, as its history shows."""

import warnings
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta

from dqkit.thresholds.days_off import days_off, on_weekday

DAYS_AROUND = 23
_WEEK = timedelta(days=7)
_WEEKS_TO_CLOSE, _WEEKS_TO_OPEN = 2, 3
_MOST_HOLIDAYS = 0.1
_LONGEST_BREAK = timedelta(days=16)
# The calendars that are tried on empty days which nothing else explains.
_COMMON_HOLIDAYS = "US GB-ENG DE FR CA AU CN JP IN BR ES IT NL MX KR PL SE CH SG".split()  # noqa: SIM905


Filled = Mapping[datetime, bool]
"""Whether each day or hour had rows, by its start on the wall clock."""


class LearnedCalendar:
    """A weekday, or an hour of the week, is closed if it was empty from the start, and until it fills.

    One that has been open never closes by itself, or an outage that came every Sunday would pass.
    `around` says whether the table itself has rows at some rising times, where the record is too short.
    """

    def __init__(
        self, record: Filled, around: Callable[[list[datetime]], Filled] | None = None, hourly: bool = False
    ) -> None:
        self._record, self._around, self._hourly = dict(record), around, hourly
        self._times, self._evidence = sorted(record), _Evidence()

    def add(self, start: datetime, filled: bool) -> None:
        if start not in self._record:
            insort(self._times, start)
        if self._record.get(start) != filled and bisect_left(self._times, start) < self._evidence.count:
            self._evidence = _Evidence()
        self._record[start] = filled

    def closed(self, at: datetime, empty: bool = True) -> str | None:
        """Words that continue "closed …". Only what came before `at` counts, unless that is too little."""
        end = bisect_left(self._times, at)
        if end < self._evidence.count:
            self._evidence = _Evidence()
        for time in self._times[self._evidence.count : end]:
            self._evidence.add(time, self._record[time])
        seen = list(self._evidence.like(at).values())
        young = any(at - weeks * _WEEK not in self._record for weeks in range(1, _WEEKS_TO_CLOSE + 2))
        if empty and self._around and young and len(seen) < _WEEKS_TO_CLOSE and not any(seen):
            near, found = _Evidence(), self._around(_times_around(at, self._hourly))
            for time in sorted(found):
                near.add(time, self._record.get(time, found[time]) if time < at else found[time])
            seen = [filled for time, filled in near.like(at).items() if time != at]
        if _stays_closed(seen) and not (empty and self._was_open_before_the_record(at)):
            return on_weekday(at) + f" at {at:%H:%M}" * self._hourly
        return self._holiday(at) if empty else None

    def _was_open_before_the_record(self, at: datetime) -> bool:
        """A table may be older than its monitor, and the first weeks on record an outage."""
        if not self._around:
            return False
        first = next(iter(self._evidence.like(at)), at)
        before = [first - weeks * _WEEK for weeks in range(_WEEKS_TO_OPEN, 0, -1)]
        found = self._around(before)
        return sum(found.get(time, False) for time in before) > _WEEKS_TO_OPEN / 2

    def _holiday(self, at: datetime) -> str | None:
        """The same date was empty in past years, or the empty days so far were one country's holidays."""
        week = (at - timedelta(back) for back in range(7))
        shut = {day.weekday() for day in week if _stays_closed(list(self._evidence.like(day).values()))}
        days = {
            day: filled
            for day, filled in self._evidence.by_hour[at.hour].items()
            if day.weekday() not in shut
        }
        empty = [day for day, filled in days.items() if not filled]
        # Where periods are often empty, that one of them was a holiday means nothing.
        if len(empty) > max(3, _MOST_HOLIDAYS * len(days)):
            return None
        # One empty year may have been an outage, except in the week when so many close.
        years = 2 if (1, 1) < (at.month, at.day) < (12, 24) else 1
        ago = {at.year - day.year for day in empty if (day.month, day.day) == (at.month, at.day)}
        if ago >= {1, years}:
            return "on this date, as a year ago"
        # Nobody asked for these calendars, so their warnings about years that they lack are for nobody.
        with warnings.catch_warnings(action="ignore"):
            for code in _COMMON_HOLIDAYS if len(empty) >= 2 else ():
                if at.date() in (holidays := days_off(code)):
                    kept = [
                        not filled for day, filled in days.items() if day in holidays and day.weekday() < 5
                    ]
                    if sum(kept) >= max(2, 0.7 * len(kept)):
                        return f"on holidays ({code})"
        return None


class _Evidence:
    """Periods in order. An empty one only tells of a habit if there were rows soon before and after."""

    def __init__(self) -> None:
        self.count = 0
        self.by_hour = defaultdict[int, dict[date, bool]](dict)
        self._slots = defaultdict[tuple[int, int], dict[datetime, bool]](dict)
        self._last_filled, self._empty_since = datetime.min, list[datetime]()

    def add(self, time: datetime, filled: bool) -> None:
        self.count += 1
        if not filled:
            self._empty_since.append(time)
            return
        pause = time - self._last_filled
        for each in [*self._empty_since, time] if pause <= _LONGEST_BREAK else [time]:
            self.by_hour[each.hour][each.date()] = each == time
            if each == time or pause <= _WEEK:
                self.like(each)[each] = each == time
        self._last_filled, self._empty_since = time, []

    def like(self, at: datetime) -> dict[datetime, bool]:
        return self._slots[at.weekday(), at.hour]


def _times_around(at: datetime, hourly: bool) -> list[datetime]:
    """The same time on each day nearby and, as a night hour may never have rows, each noon."""
    days = [at + timedelta(days) for days in range(-DAYS_AROUND, DAYS_AROUND + 1)]
    return sorted({*days, *(day.replace(hour=12) for day in days if hourly)})


def _stays_closed(filled: list[bool]) -> bool:
    first = filled[: _WEEKS_TO_CLOSE + 1]
    if first.count(False) < _WEEKS_TO_CLOSE or first[0]:
        return False
    lead = filled.count(False) - filled.count(True)
    return bytes([True] * _WEEKS_TO_OPEN) not in bytes(filled) and lead >= _WEEKS_TO_CLOSE
