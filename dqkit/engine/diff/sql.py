"""The differences between two tables of one database, worked out inside it.

The tables are stacked and grouped by the key. Unlike a full join, that runs on every engine, and takes
missing keys as equal.
"""

from dataclasses import replace
from functools import cached_property

import polars as pl

from dqkit.core.schema import NUMERIC, SCALAR, Column, Type
from dqkit.engine.diff import Diff
from dqkit.engine.sql.queries import limited
from dqkit.engine.sql.runner import SqlRunner
from dqkit.expr import nodes as n
from dqkit.expr.matching import MatchCounts, Matching, Pair, RowKind

_COUNT = Column("", 0, Type.INTEGER)
_MATCHED = "CASE WHEN a < b THEN a ELSE b END"


def can_compare(old: SqlRunner, new: SqlRunner, matching: Matching) -> bool:
    """Whether the database's own `=` means on these columns what it does in memory."""

    def is_alike(a: Column, b: Column) -> bool:
        if {a.type, b.type} <= NUMERIC:
            return old.dialect.is_single(a) == new.dialect.is_single(b)
        if a.type is Type.JSON:  # PostgreSQL has no MAX of it
            return False
        return (a.type, a.zoned) == (b.type, b.zoned) and (a.type in SCALAR or a.native == b.native)

    return old.source.database.can_join(new.source.database) and all(
        is_alike(pair.old, pair.new) for pair in matching.pairs
    )


