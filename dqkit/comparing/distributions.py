"""Each column's distribution in two tables: the verdict on it, and the shape to draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from math import ceil, floor, log10

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import format_share
from dqkit.core.schema import TEMPORAL, Column, Type
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr.matching import Pair
from dqkit.render.columns import roughly
from dqkit.rules.base import listed
from dqkit.rules.bins import Bins, beyond, cut, is_comparable, measured, quantiles

_RANGES, _BARS, _CATEGORIES, _NEW_ROWS = 10, 30, 12, 10_000


@dataclass
class Distribution:
    """`before` and `after` are the shares of the reference's and the current rows under each of `labels`."""

    column: str
    type: str
    psi: float
    p_value: float
    is_significant: bool
    missing: tuple[float, float]
    change: str = ""
    new_values: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    before: list[float] = field(default_factory=list)
    after: list[float] = field(default_factory=list)
    is_ordered: bool = False
    is_retyped: bool = False


def distributions(
    current: ScopedTable, reference: ScopedTable, pairs: Sequence[Pair]
) -> tuple[list[Distribution], int, int]:
    """With the numbers of current and reference rows. A pair's old column is the reference's."""
    all_bins = cut(reference, [pair.old for pair in pairs], _RANGES)
    sides = list(zip(all_bins, (pair.new for pair in pairs), strict=True))
    needs = [bins.needs(column, current) for bins, column in sides]
    ranged = [column for bins, column in sides if bins.edges and is_comparable(bins.column, column)]
    spans = dict(zip(ranged, quantiles(current, ranged, (0.02, 0.5, 0.98)), strict=True))
    steps = [_even_edges(bins, spans[column]) if column in spans else [] for bins, column in sides]
    bars_before = [_beyond(bins.column, own, reference) for bins, own in zip(all_bins, steps, strict=True)]
    bars_after = [_beyond(pair.new, own, current) for pair, own in zip(pairs, steps, strict=True)]
    now = measured(current, [each for own in (*needs, *bars_after) for each in own])
    then = measured(reference, [each for own in bars_before for each in own])
    if not now[n.ROWS]:
        raise MeasureError("The current table has no rows.")
    found = []
    for place, (bins, column) in enumerate(sides):
        counts = bins.counts(now[n.ROWS], *(now[each] for each in needs[place]))
        missing = bins.usual[-1] / then[n.ROWS], counts[-1] / now[n.ROWS]
        one = Distribution(column.name, column.type.value, *bins.judge(counts, len(pairs)), missing)
        moved = [b / now[n.ROWS] - a / then[n.ROWS] for a, b in zip(bins.usual, counts, strict=True)]
        if max(missing) < 1 and not is_comparable(bins.column, column):
            one.is_retyped, one.change = True, f"was {bins.column.type} and is {column.type}"
        elif bins.groups and column.type is Type.TEXT:
            _describe_text(one, bins, counts, _new_values(current, column, bins) if counts[-2] else [])
        elif steps[place]:
            one.labels, one.is_ordered = _range_labels(bins.column, steps[place]), True
            one.before = _shares([then[each] for each in bars_before[place]], then[n.ROWS], missing[0])
            one.after = _shares([now[each] for each in bars_after[place]], now[n.ROWS], missing[1])
            one.change = _shift(bins, counts)
        if not one.is_retyped and abs(moved[-1]) >= max(max(map(abs, moved[:-1])) * 0.999, 1e-12):
            one.change = _from_to("missing", *missing)
        if any(missing):
            one.labels.append("missing")
            one.before.append(missing[0])
            one.after.append(missing[1])
        found.append(one)
    return found, now[n.ROWS], then[n.ROWS]


def _beyond(column: Column, edges: Sequence[float], table: ScopedTable) -> list[n.Count]:
    return [n.Count(each) for each in beyond(column, edges, table)]


def _shares(beyond_each: Sequence[int], rows: int, missing: float) -> list[float]:
    return [a - b for a, b in pairwise([1 - missing, *(count / rows for count in beyond_each), 0])]


