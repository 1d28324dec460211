"""The differences between two tables, in memory. Only the keys are joined; values are then gathered."""

from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from dqkit.engine.diff import Diff
from dqkit.engine.diff.alike import alike
from dqkit.engine.runner import Runner
from dqkit.expr.matching import MatchCounts, Matching, Pair, RowKind

_ROW, _NOWHERE = "row", 2**32 - 1


class FrameDiff(Diff):
    def __init__(self, old: Runner, new: Runner, matching: Matching, zone: ZoneInfo) -> None:
        self._matching = matching
        self._keys = [f"k{i}" for i in range(len(matching.keys))]
        self._values = [f"v{i}" for i in range(len(matching.values))]
        olds = pl.concat(old.select([pair.old for pair in matching.pairs]))
        news = pl.concat(new.select([pair.new for pair in matching.pairs]))
        sides = zip(*(alike(a, b, zone) for a, b in zip(olds, news, strict=True)), strict=True)
        self._old, self._new = (
            pl.DataFrame(dict(zip(self._keys + self._values, side, strict=True))) for side in sides
        )

    def tally(self) -> MatchCounts:
        paired, changed = self._partners.count(), int(self._changed(None).sum())
        changes = tuple(int(each.sum()) for each in self._differences)
        added, removed = self._new.height - paired, self._old.height - paired
        return MatchCounts(added, removed, changed, paired - changed, changes, self._duplicated.height)

    def rows(self, kind: RowKind, limit: int | None, value: int | None = None) -> pl.DataFrame:
        if kind == "duplicated":
            return self._duplicated[:limit]
        if kind == "added":
            return self._new[self._partners.is_null().arg_true()[:limit]]
        if kind == "removed":
            alone = pl.repeat(True, self._old.height, eager=True).scatter(self._partners.drop_nulls(), False)
            return self._old[alone.arg_true()[:limit]]
        wanted = self._changed(value).arg_true()[:limit]
        old, new = self._old[self._partners.gather(wanted)], self._new[wanted]
        return new.select(self._keys).hstack(
            [
                column.alias(f"{prefix}{i}")
                for i, (name, differs) in enumerate(zip(self._values, self._differences, strict=True))
                for prefix, column in zip("ond", (old[name], new[name], differs.gather(wanted)), strict=True)
            ]
        )

    @cached_property
    def _in_step(self) -> bool:
        return self._old.select(self._keys).equals(self._new.select(self._keys))

    @cached_property
    def _duplicated(self) -> pl.DataFrame:
        sides = [side.select(self._keys) for side in (self._old, self._new)]
        repeated = pl.concat(map(_repeated, sides[: 1 if self._in_step else 2])).unique()
        both = pl.concat(
            (self._having(side, repeated) if repeated.height else repeated).with_columns(a=i == 0, b=i == 1)
            for i, side in enumerate(sides)
        )
        return both.group_by(self._keys, maintain_order=True).agg(pl.col("a", "b").sum().cast(pl.Int64))

    @cached_property
    def _partners(self) -> pl.Series:
        """For each new row, the position of its old row, if it has one."""
        old, new = self._old.with_row_index(_ROW), self._new.with_row_index(_ROW)
        if self._duplicated.is_empty():
            return old[_ROW] if self._in_step else _found(old, new, self._keys)
        single = old.select(_ROW, *self._keys).join(self._duplicated, self._keys, "anti", nulls_equal=True)
        whole = self._keys + self._values
        olds, news = (
            self._having(side, self._duplicated).with_columns(copy=pl.col(_ROW).rank("ordinal").over(whole))
            for side in (old, new)
        )
        return _found(single, new, self._keys).scatter(news[_ROW], _found(olds, news, [*whole, "copy"]))

    @cached_property
    def _differences(self) -> list[pl.Series]:
        old, is_paired = self._old.select(self._values), self._partners.is_not_null()
        if not is_paired.any():
            return [is_paired] * old.width
        # Gathering is ten times as fast from one chunk, with no position missing.
        places = (
            None if self._in_step and self._duplicated.is_empty() else self._partners.fill_null(0).rechunk()
        )
        return [
            _differ(
                values if places is None else values.rechunk().gather(places), self._new[values.name], pair
            )
            & is_paired
            for values, pair in zip(old, self._matching.values, strict=True)
        ]

    def _having(self, rows: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
        return rows.join(keys, self._keys, "semi", nulls_equal=True, maintain_order="left")

    def _changed(self, value: int | None) -> pl.Series:
        changed = pl.repeat(False, self._new.height, eager=True)
        for each in self._differences if value is None else [self._differences[value]]:
            changed = changed | each
        return changed


def _repeated(keys: pl.DataFrame) -> pl.DataFrame:
    """Sorting hashes is much quicker than grouping keys, and leaves only a few rows to group."""
    hashes = keys.hash_rows()
    ordered = np.sort(hashes.to_numpy())
    shared = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    suspects = keys.filter(hashes.is_in(shared.implode())) if len(shared) else keys.clear()
    return suspects.filter(suspects.is_duplicated())


def _is_full(values: pl.Series) -> bool:
    return values.count() == len(values) > 0


def _found(old: pl.DataFrame, new: pl.DataFrame, on: list[str]) -> pl.Series:
    """The old keys are unique. Integers that lie close together need no join, only a table of positions."""
    mine, theirs = new[on[0]], old[on[0]]
    if len(on) == 1 and mine.dtype in (pl.Int32, pl.Int64) and _is_full(mine) and _is_full(theirs):
        sought, known = mine.cast(pl.Int64).to_numpy(), theirs.cast(pl.Int64).to_numpy()
        low, high = int(min(sought.min(), known.min())), int(max(sought.max(), known.max()))
        if high - low < 4 * (len(mine) + len(theirs)):
            positions = np.full(high - low + 1, _NOWHERE, np.uint32)
            positions[known - low] = old[_ROW].to_numpy()
            found = pl.Series(_ROW, positions[sought - low])
            return found.set(found == _NOWHERE, None)
    joined = new.select(on).join(old.select(_ROW, *on), on, "left", nulls_equal=True, maintain_order="left")
    return joined[_ROW]


def _differ(old: pl.Series, new: pl.Series, pair: Pair) -> pl.Series:
    differs = old.ne_missing(new)
    if not (pair.absolute or pair.relative):
        return differs
    old, new = old.cast(pl.Float64, strict=False), new.cast(pl.Float64, strict=False)
    gap = (new - old).abs()
    is_close = (gap <= (old.abs() * pair.relative if pair.relative else pair.absolute)) & gap.is_finite()
    return differs & ~is_close.fill_null(False)
