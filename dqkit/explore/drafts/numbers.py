"""Ranges for numbers that measure something, wide enough for tomorrow's data but not for sentinels."""

import math
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from dqkit import rules as r
from dqkit.core.numbers import format_number
from dqkit.core.schema import Type
from dqkit.explore.drafts import names
from dqkit.explore.drafts.draft import FEWEST_VALUES, Draft, plain, quoted, round_down, round_up, two_digits
from dqkit.explore.evidence import Evidence
from dqkit.explore.tally import Tally
from dqkit.render.columns import roughly

_SENTINEL = re.compile(r"-?9{2,}(?:\.9+)?|-1|-?(?:32767|32768|65535|2147483647|2147483648)")
_STRAY = 0.02
_HEAVY_TAIL = 6
_LARGEST = 1e200
"""A bound beyond larger numbers would overflow, and they are outliers in any real column."""
_FEWEST_FOR_A_MEAN = 1_000


def drafts(evidence: Evidence) -> Iterator[Draft]:
    name, tally = evidence.name, evidence.tally
    if evidence.column.type is Type.INTEGER and _look_like_days(tally) and not names.is_code(name):
        yield Draft(r.has_format(name, "yyyymmdd"), "The numbers were dates, written as yyyymmdd.", 0.1)
    elif tally.total >= FEWEST_VALUES and (evidence.low, evidence.high, evidence.distinct) == (0, 1, 2):
        yield Draft(r.in_set(name, [0, 1], severity="weak"), "It held only 0 and 1.")
    elif found := range_of(evidence, tally):
        yield found
        yield from _level(evidence)


def range_of(evidence: Evidence, tally: Tally) -> Draft | None:
    """`tally` holds the column's numbers, which for a text column are not all of its values."""
    name, finite = evidence.name, tally.where(np.abs(tally.numbers) < _LARGEST)
    body, sentinels = _without_sentinels(finite)
    if not len(body):
        return None
    odd = f" {quoted(sentinels)} stood apart, as a stand-in for a missing value does." if sentinels else ""
    if (known := names.domain(name)) and _share_within(body, *known[1:]) >= 1 - _STRAY:
        word, least, most = known
        return Draft(
            r.between(name, least, most, severity="weak"),
            f"By its name it is the {word}, which runs from {least} to {most}.{odd}",
        )
    if not is_measure(evidence, body):
        listable = sentinels and evidence.column.type is not Type.TEXT
        return Draft(r.not_in_set(name, sentinels, severity="weak"), odd.strip()) if listable else None
    low, high = _bounds(evidence, body)
    middle = body.quantiles([0.5])[0]
    for sentinel in sentinels:
        if sentinel < middle and (low is None or low <= sentinel):
            low = 0 if sentinel < 0 <= body.numbers[0] else round_up((sentinel + body.numbers[0]) / 2)
        elif sentinel > middle and (high is None or high >= sentinel):
            high = round_down((sentinel + body.numbers[-1]) / 2)
    if low is None and high is None:
        return None
    return Draft(r.between(name, low, high, severity="weak"), _why(evidence, body, low, high) + odd)


def _why(evidence: Evidence, body: Tally, low: float | None, high: float | None) -> str:
    within = _share_within(body, -math.inf if low is None else low, math.inf if high is None else high)
    if high is None and low == 0:
        return "No value was negative." if within == 1 else "Hardly any value was negative."
    if within == 1 and evidence.exact:
        first, last = map(format_number, body.numbers[[0, -1]].tolist())
        return f"The values ran from {first} to {last}, and the bounds leave room."
    first, last = map(roughly, body.quantiles([0.05, 0.95]))
    return f"Nine in ten values lay between about {first} and {last}. The bounds catch far outliers."


