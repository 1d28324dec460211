"""`dq.compare`: the rows that were added, removed or changed between two tables."""

from functools import cached_property
from typing import Any

import polars as pl

from dqkit.checks.exports import as_json, as_page
from dqkit.checks.presenting import printable
from dqkit.comparing.sides import Names, names, opened
from dqkit.core.documents import PathLike
from dqkit.core.errors import DefinitionError, as_wrong_call, suggest_names
from dqkit.core.numbers import format_share, plural
from dqkit.core.periods import Moment
from dqkit.engine.scoped_table import ScopedTable, unused_name
from dqkit.expr.matching import Matching, RowKind, Tolerances, match
from dqkit.render.columns import aligned

_PEEK = 5


def compare(
    old: Any,
    new: Any,
    on: Names = None,
    *,
    tolerance: Tolerances = None,
    columns: Names = None,
    ignore: Names = None,
    scope: str | None = None,
    at: Moment | None = None,
    timezone: str | None = None,
) -> "Comparison":
    """Compare two frames, files or SQL tables row by row, pairing the rows by the key in `on`.

    `tolerance` is a number or a share like "1%", for all columns of numbers or by name. `columns` and
    `ignore` pick what is compared, and `scope` the rows of both tables.
    """
    with opened(old, new, scope, at, timezone) as (before, after):
        with as_wrong_call():
            matching = match(before.schema, after.schema, names(on), tolerance, names(columns), names(ignore))
        return Comparison(before, after, matching, bool(names(on)))


