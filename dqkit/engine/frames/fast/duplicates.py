"""Duplicates in a key of mostly distinct values, without a hash table of them all."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from dqkit.core.schema import Type
from dqkit.engine.frames.fast.scan_stats import Claim, ScanStats, pieces
from dqkit.engine.frames.fingerprints import suspects
from dqkit.engine.frames.plain import Job
from dqkit.engine.frames.scan import MARKS, keys_read
from dqkit.expr import nodes as n
from dqkit.expr.build import type_of

_HELD_CELLS = 30_000_000
_SPARSEST_BITMAP = 8
_WIDE = 5


def claims(job: Job, stats: ScanStats, measure: n.Duplicates) -> Iterator[Claim]:
    yield [measure], partial(_measure, job, stats, measure)


def _measure(job: Job, stats: ScanStats, measure: n.Duplicates) -> pl.DataFrame:
    columns = keys_read([measure, *job.by])
    rows = job.rows.select(*columns, MARKS)
    if len(measure.key) >= _WIDE and any(_never_repeats(job, stats, part) for part in measure.key):
        return pl.DataFrame({job.names[measure]: [0]})
    held = stats.in_memory or stats.height * len(columns) <= _HELD_CELLS
    rows = rows.collect().lazy() if held and not stats.in_memory else rows
    if held and len(measure.key) == 1 and type_of(measure.key[0]) is Type.INTEGER:
        surplus = _integer_surplus(rows.select(job.translate.value(measure.key[0])).collect().to_series())
        if surplus == 0 or (surplus and not job.by):
            return pl.DataFrame({job.names[measure]: [surplus]})
    if len(measure.key) == 1 and not job.by:
        sample = stats.sample(rows.select(job.translate.value(measure.key[0])))
        if sample.dtype.is_nested() or sample.n_unique() <= len(sample) // 2:
            return job.plainly([measure], rows).collect()
    few = suspects(rows, job.translate, (*measure.key, *job.by))
    return job.plainly([measure], rows if few is None else rows.filter(few)).collect()


def _never_repeats(job: Job, stats: ScanStats, part: n.Value) -> bool:
    """One such part, as an id is, spares reading all the others."""
    if type_of(part) is not Type.INTEGER:
        return False
    values = job.rows.select(job.translate.value(part))
    if not stats.sample(values).is_unique().all():
        return False
    keys = values.collect().to_series()
    return not keys.has_nulls() and _integer_surplus(keys) == 0


def _integer_surplus(keys: pl.Series) -> int | None:
    """Exact for keys that rise or lie close together; None for others."""
    if keys.dtype in (pl.Int128, pl.UInt128, pl.UInt64):
        return None
    chunks = [piece.to_numpy() for piece in pieces(keys.drop_nulls())]
    edges_rise = all(before[-1] < after[0] for before, after in pairwise(chunks))
    if edges_rise and all((chunk[1:] > chunk[:-1]).all() for chunk in chunks):
        return 0
    low, high = min(int(chunk.min()) for chunk in chunks), max(int(chunk.max()) for chunk in chunks)
    if high - low > _SPARSEST_BITMAP * len(keys):
        return None
    seen = np.zeros(high - low + 1, np.bool_)
    for chunk in chunks:
        seen[chunk.astype(np.int64, copy=False) - low] = True
    return sum(map(len, chunks)) - int(np.count_nonzero(seen))
