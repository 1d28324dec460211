"""Offers the measures to each fast path, leaves the rest to the plain one, and runs them side by side."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import polars as pl

from dqkit.core.schema import Column
from dqkit.engine.frames.fast import duplicates, pushdown, quantiles, shared_where, tally, weighted
from dqkit.engine.frames.fast.scan_stats import Claim, ScanStats
from dqkit.engine.frames.plain import Job
from dqkit.engine.frames.scan import MARKS, keys_read, leaves
from dqkit.expr import nodes as n
from dqkit.sources.base import PolarsSource
from dqkit.sources.raw_arrays import keep_freed_arrays
from dqkit.sources.threads import side_by_side

FEWEST_ROWS = 50_000
_HELD_CELLS = 50_000_000


def measure_fast(job: Job, source: PolarsSource, scoped: bool) -> pl.DataFrame:
    job, stats = _with_stats(job, source, scoped)
    if stats.height < FEWEST_ROWS:
        return job.plainly(list(job.names)).collect(engine="in-memory")
    keep_freed_arrays()
    *answers, main = side_by_side(_works(job, stats, source), waiting=not stats.in_memory)
    # An answer without the keys holds for every group.
    constants = [column for each in answers if not set(job.keys) & set(each.columns) for column in each]
    main = main.hstack([column.new_from_index(0, main.height) for column in constants])
    aggregates = {name for measure, name in job.names.items() if isinstance(measure, n.Aggregate)}
    for other in (each for each in answers if set(job.keys) & set(each.columns)):
        counts = pl.col([name for name in other.columns[len(job.keys) :] if name not in aggregates])
        main = main.join(other, on=job.keys, how="left", nulls_equal=True).with_columns(counts.fill_null(0))
    return main


def _works(job: Job, stats: ScanStats, source: PolarsSource) -> Iterator[Callable[[], pl.DataFrame]]:
    """The last takes plainly what no path has claimed."""
    left = dict.fromkeys(job.names)
    within = shared_where.claims(job, list(left), partial(measure_fast, source=source, scoped=True))
    for measures, work in chain(
        within, pushdown.footer_claims(job, stats, source), _claims(job, stats, left)
    ):
        yield work
        for measure in measures:
            del left[measure]
    only_marks = stats.in_memory and not keys_read([*left, *job.by])  # Bits are not worth streaming.
    query = job.plainly(list(left))
    yield lambda: query.collect(engine="in-memory" if only_marks else "auto")


def _with_stats(job: Job, source: PolarsSource, scoped: bool) -> tuple[Job, ScanStats]:
    """A scope's rows are gathered once if they fit, so that each path does not filter them again."""
    columns = keys_read([*job.names, *job.by])
    if not (scoped and columns and source.in_memory):
        height = job.rows.select(pl.len()).collect(engine="in-memory" if source.in_memory else "auto").item()
        if not (scoped and columns) or height * len(columns) > _HELD_CELLS:
            return job, ScanStats(height, source.in_memory, source.skips_by_statistics and not scoped)
    rows = job.rows.select(*columns, MARKS).collect()
    return replace(job, rows=rows.lazy()), ScanStats(rows.height, True, False)


def _claims(job: Job, stats: ScanStats, left: dict[n.Measure, None]) -> Iterator[Claim]:
    """The caller takes each claim's measures out of `left` before asking for the next."""
    alone: dict[Column, list[n.Measure]] = {}
    shared: set[object] = set()
    for measure in left:
        match leaves([measure]):
            case [Column() as column]:
                alone.setdefault(column, []).append(measure)
            case several:
                shared.update(several)
    counted = {column: measures for column, measures in alone.items() if n.Commonest(column) in measures}
    yield from weighted.claims(job, stats, counted)
    for column, measures in alone.items():
        yield from tally.claims(job, stats, column, measures) if column not in counted else ()
    yield from quantiles.claims(job, list(left))
    for measure in [each for each in left if isinstance(each, n.Duplicates)]:
        yield from duplicates.claims(job, stats, measure)
    rest = {column: [each for each in own if each in left] for column, own in alone.items()}
    yield from pushdown.claims(
        job, stats, {column: own for column, own in rest.items() if column not in shared}
    )
