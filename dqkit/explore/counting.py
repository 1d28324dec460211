"""How often each value of a column occurs in the whole scope, for a column with few values."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from dqkit.core.schema import Column
from dqkit.engine.scoped_table import ScopedTable
from dqkit.explore.tally import Counts
from dqkit.expr import nodes as n
from dqkit.sources.base import PolarsSource

_SLICE = 1 << 18
_FIT_INT64 = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32)


def count_values(scoped: ScopedTable, column: Column, dtype: pl.DataType) -> tuple[pl.Series, Counts]:
    """Values, which may repeat or be missing, and their counts."""
    if isinstance(scoped.source, PolarsSource) and dtype in _FIT_INT64:
        parts = [part for batch in scoped.runner.select([column]) for part in _in_bins(batch.to_series())]
        return pl.concat([each[0].cast(dtype) for each in parts]), np.concatenate([each[1] for each in parts])
    counted = scoped.runner.measure([n.ROWS], (column,))
    return pl.Series(counted.keys[0], dtype=dtype), np.array(counted.values[n.ROWS], np.int64)


def _in_bins(integers: pl.Series) -> Iterator[tuple[pl.Series, Counts]]:
    """Integers that lie close together index an array, which is three times as fast as hashing them."""
    for start in range(0, len(integers), _SLICE):
        values = integers.slice(start, _SLICE).drop_nulls().cast(pl.Int64).to_numpy()
        low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
        if high - low > _SLICE:
            distinct, counts = np.unique(values, return_counts=True)
            yield pl.Series(distinct), counts
        else:
            bins = np.bincount(values - low)
            filled = np.flatnonzero(bins)
            yield pl.Series(filled + low), bins[filled]
