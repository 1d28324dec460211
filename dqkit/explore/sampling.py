"""A bounded sample of a table's rows, drawn where the table lives."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dqkit.core.schema import Column
from dqkit.engine.scoped_table import ScopedTable
from dqkit.sources.base import PolarsSource, Source


def draw(scoped: ScopedTable, columns: Sequence[Column], rows: int, wanted: int) -> list[pl.Series]:
    """About `wanted` of the scope's `rows`, each as likely as any other, in the table's order."""
    if not columns:
        return []
    if wanted < rows:
        scoped = ScopedTable(_thinned(scoped.source, wanted / rows), scoped.at, scoped.scope)
    return pl.concat(scoped.runner.select(columns, limit=2 * wanted), rechunk=True).get_columns()


def _thinned(source: Source, share: float) -> Source:
    if isinstance(source, PolarsSource):
        return _ThinnedFrame(source, share)
    from dqkit.sources.sql import SqlSource

    table: Any = source
    clause = table.database.dialect.sample.format(share=share, percent=share * 100)
    relation = f"(SELECT * FROM {table.relation} AS whole {clause})"
    return SqlSource(table.database, source.label, relation, list(source.schema))


class _ThinnedFrame(PolarsSource):
    def __init__(self, whole: PolarsSource, share: float) -> None:
        self.label, self.schema, self.in_memory = whole.label, whole.schema, whole.in_memory
        self._whole, self._below = whole, int(share * 2**64)

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        # Every k-th row would fall in step with data that repeats, as hours and sensors do.
        numbered = self._whole.scan(columns).with_row_index("drawn")
        return numbered.filter(pl.col("drawn").hash(1) < self._below).drop("drawn")
