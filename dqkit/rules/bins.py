"""The bins of a column's distribution, cut from a reference table and then counted on another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import isfinite
from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.core.schema import NUMERIC, SCALAR, SPANS, TEMPORAL, Column, Type
from dqkit.expr import nodes as n
from dqkit.expr.constants import above
from dqkit.expr.elements import every, grain_of
from dqkit.rules.plan import RuleTable
from dqkit.thresholds.stability import FALSE_ALARMS, chance, stability_index

BINNED = SCALAR | {Type.LIST}
MOST_CATEGORIES = 10_000
_OWN_BINS, _FEWEST_IN_BIN, _MIXED_BINS = 30, 10, 10


@dataclass
class Bins:
    """Ranges that end at `edges`, or `groups` of text and then new text. Missing values come last.

    `usual` has the reference's counts. A column of another type, or with no values, has one bin for them all.
    """

    column: Column
    usual: list[int] = field(default_factory=list)
    edges: list[float] = field(default_factory=list)
    groups: list[tuple[str, ...]] = field(default_factory=list)

    def needs(self, column: Column, table: RuleTable) -> tuple[n.Measure, ...]:
        """What to measure of this column in another table, for `counts`."""
        if self.edges and is_comparable(column, self.column):
            picks = beyond(column, self.edges, table)
        elif self.groups and column.type is Type.TEXT:
            picks = [n.InSet(column, group) for group in self.groups]
        else:
            picks = [n.AllOf((n.Missing(column), n.Not(n.Missing(column))))] * (len(self.usual) - 2)
        return tuple(map(n.Count, (n.Missing(column), *picks)))

    def counts(self, rows: int, missing: int, *picked: int) -> list[int]:
        if self.edges:
            return [*(a - b for a, b in pairwise([rows - missing, *picked, 0])), missing]
        return [*picked, rows - missing - sum(picked), missing]

    def judge(self, counts: Sequence[int], columns: int) -> tuple[float, float, bool]:
        """The stability index, the p-value, and whether that is significant among so many columns."""
        p = chance(self.usual, counts, len(self.edges) and len(self.edges) + 1)
        # Taken apart, so that many missing values do not water down a move of the others.
        values = self.usual[:-1], counts[:-1]
        psi = stability_index([sum(values[0]), self.usual[-1]], [sum(values[1]), counts[-1]])
        psi += stability_index(*values) if all(map(sum, values)) else 0
        return psi, p, p < FALSE_ALARMS / columns


def number_of(column: Column) -> n.Value:
    """Text is measured by its length only when it has too many values to count, and a list always is."""
    if column.type in NUMERIC:
        return column
    if column.type in TEMPORAL:
        return n.Seconds(column)
    return n.AsNumber(column) if column.type in SPANS | {Type.BOOLEAN} else n.Length(column)


def is_comparable(a: Column, b: Column) -> bool:
    types = {a.type, b.type}
    return len(types) == 1 or types <= NUMERIC | {Type.BOOLEAN} or types <= TEMPORAL


def beyond(column: Column, edges: Sequence[float], table: RuleTable) -> list[n.Predicate]:
    return [above(number_of(column), edge, table.zone) for edge in edges]


def measured(table: RuleTable, measures: Sequence[n.Measure]) -> dict[n.Measure, Any]:
    answers = table.measure(list(dict.fromkeys([n.ROWS, *measures])))[1]
    return {measure: values[0] for measure, values in answers.items()}


def quantiles(table: RuleTable, columns: Sequence[Column], shares: Sequence[float]) -> list[list[float]]:
    """Each column's, without those that are not finite. Rounding makes them the same on every engine."""
    asked = [[n.Aggregate("quantile", number_of(column), q) for q in shares] for column in columns]
    found = measured(table, [each for own in asked for each in own])
    answers = ([found[each] for each in own if found[each] is not None] for own in asked)
    return [[float(f"{each:.12g}") for each in own if isfinite(each)] for own in answers]


def cut(reference: RuleTable, columns: Sequence[Column], ranges: int) -> list[Bins]:
    """All the columns share the reference's scans."""
    texts = [column for column in columns if column.type is Type.TEXT]
    sizes = {column: n.Count(every(grain_of(column))) for column in columns}
    gaps = (n.Count(n.Missing(each)) for each in columns)
    first = measured(reference, [*sizes.values(), *gaps, *(n.Duplicates((each,)) for each in texts)])
    if not first[n.ROWS]:
        raise MeasureError("The reference table has no rows.")
    rows = {column: first[size] for column, size in sizes.items()}
    present = {column: rows[column] - first[n.Count(n.Missing(column))] for column in columns}
    bins = {column: Bins(column, [count, rows[column] - count]) for column, count in present.items()}
    few = [each for each in texts if 0 < present[each] - first[n.Duplicates((each,))] <= MOST_CATEGORIES]
    for column in few:
        (values,), tally = reference.measure([n.ROWS], (column,))
        _group(bins[column], dict(zip(values, tally[n.ROWS], strict=True)))
    numbers = [each for each in columns if present[each] and each.type in BINNED and each not in few]
    shares = [step / ranges for step in range(ranges + 1)]
    for column, found in zip(numbers, quantiles(reference, numbers, shares), strict=True):
        bins[column].edges = _edges(found)
    needs = {column: bins[column].needs(column, reference) for column in numbers}
    counted = measured(reference, [each for own in needs.values() for each in own])
    for column, own in needs.items():
        bins[column].usual = bins[column].counts(rows[column], *(counted[each] for each in own))
    return list(bins.values())


def _edges(found: Sequence[float]) -> list[float]:
    """A value that fills a whole range gets a bin to itself, so that a move to either side of it shows."""
    common = {a for a, b in pairwise(found) if a == b}
    return sorted({*found[1:-1], *common, *(each - 1e-6 * (abs(each) or 1) for each in common)}) or [0.0]


def _group(bins: Bins, tally: dict[str | None, int]) -> None:
    """The commonest values get a bin each, and the others are dealt into a few."""
    ranked = sorted(((-count, value) for value, count in tally.items() if value is not None))
    own = [value for count, value in ranked[:_OWN_BINS] if -count >= _FEWEST_IN_BIN]
    rest = [value for _, value in ranked[len(own) :]]
    # A value seen once would be new to the rest of the reference, which says how much new text is usual.
    once = sum(tally[value] == 1 for value in rest)
    mixed = min(
        _MIXED_BINS, len(rest), 1 + (sum(map(tally.__getitem__, rest)) - once) // (4 * _FEWEST_IN_BIN)
    )
    bins.groups = [*((value,) for value in own), *(tuple(rest[i::mixed]) for i in range(mixed))]
    usual = [sum(tally[value] for value in group if tally[value] > 1) for group in bins.groups]
    bins.usual = [*usual, once, tally.get(None, 0)]
