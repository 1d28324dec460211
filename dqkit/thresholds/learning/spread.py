"""How far from its forecast a healthy value may lie, judged by the forecast's past errors."""

import math
from dataclasses import dataclass

import numpy as np

from dqkit.thresholds.learning.forecast import WINDOW, SeriesForecast
from dqkit.thresholds.learning.robust import Floats, fading, quantile
from dqkit.thresholds.learning.series import HOURS, Series

# The band's reach in typical errors. For normal noise, one is about 1.15 standard deviations.
_BELOW, _ABOVE = 3.5, 4.0
# Steady metrics have the heaviest tails, so their bands reach this many errors, up to this relative change.
_STEADY_REACH, _STEADY_CHANGE = 12.0, 0.12
_LEAST_CHANGE = 0.01
# In upper quartiles of the errors: seldom noise, and an incident that says nothing about noise.
_NOTABLE, _INCIDENT = 3.0, 10.0
_HALF_LIFE = 7
_CARRY = 1.5
_NEARLY_DOUBLE, _CLEAR, _ENOUGH_TO_CAP = math.log(1.7), math.log(1.5), 28
_TRIPLE = math.log(3)


@dataclass(frozen=True, slots=True)
class Spread:
    """Distances on the forecast's scale. An error past `notable` is seldom noise."""

    below: float
    above: float
    notable: float


def spread(series: Series, fit: SeriesForecast) -> Spread:
    errors = _as_in_last_slot(series, fit.errors[1:-1])
    quartile = quantile(np.abs(errors), 0.75)
    notable = max(_NOTABLE * quartile, _LEAST_CHANGE)
    ordinary = errors[np.abs(errors) <= max(_INCIDENT * quartile, _STEADY_CHANGE)]
    sizes = np.minimum(np.abs(ordinary), max(notable, _STEADY_CHANGE))
    weights = fading(len(sizes), _HALF_LIFE)
    lately, overall = float(sizes @ weights / weights.sum()), float(sizes.mean())

    silence = float(series.hours[-1] - max(series.hours[-2], series.heard)) / HOURS[series.every]
    doubt = (1 + (WINDOW / len(errors)) ** 1.5) * max(1, silence / (3 * WINDOW)) ** 0.25
    drift = abs(fit.trend) * max(silence - 1, 0) * HOURS[series.every]
    latest = [float(errors[-1])]
    if series.seasons:
        latest.append(float(fit.errors[series.seasons[-1].earlier[-1, 0]]))

    def reach(side: int, multiple: float) -> float:
        typical = math.sqrt(lately * max(quantile(side * ordinary, 0.95), overall))
        steady = min(_STEADY_REACH * typical, _STEADY_CHANGE)
        usual = max(math.hypot(doubt * multiple * typical, steady), _LEAST_CHANGE)
        # A double or half load must show wherever the past has stayed clear of one.
        if series.counts and len(errors) >= _ENOUGH_TO_CAP and quantile(side * ordinary, 0.98) < _CLEAR:
            usual = min(usual, _NEARLY_DOUBLE)
        # A move that has just begun often goes on, but one that was critical must not excuse the next.
        begun = [side * error for error in latest if notable < side * error < min(2 * usual, _TRIPLE)]
        return usual + min(_CARRY * max(begun, default=0), usual) + drift / 2

    return Spread(reach(-1, _BELOW), reach(1, _ABOVE), notable)


def _as_in_last_slot(series: Series, errors: Floats) -> Floats:
    """Some hours or weekdays are noisier than others, so restate each error at the judged one's scale."""
    if not series.seasons:
        return errors
    slots, last = series.seasons[0].slots[1:-1], series.seasons[0].slots[-1]
    sizes = np.minimum(np.abs(errors), max(2 * quantile(np.abs(errors), 0.85), _STEADY_CHANGE))
    # Each slot counts a few errors of average size besides its own, or a short history would mislead.
    noise = (np.bincount(slots, sizes, 24) + 8 * sizes.mean() + 1e-4) / (np.bincount(slots, minlength=24) + 8)
    restated: Floats = errors * (noise[last] / noise[slots])
    return restated
