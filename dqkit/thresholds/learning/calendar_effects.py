"""What the date adds to a forecast: month edges, holidays, and what happened a year ago."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dqkit.thresholds.learning.forecast import SeriesForecast
from dqkit.thresholds.learning.robust import Flags, Floats, quantile
from dqkit.thresholds.learning.series import OFTEN, Series

_MONDAY, _FRIDAY = 0, 4
_BY_CHANCE = 0.003


@dataclass(frozen=True, slots=True)
class Effect:
    """Offsets on the forecast's scale: of the expected value, and of the two ends of the band."""

    words: str = ""
    expected: float = 0.0
    low: float = 0.0
    high: float = 0.0
    may_be_closed: bool = False


def recurring(series: Series, fit: SeriesForecast, notable: float) -> Effect | None:
    """An error that the forecast has made on nearly every recent occasion like this one."""
    closed = (series.values == 0) & (np.abs(fit.errors) <= notable) & (fit.season is not None)
    for words, members, enough in _occasions(series, fit):
        errors = fit.errors[1:-1][(members & ~closed)[1:-1]][-5:]
        if not members[-1] or len(errors) < enough:
            continue
        side = np.sign(quantile(errors, 0.5))
        agreeing = errors[side * errors > 1.2 * notable / math.sqrt(len(errors))]
        if len(agreeing) < len(errors) - (len(errors) > 3):
            continue
        middle = float(np.median(agreeing))
        # The bursts of a metric that is often 0 will fall on the same day of two months by luck.
        idle = float((series.known == 0).mean())
        lucky = idle > OFTEN and not fit.season and (1 - idle) ** len(agreeing) > _BY_CHANCE
        if len(agreeing) == 1 or lucky:
            return _allowance(words, middle)
        doubt = max(2 * quantile(np.abs(agreeing - middle), 0.5), abs(middle) / 30)
        return Effect(words, middle, middle - doubt, middle + doubt)
    return None


def yearly(series: Series, fit: SeriesForecast, notable: float) -> Effect | None:
    """Room for holidays that nobody named. One year is thin evidence, so it is little more than a weekend."""
    today = series.today
    leap_day = (today.month, today.day) == (2, 29)
    anniversary = (today - today.replace(year=today.year - 1, day=today.day - leap_day)).days
    ago = series.days[-1] - series.days
    errors = fit.errors[(ago == 52 * 7) | (ago == anniversary)]
    quietest, busiest = _week_range(series, fit)
    offsets = np.clip(
        errors[np.abs(errors) > notable], quietest - 2 * notable, busiest + 2 * notable
    ).tolist()
    if quietest < busiest and not (1, 1) < (today.month, today.day) < (12, 24):
        return _allowance("the turn of the year", quietest, busiest, *offsets)
    return _allowance("this time last year", *offsets) if offsets else None


def holiday(whole: Series, days_off: Flags, ordinary: Series, fit: SeriesForecast) -> Effect:
    """Holidays differ, and some are worked, so the band spans an ordinary day and what earlier ones did."""
    slots = whole.seasons[-1].slots
    actual = np.arcsinh(whole.values / fit.knee)
    offsets = []
    for index in np.flatnonzero((days_off & whole.same_hour)[:-1])[-20:]:
        alike = actual[:index][((slots == slots[index]) & ~days_off)[:index]][-3:]
        if len(alike):
            offsets.append(float(actual[index]) - quantile(alike, 0.5))
    if len(offsets) < 2:
        room = _allowance("a holiday, with too few to learn from", -fit.fitted[-1], math.log(2), *offsets)
        return replace(room, may_be_closed=True)
    low, middle, high = (quantile(np.array(offsets), share) for share in (0.1, 0.5, 0.9))
    return Effect("a holiday", middle, min(low, _week_range(ordinary, fit)[0]), max(high, 0.0), True)


def _allowance(words: str, *offsets: float) -> Effect:
    """Room for these offsets, without expecting them."""
    return Effect(words, 0.0, min(0.0, *offsets), max(0.0, *offsets))


def _occasions(series: Series, fit: SeriesForecast) -> Iterator[tuple[str, Flags, int]]:
    """Kinds of period, each with the number of earlier ones that it takes to count."""
    if series.every == "1mo":
        return
    since, until = series.month_edges
    if series.every == "1w":
        yield "the month's end", until < 7, 2
        yield "the month's start", (until < 6) | (since == 0), 2
        return
    hour, weekdays = series.same_hour, series.weekdays
    for words, distance, nearest in (
        ("the month's end", until, _FRIDAY),
        ("the month's start", since, _MONDAY),
    ):
        if distance[-1] < 3:
            by_date = hour & (distance == 0)
            by_workday = (by_date & (weekdays <= _FRIDAY)) | (hour & (distance < 3) & (weekdays == nearest))
            yield words, max(by_date, by_workday, key=lambda members: _strength(fit.errors[members])), 1
    if 0 < until[-1] < 3:
        yield "the month's end", hour & (until == until[-1]), 2
    if 0 < since[-1] < 28:
        yield f"day {since[-1] + 1} of the month", hour & (since == since[-1]), 2
    if fit.season is not series.seasons[-1]:
        yield "this time of the week", hour & (weekdays == weekdays[-1]), 2


def _strength(errors: Floats) -> float:
    known = errors[errors == errors]
    return abs(float(known.sum())) / max(len(known), 1)


def _week_range(series: Series, fit: SeriesForecast) -> tuple[float, float]:
    """The offsets of the quietest and the busiest day of the last week, at this hour."""
    if series.every == "1mo" or fit.season is None:
        return 0.0, 0.0
    week = fit.fitted[1:][series.same_hour[1:]][-7:] - fit.fitted[-1]
    return float(week.min()), float(week.max())
