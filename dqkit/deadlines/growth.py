"""Past durations at the size that a steadily growing, or shrinking, task has reached today."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dqkit.deadlines.attempts import median
from dqkit.deadlines.graph import Floats

_LEAST_CYCLES = 10
_LEAST_NOISE = 0.02
_ERRATIC = 0.3


def grown(durations: Floats) -> Floats:
    """`durations` has a row for each task, and a column for each day, oldest first."""
    count = durations.shape[1]
    if count < _LEAST_CYCLES:
        return durations
    logs, ages = np.log1p(durations), np.arange(count, 0, -1)
    growth = _slopes(_without_spikes(logs))[:, None] * ages
    # A task that jumps between quick and slow days has a changing mix of them, and no level to follow.
    today = logs + growth
    scatter = np.quantile(np.abs(today - median(today)[:, None]), 0.85, axis=1, keepdims=True)
    return np.asarray(durations * np.exp(growth / (1 + (scatter / _ERRATIC) ** 6)))


def _without_spikes(logs: Floats) -> Floats:
    around = np.sort(sliding_window_view(np.pad(logs, ((0, 0), (2, 2)), "reflect"), 5, axis=1))[..., 2]
    reach = 2.5 * (median(np.abs(np.diff(logs)))[:, None] + _LEAST_NOISE)
    return np.asarray(np.clip(logs, around - reach, around + reach))


def _slopes(logs: Floats) -> Floats:
    """Each row's slope, times the chance that a line explains it rather than a single step or nothing.

    A step must not pass for growth, which would go on. The weights of the cycles follow steps.
    """
    count = logs.shape[1]
    shapes = np.vstack([np.arange(count) / count, np.triu(np.ones((count, count)))[1:]])
    shapes -= shapes.mean(axis=1, keepdims=True)
    sizes, products = (shapes**2).sum(axis=1), logs @ shapes.T
    explained = products**2 / sizes / (count * (logs.var(axis=1, keepdims=True) + _LEAST_NOISE**2))
    # Log odds against no change: each shape's fit, less the price of choosing its size, plus its prior.
    odds = (1 - count / 2) * np.log1p(-explained) - np.log1p(4 * sizes) / 2
    odds += np.log([0.5, *[1 / count] * (count - 1)])
    chance = np.exp(odds[:, 0] - np.logaddexp.reduce(odds, axis=1, initial=0))
    return np.asarray(chance * products[:, 0] / sizes[0] / count)
