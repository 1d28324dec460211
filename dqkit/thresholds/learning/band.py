"""From a history to the band that its next value should lie in."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from dqkit.core.numbers import Unit
from dqkit.thresholds.base import Band
from dqkit.thresholds.learning.calendar_effects import Effect, holiday, recurring, yearly
from dqkit.thresholds.learning.forecast import WINDOW, SeriesForecast, forecast
from dqkit.thresholds.learning.robust import Floats, quantile
from dqkit.thresholds.learning.series import HABIT, OFTEN, Series
from dqkit.thresholds.learning.spread import spread

_BEST_AT_ZERO = (Unit.SHARE, Unit.VIOLATIONS)


def learn(series: Series, unit: Unit, width: float, holidays: Container[date] | None) -> Band | None:
    """`width` multiplies the band's reach. There is no band until a level can be measured."""
    if len(series.known) < WINDOW:
        return None
    # From 99.9% to 99% is a small change of a share, but the rest has grown tenfold.
    by_rest = unit is Unit.SHARE and quantile(series.values, 0.5) > 0.5
    whole = replace(series, values=1 - series.values) if by_rest else series
    days_off = whole.on(holidays)
    kept = ~days_off if unit in _BEST_AT_ZERO else ~(days_off | whole.outages())
    kept[-1] = True
    ordinary = whole.only(kept) if kept.sum() > WINDOW else whole

    fit = forecast(ordinary)
    reach = spread(ordinary, fit)
    if days_off[-1]:
        effect = holiday(whole, days_off, ordinary, fit)
    else:
        effect = recurring(ordinary, fit, reach.notable) or yearly(ordinary, fit, reach.notable) or Effect()
    ends = _Ends(ordinary, fit, effect, unit, width, width * reach.below, width * reach.above).all()
    if by_rest:
        ends = [round(1 - end, 15) for end in reversed(ends)]
    critical_low, *passing, critical_high = ends
    least = 0.0 if series.known.min() >= 0 else -math.inf
    most = 1.0 if unit is Unit.SHARE and series.known.max() <= 1 else math.inf
    low, expected, high = (min(max(least, end), most) for end in passing)
    if most == 1 and (room := 1 - max(quantile(series.values, 0.98), expected)) > 0:
        # Likewise a share that never takes in all rows must not be able to, as when a column is all missing.
        high, critical_high = min(high, 1 - room / 3), min(critical_high, 1 - room / 10)
    if most == 1 and by_rest and (room := min(quantile(series.values, 0.02), expected)) > 0:
        low, critical_low = max(low, room / 3), max(critical_low, room / 10)
    return Band(low, expected, high, critical_low, critical_high, _basis(fit, effect, by_rest))


@dataclass(frozen=True)
class _Ends:
    """The band in the metric's own unit, with what a symmetric error cannot say of zeros and counts."""

    series: Series
    fit: SeriesForecast
    effect: Effect
    unit: Unit
    width: float
    below: float
    above: float

    def all(self) -> list[float]:
        """From the critical low end, through the expected value, to the critical high end."""
        step = 1.0 if self.series.counts and self.unit is not Unit.SHARE else 0.0
        if not self.series.known.any():
            return [-step, 0.0, 0.0, 0.0, 0.01 if self.unit is Unit.SHARE else step]
        expected = self.fit.value(self.fit.fitted[-1] + self.effect.expected)
        low, high = self._passing(expected, step)
        critical_low = min(low * (low / expected) if low > 0 else 2 * low - expected, low - step)
        # A band that reaches past twice the expected value is wide enough already.
        critical_high = high + max(high / 2 if 0 <= 2 * expected < high else high - expected, step)
        # The return from a few bad periods is worth a warning, but must not block.
        before = quantile(self._alike()[-3 if self.fit.season else -3 * WINDOW :], 0.5)
        if not (low <= before <= high or self.fit.trend or self.effect.expected):
            earlier_low, earlier_high = self._around(np.array([before]))
            critical_low, critical_high = min(critical_low, earlier_low), max(critical_high, earlier_high)
        critical_low = max(critical_low, self._floor(expected, step) / 10)
        return [critical_low, low, expected, high, critical_high]

    def _passing(self, expected: float, step: float) -> tuple[float, float]:
        series, centre = self.series, self.fit.fitted[-1]
        ranges = [
            (
                self.fit.beyond(centre + self.effect.low, -self.below),
                self.fit.beyond(centre + self.effect.high, self.above),
            )
        ]
        for season in series.seasons[::2]:
            # Until a season has come round a few times, its slot may well do again what it did before.
            seen = series.values[season.earlier[-1, :3]]
            young = np.isnan(seen[-1]) or len(series.known) < series.seasons[-1].length
            if young and not np.isnan(seen[0]):
                ranges.append(self._around(seen[seen == seen]))
        alike = self._alike()
        if (alike == 0).sum() > OFTEN * len(alike) and (self.fit.season or not self.effect.expected):
            ranges.append((0 - self._occasional(-alike), self._occasional(alike)))
        moves = np.abs(np.diff(series.known))
        if step and (small := moves[(moves > 0) & (moves <= 2)]).size:
            ranges.append((expected - float(small.min()) - 0.5, expected + float(small.min()) + 0.5))
        low, high = min(each[0] for each in ranges), max(each[1] for each in ranges)
        return max(low, self._floor(expected, step)), high

    def _floor(self, expected: float, step: float) -> float:
        """However noisy a metric is, if it never comes near 0 then an empty load is news."""
        least = min(quantile(self.series.values[self.series.same_hour], 0.02), expected)
        if self.unit in _BEST_AT_ZERO or self.effect.may_be_closed or least <= 3 * step:
            return -math.inf
        if not step and least < expected / 20:
            return -math.inf
        return least / (self.width * (10 if self.effect.words or least < expected / 5 else 3))

    def _around(self, values: Floats) -> tuple[float, float]:
        scaled = np.arcsinh(values / self.fit.knee)
        return self.fit.beyond(scaled.min(), -self.below), self.fit.beyond(scaled.max(), self.above)

    def _alike(self) -> Floats:
        season = self.fit.season
        return self.series.known[(season.slots == season.slots[-1])[:-1]] if season else self.series.known

    def _occasional(self, values: Floats) -> float:
        """The most for a metric that is often 0, provided its other values are too many to be incidents."""
        sizes = np.log(values[values > 0])
        if len(sizes) < max(HABIT, 0.05 * len(values)):
            return 0.0
        middle = quantile(sizes, 0.5)
        reach = min(max(2.5 * (quantile(sizes, 0.8) - middle), math.log(3)), math.log(20))
        return math.exp(middle + self.width * reach)


def _basis(fit: SeriesForecast, effect: Effect, by_rest: bool) -> str:
    parts = ["the recent level"]
    if fit.trend:
        parts.append(f"a {'rising' if (fit.trend > 0) != by_rest else 'falling'} trend")
    if fit.season:
        parts.append(f"the {fit.season.name} pattern")
    listed = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    return listed + (f", allowing for {effect.words}" if effect.words else "")
