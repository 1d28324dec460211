"""Work on text with few values is done once for each, and weighted by how often it occurs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

import polars as pl

from dqkit.core.schema import Column, Type
from dqkit.engine.frames.expressions import stored
from dqkit.engine.frames.fast import sieve
from dqkit.engine.frames.fast.scan_stats import Claim, ScanStats
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n
from dqkit.expr.build import walk

_COSTLY = (n.Matches, n.AsNumber, n.AsTime)
Tests = dict[str, pl.Expr]
"""Each count's predicate, under the name of its answer."""


def claims(job: Job, stats: ScanStats, column: Column, measures: Sequence[n.Measure]) -> Iterator[Claim]:
    """`measures` read only `column`."""
    counts = {each: each.predicate for each in measures if isinstance(each, n.Count) and each.predicate}
    if column.type is not Type.TEXT or job.by or set(counts.values()) <= {n.Missing(column)}:
        return
    tests = {job.names[each]: job.translate.value(predicate) for each, predicate in counts.items()}
    values = job.rows.select(stored(column))
    costly = any(isinstance(node, _COSTLY) for node in walk(*counts))
    if column.native != "String":
        yield list(counts), partial(_by_tally, values, tests)
    elif costly or stats.sifts:
        yield list(counts), partial(_by_sample, stats, values, tests, costly)


def _by_sample(stats: ScanStats, values: pl.LazyFrame, tests: Tests, costly: bool) -> pl.DataFrame:
    sample = stats.sample(values)
    if sample.n_unique() <= 0.75 * len(sample):
        if stats.sifts and (harmless := _harmless(sample, tests)) is not None:
            holds = sieve.Sieve(harmless).holds
            chunks = values.collect(engine="in-memory").to_series().get_chunks()
            rest = [chunk.filter(~holds(chunk)) for chunk in chunks]
            return _sums(pl.concat([harmless.clear(), *rest]).to_frame().lazy(), tests, "in-memory")
        if costly:
            return _by_tally(values, tests)
    return _sums(values, tests, "auto")


def _sums(values: pl.LazyFrame, tests: Tests, engine: Literal["auto", "in-memory"]) -> pl.DataFrame:
    return values.select(**{name: test.sum() for name, test in tests.items()}).collect(engine=engine)


def _by_tally(values: pl.LazyFrame, tests: Tests) -> pl.DataFrame:
    tally = values.group_by(pl.first()).len().collect()
    return tally.select(**{name: pl.col("len").filter(test).sum() for name, test in tests.items()})


def _harmless(sample: pl.Series, tests: Tests) -> pl.Series | None:
    """The sample's short values that add to none of the counts, if they are most of it."""
    counted = pl.any_horizontal(tests.values()).fill_null(False)
    tally = sample.value_counts().filter(~counted & (pl.first().str.len_bytes() <= sieve.LONGEST))
    return tally.to_series() if tally["count"].sum() > 0.75 * len(sample) else None
