"""Several quantiles of one value share a sort."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from dqkit.engine.frames.fast.scan_stats import Claim
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n

_FEWEST = 3


def claims(job: Job, measures: Sequence[n.Measure]) -> Iterator[Claim]:
    asked: dict[n.Value, list[n.Aggregate]] = {}
    for each in measures:
        if isinstance(each, n.Aggregate) and each.function == "quantile" and not job.by:
            asked.setdefault(each.value, []).append(each)
    for value, own in asked.items():
        if len(own) >= _FEWEST:
            values = job.rows.select(job.translate.value(value).cast(pl.Float64).drop_nulls())
            yield own, partial(_from_sorted, values, {job.names[each]: each.q or 0 for each in own})


def _from_sorted(values: pl.LazyFrame, shares: dict[str, float]) -> pl.DataFrame:
    ordered = pl.Series(np.sort(values.collect(engine="in-memory").to_series().to_numpy())).set_sorted()
    found = {name: [ordered.quantile(q, "linear")] for name, q in shares.items()}
    return pl.DataFrame(found, dict.fromkeys(found, pl.Float64))
