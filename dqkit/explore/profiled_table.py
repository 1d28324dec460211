"""What profiling found. `Profile` adds the ways to look at it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.schema import Part
from dqkit.engine.scoped_table import ScopedTable
from dqkit.explore.columns import ColumnProfile
from dqkit.explore.evidence import Evidence


@dataclass(frozen=True, eq=False, repr=False)
class ProfiledTable:
    """`columns` are plain data. `scoped` and `evidence` let `dq.suggest` go on without profiling again."""

    table: str
    rows: int
    columns: Sequence[ColumnProfile]
    scoped: ScopedTable = field(kw_only=True)
    evidence: Sequence[Evidence] = field(kw_only=True)

    @property
    def width(self) -> int:
        """How many of the table's own columns were profiled, apart from what is inside them."""
        return len(self._own)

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
