"""A column whose values must be counted anyway has its other measures taken once for each value."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from dqkit.core.schema import Column
from dqkit.engine.frames.expressions import stored
from dqkit.engine.frames.fast.scan_stats import Claim, ScanStats
from dqkit.engine.frames.fingerprints import suspects
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n
from dqkit.expr.build import walk

_WEIGHT = pl.col("weight")
_HELD_KEYS = 50_000_000
_DERIVED = (n.Length, n.Magnitude, n.Seconds)


def claims(job: Job, stats: ScanStats, by_column: Mapping[Column, Sequence[n.Measure]]) -> Iterator[Claim]:
    """Each column's measures read only that column. The groups' keys are worked out once for all of them."""
    if not by_column:
        return
    keys = job.rows.select(job.key_values())
    keys = keys.collect().lazy() if job.by and stats.height <= _HELD_KEYS else keys
    for column, measures in by_column.items():
        values = job.rows.select(stored(column))
        rows = pl.concat([keys, values], how="horizontal") if job.by else values
        taken = [each for each in measures if _can_be_weighted(each, column)]
        yield taken, partial(_measure, job, rows, stats.sample(values), column, taken)


def _can_be_weighted(measure: n.Measure, column: Column) -> bool:
    if isinstance(measure, n.Aggregate):
        # Squares lose no digits that matter on a logarithm, but would on a time.
        if measure.function == "stddev":
            return isinstance(measure.value, n.Magnitude)
        return measure.function in ("sum", "max") and isinstance(measure.value, _DERIVED)
    return isinstance(measure, n.Count) or measure == n.Commonest(column)


def _measure(
    job: Job, rows: pl.LazyFrame, sample: pl.Series, column: Column, measures: Sequence[n.Measure]
) -> pl.DataFrame:
    def tally(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.group_by(pl.all()).agg(weight=pl.len().cast(pl.Int64))

    if sample.n_unique() > 0.99 * len(sample):
        # If few values repeat, only those are counted, and each of the other rows stands for itself.
        rows = rows.collect().lazy()
        if (few := suspects(rows, job.translate, (column,))) is not None:
            alone = rows.filter(~few).with_columns(weight=pl.lit(1, pl.Int64))
            return _weighted(job, pl.concat([tally(rows.filter(few)), alone]), measures)
    return _weighted(job, tally(rows), measures)


def _weighted(job: Job, tally: pl.LazyFrame, measures: Sequence[n.Measure]) -> pl.DataFrame:
    """Each value's terms come first, so that what measures share is worked out once."""
    translate, shared = job.translate, dict[n.Value, str]()
    for kind in (*_DERIVED, n.Fraction):
        found = {
            node: f"{kind.__name__}{at}" for at, node in enumerate(walk(*measures)) if isinstance(node, kind)
        }
        tally = tally.with_columns(translate.value(node).alias(name) for node, name in found.items())
        translate = translate.reading(shared := shared | found)
    terms: dict[str, pl.Expr] = {}
    totals: dict[str, pl.Expr] = {}

    def total(term: pl.Expr, largest: bool = False) -> pl.Expr:
        terms[name := f"t{len(terms)}"] = term
        totals[name] = pl.col(name).max() if largest else pl.col(name).sum()
        return pl.col(name)

    def answer(measure: n.Measure) -> pl.Expr:
        if isinstance(measure, n.Count):
            assert measure.predicate
            return total(translate.value(measure.predicate) * _WEIGHT)
        assert not isinstance(measure, n.Duplicates)
        values = translate.value(measure.value)
        if isinstance(measure, n.Commonest):
            return total(values.is_not_null() * _WEIGHT, largest=True).fill_null(0)
        if measure.function == "max":
            return total(values, largest=True)
        rows, added = total(values.is_not_null() * _WEIGHT), total(values * _WEIGHT)
        if measure.function == "sum":
            return pl.when(rows > 0).then(added)
        squares = total(values * values * _WEIGHT) - added * added / rows
        return pl.when(rows > 1).then((squares.clip(0) / (rows - 1)).sqrt())

    answers = [answer(each).alias(job.names[each]) for each in measures]
    tally = tally.select(*job.keys, **terms)
    summed = tally.group_by(job.keys).agg(**totals) if job.by else tally.select(**totals)
    return summed.select(*job.keys, *answers).collect()
