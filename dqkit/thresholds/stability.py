"""How far two tables' counts in the same bins are apart, and how likely chance alone is to do that."""

from collections.abc import Sequence
from math import erfc, exp, lgamma, log, sqrt

LEAST_EFFECT = 0.1
FALSE_ALARMS = 0.01
"""The chance, over all of a table's columns together, that some column is significant by luck."""


def stability_index(usual: Sequence[int], now: Sequence[int]) -> float:
    """The population stability index. An empty bin counts as one row in ten thousand, to keep it finite."""
    before, after = ([max(count / sum(counts), 1e-4) for count in counts] for counts in (usual, now))
    return sum((b - a) * log(b / a) for a, b in zip(before, after, strict=True))


def chance(usual: Sequence[int], now: Sequence[int], ordered: int = 0) -> float:
    """A p-value. The first `ordered` bins are ranges of numbers, in which a shift gets a test of its own."""
    any_change = _chance_of_any_change(usual, now)
    if not ordered:
        return any_change
    return min(1.0, 2 * min(any_change, _chance_of_shift(usual[:ordered], now[:ordered])))


def _chance_of_any_change(usual: Sequence[int], now: Sequence[int]) -> float:
    """Pearson's statistic and the G statistic each run high on some sparse bins, so the smaller counts."""
    bins = [pair for pair in zip(usual, now, strict=True) if sum(pair)]
    sizes = sum(usual), sum(now)
    cells = [
        (seen, sum(pair) * size / sum(sizes)) for pair in bins for seen, size in zip(pair, sizes, strict=True)
    ]
    pearson = sum((seen - expected) ** 2 / expected for seen, expected in cells)
    g = 2 * sum(seen * log(seen / expected) for seen, expected in cells if seen)
    return chi_squared_tail(min(pearson, g), len(bins) - 1)


def _chance_of_shift(usual: Sequence[int], now: Sequence[int]) -> float:
    """The Mann-Whitney test, with the rows of a bin as ties."""
    n, m = sum(usual), sum(now)
    below, wins, ties = 0, 0.0, 0
    for a, b in zip(usual, now, strict=True):
        wins, below, ties = wins + b * (below + a / 2), below + a, ties + (a + b) ** 3
    variance = n * m * ((n + m) ** 3 - ties) / (12 * (n + m) * (n + m - 1)) if n and m else 0
    return erfc(abs(wins - n * m / 2) / sqrt(2 * variance)) if variance else 1.0


def chi_squared_tail(statistic: float, freedom: int) -> float:
    if statistic <= 0 or not freedom:
        return 1.0
    half, odd = statistic / 2, freedom % 2 / 2
    terms = (exp((i + odd) * log(half) - half - lgamma(i + odd + 1)) for i in range(freedom // 2))
    return min(1.0, sum(terms, erfc(sqrt(half)) if odd else 0.0))