class Comparison:
    """`counts` has the rows that are `added`, `removed`, `changed` and the `same`."""

    def __init__(self, old: ScopedTable, new: ScopedTable, matching: Matching, has_key: bool) -> None:
        self._old, self._new, self._matching = old, new, matching
        self._diff = new.diff_from(old, matching)
        self._tally = found = self._diff.tally()
        self.counts = {kind: getattr(found, kind) for kind in ("added", "removed", "changed", "same")}
        self.duplicate_keys = found.duplicate_keys if has_key else 0
        """The number of keys that are on several rows of either table."""
        self.on = [pair.new.name for pair in matching.keys] if has_key else []

    @property
    def ok(self) -> bool:
        """The tables have the same columns and rows. A column's type may differ, if its values do not."""
        found, matching = self._tally, self._matching
        return not (found.added or found.removed or found.changed or matching.only_old or matching.only_new)

    def __bool__(self) -> bool:
        return self.ok

    @cached_property
    def schema(self) -> pl.DataFrame:
        """Each `column` that was added, removed or retyped, with its `old` and `new` type."""
        matching = self._matching
        rows = [
            *((each.name, "added", None, each.type.value) for each in matching.only_new),
            *((each.name, "removed", each.type.value, None) for each in matching.only_old),
            *(
                (pair.new.name, "retyped", pair.old.type.value, pair.new.type.value)
                for pair in matching.pairs
                if pair.old.type is not pair.new.type and "Null" not in (pair.old.native, pair.new.native)
            ),
        ]
        return pl.DataFrame(rows, dict.fromkeys(["column", "change", "old", "new"], pl.String), orient="row")

    @cached_property
    def columns(self) -> pl.DataFrame:
        """For each compared `column`, the paired rows in which it `changed` and their `share`."""
        paired = self._tally.changed + self._tally.same or 1
        rows = [
            (name, count, count / paired)
            for name, count in zip(self._values, self._tally.changes, strict=True)
        ]
        frame = pl.DataFrame(
            rows, {"column": pl.String, "changed": pl.Int64, "share": pl.Float64}, orient="row"
        )
        return frame.sort("changed", descending=True, maintain_order=True)

    def added(self, limit: int | None = None) -> Any:
        """The rows that only the new table has, in the compared columns."""
        return self._for_user(self._rows("added", limit))

    def removed(self, limit: int | None = None) -> Any:
        """The rows that only the old table has, in the compared columns."""
        return self._for_user(self._rows("removed", limit))

    def duplicates(self, limit: int | None = None) -> Any:
        """Each key that is on several rows, with its `old_rows` and `new_rows`."""
        return self._for_user(self._rows("duplicated", limit))

    def changed(self, column: str | None = None, limit: int | None = None) -> Any:
        """The changed rows, or those in which `column` changed: the key, and then `x_old` beside `x_new`."""
        if column is not None and column not in self._values:
            raise DefinitionError(f"{column!r} was not compared. {suggest_names(column, self._values)}")
        place = None if column is None else self._values.index(column)
        rows = self._read("changed", limit, place)
        shown = self._changing if place is None else [place]
        titles = {f"{side[0]}{i}": f"{self._values[i]}_{side}" for i in shown for side in ("old", "new")}
        return self._for_user(_titled(rows, self._key_titles | titles))

    def to_dict(self) -> dict[str, Any]:
        tables = {"old": self._old.source.label, "new": self._new.source.label}
        details = {"schema": self.schema.to_dicts(), "columns": self.columns.to_dicts()}
        found = {"on": self.on, "ok": self.ok, "counts": self.counts, "duplicate_keys": self.duplicate_keys}
        return {"version": 1} | tables | found | details

    def to_json(self) -> str:
        return as_json(self.to_dict())

    def to_html(self, path: PathLike | None = None, *, peek: bool = True) -> str | None:
        """One page that works offline, written to `path` or else returned. `peek` shows a few rows."""
        return as_page(path, self.headline, self._fragment(peek))

    @property
    def headline(self) -> str:
        found = [f"{count:,} {kind}" for kind, count in self.counts.items() if count and kind != "same"]
        if found:
            return f"Rows differ: {', '.join(found)}"
        return "The tables match" if self.ok else "The rows match, but not the columns"

    def __repr__(self) -> str:
        lines = [self.headline, " · ".join(self._about), *self._schema_lines]
        changes = self.columns.filter(pl.col("changed") > 0).rows()
        cells = [
            (printable(name), f"{count:,} changed", format_share(share)) for name, count, share in changes
        ]
        return "\n  ".join([*map(printable, lines), *aligned(cells, right=(1, 2))])

    def _repr_html_(self) -> str:
        return self._fragment(True)

    @property
    def _values(self) -> list[str]:
        return [pair.new.name for pair in self._matching.values]

    @property
    def _changing(self) -> list[int]:
        return [place for place, count in enumerate(self._tally.changes) if count]

    @property
    def _key_titles(self) -> dict[str, str]:
        return {f"k{i}": pair.new.name for i, pair in enumerate(self._matching.keys)}

    @property
    def _about(self) -> list[str]:
        paired = self._tally.same + self._tally.changed
        old, new = (
            f"{side.source.label} ({plural(paired + own, 'row')})"
            for side, own in ((self._old, self._tally.removed), (self._new, self._tally.added))
        )
        return [
            f"{old} → {new}",
            f"on {', '.join(self.on)}" if self.on else "whole rows",
            *[plural(self.duplicate_keys, "duplicate key")] * bool(self.duplicate_keys),
            *["compared inside the database"] * self._diff.inside_database,
        ]

    @property
    def _schema_lines(self) -> list[str]:
        return [
            f"{name} was {old} and is {new}" if old and new else f"{name} was {change}"
            for name, change, old, new in self.schema.rows()
        ]

    def _read(self, kind: RowKind, limit: int | None, value: int | None = None) -> pl.DataFrame:
        with self._old, self._new:
            return self._diff.rows(kind, limit, value)

    def _rows(self, kind: RowKind, limit: int | None) -> pl.DataFrame:
        values = {f"v{i}": name for i, name in enumerate(self._values)}
        titles = {"a": "old_rows", "b": "new_rows"} if kind == "duplicated" else values
        return _titled(self._read(kind, limit), self._key_titles | titles)

    def _for_user(self, rows: pl.DataFrame) -> Any:
        return rows.to_pandas() if self._new.source.prefers_pandas else rows

    def _fragment(self, peek: bool) -> str:
        from dqkit.render.html import fragment

        sizes: dict[RowKind, int] = {"added": self._tally.added, "removed": self._tally.removed}
        sizes["duplicated"] = self.duplicate_keys
        changed = self._read("changed", _PEEK).to_dicts() if peek and self._tally.changed else []
        return fragment(
            "comparison.html",
            comparison=self,
            about=self._about,
            schema=self._schema_lines,
            changes=self.columns.filter(pl.col("changed") > 0).rows(),
            keys=self._key_titles,
            values={i: self._values[i] for i in self._changing if any(row[f"d{i}"] for row in changed)},
            changed=changed,
            peeks=[(kind, size, self._rows(kind, _PEEK)) for kind, size in sizes.items() if size and peek],
        )


def _titled(rows: pl.DataFrame, titles: dict[str, str]) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    for name, title in titles.items():
        columns[unused_name(title, columns)] = rows.get_column(name)
    return pl.DataFrame(columns)
