"""Order statistics on short arrays, where numpy's own spend most of their time on set-up."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def quantile(values: Floats, share: float) -> float:
    """By nearest rank, skipping NaN. It is 0 for no values."""
    known = np.sort(values[values == values])
    return float(known[int(share * (len(known) - 1) + 0.5)]) if len(known) else 0.0


def row_medians(rows: Floats) -> Floats:
    """Each row's median, skipping NaN. It is NaN for a row that has nothing else."""
    ordered = np.sort(rows, axis=1)
    width = rows.shape[1]
    medians: Floats = (ordered[:, (width - 1) // 2] + ordered[:, width // 2]) / 2
    short = np.flatnonzero(np.isnan(ordered[:, -1]))
    known = width - np.isnan(ordered[short]).sum(axis=1)
    medians[short] = (ordered[short, (known - 1) // 2] + ordered[short, known // 2]) / 2
    return medians


@lru_cache(maxsize=8)
def lags(count: int, depth: int) -> Ints:
    """For each position, the `depth` before it, nearest first. -1 stands in before the start."""
    positions: Ints = np.maximum(np.arange(count)[:, None] - np.arange(1, depth + 1), -1)
    return positions


def lags_within(groups: Ints, depth: int) -> Ints:
    """As `lags`, but among the positions of the same group."""
    order = np.argsort(groups, kind="stable")
    follows = groups[order[1:]] == groups[order[:-1]]
    previous = np.full(len(groups) + 1, -1)
    previous[order[1:][follows]] = order[:-1][follows]
    steps = [previous[:-1]]
    while len(steps) < depth:
        steps.append(previous[steps[-1]])
    return np.stack(steps, axis=1)


def fading(count: int, half_life: float) -> Floats:
    """Weights for `count` values, oldest first, that halve with every `half_life` values of age."""
    return np.exp2(np.arange(1 - count, 1) / half_life)
