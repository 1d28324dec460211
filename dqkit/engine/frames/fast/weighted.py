"""A column whose values must be counted anyway has its other measures taken once for each value."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from dqkit.core.schema import Column
from dqkit.engine.frames.expressions import stored
from dqkit.engine.frames.fast.scan_stats import Claim
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n

_WEIGHT = pl.col("weight")


def claims(job: Job, column: Column, measures: Sequence[n.Measure]) -> Iterator[Claim]:
    """`measures` read only `column`."""
    taken = {each: found for each in measures if (found := _weighted(job, each, column)) is not None}
    yield list(taken), partial(_measure, job, column, [each.alias(job.names[m]) for m, each in taken.items()])


def _measure(job: Job, column: Column, taken: list[pl.Expr]) -> pl.DataFrame:
    tally = job.rows.group_by(*job.key_values(), stored(column)).agg(weight=pl.len().cast(pl.Int64))
    return (tally.group_by(job.keys).agg(taken) if job.by else tally.select(taken)).collect()


def _weighted(job: Job, measure: n.Measure, column: Column) -> pl.Expr | None:
    match measure:
        case n.Count(predicate) if predicate:
            return (job.translate.value(predicate) * _WEIGHT).sum()
        case n.Commonest(value) if value == column:
            return (job.translate.value(column).is_not_null() * _WEIGHT).max().fill_null(0)
        case n.Aggregate("min" | "max"):
            return job.translate.measure(measure)
        case n.Aggregate("sum" | "stddev", n.Length() | n.Magnitude() | n.Seconds() as value):
            values = job.translate.value(value)
            rows, total = (values.is_not_null() * _WEIGHT).sum(), (values * _WEIGHT).sum()
            if measure.function == "sum":
                return pl.when(rows > 0).then(total)
            return pl.when(rows > 1).then(
                (((values - total / rows) ** 2 * _WEIGHT).sum() / (rows - 1)).sqrt()
            )
    return None
