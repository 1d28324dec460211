"""On Parquet, the footer, or a filter on statistics and dictionaries, answers without decoding a column."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from dqkit.core.schema import Column, Type
from dqkit.engine.frames.fast.scan_stats import Claim, ScanStats
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n
from dqkit.expr.build import columns_in, walk
from dqkit.sources.base import PolarsSource

_PUSHABLE = (Column, n.Count, n.Missing, n.Compare, n.InSet, n.Not, n.AnyOf, n.AllOf)
_APART = pl.QueryOptFlags(comm_subplan_elim=False)
"""A shared scan would decode every column for every filter."""


def footer_claims(job: Job, stats: ScanStats, source: PolarsSource) -> Iterator[Claim]:
    if job.by or not stats.skips_by_statistics or not stats.worth_arrow:
        return
    wanted = {
        measure: column.name
        for measure in job.names
        for column in columns_in(measure)
        if column.type is not Type.FLOAT and measure == n.Count(n.Missing(column))
    }
    known = source.null_counts() if wanted else {}
    if found := {measure: known[name] for measure, name in wanted.items() if name in known}:
        yield list(found), lambda: pl.DataFrame({job.names[each]: [count] for each, count in found.items()})


def claims(job: Job, stats: ScanStats, by_column: Mapping[Column, Sequence[n.Measure]]) -> Iterator[Claim]:
    """A column's measures are all that read it. Statistics leave out NaN, so floats are always decoded."""
    if job.by or not stats.skips_by_statistics:
        return
    queries = {
        measure: job.rows.filter(job.translate.value(measure.predicate)).select(
            pl.len().alias(job.names[measure])
        )
        for column, measures in by_column.items()
        if column.type is not Type.FLOAT and len(measures) <= 2
        if all(isinstance(node, _PUSHABLE) for node in walk(*measures))
        for measure in measures
        if isinstance(measure, n.Count) and measure.predicate
    }
    if queries:
        yield (
            list(queries),
            lambda: pl.concat(pl.collect_all(queries.values(), optimizations=_APART), how="horizontal"),
        )
