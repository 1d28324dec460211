"""How much of a metric's change each segment accounts for."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from dqkit.checks.explain import repeats, segments
from dqkit.checks.explain.baselines import Sides
from dqkit.checks.explain.explanation import Explanation
from dqkit.checks.explain.ranking import NO_SEGMENTS, leaders, named, ranked, signed
from dqkit.core.errors import DqError, MeasureError
from dqkit.core.numbers import Unit, format_share
from dqkit.core.schema import Column
from dqkit.engine import scans
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr.build import all_of, columns_in
from dqkit.render.columns import roughly
from dqkit.rules.base import Rule
from dqkit.rules.plan import Measurements, Plan

_LEFT_OUT_PER_COLUMN = 3
_MEASURED = {
    "column": pl.String, "segment": pl.String, "rows": pl.Int64, "baseline_rows": pl.Float64,
    "value": pl.Float64, "baseline": pl.Float64, "contribution": pl.Float64,
}  # fmt: skip


class Portion(NamedTuple):
    """Some rows' value. `weight` is how many of them count towards a mean or share."""

    value: float | None = None
    rows: int = 0
    weight: int = 0


@dataclass(frozen=True)
class Side:
    """A metric on one set of rows: whole, and by the values of each column."""

    scoped: ScopedTable
    rule: Rule
    whole: Portion
    parts: dict[str, dict[Any, Portion]]

    @property
    def value(self) -> float:
        return self.whole.value or 0.0

    def adds_up(self, term: Callable[[Portion], float]) -> bool:
        totals = (sum(map(term, parts.values())) for parts in self.parts.values())
        return all(math.isclose(total, self.value, rel_tol=1e-9, abs_tol=1e-9) for total in totals)

    def weighed(self, part: Portion, about: float = 0.0) -> float:
        return 0.0 if part.value is None else (part.value - about) * part.weight / max(self.whole.weight, 1)

    def without(self, left_out: Sequence[tuple[str, Any]]) -> list[float | None]:
        """The value on all but each segment's rows, from one scan."""
        scoped, plan = self.scoped, self.rule.plan(self.scoped)
        others = (n.Not(segments.rows_of(scoped.schema.find(name), key)) for name, key in left_out)
        if not isinstance(plan, Plan):
            return [_parts(self.rule, scoped.narrowed(each).read([self.rule])[0])[0].value for each in others]
        requests = [
            scans.Request.of(self.rule, plan, all_of(scoped.written_where(self.rule), each), ())
            for each in others
        ]
        scans.answer(scoped.runner, requests)
        return [
            _parts(self.rule, scans.measurements_of(each, scoped.emptiness))[0].value for each in requests
        ]


def explain(sides: Sides, rule: Rule, names: Sequence[str]) -> Explanation:
    metric = rule.replace(by=(), expect=None)
    columns = _columns(sides, rule, names)
    now, before = _side(sides.now, metric, columns), _side(sides.before, metric, columns)
    if not before.whole.rows:
        raise MeasureError(
            f"There are no rows in {sides.before_name} to compare with. Give another against=."
        )
    if not math.isfinite(now.value - before.value):
        raise MeasureError(f"{rule.label!r} is not a finite number, so its change has no parts.")
    summed = rule.additive and all(side.adds_up(lambda part: part.value or 0) for side in (now, before))
    averaged = not rule.additive and all(side.adds_up(side.weighed) for side in (now, before))
    if sides.fallback and rule.additive and not summed:
        return explain(sides.fallback, rule, names)
    scale = sides.parts if summed else 1
    level, pairs = before.value / scale, _pairs(now, before, columns, bool(names))
    if summed:
        shifts = {key: (new.value or 0) - (old.value or 0) / scale for key, (new, old) in pairs.items()}
    elif averaged:
        shifts = {
            key: now.weighed(new, level) - before.weighed(old, level) for key, (new, old) in pairs.items()
        }
    else:
        shifts = _by_leaving_out(now, before, pairs)
    empty = 0.0 if rule.additive else None
    records = [
        (name, segments.written(key), new.rows, old.rows / sides.parts, _or(new.value, empty),
         _or(old.value and old.value / scale, empty), shifts.get((name, key)))
        for (name, key), (new, old) in pairs.items()
    ]  # fmt: skip
    change = 0.0 if math.isclose(now.value, level, rel_tol=1e-12) else now.value - level
    frame = ranked(
        pl.DataFrame(records, _MEASURED, orient="row").with_columns(
            share=pl.col("contribution") / change if change else pl.lit(None, pl.Float64),
            row_share=pl.col("baseline_rows") * sides.parts / before.whole.rows,
        ),
        summed or averaged,
    )
    leading = leaders(frame, summed or averaged)
    ends = " to ".join(roughly(end, rule.unit) for end in (level, now.value))
    compared = f"{sides.now_name} against {sides.before_name}".lstrip()
    about = f"{ends} ({signed(change, rule.unit)}), {compared}"
    note = "" if summed or averaged else _LEAVING_OUT
    headline, repeated = _headline(frame, leading, change), None
    if summed and change > 0 and (more := now.whole.rows - before.whole.rows / scale) > 0:
        new = repeats.count(sides.now, rule)
        repeated = repeats.cause(new and new - repeats.count(sides.before, rule) / scale, more, "added rows")
    if repeated:
        headline = repeated.text + (f", and {headline}" if leading.height else "")
    repeated = repeated and repeated._replace(text=headline)
    return Explanation(rule, headline, about, frame, leading, note, repeated, change)