def is_measure(evidence: Evidence, tally: Tally) -> bool:
    """Not an id, a time or a constant."""
    if len(tally) < 2 or names.is_code(evidence.name) or names.is_time(evidence.name):
        return False
    numbers = tally.numbers
    if not (numbers == np.floor(numbers)).all():
        return True
    nearly_distinct = (evidence.distinct or 0) >= 0.98 * evidence.present
    dense = numbers[-1] - numbers[0] < 2 * evidence.present
    epochs = any(9e8 * unit < numbers[0] and numbers[-1] < 3e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    return not (nearly_distinct and dense) and not epochs and not _look_like_days(tally)


def _look_like_days(tally: Tally) -> bool:
    numbers = tally.numbers
    if numbers[-1] < 19_000_101 or not np.isfinite(numbers).all():
        return False
    month, day = numbers // 100 % 100, numbers % 100
    fits = (numbers > 19e6) & (numbers < 21e6) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(tally.counts[fits].sum() >= 0.95 * tally.total)


def _share_within(tally: Tally, low: float, high: float) -> float:
    return float(tally.counts[(tally.numbers >= low) & (tally.numbers <= high)].sum() / tally.total)


def _without_sentinels(tally: Tally) -> tuple[Tally, list[int | float]]:
    """A sentinel is a telltale number at either end, cut off from the others."""
    found: list[int | float] = []
    for end in (0, 0, -1, -1):
        if len(tally) < 4 or not _SENTINEL.fullmatch(str(value := plain(float(tally.numbers[end])))):
            continue
        rest = tally.where(tally.numbers != value)
        gap, (first, last) = abs(value - rest.numbers[end]), rest.quantiles([0.05, 0.95])
        if value == -1:
            # Among counts -1 is no further from 0 than 1 is, so it shows by being the only negative of many.
            apart = end == 0 and rest.numbers[0] >= 0 and (len(rest) >= 15 or rest.numbers[0] >= 1)
        else:
            piled_up = tally.counts[end] >= 3 * rest.counts[end] and gap > (last - first) / 2
            below_zero = value < 0 <= rest.numbers[0]
            apart = piled_up or below_zero or gap > abs(rest.numbers[end] - rest.quantiles([0.5])[0]) * 2
        if apart:
            tally, found = rest, [*found, value]
    return tally, found


def _bounds(evidence: Evidence, body: Tally) -> tuple[int | float | None, int | float | None]:
    numbers, name = body.numbers, evidence.name
    negative = 1 - _share_within(body, 0, math.inf)
    enough = body.total >= FEWEST_VALUES
    if names.is_never_negative(name):
        floored = negative <= 5 * _STRAY
    else:
        floored = enough and not negative and not names.is_signed(name)
    if not enough or _trend(evidence) > 0.5:
        return (0 if floored else None), None
    if floored and 0.5 < numbers[-1] <= 1:
        return 0, 1
    middle = body.quantiles([0.5])[0]
    rows_per_draw = evidence.present / evidence.tally.total
    below, above = (_reach(body, middle, side, rows_per_draw) for side in (-1, 1))
    if floored:
        low: int | float | None = 0
    else:
        low = None if below is None else round_down(middle - below)
    return low, None if above is None else round_up(middle + above)


def _reach(body: Tally, middle: float, side: int, rows_per_draw: float) -> float | None:
    """How far from the median a value may lie on one side, going by how fast that tail thins out."""
    away = (body.numbers - middle)[::side] * side
    tail = Tally(pl.Series(away[away > 0]), body.counts[::side][away > 0])
    first, last = body.quantiles([0.05, 0.95])
    if tail.total < FEWEST_VALUES / 2:
        spread = (last - first) or None
        return spread and 2 * max(spread, float(away[-1]))
    near, far = tail.quantiles([0.8, min(0.98, 1 - 2 / tail.total)])
    growth = far / near
    if growth > _HEAVY_TAIL:
        return None
    # Each tenfold of rows stretches a tail by about `growth` again, at most.
    stretch = growth ** (math.log10(tail.total * rows_per_draw) - 1.2)
    if tail.numbers[-1] > far * max(8, stretch):
        # What lies beyond is dirt, and some of the same dirt will lie just within.
        reach = far * max(8, stretch**0.7)
    else:
        furthest = float(tail.numbers[-1]) * math.sqrt(growth) ** math.log10(rows_per_draw)
        reach = furthest * max(2, growth) * (1.5 if tail.total < 100 else 1)
    return max(reach, (last - first) / 2)


def _trend(evidence: Evidence) -> float:
    """How far the level moves from one part of the table to another, as a share of the values' spread."""
    values = evidence.sample.cast(pl.Float64, strict=False).to_numpy()
    values = values[:: max(len(values) // 2_000, 1)]
    values = values[np.isfinite(values)]
    if len(values) < FEWEST_VALUES:
        return 0.0
    quarters = np.sort(values[: len(values) // 4 * 4].reshape(4, -1))
    levels, ordered = quarters[:, quarters.shape[1] // 2], np.sort(values)
    spread = ordered[-1 - len(values) // 20] - ordered[len(values) // 20]
    return float(np.ptp(levels) / spread) if spread else 0.0


def _level(evidence: Evidence) -> Iterator[Draft]:
    """A change of unit can leave every value in range, but it moves the mean."""
    tally, name = evidence.tally, evidence.name
    if evidence.present < _FEWEST_FOR_A_MEAN or len(tally) < 50 or tally.numbers[0] < 0:
        return
    mean, stddev = tally.mean_and_stddev()
    steady = stddev is not None and stddev <= 1.5 * mean < _LARGEST and _trend(evidence) <= 0.1
    if steady and is_measure(evidence, tally) and not names.domain(name) and not names.is_signed(name):
        low, high = two_digits(mean / 1.5), two_digits(mean * 1.5)
        about = format_number(float(f"{mean:.3g}"))
        reason = f"The mean was about {about} all through the table. A change of unit would move it."
        yield Draft(r.mean(name, expect=f"between {low} and {high}", severity="weak"), reason)
