"""How far a column's distribution has moved from a reference table's."""

from collections.abc import Sequence
from itertools import pairwise
from math import isfinite, log
from typing import Any

from pydantic import Field

from dqkit.core.errors import DqError, MeasureError
from dqkit.core.schema import NUMERIC, Column, Type
from dqkit.core.tables import table_name
from dqkit.expr import nodes as n
from dqkit.expr.constants import above, in_set
from dqkit.rules.base import OnColumn, Rule
from dqkit.rules.fields import OtherTable
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.kinds.ranges import Between
from dqkit.rules.kinds.statistics import Min, Quantile
from dqkit.rules.plan import Context, Measurements, Plan
from dqkit.thresholds import Fixed

Bins = tuple[list[n.Predicate], list[int]]
"""Predicates that each pick one bin, and the reference's count in each and then in all that is left."""


class Drift(OnColumn):
    """The population stability index against a reference table: under 0.1 is steady, over 0.25 has moved.

    Numbers are binned at the reference's quantiles, and text by its commonest values.

    >>> r.drift("amount", "last_month.parquet", expect="< 0.25")
    """

    kind = "drift"
    phrase = "drift of {col}"
    usual_dimension = "consistency"
    accepts = NUMERIC | {Type.TEXT, Type.BOOLEAN}
    usual_threshold = Fixed.model_construct(normal="< 0.1", critical="> 0.25")

    reference: OtherTable = Field(kw_only=False, title="Reference table", description="All of it is used.")
    bins: int = Field(10, ge=2, le=100, title="Bins")

    def describe(self) -> str:
        return f"{super().describe()} from {table_name(self.reference)}"

    def plan(self, table: Context) -> Plan:
        column, reference = self.subject(table), table.other(self.reference)
        if (column.type in NUMERIC) != (self.subject(reference).type in NUMERIC):
            raise MeasureError(f"{column.name!r} holds numbers in only one of the two tables.")
        picks, usual = (self._ranges if column.type in NUMERIC else self._commonest)(column, reference)

        def index(rows: int, missing: int, *counts: int) -> float:
            if rows == missing or not sum(usual):
                raise MeasureError(f"{column.name!r} has no values in one of the two tables.")
            shares = zip(_shares([*counts, rows - missing - sum(counts)]), _shares(usual), strict=True)
            return sum((now - then) * log(now / then) for now, then in shares)

        return Plan(tuple(map(n.Count, (n.Missing(column), *picks))), index, n.Missing(column))

    def _ranges(self, column: Column, reference: Context) -> Bins:
        quantiles = [Quantile(col=self.col, q=step / self.bins) for step in range(1, self.bins)]
        least, *found = (float(each.values[0]) for each in _read(reference, [Min(col=self.col), *quantiles]))
        if least == found[0]:  # A fall below a common least value must not land in that value's own bin.
            found.append(least - 1e-6 * (abs(least) or 1))
        # Rounding keeps an edge the same whichever engine interpolated it.
        edges = sorted({float(f"{edge:.12g}") for edge in found if isfinite(edge)}) or [0.0]
        beyond = _read(reference, [Between(col=self.col, high=edge) for edge in edges])
        present = beyond[0].rows[0] - beyond[0].skipped[0]
        over = [above(column, edge, reference.zone) for edge in edges]
        picks: list[n.Predicate] = [n.Not(over[0])]
        picks += [n.AllOf((low, n.Not(high))) for low, high in pairwise(over)]
        return picks, [a - b for a, b in pairwise([present, *(each.values[0] for each in beyond), 0])]

    def _commonest(self, column: Column, reference: Context) -> Bins:
        (tally,) = _read(reference, [RowCount(by=(self.col,))])
        counts = {key[0]: count for key, count in zip(tally.group_keys(), tally.values, strict=True) if key}
        counts.pop(None, None)
        common = sorted(counts, key=lambda value: (-counts[value], value))[: self.bins - 1]
        usual = [counts.pop(value) for value in common]
        return [in_set(column, [value], reference.zone) for value in common], [*usual, sum(counts.values())]


def _read(reference: Context, rules: Sequence[Rule]) -> list[Any]:
    measurements: list[Measurements] = reference.read(rules)
    for each in measurements:
        if isinstance(each.values[0], DqError):
            raise each.values[0].prefixed("In the reference table: ")
    return measurements


def _shares(counts: Sequence[int]) -> list[float]:
    """An empty bin counts as one row in ten thousand, which keeps the logarithm finite."""
    total = sum(counts)
    return [max(count / total, 1e-4) for count in counts]
