"""The noise that comes of taking a share or an average over few rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from dqkit.core.numbers import Unit, plural
from dqkit.thresholds.base import Band

_DEVIATIONS = 3.5
_NOTICEABLY_FEWER = 0.7


def allow_for_rows(band: Band, unit: Unit, width: float, rows: int, earlier: Sequence[int | None]) -> Band:
    """The band, widened to what chance alone can do in so many rows."""
    if unit is Unit.SHARE and 0 <= band.expected <= 1:
        wider = _for_share(band, _DEVIATIONS * width, rows)
    else:
        usual = median([count for count in earlier[-60:] if count] or [rows])
        wider = _stretched(band, math.sqrt(usual / rows)) if rows < _NOTICEABLY_FEWER * usual else band
    if (wider.low, wider.high) == (band.low, band.high):
        return wider
    return replace(wider, basis=f"{band.basis}, with room for chance in {plural(rows, 'row')}")


def _for_share(band: Band, deviations: float, rows: int) -> Band:
    """On the scale arcsin √p, a share's standard deviation is 0.5 / √rows whatever its size."""
    if band.expected in (0, 1) and band.low == band.high:
        return band  # What never happened is not chance.
    centre, reach = math.asin(math.sqrt(band.expected)), deviations * 0.5 / math.sqrt(rows)

    def at(offset: float) -> float:
        return math.sin(min(max(centre + offset, 0), math.pi / 2)) ** 2

    low, high = min(band.low, at(-reach)), max(band.high, at(reach))
    critical_low = min(band.critical_low, max(at(-1.5 * reach), low / 2))
    critical_high = max(band.critical_high, min(at(1.5 * reach), (1 + high) / 2))
    return Band(low, band.expected, high, critical_low, critical_high, band.basis)


def _stretched(band: Band, factor: float) -> Band:
    """An end that ruled out 0 still does."""

    def moved(end: float) -> float:
        straight = band.expected + factor * (end - band.expected)
        return band.expected * (end / band.expected) ** factor if 0 < end < band.expected else straight

    ends = (band.low, band.expected, band.high, band.critical_low, band.critical_high)
    low, expected, high, critical_low, critical_high = map(moved, ends)
    return Band(low, expected, high, critical_low, critical_high, band.basis)
