"""What is cheaply known of the rows, by which the fast paths choose. It affects speed, never answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from dqkit.expr import nodes as n

_SAMPLE_ROWS = 16_384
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

    @property
    def sifts(self) -> bool:
        """Whether a sieve pays. On a file, fetching the batches costs what it saves."""
        return self.in_memory and self.worth_arrow

    def sample(self, values: pl.LazyFrame) -> pl.Series:
        """Some of one column's values that are not missing."""
        if not self.in_memory:
            return values.head(_SAMPLE_ROWS).collect().to_series().drop_nulls()
        whole = values.collect(engine="in-memory").to_series()
        return whole.gather_every(max(self.height // _SAMPLE_ROWS, 8) | 1).drop_nulls()
