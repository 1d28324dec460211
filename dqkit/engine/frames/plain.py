"""Measures as one polars query: the path that every fast path must agree with."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from dqkit.engine.frames.expressions import Expressions
from dqkit.expr import nodes as n


@dataclass(frozen=True)
class Job:
    """Measures to take on some rows. An answer has the columns in `keys`, then those that `names` gives."""

    rows: pl.LazyFrame
    translate: Expressions
    by: tuple[n.Value, ...]
    names: dict[n.Measure, str]

    @property
    def keys(self) -> list[str]:
        return [f"g{i}" for i in range(len(self.by))]

    def key_values(self) -> list[pl.Expr]:
        return [self.translate.value(each).alias(key) for each, key in zip(self.by, self.keys, strict=True)]

    def per_group(self, rows: pl.LazyFrame, taken: Sequence[pl.Expr]) -> pl.LazyFrame:
        return rows.group_by(self.key_values()).agg(taken) if self.by else rows.select(taken)

    def plainly(self, measures: Sequence[n.Measure], rows: pl.LazyFrame | None = None) -> pl.LazyFrame:
        taken = [self.translate.measure(each, bool(self.by)).alias(self.names[each]) for each in measures]
        return self.per_group(self.rows if rows is None else rows, taken)
