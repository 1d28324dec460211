"""A metric's history as arrays, on the wall clock, with the period to be judged as the last point."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

import numpy as np

from dqkit.core.periods import Cycle
from dqkit.thresholds.base import MANY_ROWS
from dqkit.thresholds.learning.robust import Flags, Floats, Ints, lags_within, quantile

_EPOCH = date(1970, 1, 1).toordinal()
HOURS: dict[Cycle, int] = {"1h": 1, "1d": 24, "1w": 168, "1mo": 730}
_OUTAGE = 4
_LARGEST = 1e150
_BRIEF_HOURS = 6 * 24
_MOST_SET_ASIDE = 1_680
OFTEN, HABIT = 0.4, 3
"""A metric that is 0 in more than this share of its periods has a habit once it has left 0 so many times."""


def _wall_hours(times: Iterable[datetime]) -> Floats:
    """Hours since 1970 as the clock reads them, with an autumn night's repeated hour just after its twin."""
    seconds = [
        at.toordinal() * 86_400 + at.hour * 3_600 + at.minute * 60 + at.second + at.fold for at in times
    ]
    hours: Floats = np.array(seconds, dtype=float) / 3_600 - _EPOCH * 24
    return hours


@dataclass(frozen=True)
class Season:
    """Points of one slot are alike. `length` is the number of points in which all slots come round."""

    name: str
    slots: Ints
    length: int

    @cached_property
    def earlier(self) -> Ints:
        """For each point, the last few of its slot."""
        return lags_within(self.slots, 6)