_LEAVING_OUT = (
    "This metric is no sum of its parts. A contribution is how much of the change goes when that segment is "
    "left out, and is worked out for the segments that moved most."
)


def _or(value: float | None, otherwise: float | None) -> float | None:
    return otherwise if value is None else value


def _columns(sides: Sides, rule: Rule, names: Sequence[str]) -> list[Column]:
    scoped = sides.now
    own = rule.plan(scoped)
    read = columns_in(*own.needs) if isinstance(own, Plan) else []
    # A partition with no rows says nothing of its columns.
    rows = scoped.runner.measure([n.ROWS]).values[n.ROWS][0]
    found = segments.candidates(scoped if rows else sides.before, names, [*read, *rule.groups(scoped)])
    return [column for column in found if names or sides.before.schema.has(column.name)]


def _side(scoped: ScopedTable, metric: Rule, columns: Iterable[Column]) -> Side:
    names = [column.name for column in columns]
    whole, *grouped = scoped.read([metric, *(metric.replace(by=(name,)) for name in names)])
    if isinstance(error := whole.values[0], DqError):
        raise error
    parts = {
        name: dict(zip(each.keys[0], _parts(metric, each), strict=True)) if each.keys else {}
        for name, each in zip(names, grouped, strict=True)
        if each.keys or not whole.rows[0]
    }
    return Side(scoped, metric, _parts(metric, whole)[0], parts)


def _parts(metric: Rule, measurements: Measurements) -> list[Portion]:
    return [
        Portion(
            None if isinstance(value, DqError) else float(value),
            rows or 0,
            (rows or 0) - (0 if metric.unit is Unit.SHARE else skipped),
        )
        for value, rows, skipped in zip(
            measurements.values, measurements.rows, measurements.skipped, strict=True
        )
    ]


Pairs = dict[tuple[str, Any], tuple[Portion, Portion]]


def _pairs(now: Side, before: Side, columns: Iterable[Column], chosen: bool) -> Pairs:
    pairs: Pairs = {}
    for column in columns:
        new, old = now.parts.get(column.name), before.parts.get(column.name)
        if new is None or old is None:
            continue
        # A column that the two sides share no value of, as the partition's, only tells them apart.
        telling = chosen or not new or not new.keys().isdisjoint(old)
        if telling and segments.is_usable(column, len(keys := old | new), chosen):
            pairs |= {(column.name, key): (new.get(key, Portion()), old.get(key, Portion())) for key in keys}
    return pairs


def _by_leaving_out(now: Side, before: Side, pairs: Pairs) -> dict[tuple[str, Any], float]:
    def moved(key: tuple[str, Any]) -> float:
        new, old = pairs[key]
        values = (before.value if part.value is None else part.value for part in (new, old))
        return abs(next(values) - next(values)) * math.sqrt(max(new.rows, old.rows))

    by_column: dict[str, list[tuple[str, Any]]] = {}
    for key in sorted(pairs, key=lambda key: (-moved(key), str(key))):
        by_column.setdefault(key[0], []).append(key)
    tried = [key for keys in by_column.values() for key in keys[:_LEFT_OUT_PER_COLUMN]]
    rests = zip(tried, now.without(tried), before.without(tried), strict=True)
    change = now.value - before.value
    return {key: change - (new - old) for key, new, old in rests if new is not None and old is not None}


def _headline(frame: pl.DataFrame, leading: pl.DataFrame, change: float) -> str:
    if not change:
        return "The value has not changed"
    moved = "rise" if change > 0 else "drop"
    if leading.is_empty():
        return f"No single segment accounts for the {moved}" if frame.height else NO_SEGMENTS
    share = float(leading["share"].sum())
    part = "all" if share >= 0.995 else format_share(round(share, 2))
    return f"{named(leading)} accounts for {part} of the {moved}"
