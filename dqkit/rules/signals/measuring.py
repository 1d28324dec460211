"""The measures behind a period's signals, all of which go into the table's shared scan."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from dqkit.core.schema import NUMERIC, SCALAR, SPANS, TEMPORAL, Column, Type
from dqkit.expr import nodes as n
from dqkit.expr.constants import Written, above, below, fit, in_set
from dqkit.expr.elements import every, grain_of
from dqkit.rules.formats import FORMATS
from dqkit.rules.signals.catalogue import COPIES, REPEATS, ROWS, Digest, Key

_SHAPES = {
    "placeholder": r" *(?:N/?A|n/a|NULL|[Nn]ull|N[Oo][Nn][Ee]|NaN|nan|[Uu]nknown|UNKNOWN|none|-|\?)? *",
    "padded": r"(?s)\s.*|.*\s",
    "foreign": r"(?s).*[^\x01-\x7f].*",
    "lower": r"(?s).*[a-z].*",
    "upper": r"(?s).*[A-Z].*",
    "zero_led": r"(?s)0[0-9].*",
    "punctuation": r"(?s).*[!-/:-@_].*",
    "digits": r"(?s).*[0-9].*",
}
_STEPS = {"whole": 1.0, "tenths": 0.1, "hundredths": 0.01}
_TIME_FORMATS = ("date", "datetime", "datetime_ms", "iso8601", "yyyymmdd")
_MOST_IN_A_ROW = 60
_DAY = 86_400.0


class Ratio(NamedTuple):
    """A signal is a measure, divided by the count `of` if there is one, and put through `then`."""

    measure: n.Measure
    of: n.Count | None = None
    then: Callable[[float], float] = float


class Signals:
    """`needs` are the measures to take, and `digest` makes the signals of their values."""

    def __init__(
        self,
        row: Sequence[Column],
        watched: Sequence[Column],
        segments: Mapping[Column, Sequence[Written | None]],
        formats: Mapping[Column, str],
        zone: ZoneInfo,
    ) -> None:
        ratios: dict[Key, Ratio] = {ROWS: Ratio(n.ROWS)}
        if comparable := [
            column for column in row if column.type in SCALAR and column.basic_type is not Type.OTHER
        ][:_MOST_IN_A_ROW]:
            ratios[REPEATS] = Ratio(n.Duplicates(tuple(comparable)), n.ROWS)
        for column in watched:
            found = _of_column(column, segments.get(column, ()), formats.get(column), zone)
            ratios |= {(column.name, name): ratio for name, ratio in found}
        asked = (each for ratio in ratios.values() for each in (ratio.measure, ratio.of) if each)
        self.needs = tuple(dict.fromkeys(asked))
        # Nodes are slow to look up, and a backtest asks for each period.
        places = {measure: place for place, measure in enumerate(self.needs)}
        self._ratios = [
            (key, places[each.measure], places[each.of or n.ROWS], each) for key, each in ratios.items()
        ]
        self._counts = [place for each, place in places.items() if isinstance(each, n.Count | n.Commonest)]

    def digest(self, rows: int, *values: Any) -> Digest:
        digest: Digest = {}
        for key, numerator, denominator, ratio in self._ratios:
            value, count = values[numerator], values[denominator] if ratio.of else 1
            if isinstance(ratio.measure, n.Commonest):
                # One row is always equal to itself.
                value, count = value - 1, count - 1
            known = value is not None and count >= 1
            # Ten digits hide the order in which an engine added up.
            digest[key] = float(f"{ratio.then(float(value) / count):.10g}") if known else None
        # Rows that were all loaded twice leave every count even.
        counts = [values[place] for place in self._counts]
        copies = math.gcd(*counts) if rows >= 10 else 1
        repeats = digest.get(REPEATS) or 0
        digest[COPIES] = copies if copies > 1 and repeats > 1 - 1 / copies - 1e-9 else 1
        return digest


def _of_column(
    column: Column, members: Sequence[Written | None], shape: str | None, zone: ZoneInfo
) -> Iterator[tuple[str, Ratio]]:
    present = _count_of(column)

    def share(predicate: n.Predicate) -> Ratio:
        return Ratio(n.Count(predicate), present)

    yield "missing", Ratio(n.Count(n.Missing(column)), n.Count(every(grain_of(column))))
    if column.type is Type.BOOLEAN:
        yield "true", share(n.InSet(column, (True,)))
    elif column.type in SCALAR:
        yield "commonest", Ratio(n.Commonest(column), present)
    if column.type in NUMERIC | SPANS:
        yield "zeros", share(in_set(column, [0], zone))
        yield "negative", share(below(column, 0, zone))
    if column.type in NUMERIC:
        yield from _of_numbers(column)
    elif column.type in SPANS:
        size = n.Magnitude(n.AsNumber(column))
        yield "size", Ratio(n.Aggregate("sum", size), _count_of(size))
    elif column.type is Type.LIST:
        yield "length", _mean_length(column)
    elif column.type in TEMPORAL:
        yield from _of_times(column, zone, clock=column.type is Type.TIMESTAMP)
    elif column.type is Type.TEXT:
        yield from ((name, share(n.Matches(column, pattern))) for name, pattern in _SHAPES.items())
        yield "length", _mean_length(column)
        if shape:
            pattern = FORMATS[shape].pattern if shape in FORMATS else shape
            yield "format", share(n.Not(n.Matches(column, pattern)))
        if shape in _TIME_FORMATS:
            yield from _of_times(n.AsTime(column), zone, clock=shape not in ("date", "yyyymmdd"))
    # A column that has changed its type may no longer hold them.
    if members := [each for each in members if each is not None and fit(column, each, zone) is not None]:
        yield from ((f"={member}", share(in_set(column, [member], zone))) for member in members)
        yield "other", share(n.Not(in_set(column, members, zone)))


def _mean_length(column: Column) -> Ratio:
    return Ratio(n.Aggregate("sum", n.Length(column)), _count_of(column), lambda mean: math.log(mean + 0.1))


def _of_numbers(column: Column) -> Iterator[tuple[str, Ratio]]:
    size = n.Magnitude(column)
    sized = _count_of(size)
    yield "size", Ratio(n.Aggregate("sum", size), sized)
    yield "size_spread", Ratio(n.Aggregate("stddev", size))
    yield "largest", Ratio(n.Aggregate("max", size))
    # A file's column of whole numbers can turn into one of fractions, so both have "whole".
    steps = {"tens": 10.0, "whole": 1.0} if column.type is Type.INTEGER else _STEPS
    for name, step in steps.items():
        fraction = n.Fraction(column, step)
        is_round = n.AnyOf((n.Compare(fraction, "<", 1e-3), n.Compare(fraction, ">", 1 - 1e-3)))
        yield name, Ratio(n.Count(n.AllOf((n.Not(n.Missing(size)), is_round))), sized)


def _of_times(times: Column | n.AsTime, zone: ZoneInfo, clock: bool) -> Iterator[tuple[str, Ratio]]:
    # Stand-ins such as 1970-01-01 and 9999-12-31 would swamp the mean.
    real = n.AllOf((above(times, "1971-01-01", zone), below(times, "2200-01-01", zone)))
    seconds = n.Seconds(n.When(real, times))
    timed = n.Count(real)
    yield "stand_in", Ratio(n.Count(n.Not(real)), _count_of(times))
    yield "lag", Ratio(n.Aggregate("sum", seconds), timed, _in_hours)
    yield "newest", Ratio(n.Aggregate("max", seconds), None, _in_hours)
    for start in range(0, 24, 6) if clock else ():
        day = n.Fraction(seconds, _DAY)
        # Half a second early, so that rounding moves no time that is on the hour.
        low, high = ((hour * 3_600 - 0.5) / _DAY for hour in (start, start + 6))
        within = n.AllOf((n.Compare(day, ">", low), n.Compare(day, "<", high)))
        yield f"from_{start}", Ratio(n.Count(within), timed)


def _count_of(value: n.Value) -> n.Count:
    return n.Count(n.Not(n.Missing(value)))


def _in_hours(seconds: float) -> float:
    return seconds / 3_600