def _even_edges(bins: Bins, current: Sequence[float]) -> list[float]:
    """Round steps for the picture, over the bulk of both tables."""
    if bins.column.type is Type.BOOLEAN:
        return [0]
    low, high = min(*bins.edges, *current, 1e300), max(*bins.edges, *current, -1e300)
    room = (high - low) / 10 if high - low > 1e-5 * (abs(high) or 1) else abs(high) / 2 or 1
    low, high = max(low - room, 0) if round(low, 5) >= 0 else low - room, high + room
    low, high = max(low, -1e301), min(high, 1e301)
    unit = 86400 if bins.column.type in TEMPORAL and high - low > 86400 * 3 else 1
    rough = (high - low) / unit / _BARS
    step = next(each for size in (1, 2, 5, 10) if (each := size * 10.0 ** floor(log10(rough))) >= rough)
    step = unit * (max(step, 1) if bins.column.type not in (Type.FLOAT, Type.DECIMAL) else step)
    return [float(f"{i * step:.12g}") for i in range(floor(low / step), ceil(high / step) + 1)]


def _spelled(column: Column, value: float) -> str:
    if column.type not in TEMPORAL:
        return f"{value:,.10g}" + " characters" * (column.type is Type.TEXT)
    clamped = min(max(value, -6e10), 2.5e11)
    return str(datetime(1970, 1, 1) + timedelta(seconds=round(clamped))).removesuffix(" 00:00:00")


def _range_labels(column: Column, edges: Sequence[float]) -> list[str]:
    if column.type is Type.BOOLEAN:
        return ["false", "true"]
    ends = [_spelled(column, edge) for edge in edges]
    is_each = column.type in (Type.INTEGER, Type.TEXT) and edges[-1] - edges[0] == len(edges) - 1
    return [f"≤ {ends[0]}", *(b if is_each else f"{a} to {b}" for a, b in pairwise(ends)), f"> {ends[-1]}"]


def _shift(bins: Bins, counts: Sequence[int]) -> str:
    """The edge at which the two tables' values are furthest apart."""
    if not sum(counts[:-1]):
        return ""
    over = [
        (sum(bins.usual[i + 1 : -1]) / sum(bins.usual[:-1]), sum(counts[i + 1 : -1]) / sum(counts[:-1]), edge)
        for i, edge in enumerate(bins.edges)
    ]
    before, after, edge = max(over, key=lambda each: (round(abs(each[1] - each[0]), 9), -len(repr(each[2]))))
    if bins.column.type is Type.BOOLEAN:
        return _from_to("true", before, after)
    if bins.column.type in TEMPORAL:
        return _from_to(f"after {_spelled(bins.column, edge)}", before, after)
    edge = edge if bins.column.type in (Type.FLOAT, Type.DECIMAL) else floor(edge)
    return _from_to(f"over {roughly(edge)}{' characters' * (bins.column.type is Type.TEXT)}", before, after)


def _new_values(current: ScopedTable, column: Column, bins: Bins) -> list[str]:
    """The commonest among the first rows that have one."""
    is_new = n.Not(n.InSet(column, tuple(value for group in bins.groups for value in group)))
    values = pl.concat(current.runner.select([column], is_new, _NEW_ROWS)).to_series().cast(pl.String)
    tally = values.value_counts().sort("count", "v0", descending=[True, False])
    return tally.to_series().head(_CATEGORIES).to_list()


def _describe_text(one: Distribution, bins: Bins, counts: Sequence[int], new_values: list[str]) -> None:
    before, after = ([count / sum(side) for count in side] for side in (bins.usual, counts))
    own = [i for i, group in enumerate(bins.groups) if len(group) == 1 and bins.usual[i]]
    shown = sorted(sorted(own, key=lambda i: -max(before[i], after[i]))[:_CATEGORIES])
    rest = [i for i in range(len(bins.groups)) if i not in shown]
    parts = [(bins.groups[i][0], before[i], after[i]) for i in shown]
    others = "other values", sum(before[i] for i in rest), sum(after[i] for i in rest)
    new = "new values", before[-2], after[-2]
    label, a, b = max([new, *parts, others], key=lambda part: round(abs(part[2] - part[1]), 9))
    one.change = _from_to(
        f"{label} ({listed(tuple(new_values), 2)})" if (label, a, b) == new and b else label, a, b
    )
    # In the picture, the values that the reference has once stay among its others.
    parts += [("others", others[1] + new[1], others[2])] * bool(rest) + [("new", 0.0, new[2])] * bool(new[2])
    one.new_values = new_values
    one.labels, one.before, one.after = map(list, zip(*parts, strict=True))


def _from_to(what: str, before: float, after: float) -> str:
    return f"{what}: {format_share(before)} → {format_share(after)}" if before != after else ""
