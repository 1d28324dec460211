"""Measures as the fewest statements that pay: one shared scan, and what is faster apart from it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dqkit.core.schema import Column, Type
from dqkit.engine.runner import MOST_GROUPS
from dqkit.engine.sql.scan import Scan
from dqkit.expr import nodes as n
from dqkit.expr.build import all_missing, column_under, is_zoned, type_of
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.values import as_python

_WIDEST = 1000
"""PostgreSQL and SQLite return under 2,000 columns."""


@dataclass(frozen=True)
class Statement:
    """It returns the groups' keys, and then the measures. It may leave out groups with nothing to measure."""

    sql: str
    measures: Sequence[n.Measure]


class Statements:
    def __init__(self, dialect: Dialect, new_scan: Callable[[], Scan], by: Sequence[n.Value]) -> None:
        self._sql = dialect
        self._new_scan = new_scan
        self._by = by

    def taking(self, measures: Sequence[n.Measure]) -> Iterator[Statement]:
        """The first has every group."""
        apart = [] if self._sql.counts_distinct_in_scan else list(filter(_needs_sorting, measures))
        commonest = [each for each in measures if isinstance(each, n.Commonest)]
        elsewhere = {*apart, *commonest}
        shared = [each for each in measures if each not in elsewhere] or [n.ROWS]
        for start in range(0, len(shared), _WIDEST):
            yield self._shared(shared[start : start + _WIDEST])
        # Apart from these, which need sorting, the shared scan can run in parallel.
        if single := [each for each in apart if isinstance(each, n.Duplicates) and len(each.key) == 1]:
            yield self._shared(single)
        yield from map(self._commonest, commonest)
        quantiles: dict[n.Value, list[n.Aggregate]] = {}
        for measure in apart:
            if isinstance(measure, n.Duplicates) and len(measure.key) > 1:
                yield self._duplicates(measure)
            elif isinstance(measure, n.Aggregate):
                quantiles.setdefault(measure.value, []).append(measure)
        for value, asked in quantiles.items():
            yield self._shared(asked) if "quantile" in self._sql.forms else self._quantiles(value, asked)

    def read(self, measure: n.Measure, values: Sequence[Any]) -> list[Any]:
        if not isinstance(measure, n.Aggregate):
            return [int(value or 0) for value in values]
        if measure.function in ("stddev", "quantile"):
            return as_python(values, Type.FLOAT)
        if measure.function == "sum":
            values = [self._sql.read_total(value) for value in values]
        elif self._sql.is_single(column_under(measure.value)):  # 0.3, as it was written
            values = [None if value is None else str(np.float32(value)) for value in values]
        return as_python(values, type_of(measure.value), is_zoned(measure.value))

    def _shared(self, measures: Sequence[n.Measure]) -> Statement:
        scan, shares = self._new_scan(), defaultdict(list)
        for each in measures:
            if isinstance(each, n.Aggregate) and each.function == "quantile":
                shares[each.value].append(each.q)
        keys, taken = self._keys(scan), [self._aggregate(scan, each, shares) for each in measures]
        return Statement(_grouped(keys, taken, scan.source()), measures)

    def _aggregate(self, scan: Scan, measure: n.Measure, among: Mapping[n.Value, list[float | None]]) -> str:
        sql = self._sql
        match measure:
            case n.Count(None):
                return "COUNT(*)"
            case n.Count(n.Missing(value)):
                return f"COUNT(*) - COUNT({scan.value(value)})"
            case n.Count(predicate):
                assert predicate is not None
                return sql.form("count_if", scan.value(predicate))
            case n.Duplicates(key):
                one = scan.value(key[0])
                if len(key) > 1:
                    together = sql.form("tuple", ", ".join(map(scan.value, key)))
                    one = f"CASE WHEN NOT {scan.value(all_missing(key))} THEN {together} END"
                return f"COUNT({one}) - COUNT(DISTINCT {one})"
            case n.Aggregate("sum", value):
                column = column_under(value)
                return sql.total(scan.value(value), type_of(value), column.native if column else "")
            case n.Aggregate("min" | "max" as function, value):
                return f"{function.upper()}({scan.value(value)})"
            case n.Aggregate("quantile", value, q) if "quantile_among" in sql.forms:  # They share one sort.
                listed = ", ".join(sql.constant(float(each or 0)) for each in among[value])
                return sql.form("quantile_among", scan.value(value), listed, among[value].index(q) + 1)
            case n.Aggregate(function, value, q):
                plain = np.format_float_positional(float(q or 0), trim="0")  # some take only a literal
                return sql.form(function, scan.value(value), sql.constant(float(q or 0)), plain)
        raise AssertionError(f"{measure} takes a statement of its own.")

    def _duplicates(self, measure: n.Duplicates) -> Statement:
        return self._of_copies(measure, measure.key, "SUM(copies - 1)", " HAVING COUNT(*) > 1")

    def _commonest(self, measure: n.Commonest) -> Statement:
        return self._of_copies(measure, (measure.value,), "MAX(copies)")

    def _of_copies(
        self, measure: n.Measure, key: Sequence[n.Value], taken: str, having: str = ""
    ) -> Statement:
        """`taken` sums up how many rows each key has."""
        scan = self._new_scan()
        keys, parts = self._keys(scan), [_plain(scan, part) for part in key]
        keyed = scan.value(n.Not(all_missing(key)))
        copies = (
            f"(SELECT {', '.join([*keys, 'COUNT(*) AS copies'])} FROM {scan.source()} WHERE {keyed} "
            f"GROUP BY {', '.join(dict.fromkeys([*keys, *parts]))}{having}) AS d"
        )
        return Statement(_grouped(keys, [taken], copies), [measure])

    def _quantiles(self, value: n.Value, asked: Sequence[n.Aggregate]) -> Statement:
        """For an engine with no exact quantile: rank the values, and interpolate between two of them."""
        scan, sql = self._new_scan(), self._sql
        keys, number = self._keys(scan), sql.form("to_double", scan.value(value))
        parts = ", ".join(sql.key(key, type_of(each)) for key, each in zip(keys, self._by, strict=True))
        group = f"PARTITION BY {parts}" if keys else ""
        ranks = [
            f"ROW_NUMBER() OVER ({group} ORDER BY {number}) - 1 AS i",
            f"COUNT(*) OVER ({group}) - 1 AS top",
        ]
        ranked = (
            f"(SELECT {', '.join([*keys, f'{number} AS v', *ranks])} FROM {scan.source()} "
            f"WHERE {scan.value(value)} IS NOT NULL) AS q"
        )
        taken = []
        for measure in asked:
            at = f"top * {sql.constant(float(measure.q or 0))}"
            low, high = f"MAX(CASE WHEN i <= {at} THEN v END)", f"MIN(CASE WHEN i >= {at} THEN v END)"
            share = f"MAX({at} - {sql.form('floor', at)})"
            taken.append(f"CASE WHEN {low} = {high} THEN {low} ELSE {low} + ({high} - {low}) * {share} END")
        return Statement(_grouped(keys, taken, ranked), asked)

    def _keys(self, scan: Scan) -> list[str]:
        twice = len(set(self._by)) < len(self._by)
        return [scan.named(scan.value(each)) if twice else _plain(scan, each) for each in self._by]


def _needs_sorting(measure: n.Measure) -> bool:
    return isinstance(measure, n.Duplicates) or getattr(measure, "function", "") == "quantile"


def _plain(scan: Scan, value: n.Value) -> str:
    """A name, as engines differ on which expressions they can group by."""
    return scan.value(value) if isinstance(value, Column) else scan.named(scan.value(value))


def _grouped(keys: Sequence[str], taken: Sequence[str], source: str) -> str:
    selected = ", ".join([*keys, *(f"{each} AS m{position}" for position, each in enumerate(taken))])
    grouping = f" GROUP BY {', '.join(keys)} LIMIT {MOST_GROUPS + 1}" if keys else ""
    return f"SELECT {selected} FROM {source}{grouping}"
