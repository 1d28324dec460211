"""Where the rows that break a rule gather."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from dqkit.checks.explain import repeats, segments
from dqkit.checks.explain.explanation import Explanation
from dqkit.checks.explain.ranking import NO_SEGMENTS, leaders, named, ranked
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import format_share, plural
from dqkit.core.schema import Column, Type
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr.build import columns_in
from dqkit.rules.base import Rule

_COUNTED = {"column": pl.String, "segment": pl.String, "rows": pl.Int64, "violations": pl.Int64}


def explain(scoped: ScopedTable, rule: Rule, names: Sequence[str]) -> Explanation:
    picked = scoped.problems(rule)
    if isinstance(picked, n.Query):
        raise DefinitionError(f"{rule.label!r} is a query of its own, so its rows have no segments.")
    # A rule's own column would only say that the bad values are the bad ones.
    own = [] if isinstance(picked, n.Repeated) else columns_in(rule.problems(scoped))  # type: ignore[arg-type]
    checked = n.Count(scoped.where(rule))
    broken = n.Count(replace(picked, spare_first=True) if isinstance(picked, n.Repeated) else picked)
    asked = list(dict.fromkeys([n.ROWS, checked, broken]))
    whole = scoped.runner.measure(asked).values
    rows, violations = whole[checked][0], whole[broken][0]
    records = []
    for column in _columns(scoped, names, own) if violations else ():
        segment = n.Period(column, "1d") if column.type is Type.TIMESTAMP else column
        measured = scoped.runner.measure(asked, (segment,))
        found = zip(measured.keys[0], measured.values[checked], measured.values[broken], strict=True)
        if segments.is_usable(column, len(measured.keys[0]), bool(names)):
            records += [(column.name, segments.written(key), size, bad) for key, size, bad in found if size]
    frame = pl.DataFrame(records, _COUNTED, orient="row").with_columns(
        rate=pl.col("violations") / pl.col("rows"),
        share=pl.col("violations") / max(violations, 1),
        row_share=pl.col("rows") / max(rows, 1),
    )
    frame = ranked(frame.with_columns(lift=pl.col("share") / pl.col("row_share")))
    # Of many segments, a few hold more than their part by chance.
    by_chance = pl.col("row_share") * violations
    spread = (by_chance * (1 - pl.col("row_share")) * (1 - violations / max(rows, 1))).sqrt()
    sure = (pl.col("violations") > by_chance + 3.5 * spread) & (pl.col("violations") >= 3)
    leading = leaders(
        frame, sure=sure | (pl.col("share") == 1) & (pl.col("rate") == 1) & (pl.col("row_share") < 0.1)
    )
    about = f"{violations:,} of {plural(rows, 'row')}" + (
        f" in {scoped.partition}" if scoped.partition else ""
    )
    headline, repeated = _headline(frame, leading, violations), None
    if isinstance(picked, n.Repeated) and violations and leading.is_empty():
        repeated = repeats.cause(repeats.count(scoped, rule), violations, "duplicates")
    return Explanation(rule, repeated.text if repeated else headline, about, frame, leading, "", repeated)


def _columns(scoped: ScopedTable, names: Sequence[str], own: Sequence[Column]) -> list[Column]:
    """A table with no column of days is also cut by the day of its first timestamp."""
    found = segments.candidates(scoped, names, own)
    if names or any(column.type is Type.DATE for column in found):
        return found
    return found + [each for each in scoped.schema if each.type is Type.TIMESTAMP and each not in own][:1]


def _headline(frame: pl.DataFrame, leading: pl.DataFrame, violations: int) -> str:
    if not violations:
        return "No row breaks the rule"
    if leading.is_empty():
        return "No segment holds clearly more than its part of the bad rows" if frame.height else NO_SEGMENTS
    share, size = (format_share(min(float(leading[name].sum()), 1)) for name in ("share", "row_share"))
    if leading["share"][0] < 1:
        return f"{named(leading)} has {share} of the bad rows, in {size} of the rows"
    # Segments that each hold every bad row overlap, and where they do is the sharper answer.
    whole = frame.filter(
        pl.col("share") == 1, pl.col("row_share") < 0.5, pl.col("row_share") ** violations < 1e-4
    )
    others = whole.filter(pl.col("rows") != leading["rows"][0]).head(1 if leading["rate"][0] < 1 else 0)
    return "All the bad rows have " + " and ".join(named(each) for each in (leading, others) if each.height)
