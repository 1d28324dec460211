"""A column whose values must be counted anyway has its other measures taken once for each value."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import chain

import polars as pl

from dqkit.core.schema import Column
from dqkit.engine.frames.expressions import stored
from dqkit.engine.frames.fast.scan_stats import Claim, ScanStats
from dqkit.engine.frames.fingerprints import suspects
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n
from dqkit.expr.build import walk

_WEIGHT = pl.col("weight")
_HELD_CELLS, _SAMPLE_ROWS = 50_000_000, 10_000
_DERIVED = (n.Length, n.Magnitude, n.Seconds)


def claims(job: Job, stats: ScanStats, by_column: Mapping[Column, Sequence[n.Measure]]) -> Iterator[Claim]:
    """A column's measures read only it. As many columns as fit share one reading of the scope."""
    columns, together = list(by_column), max(_HELD_CELLS // stats.height, 1) if stats.height else 1
    for start in range(0, len(columns), together):
        batch = {
            column: [each for each in by_column[column] if _can_be_weighted(each, column)]
            for column in columns[start : start + together]
        }
        yield list(chain.from_iterable(batch.values())), partial(_measure, job, stats, batch)


def _can_be_weighted(measure: n.Measure, column: Column) -> bool:
    if isinstance(measure, n.Aggregate):
        # Squares lose no digits that matter on a logarithm, but would on a time.
        if measure.function == "stddev":
            return isinstance(measure.value, n.Magnitude)
        return measure.function in ("sum", "max") and isinstance(measure.value, _DERIVED)
    return isinstance(measure, n.Count) or measure == n.Commonest(column)


def _measure(job: Job, stats: ScanStats, batch: Mapping[Column, Sequence[n.Measure]]) -> pl.DataFrame:
    rows = job.rows.select(*job.key_values(), *map(stored, batch))
    held = stats.height <= _HELD_CELLS
    rows = rows.collect().lazy() if held else rows
    answers = [
        _weighted(job, _tally(job, rows.select(*job.keys, stored(column)), column, held), measures)
        for column, measures in batch.items()
    ]
    if not job.by:
        return pl.concat(answers, how="horizontal")
    return reduce(partial(pl.DataFrame.join, on=job.keys, nulls_equal=True), answers)


def _tally(job: Job, rows: pl.LazyFrame, column: Column, held: bool) -> pl.LazyFrame:
    """If few values repeat, only those are counted, and each of the other rows stands for itself."""
    sample, alone = rows.select(stored(column)).head(_SAMPLE_ROWS).collect().to_series(), []
    if held and sample.n_unique() > 0.8 * len(sample):
        keyed = job.translate.reading(dict(zip(job.by, job.keys, strict=True)))
        if (few := suspects(rows, keyed, (column, *job.by))) is not None:
            alone, rows = [rows.filter(~few).with_columns(weight=pl.lit(1, pl.Int64))], rows.filter(few)
    return pl.concat([rows.group_by(pl.all()).agg(weight=pl.len().cast(pl.Int64)), *alone])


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
