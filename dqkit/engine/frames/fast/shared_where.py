"""Costly measures under one `where` are taken on its rows alone. For cheap ones, a mask is quicker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from dqkit.core.schema import Column, Type
from dqkit.engine.frames.fast.scan_stats import Claim
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n
from dqkit.expr.build import measure_within, type_of, walk

_COSTLY = (n.Matches, n.AsNumber, n.AsTime, n.Length, n.Unmatched, n.Duplicates, n.Commonest)


def claims(job: Job, measures: Sequence[n.Measure], take: Callable[[Job], pl.DataFrame]) -> Iterator[Claim]:
    """`take` measures a scope, by whichever paths suit its rows."""
    sharing: dict[n.Condition, dict[n.Measure, n.Measure]] = {}
    for measure in () if job.by else measures:
        if (parts := _unfolded(measure)) and _is_costly(parts[1]):
            sharing.setdefault(parts[0], {})[measure] = parts[1]
    for where, bare in sharing.items():
        names = {n.ROWS: "rows"} | {inner: job.names[outer] for outer, inner in bare.items()}
        within = replace(job, rows=job.rows.filter(job.translate.value(where)), names=names)
        yield list(bare), partial(_measure, within, take)


def _measure(job: Job, take: Callable[[Job], pl.DataFrame]) -> pl.DataFrame:
    return take(job).drop(job.names[n.ROWS])


def _unfolded(measure: n.Measure) -> tuple[n.Condition, n.Measure] | None:
    """What `measure_within` was given."""
    bare: n.Measure
    match measure:
        case n.Count(n.AllOf((n.Condition() as where, predicate))):
            bare = n.Count(predicate)
        case n.Aggregate(value=n.When(n.Condition() as where, value)) | n.Commonest(
            n.When(n.Condition() as where, value)
        ):
            bare = replace(measure, value=value)
        case n.Duplicates((n.When(n.Condition() as where), *_)):
            bare = n.Duplicates(tuple(each.value for each in measure.key if isinstance(each, n.When)))
        case _:
            return None
    return (where, bare) if measure_within(where, bare) == measure else None


def _is_costly(measure: n.Measure) -> bool:
    if isinstance(measure, n.Count) and isinstance(measure.predicate, n.Missing):
        return not isinstance(measure.predicate.value, Column)
    return any(
        isinstance(node, _COSTLY)
        or (isinstance(node, n.InSet) and type_of(node.value) is Type.TEXT)
        or (isinstance(node, n.Aggregate) and node.function == "quantile")
        for node in walk(measure)
    )
