"""`dq.profile`: what each column of a table holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.checks.exports import as_json, as_page
from dqkit.checks.result import numbers
from dqkit.core.documents import PathLike
from dqkit.core.errors import DefinitionError, MeasureError, suggest_names
from dqkit.core.periods import Moment, moment, zone
from dqkit.core.schema import NUMERIC, Column, Part, Schema
from dqkit.engine.scoped_table import ScopedTable
from dqkit.explore.columns import ColumnProfile, describe
from dqkit.explore.evidence import Evidence, gather
from dqkit.explore.profile_view import as_html, as_text
from dqkit.sources.open import open_source

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
Columns = str | Iterable[str | int] | None


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """What each column of a table holds. A column's name or position gives its own profile.

    `columns` are plain data. `scoped` and `evidence` let `dq.suggest` go on without profiling again.
    """

    table: str
    rows: int
    columns: Sequence[ColumnProfile]
    scoped: ScopedTable = field(kw_only=True)
    evidence: Sequence[Evidence] = field(kw_only=True)

    @property
    def width(self) -> int:
        """How many of the table's own columns were profiled, apart from what is inside them."""
        return len(self._own)

    @property
    def is_whole(self) -> bool:
        return self.width == len(self.scoped.schema)

    @cached_property
    def _own(self) -> list[ColumnProfile]:
        pairs = zip(self.columns, self.evidence, strict=True)
        return [each for each, evidence in pairs if not isinstance(evidence.column, Part)]

    @property
    def sample_rows(self) -> int | None:
        """The size of the sample behind the approximate figures, or None if all figures are exact."""
        pairs = zip(self.columns, self.evidence, strict=True)
        return next((len(evidence.sample) for column, evidence in pairs if column.approximate), None)

    def __getitem__(self, column: str | int) -> ColumnProfile:
        if isinstance(column, int):
            return self._own[column]
        for each in self.columns:
            if each.name == column:
                return each
        hint = suggest_names(column, (each.name for each in self.columns))
        raise DefinitionError(f"The profile has no column {column!r}. {hint}")

    def __iter__(self) -> Iterator[ColumnProfile]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def to_polars(self) -> pl.DataFrame:
        """One row per column. `min` and `max` are text, so that they can hold numbers and times alike."""

        def each(name: str, dtype: Any, read: Any = None) -> pl.Series:
            values = [read(column) if read else getattr(column, name) for column in self]
            return pl.Series(name, values, dtype)

        medians = [c.quantiles[0.5] if c.quantiles and c.type in NUMERIC else None for c in self]
        return pl.DataFrame(
            [
                each("column", pl.String, lambda column: column.name),
                each("type", pl.String, lambda column: column.type.value),
                each("missing", pl.Int64),
                each("missing_share", pl.Float64),
                each("distinct", pl.Int64),
                each("min", pl.String, lambda column: None if column.min is None else str(column.min)),
                each("max", pl.String, lambda column: None if column.max is None else str(column.max)),
                each("mean", pl.Float64),
                numbers("median", medians),
                each("stddev", pl.Float64),
                each("placeholders", pl.Int64, lambda column: sum(p.rows for p in column.placeholders)),
                each("approximate", pl.List(pl.String), lambda column: list(column.approximate)),
            ]
        )

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_polars().to_pandas()

    def to_dict(self) -> dict[str, Any]:
        about = {"table": self.table, "partition": self.scoped.partition, "rows": self.rows}
        columns = [_plain(vars(column)) for column in self]
        return {"version": FORMAT_VERSION, **about, "sample_rows": self.sample_rows, "columns": columns}

    def to_json(self) -> str:
        return as_json(self.to_dict())

    def to_html(self, path: PathLike | None = None) -> str | None:
        """One page that works offline, written to `path` or else returned."""
        return as_page(path, f"Profile: {self.table}", as_html(self))

    def _repr_html_(self) -> str:
        return as_html(self, most=60)

    def __repr__(self) -> str:
        return as_text(self)


def profile(
    data: Any,
    *,
    columns: Columns = None,
    scope: str | None = None,
    at: Moment | None = None,
    timezone: str | None = None,
) -> Profile:
    """Describe each column of a frame, file or SQL table, or those named (or numbered) in `columns`.

    `scope`, `at` and `timezone` are as in `dq.check`.
    """
    now = moment(at, zone(timezone))
    with ScopedTable(open_source(data), now, scope) as scoped:
        rows, evidence = gather(scoped, chosen_columns(scoped.schema, columns))
    return Profile(scoped.source.label, rows, list(map(describe, evidence)), scoped=scoped, evidence=evidence)


def chosen_columns(schema: Schema, columns: Columns) -> list[Column]:
    def find(name: str | int) -> Column:
        if isinstance(name, int) and name in range(len(schema)):
            return schema.columns[name]
        try:
            return schema.find(str(name))
        except MeasureError as error:
            if schema.names.count(str(name)) == 1:
                return schema.columns[schema.names.index(str(name))]
            raise DefinitionError(str(error)) from None

    if columns is None:
        return schema.with_parts()
    chosen = map(find, [columns] if isinstance(columns, str | int) else columns)
    return list(dict.fromkeys(schema.with_parts(chosen)))


def _plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: _plain(each) for key, each in value.items()}
        case tuple() if hasattr(value, "_asdict"):
            return _plain(value._asdict())
        case tuple():
            return list(map(_plain, value))
    return value
