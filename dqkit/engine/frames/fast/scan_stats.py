"""What is cheaply known of the rows, by which the fast paths choose. It affects speed, never answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from dqkit.expr import nodes as n

_SAMPLE_ROWS, _PIECE = 16_384, 1 << 16
WORTH_ARROW = 500_000

Claim = tuple[Sequence[n.Measure], Callable[[], pl.DataFrame]]
"""Measures, and the work that takes them. Groups that it leaves out have a value of 0."""


@dataclass(frozen=True)
class ScanStats:
    height: int
    in_memory: bool
    skips_by_statistics: bool

    @property
    def worth_arrow(self) -> bool:
        """Whether a path that needs pyarrow saves enough to repay importing it."""
        return self.height >= WORTH_ARROW

    def sample(self, values: pl.LazyFrame, small: bool = False) -> pl.Series:
        """Some of one column's values that are not missing."""
        rows = _SAMPLE_ROWS // 8 if small else _SAMPLE_ROWS
        if not self.in_memory:
            return values.head(rows).collect().to_series().drop_nulls()
        whole = values.collect(engine="in-memory").to_series()
        return whole.gather_every(max(len(whole) // rows, 8) | 1).drop_nulls()


def pieces(values: pl.Series) -> list[pl.Series]:
    """Of a size that suits numpy: they stay in the cache, and each call repays handing over the GIL."""
    chunks = values.get_chunks() if len(values) >= values.n_chunks() * _PIECE // 4 else [values]
    return [chunk.slice(at, _PIECE) for chunk in chunks for at in range(0, len(chunk), _PIECE)]
