"""What the engine is asked about each column. Profiles and suggestions are both made of the answers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.schema import NUMERIC, SCALAR, SPANS, TEMPORAL, Column, Part, Type, lists_around
from dqkit.engine.ends_of_time import within_calendar
from dqkit.engine.scoped_table import ScopedTable
from dqkit.explore import text
from dqkit.explore.counting import count_values
from dqkit.explore.sampling import draw
from dqkit.explore.tally import Tally
from dqkit.expr import nodes as n
from dqkit.expr.elements import every, grain_of
from dqkit.sources.base import PolarsSource

_SAMPLE, _LEAST_SAMPLE = 50_000, 5_000
_MOST_CELLS = 2_000_000
_MOST_TALLIED, _MOST_THREADS = 200_000, 4
ORDERED = NUMERIC | TEMPORAL | SPANS


@dataclass(frozen=True, eq=False)
class Evidence:
    """`tally` counts all rows if `exact`, and else those of `sample`. The other figures are exact.

    `doubt` is why no rule can use the column, if none can. Inside a list, `rows` are its elements.
    """

    column: Column
    rows: int
    missing: int
    distinct: int | None
    low: Any
    high: Any
    tally: Tally
    exact: bool
    sample: pl.Series
    doubt: str | None
    lengths: tuple[int, int] | None = None
    """Of the shortest and the longest list."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_in_list(self) -> bool:
        return bool(lists_around(self.column))

    @property
    def present(self) -> int:
        return self.rows - self.missing

    def scaled(self, count: float) -> int:
        """A count within the tally, as rows of the table."""
        return int(count) if self.exact or not count else round(count * self.present / self.tally.total)

    @cached_property
    def placeholders(self) -> Tally:
        return self.tally.where(text.is_placeholder(self.tally.values))

    @cached_property
    def shapes(self) -> dict[str, int]:
        return text.shapes(self.tally)


def gather(scoped: ScopedTable, columns: Sequence[Column]) -> tuple[int, list[Evidence]]:
    """The scope's rows, and each column's evidence."""
    rows = _rows(scoped, None)
    grains: dict[Part | None, list[Column]] = {}
    for column in columns:
        grains.setdefault(grain_of(column), []).append(column)
    found = {each.column: each for group in grains.values() for each in _of_readable(scoped, group, rows)}
    return rows, [found[column] for column in columns]


def _rows(scoped: ScopedTable, elements: Part | None) -> int:
    counted = n.Count(every(elements))
    return int(scoped.runner.measure(list({n.ROWS, counted})).values[counted][0])


def _of_readable(scoped: ScopedTable, columns: Sequence[Column], rows: int) -> list[Evidence]:
    """A column that cannot be read is found by halving, and costs the others nothing."""
    try:
        elements = grain_of(*columns)
        return _of_columns(scoped, columns, _rows(scoped, elements) if elements else rows)
    except MeasureError as error:
        if half := len(columns) // 2:
            return _of_readable(scoped, columns[:half], rows) + _of_readable(scoped, columns[half:], rows)
        nothing = pl.Series(dtype=pl.String)
        why = f"It could not be read. {error.without_data}"
        return [Evidence(columns[0], 0, 0, None, None, None, Tally.of(nothing), True, nothing, why)]


def _of_columns(scoped: ScopedTable, columns: Sequence[Column], rows: int) -> list[Evidence]:
    """Of columns that have the same rows.

    A small table is read whole. In a large one a sample tells which columns have few enough values to
    count them all, and one shared scan takes the exact figures of the others.
    """
    comparable = [column for column in columns if column.type in SCALAR]
    drawn = min(max(_MOST_CELLS // max(len(comparable), 1), _LEAST_SAMPLE), _SAMPLE)
    drawn = rows if rows <= 2 * drawn else drawn
    stored = dict(zip(comparable, draw(scoped, comparable, rows, drawn), strict=True))
    samples = {column: _plain(values, column, scoped) for column, values in stored.items()}
    tallies = {column: Tally.of(values) for column, values in samples.items()}
    exact = {
        column for column in comparable if drawn == rows or _has_few_values(tallies[column], rows / drawn)
    }

    def count(column: Column) -> Tally:
        values, counts = count_values(scoped, column, stored[column].dtype)
        return Tally.counted(_plain(values, column, scoped), counts)

    uncounted = [column for column in comparable if column in exact and drawn < rows]
    if isinstance(scoped.source, PolarsSource):
        with ThreadPoolExecutor(min(pl.thread_pool_size(), _MOST_THREADS)) as pool:
            tallies.update(zip(uncounted, pool.map(count, uncounted), strict=True))
    else:
        tallies.update((column, count(column)) for column in uncounted)
    asked = [each for column in columns if column not in exact for each in _measures(column)]
    measured = scoped.runner.measure([n.ROWS, *asked]).values if asked else {}

    def evidence(column: Column) -> Evidence:
        sample = samples.get(column, pl.Series(dtype=pl.String))
        tally = tallies[column] if column in tallies else Tally.of(sample)
        if column in exact:
            ends = tally.values[[0, -1]] if column.type in ORDERED and len(tally) else ()
            figures: list[Any] = [max(rows - tally.total, 0), tally.total - len(tally), *ends]
        else:
            figures = [measured[each][0] for each in _measures(column)]
        if column.type is Type.LIST:
            missing, shortest, longest = figures
            lengths = None if shortest is None else (shortest, longest)
            return Evidence(
                column, rows, missing, None, None, None, tally, False, sample, _doubt(scoped, column), lengths
            )
        missing, surplus, low, high = figures + [None] * (4 - len(figures))
        distinct = len(tally) if column in exact else None if surplus is None else rows - missing - surplus
        doubt = _doubt(scoped, column)
        return Evidence(column, rows, missing, distinct, low, high, tally, column in exact, sample, doubt)

    return list(map(evidence, columns))


def _has_few_values(sampled: Tally, rows_per_draw: float) -> bool:
    """Each value that was drawn once may stand for many that were not drawn."""
    few_singles = sampled.singles <= max(sampled.total // 20, 10)
    return few_singles and len(sampled) + sampled.singles * rows_per_draw <= _MOST_TALLIED


def _measures(column: Column) -> list[n.Measure]:
    missing = n.Count(n.Missing(column))
    if column.type is Type.LIST:
        return [missing, n.Aggregate("min", n.Length(column)), n.Aggregate("max", n.Length(column))]
    ends = [n.Aggregate("min", column), n.Aggregate("max", column)] if column.type in ORDERED else []
    return [missing, n.Duplicates((column,)), *ends] if column.type in SCALAR else [missing]


def _plain(values: pl.Series, column: Column, scoped: ScopedTable) -> pl.Series:
    """The values as rules see them."""
    if column.type is Type.TEXT:
        return values.cast(pl.String)
    if column.type is Type.FLOAT:
        # A 32-bit float is the decimal that it prints as.
        doubles = values if values.dtype == pl.Float64 else values.cast(pl.String).cast(pl.Float64)
        return doubles.fill_nan(None)
    return within_calendar(values.dt.convert_time_zone(scoped.zone.key) if column.zoned else values)


def _doubt(scoped: ScopedTable, column: Column) -> str | None:
    try:
        scoped.schema.find(column.name)
    except MeasureError as error:
        return str(error)
    return None