class SqlDiff(Diff):
    inside_database = True

    def __init__(self, old: SqlRunner, new: SqlRunner, matching: Matching) -> None:
        self._old, self._new, self._matching, self._sql = old, new, matching, new.dialect
        self._keys = [f"k{i}" for i in range(len(matching.keys))]
        self._places = range(len(matching.values))

    def tally(self) -> MatchCounts:
        return self._by_key if not self._by_key.duplicate_keys else self._tally(True)

    def rows(self, kind: RowKind, limit: int | None, value: int | None = None) -> pl.DataFrame:
        keys = dict(zip(self._keys, self._matching.keys, strict=True))
        values = list(enumerate(self._matching.values))
        groups = self._groups(kind != "duplicated" and self._by_key.duplicate_keys > 0)
        if kind == "duplicated":
            return self._select(keys, ["a", "b"], f"{groups} WHERE a > 1 OR b > 1", limit)
        if kind == "changed":
            shown = keys | {f"{side}{i}": pair for i, pair in values for side in "on"}
            flags = [f"d{i}" for i in self._places]
            test = self._any_differs if value is None else f"d{value} = 1"
            rows = self._select(shown, flags, f"{groups} WHERE {test}", limit)
            return rows.with_columns(pl.col(flags).cast(pl.Boolean))
        side, test = ("n", "b > a") if kind == "added" else ("o", "a > b")
        shown = keys | {f"{side}{i}": pair for i, pair in values}
        rows = self._select(shown, ["a", "b"], f"{groups} WHERE {test}", limit)
        copies = pl.int_range(pl.len()).repeat_by((pl.col("a") - pl.col("b")).abs())
        rows = rows[[i for each in rows.select(copies).to_series().to_list() for i in each][:limit]]
        return rows.drop("a", "b").rename({f"{side}{i}": f"v{i}" for i in self._places})

    @cached_property
    def _by_key(self) -> MatchCounts:
        """Right if no key is duplicated, which spares most tables a second, slower pass."""
        return self._tally(False)

    @property
    def _any_differs(self) -> str:
        return " OR ".join(f"d{i} = 1" for i in self._places) or "1 = 0"

    def _tally(self, by_row: bool) -> MatchCounts:
        sums = ["a", "b", _MATCHED, *(_flag(each) for each in ("a > 1 OR b > 1", self._any_differs))]
        sums += [f"d{i}" for i in self._places]
        with self._old.connected(), self._new.connected():
            self._old.source.database.open()  # A frame's view lasts only while it is open.
            query = f"SELECT {', '.join(f'SUM({each})' for each in sums)} FROM {self._groups(by_row)}"
            (row,) = self._new.source.database.rows(query)
        old, new, paired, duplicated, changed, *changes = (int(each or 0) for each in row)
        duplicated = self._by_key.duplicate_keys if by_row else duplicated
        return MatchCounts(new - paired, old - paired, changed, paired - changed, tuple(changes), duplicated)

    def _groups(self, by_row: bool) -> str:
        """A row for each key or, with `by_row`, for each different row of a duplicated key."""
        names = [*self._keys, *(f"v{i}" for i in self._places)]
        renamed = ", ".join(f"v{i} AS {name}" for i, name in enumerate(names))
        old = self._old.cleaned([_summable(pair.old) for pair in self._matching.pairs])
        new = self._new.cleaned([_summable(pair.new) for pair in self._matching.pairs])
        stacked = (
            f"SELECT 1 AS a, 0 AS b, {renamed} FROM ({old}) AS s "
            f"UNION ALL SELECT 0 AS a, 1 AS b, {renamed} FROM ({new}) AS s"
        )
        told = [
            self._sql.key(f"u.{name}", pair.new.type)
            for name, pair in zip(names, self._matching.pairs, strict=True)
        ]
        by = told[: len(self._keys)]
        if by_row:
            window = f"OVER (PARTITION BY {', '.join(by)})"
            repeated = _flag(f"SUM(a) {window} > 1 OR SUM(b) {window} > 1")
            stacked = f"SELECT u.*, {repeated} AS repeated FROM ({stacked}) AS u"
            by += [f"CASE WHEN repeated = 1 THEN {each} END" for each in told[len(by) :]]
        taken = ["SUM(u.a) AS a", "SUM(u.b) AS b", *(f"MAX(u.{key}) AS {key}" for key in self._keys)]
        for i in self._places:
            taken += [
                f"MAX(CASE WHEN u.{side} = 1 THEN v{i} END) AS {name}{i}" for side, name in ("ao", "bn")
            ]
        grouped = f"SELECT {', '.join(taken)} FROM ({stacked}) AS u GROUP BY {', '.join(by)}"
        flags = "".join(f", {self._differs(i, pair)} AS d{i}" for i, pair in enumerate(self._matching.values))
        return f"(SELECT g.*{flags} FROM ({grouped}) AS g) AS g"

    def _differs(self, place: int, pair: Pair) -> str:
        old, new = f"o{place}", f"n{place}"
        same = [f"{old} = {new}", f"{old} IS NULL AND {new} IS NULL"]
        if pair.absolute or pair.relative:
            old, new = self._sql.form("to_double", old), self._sql.form("to_double", new)
            amount = self._sql.constant(pair.absolute or pair.relative)
            limit, gap = f"{amount} * ABS({old})" if pair.relative else amount, f"ABS({new} - {old})"
            same.append(f"{gap} <= {limit} AND {gap} < {self._sql.constant(n.HUGE)}")
        return f"CASE WHEN a = 0 OR b = 0 OR {' OR '.join(f'({each})' for each in same)} THEN 0 ELSE 1 END"

    def _select(
        self, shown: dict[str, Pair], counts: list[str], rows: str, limit: int | None
    ) -> pl.DataFrame:
        described = [_described(pair) for pair in shown.values()]
        selected = [*shown, *(self._sql.form("to_integer", each) for each in counts)]
        listed = ", ".join(f"{each} AS c{i}" for i, each in enumerate(selected))
        query = f"SELECT {listed} FROM {rows} ORDER BY {', '.join(self._keys)}{limited(limit)}"
        with self._old.connected(), self._new.connected():
            self._old.source.database.open()
            frame = pl.concat(self._new.source.database.frames(query, [*described, *[_COUNT] * len(counts)]))
        frame.columns = [*shown, *counts]
        return frame.cast({name: pl.Boolean for name, pair in shown.items() if pair.new.type is Type.BOOLEAN})


def _flag(test: str) -> str:
    return f"CASE WHEN {test} THEN 1 ELSE 0 END"


def _summable(column: Column) -> n.Value:
    """PostgreSQL has no MAX of booleans."""
    return n.AsNumber(column) if column.type is Type.BOOLEAN else column


def _described(pair: Pair) -> Column:
    if pair.old.type is not pair.new.type or pair.new.type is Type.BOOLEAN:
        return replace(_COUNT, type=Type.FLOAT)
    return max(pair.old, pair.new, key=lambda column: column.scale)
