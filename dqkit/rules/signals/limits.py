"""Each signal's usual range, for all signals at once. A row is a period, and a column is a signal."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from dqkit.rules.signals.catalogue import ROWS, Key, signal_of
from dqkit.thresholds.learning.robust import Flags, Floats, Ints

REACH = 4.0
"""In robust standard deviations."""
BEYOND = 1.6
"""A limit also lies this many times as far out as the most unusual period on record."""
LEAST_PERIODS = 7
_DOUBLE_AT = 11
"""With this few periods to learn from, the limits reach twice as far."""
_UNHEARD_OF = 1e-6
_PRIOR_ROWS = 10
_SPOTLESS, _STRAY_ROWS = 20, 2.5


class SignalLayout:
    """What is known of each signal, as arrays."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self.keys = keys
        self.place = {key: place for place, key in enumerate(keys)}
        by_column = groupby(keys, lambda key: key[0])
        self.names = [[column, [name for _, name in own]] for column, own in by_column]
        signals = [signal_of(name) for _, name in keys]
        self.judged = np.array([bool(each.says) for each in signals])
        self.share = np.array([each.scale == "share" for each in signals])
        self.timed = np.array([each.scale == "hours" for each in signals])
        self.rises = np.array([each.rises for each in signals])
        self.dirt = np.array([each.dirt for each in signals])
        self.mix = np.array([each.mix for each in signals])
        self.least = np.array([each.least for each in signals])
        self.spread = np.array([each.spread for each in signals], float)
        self.segment = np.array([name.startswith("=") for _, name in keys])
        self.missing, self.commonest, self.size = map(self._named, ("missing", "commonest", "size"))
        among = np.array([each.among for each in signals])
        self._missing = np.where(among == "rows", -1, self.sibling("missing"))
        self._zeros = np.where(among == "nonzero", self.sibling("zeros"), -1)
        self._deviation = self.sibling("size_spread")[self.size]

    def sibling(self, name: str) -> Ints:
        """For each signal, the place of its column's signal of this name, or -1."""
        return np.array([self.place.get((column, name), -1) for column, _ in self.keys])

    def rows_behind(self, values: Floats) -> Floats:
        rows = values[:, [self.place[ROWS]]]
        behind: Floats = rows * (1 - _picked(values, self._missing)) * (1 - _picked(values, self._zeros))
        return np.maximum(behind, 1)

    def variance_within(self, values: Floats) -> Floats:
        """Of one row. A table of a row or two a period has only the variance between periods."""
        variance = self.spread.copy()
        measured = quantiles(_picked(values, self._deviation), 0.75) ** 2
        variance[self.size] = np.maximum(variance[self.size], measured)
        single = np.median(values[:, self.place[ROWS]]) < 3
        return np.where(single & ~self.share, 0, variance)

    def _named(self, name: str) -> Flags:
        return np.array([each == name for _, each in self.keys])


layout_of = lru_cache(maxsize=32)(SignalLayout)


@dataclass(frozen=True)
class Limits:
    """`low` to `high` passes, and past the critical ends is critical. All are NaN with too little history.

    `unheard_of` marks a segment that is gone, or a column that is stuck or empty, against all odds.
    """

    usual: Floats
    low: Floats
    high: Floats
    critical_low: Floats
    critical_high: Floats
    unheard_of: Flags


def learn(layout: SignalLayout, past: Floats, usable: Flags, now: Floats, width: float) -> Limits:
    rows, rows_now = layout.rows_behind(past), layout.rows_behind(now[None])[0]
    within = layout.variance_within(past)
    past = np.where(usable, past, np.nan)
    known = np.isfinite(past).sum(axis=0)
    scaled = np.where(layout.share, np.arcsin(np.sqrt(np.clip(past, 0, 1))), past)
    middle = np.where(layout.judged & (known >= LEAST_PERIODS), quantiles(scaled, 0.5), np.nan)

    # A period varies by the luck of its rows, which a small one has more of, and by what the day brought.
    luck, offsets = within / rows, scaled - middle
    total = (quantiles(np.abs(offsets), 0.8) / 1.28) ** 2
    between = np.maximum(total - quantiles(luck, 0.5), total / 4) + 1e-12
    scores, deviation = offsets / np.sqrt(between + luck), np.sqrt(between + within / rows_now)
    width_now = width * (1 + (_DOUBLE_AT / np.maximum(known, 1)) ** 2)
    lately = quantiles(scaled[-LEAST_PERIODS:], 0.5)
    # Two rows are no sample of a table that usually has more.
    too_few = (rows_now < 3) & (quantiles(rows, 0.5) > 1.5)

    def ends(side: int) -> list[Floats]:
        furthest = np.fmax.reduce(side * scores, axis=0)
        reach = np.maximum(width_now * deviation * np.maximum(REACH, BEYOND * furthest), width * layout.least)
        reach[too_few | (layout.rises & (side < 0))] = np.inf
        start = np.where(side * (lately - middle) > 0, lately, middle)
        return [_unscaled(layout, start + side * times * reach) for times in (1, 2)]

    (low, critical_low), (high, critical_high) = ends(-1), ends(1)
    # The luck of a small period hides much, but not rows of a kind that thousands before them never were.
    clean_rows = np.where(past == 0, rows, 0).sum(axis=0) * (np.fmax.reduce(past, axis=0) == 0)
    spotless = layout.dirt & (clean_rows >= _SPOTLESS * np.maximum(rows_now, _SPOTLESS))
    tolerated = np.maximum(width * _STRAY_ROWS / rows_now, np.sin(width * layout.least) ** 2)
    high = np.where(spotless, np.minimum(high, tolerated), high)
    unheard_of = _unheard_of(layout, past, rows, now, rows_now) & np.isfinite(middle)
    return Limits(_unscaled(layout, middle), low, high, critical_low, critical_high, unheard_of)


def quantiles(values: Floats, share: float) -> Floats:
    """Of each column, without its NaNs, and many times faster than numpy's own."""
    places = np.rint(np.maximum((values == values).sum(axis=0) - 1, 0) * share).astype(int)
    found: Floats = np.sort(values, axis=0)[places, np.arange(values.shape[1])]
    return found


def _unheard_of(layout: SignalLayout, past: Floats, rows: Floats, now: Floats, rows_now: Floats) -> Flags:
    """A share cannot pass 0 or 1, so its limits may lie out of reach. The odds of being there still tell."""
    at_end = (layout.segment & (now == 0)) | ((layout.commonest | layout.missing) & (now == 1))
    found = np.zeros(len(now), bool)
    for place in np.flatnonzero(at_end):
        seen = np.isfinite(past[:, place])
        shares, counts = np.abs(past[seen, place] - (1 - now[place])), rows[seen, place]
        if seen.any() and (overall := np.average(shares, weights=counts)) < 1:
            chances = (shares * counts + _PRIOR_ROWS * overall) / (counts + _PRIOR_ROWS)
            found[place] = np.mean(chances ** rows_now[place]) < _UNHEARD_OF
    return found


def _unscaled(layout: SignalLayout, scaled: Floats) -> Floats:
    return np.where(layout.share, np.sin(np.clip(scaled, 0, np.pi / 2)) ** 2, scaled)


def _picked(values: Floats, places: Ints) -> Floats:
    """Of signals that are never negative. One that is missing or unknown counts as 0."""
    picked: Floats = np.fmax(values[:, places], 0)
    picked[:, places < 0] = 0
    return picked
