"""Counts on text: the rows that a sieve shows to be harmless are set aside, and a value is tested once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from dqkit.core.schema import Column, Type
from dqkit.engine.frames.expressions import FEW_MEMBERS, stored
from dqkit.engine.frames.fast.pattern_sieve import LONGEST_PATTERN, PatternSieve
from dqkit.engine.frames.fast.scan_stats import Claim, ScanStats, pieces
from dqkit.engine.frames.fast.sieve import Sieve
from dqkit.engine.frames.plain import Job
from dqkit.expr import nodes as n
from dqkit.expr.build import walk
from dqkit.sources.raw_arrays import LONGEST_INLINE, Words

_COSTLY = (n.Matches, n.AsNumber, n.AsTime)
_MANY_ROWS = 1 << 18
_MOST, _FEW_VALUES = 0.75, 500
Tests = dict[str, pl.Expr]
"""Each count's predicate, under the name of its answer."""
Engine = Literal["auto", "in-memory"]
Take = Callable[[pl.LazyFrame, Engine], pl.DataFrame]


def claims(job: Job, stats: ScanStats, column: Column, measures: Sequence[n.Measure]) -> Iterator[Claim]:
    """`measures` read only `column`."""
    counts = {each: each.predicate for each in measures if isinstance(each, n.Count) and each.predicate}
    asked = set(counts.values()) - {n.Missing(column)}
    if column.type is not Type.TEXT or job.by or not asked:
        return
    tests = {job.names[each]: job.translate.value(predicate) for each, predicate in counts.items()}
    values = job.rows.select(stored(column))
    costly = any(isinstance(node, _COSTLY) for node in walk(*counts))
    if column.native != "String":
        yield list(counts), partial(_by_tally, tests, values, "auto")
        return
    sifts, pattern = stats.in_memory and stats.worth_arrow and any(map(_is_slow, walk(*counts))), None
    match list(asked):
        case [n.Not(n.InSet(value, members))] if sifts and value == column:
            if all(len(str(each).encode()) <= LONGEST_INLINE for each in members):
                sieve = Sieve(pl.Series(members))
                yield list(counts), partial(_sifted, stats, values, sieve, partial(_sums, tests))
                return
        case [n.Not(n.Matches(value, written))] if value == column and len(written) <= LONGEST_PATTERN:
            pattern = written
    if costly or sifts:
        yield list(counts), partial(_by_sample, stats, values, tests, costly, pattern)


def _is_slow(node: object) -> bool:
    return isinstance(node, n.Length) or (isinstance(node, n.InSet) and len(node.constants) > FEW_MEMBERS)


def _by_sample(
    stats: ScanStats, values: pl.LazyFrame, tests: Tests, costly: bool, pattern: str | None
) -> pl.DataFrame:
    sample = stats.sample(values, small=not costly)
    distinct = sample.unique()
    repeats = len(distinct) <= _MOST * len(sample)
    take = partial(_by_tally if repeats and costly else _sums, tests)
    if not stats.worth_arrow or sample.is_empty():
        return take(values, "auto")
    sieve: Sieve | PatternSieve | None = None
    if repeats:
        counted = pl.any_horizontal(tests.values()).fill_null(False)
        harmless = distinct.to_frame().filter(~counted).to_series()
        if stats.skips_by_statistics and len(distinct) <= _FEW_VALUES:  # The file's dictionaries sift.
            return take(values.filter(~pl.first().is_in(harmless.implode(), nulls_equal=True)), "auto")
        sieve = Sieve(harmless)
    elif pattern is not None:
        sieve = PatternSieve(pattern, sample := sample.head(1_000))
    if sieve and sieve.holds(sample).mean() > _MOST:
        return _sifted(stats, values, sieve, take)
    return take(values, "auto")


def _sifted(stats: ScanStats, values: pl.LazyFrame, sieve: Sieve | PatternSieve, take: Take) -> pl.DataFrame:
    batches = (
        [values.collect(engine="in-memory")]
        if stats.in_memory
        else values.collect_batches(chunk_size=_MANY_ROWS)
    )
    # Each batch is finished at once, as a few of its texts would keep all the others in memory.
    rests = (_rest(batch.to_series(), sieve.holds) for batch in batches)
    answers = [take(rest.lazy(), "auto" if rest.height > _MANY_ROWS else "in-memory") for rest in rests]
    return answers[0] if len(answers) == 1 else pl.concat(answers).sum()


def _rest(texts: pl.Series, holds: Callable[[pl.Series], Words]) -> pl.DataFrame:
    """A sieve may say anything of a missing value, so those stay."""
    stays = pl.Series(~np.concatenate([np.zeros(0, np.bool_), *map(holds, pieces(texts))]))
    return texts.filter(stays | texts.is_null() if texts.has_nulls() else stays).to_frame()


def _sums(tests: Tests, values: pl.LazyFrame, engine: Engine) -> pl.DataFrame:
    return values.select(**{name: test.sum() for name, test in tests.items()}).collect(engine=engine)


def _by_tally(tests: Tests, values: pl.LazyFrame, engine: Engine) -> pl.DataFrame:
    tally = values.group_by(pl.first()).len().collect(engine=engine)
    return tally.select(**{name: pl.col("len").filter(test).sum() for name, test in tests.items()})
