"""One column's profile, as plain data."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from dqkit.core.schema import NUMERIC, Type
from dqkit.explore import text
from dqkit.explore.evidence import ORDERED, Evidence
from dqkit.explore.tally import Tally

QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_BINS, _TOP, _PATTERNS, _MOST_SHAPES, _LONGEST_SPELLED = 24, 8, 5, 5_000, 16
_EPOCH = datetime(1970, 1, 1)
_FROM_THE_SAMPLE = ("mean", "stddev", "quantiles", "histogram", "top", "patterns", "placeholders", "lengths")


class Frequency(NamedTuple):
    """`share` is of all rows."""

    value: Any
    rows: int
    share: float


class Histogram(NamedTuple):
    """There is one more edge than there are counts. Values far outside the rest are `below` and `above`."""

    edges: tuple[Any, ...]
    counts: tuple[int, ...]
    below: int
    above: int


@dataclass(frozen=True)
class ColumnProfile:
    """`approximate` names the fields that were estimated from a sample. All others are exact.

    A pattern writes a digit as 9 and a letter as A or a, with + for a run of any length. Statistics leave
    out infinity. Inside a list, `rows` are its elements.
    """

    name: str
    type: Type
    native: str
    rows: int
    missing: int
    distinct: int | None
    min: Any = None
    max: Any = None
    mean: float | None = None
    stddev: float | None = None
    quantiles: dict[float, Any] | None = None
    histogram: Histogram | None = None
    top: tuple[Frequency, ...] = ()
    patterns: tuple[Frequency, ...] = ()
    placeholders: tuple[Frequency, ...] = ()
    lengths: tuple[int, int] | None = None
    approximate: tuple[str, ...] = ()
    note: str | None = None

    @property
    def missing_share(self) -> float:
        return self.missing / self.rows if self.rows else 0.0

    @property
    def is_unique(self) -> bool:
        return self.distinct == self.rows - self.missing > 1


def describe(evidence: Evidence) -> ColumnProfile:
    column, tally = evidence.column, evidence.tally
    found: dict[str, Any] = {}
    if len(tally):
        # A sample cannot tell a value that it met once or twice from the many that it never met.
        common = [each for each in tally.commonest(_TOP) if evidence.exact or each[1] >= 5]
        found["top"] = _frequencies(evidence, common)
        if column.type in ORDERED:
            found |= _distribution(evidence)
        elif column.type is Type.TEXT:
            found |= _texture(evidence)
    approximate = () if evidence.exact else tuple(name for name in _FROM_THE_SAMPLE if name in found)
    found |= {"lengths": evidence.lengths} if evidence.lengths else {}
    counts = (evidence.rows, evidence.missing, evidence.distinct, evidence.low, evidence.high)
    about = (column.name, column.type, column.native)
    return ColumnProfile(*about, *counts, **found, approximate=approximate, note=evidence.doubt)


def _frequencies(evidence: Evidence, counted: list[tuple[Any, int]]) -> tuple[Frequency, ...]:
    scaled = ((value, evidence.scaled(count)) for value, count in counted)
    return tuple(Frequency(value, rows, rows / evidence.rows) for value, rows in scaled)


def _distribution(evidence: Evidence) -> dict[str, Any]:
    finite, kind = evidence.tally.where(np.isfinite(evidence.tally.numbers)), evidence.column.type
    if not len(finite):
        return {}

    def typed(number: float) -> Any:
        if kind in NUMERIC:
            return number
        if kind is Type.DURATION:
            return timedelta(microseconds=number)
        # A double rounds the last moment of the year 9999 up into the next.
        at = _EPOCH + min(timedelta(microseconds=number), datetime.max - _EPOCH)
        at = at.replace(microsecond=0)
        return at.date() if kind is Type.DATE else at.time() if kind is Type.TIME else at

    quantiles = finite.quantiles(QUANTILES)
    edges, counts = _bins(finite, quantiles[0], quantiles[-1], whole=kind is Type.INTEGER)
    below, *inside, above = map(evidence.scaled, counts)
    found = {
        "quantiles": dict(zip(QUANTILES, map(typed, quantiles), strict=True)),
        "histogram": Histogram(tuple(map(typed, edges)), tuple(inside), below, above),
    }
    mean, stddev = finite.mean_and_stddev()
    return found | {"mean": mean, "stddev": stddev} if kind in NUMERIC else found


def _bins(tally: Tally, first: float, last: float, whole: bool) -> tuple[list[float], list[int]]:
    """The edges, and the counts below, between and above them. Outliers would squash the other bars."""
    numbers, reach = tally.numbers, (last - first) / 2 or math.inf
    low = float(numbers[0] if first - numbers[0] <= reach else numbers[numbers >= first][0])
    high = float(numbers[-1] if numbers[-1] - last <= reach else numbers[numbers <= last][-1])
    if whole:
        width = math.ceil((high - low + 1) / _BINS)
        edges = [int(low) + width * step for step in range(math.ceil((high - low + 1) / width) + 1)]
        return list(edges), _counts_between(
            tally, [*edges[:-1], math.nextafter(max(edges[-1] - 1, high), math.inf)]
        )
    steps = np.linspace(0, 1, _BINS + 1 if high > low else 2)
    cuts = np.maximum.accumulate(low * (1 - steps) + high * steps).tolist()
    return cuts, _counts_between(tally, [*cuts[:-1], math.nextafter(high, math.inf)])


def _counts_between(tally: Tally, cuts: list[float]) -> list[int]:
    before = np.append(0, np.cumsum(tally.counts))[np.searchsorted(tally.numbers, np.array(cuts, float))]
    return list(map(int, np.diff(before, prepend=0, append=tally.total)))


def _texture(evidence: Evidence) -> dict[str, Any]:
    lengths, shapes = evidence.tally.values.str.len_chars(), evidence.shapes
    patterns = list(shapes.items())[:_PATTERNS]
    if len(shapes) > _MOST_SHAPES or patterns[0][0] == text.LONG:
        patterns = []
    elif len(patterns[0][0]) > _LONGEST_SPELLED or sum(dict(patterns).values()) < evidence.tally.total * 0.8:
        patterns = text.outlines(shapes).most_common(_PATTERNS)
    return {
        "lengths": (lengths.min(), lengths.max()),
        "patterns": _frequencies(evidence, [each for each in patterns if each[0] != text.LONG]),
        "placeholders": _frequencies(evidence, evidence.placeholders.commonest(_TOP)),
    }
