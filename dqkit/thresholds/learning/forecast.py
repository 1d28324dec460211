"""One-step forecasts of every point: a blend of simple robust ones, weighted by how well each has done."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dqkit.thresholds.learning.robust import Floats, fading, lags, quantile, row_medians
from dqkit.thresholds.learning.series import Season, Series

WINDOW = 7
"""The level is that of this many periods, so it moves once more than half of them have."""

_TREND_WINDOW = 21
# The last value alone, a fading mean, and a plain mean.
_LEVEL_WEIGHTS = np.stack([decay ** np.arange(WINDOW) for decay in (0.0, 0.6, 1.0)], axis=1)
_LEVEL_WEIGHTS /= _LEVEL_WEIGHTS.sum(axis=0)
_PICKINESS = 16
_HALF_LIFE = 40
_STRAIGHT = 1.7
_SMALL_COUNT = 4.0


@dataclass(frozen=True)
class SeriesForecast:
    """`actual` and `fitted` are asinh(value / knee): relative for large values, and absolute near 0."""

    knee: float
    actual: Floats
    fitted: Floats
    season: Season | None
    trend: float

    @cached_property
    def errors(self) -> Floats:
        return self.actual - self.fitted

    def value(self, scaled: float) -> float:
        return math.sinh(min(max(scaled, -300), 300)) * self.knee

    def beyond(self, scaled: float, reach: float) -> float:
        """The value `reach` away. The end of a long reach is past any error seen, and is not compounded."""
        start = self.value(scaled)
        parts = min(max(abs(reach), 1), _STRAIGHT)
        curved = self.value(scaled + reach) - start
        straight = parts * (self.value(scaled + reach / parts) - start)
        return start + min(curved, straight, key=abs)


def forecast(series: Series) -> SeriesForecast:
    knee = _knee(series)
    actual = np.arcsinh(series.values / knee)
    seasons = [None, *series.seasons]
    shapes = np.stack([_shape(actual, season) for season in seasons])
    levels, slopes = _levels(actual - shapes, series.hours)
    candidates = (levels + shapes[:, None, :]).reshape(-1, len(actual))

    misses = np.abs(actual - candidates)[:, 1:-1]
    count = misses.shape[1]
    cap = 2 * np.partition(misses, rank := int(0.9 * (count - 1)), axis=1)[:, rank].min() + 1e-3
    losses = np.minimum(misses, cap) @ fading(count, _HALF_LIFE * (4 if series.every == "1h" else 1)) + 1e-9
    best = int(losses.argmin())
    weights = (losses[best] / losses) ** _PICKINESS
    weights /= weights.sum()
    # A candidate that is blind to a closed day may do well on the others, and must not drag that one.
    fitted = candidates[best] + weights @ np.clip(candidates - candidates[best], -cap, cap)

    # A season or a trend is only named if it does clearly better than doing without.
    by_kind = losses.reshape(len(seasons), 2, -1).min(axis=2)
    chosen = int(by_kind.min(axis=1).argmin())
    if by_kind[chosen].min() > 0.95 * by_kind[0].min() or np.ptp(shapes[chosen, -count // 4 - 7 :]) < 0.02:
        chosen = 0
    trend = float(slopes[chosen]) if by_kind[chosen, 1] < 0.9 * by_kind[chosen, 0] else 0.0
    return SeriesForecast(knee, actual, fitted, seasons[chosen], trend)


def _knee(series: Series) -> float:
    """Values smaller than the noise say nothing in relative terms, and nor do those of either sign."""
    values = series.values
    if min((values < 0).mean(), (values > 0).mean()) > 0.05:
        return 2 * quantile(np.abs(values[values != 0]), 0.9)
    moves = [np.diff(values), *(values - values[season.earlier[:, 0]] for season in series.seasons)]
    noise = min(quantile(np.abs(move), 0.75) for move in moves)
    size = quantile(np.abs(values[values != 0]), 0.5)
    least = max(float(np.abs(series.known).max()) * 1e-100, _SMALL_COUNT if series.counts else 1e-300)
    return max(noise / 2, size / 50, least)


def _shape(actual: Floats, season: Season | None) -> Floats:
    """How far above or below its surroundings each point's slot has lately been."""
    if season is None:
        return np.zeros(len(actual))
    known = actual[:-1]
    width = min(season.length, len(known))
    starts = np.arange(0, len(known) - width + 1, max(1, width // 7))
    middles = np.sort(known[starts[:, None] + np.arange(width)], axis=1)[:, width // 2]
    around = np.interp(np.arange(len(actual)), starts + (width - 1) / 2, middles)
    shape = row_medians((actual - around)[season.earlier])
    return np.where(shape == shape, shape, 0.0)


def _levels(adjusted: Floats, hours: Floats) -> tuple[Floats, Floats]:
    """For each row of `adjusted`: its level forecasts, first flat and then along the trend, and its slope."""
    rows, count = adjusted.shape
    recent = lags(count, WINDOW)
    moves = np.diff(adjusted, prepend=np.nan) / np.maximum(np.diff(hours, prepend=0), 1 / 60)
    slopes = row_medians(moves.take(lags(count, _TREND_WINDOW), axis=1).reshape(-1, _TREND_WINDOW)).reshape(
        rows, count
    )
    slopes[:, :3] = 0
    flat = adjusted.take(recent, axis=1)
    windows = np.stack([flat, flat + slopes[:, :, None] * (hours[:, None] - hours[recent])], axis=1)
    middles = row_medians(windows.reshape(-1, WINDOW)).reshape(rows, 2, count)

    # The further a value lies beyond the usual distance from the median, the less it pulls.
    misses = np.abs(adjusted[:, None] - middles)[:, :, 1:-1]
    rank = int(0.75 * (count - 3) + 0.5)
    usual = 2 * np.partition(misses, rank, axis=2)[:, :, rank, None, None] + 1e-9
    offsets = windows - middles[..., None]
    offsets[np.isnan(offsets)] = 0
    pulls = offsets / np.maximum((offsets / usual) ** 2, 1)
    means = np.moveaxis(pulls @ _LEVEL_WEIGHTS, 3, 2)
    return (middles[:, :, None] + means).reshape(rows, -1, count), slopes[:, -1]