@dataclass(frozen=True)
class Series:
    """The last value is NaN, so index -1 also serves for a point that does not exist."""

    hours: Floats
    values: Floats
    every: Cycle
    heard: float = -np.inf
    """The hour of the last period that was on record, but critical."""

    @classmethod
    def of(cls, times: Sequence[datetime], values: Sequence[Any], at: datetime, every: Cycle) -> "Series":
        """From sorted times before `at`. Values that are missing or infinite are left out."""
        series = cls(_wall_hours([*times, at]), np.array([*values, np.nan], dtype=float), every)
        kept = np.abs(series.values) < _LARGEST
        kept[-1] = True
        return series.only(kept)

    def only(self, kept: Flags) -> "Series":
        return self if kept.all() else replace(self, hours=self.hours[kept], values=self.values[kept])

    def with_patterns_in(self, set_aside: Sequence[tuple[datetime, Any]], largest_burst: float) -> "Series":
        """Critical periods are no level, but a pattern can only be learned from the times that it surprised.

        So those that are over count if they came before the seasons had gone round once. Brief ones also
        count if they fell on this part of the month at least twice, or are the bursts of a metric at rest.
        """
        if not set_aside or not len(self.known):
            return self
        times, values = zip(*set_aside[-_MOST_SET_ASIDE:], strict=True)
        aside = Series(
            np.append(_wall_hours(times), self.hours[-1]), np.array([*values, np.nan], float), self.every
        )
        over = (
            (self.hours[0] < aside.hours) & (aside.hours < self.hours[-2]) & (np.abs(aside.values) < _LARGEST)
        )
        first_round = HOURS[self.every] * (self.seasons[-1].length if self.seasons else 0)
        following = np.clip(np.searchsorted(self.hours, aside.hours), 1, len(self.hours) - 1)
        brief = self.hours[following] - self.hours[following - 1] <= max(_BRIEF_HOURS, 2 * HOURS[self.every])
        monthly = over & brief & aside.same_part_of_month() & (aside.values != 0)
        if len(set(aside.months[monthly].tolist())) < 2:
            monthly[:] = False
        rest = float(
            self.known[-1] > 0.5 > largest_burst and self.known.max() == 1
        )  # as a share may, at 100%
        at_rest = self.values == rest
        bursts = over & brief & (at_rest[following - 1] | at_rest[following])
        bursts &= np.abs(aside.values - rest) <= largest_burst
        if at_rest.mean() <= OFTEN or len(set(following[bursts].tolist())) < HABIT:
            bursts[:] = False
        kept = monthly | bursts | (over & (aside.hours < self.hours[0] + first_round))
        hours = np.concatenate([aside.hours[kept], self.hours])
        order = np.argsort(hours, kind="stable")
        merged = np.concatenate([aside.values[kept], self.values])[order]
        return Series(hours[order], merged, self.every, float(aside.hours[-2]))

    def without_early_outages(self) -> "Series":
        """An empty period in the first week would pass for the habit of its weekday or hour."""
        if quantile(self.values[self.values > 0], 0) < MANY_ROWS:
            return self
        return self.only((self.values != 0) | (self.hours >= self.hours[0] + HOURS["1w"]))

    def same_part_of_month(self) -> Flags:
        if self.every == "1mo":
            return np.zeros(len(self.days), dtype=bool)
        since, until = self.month_edges
        edge = 7 if self.every == "1w" else 3
        near = [distance < edge for distance in (since, until) if distance[-1] < edge]
        same: Flags = self.same_hour & (near[0] if near else since == since[-1])
        return same

    @cached_property
    def month_edges(self) -> tuple[Ints, Ints]:
        """The days since the month's first, and until its last."""
        month = self.months.astype("datetime64[M]")
        first, following = (
            each.astype("datetime64[D]").astype(np.int64) for each in (month, month + np.timedelta64(1, "M"))
        )
        return self.days - first, following - self.days - 1

    @property
    def known(self) -> Floats:
        return self.values[:-1]

    @cached_property
    def days(self) -> Ints:
        return np.floor(self.hours / 24).astype(np.int64)

    @cached_property
    def weekdays(self) -> Ints:
        return (self.days + 3) % 7

    @cached_property
    def months(self) -> Ints:
        return self.days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)

    @cached_property
    def hour_of_day(self) -> Ints:
        return (self.hours - self.days * 24).astype(np.int64) * (self.every == "1h")

    @cached_property
    def same_hour(self) -> Flags:
        same: Flags = self.hour_of_day == self.hour_of_day[-1]
        return same

    @property
    def today(self) -> date:
        return date.fromordinal(_EPOCH + int(self.days[-1]))

    @cached_property
    def seasons(self) -> list[Season]:
        """The seasons that this cycle can have, from the shortest to the longest."""
        if self.every == "1w":
            return []
        if self.every == "1mo":
            return [Season("yearly", self.months % 12, 12)]
        if self.every == "1d":
            return [Season("weekly", self.weekdays, 7)]
        return [
            Season("hour-of-day", self.hour_of_day, 24),
            Season("workday or weekend hour", self.hour_of_day + 24 * (self.weekdays > 4), 168),
            Season("hour-of-week", self.hour_of_day + 24 * self.weekdays, 168),
        ]

    @cached_property
    def counts(self) -> bool:
        """Whether the metric moves in whole numbers."""
        return bool((self.known == np.rint(self.known)).mean() > 0.9)

    def on(self, dates: Container[date] | None) -> Flags:
        """The hours or days that fall on one of these dates."""
        if dates is None or self.every not in ("1h", "1d"):
            return np.zeros(len(self.days), dtype=bool)
        days = [day for day in set(self.days.tolist()) if date.fromordinal(_EPOCH + day) in dates]
        return np.isin(self.days, days)

    def outages(self) -> Flags:
        """Runs of zeros in slots that had none. They are long enough to be taken for a new level."""
        zero = self.values == 0
        if zero.sum() < _OUTAGE or not self.seasons:
            return np.zeros(len(zero), dtype=bool)
        earlier = self.seasons[-1].earlier[:, :3]
        new = zero & (earlier[:, 0] >= 0) & ~zero[earlier].any(axis=1)
        run = np.ones(_OUTAGE)
        starts = np.convolve(new, run, "valid") == _OUTAGE
        within: Flags = np.convolve(starts, run) > 0
        return within
