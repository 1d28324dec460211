"""What came of another tool's file."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.numbers import plural
from dqkit.rules.base import Rule, listed

_MOST_SHOWN = 200


class Remark(NamedTuple):
    table: str
    check: str
    reason: str

    def __str__(self) -> str:
        return f"{self.table}: {self.check}: {self.reason}"


@dataclass(repr=False)
class Imported:
    """`tables` maps each table to its rules. `skipped` has the checks that have no counterpart, and `notes`
    says where one that was converted can be judged otherwise. `converted` counts checks, not rules.
    """

    tool: str
    tables: dict[str, list[Rule]] = field(default_factory=dict)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    converted: int = 0

    def rules_of(self, table: str | None = None) -> list[Rule]:
        """One table's rules. It needs no name if the file has no other."""
        if table is None and len(self.tables) <= 1:
            return next(iter(self.tables.values()), [])
        if table is None or table not in self.tables:
            problem = f"no table {table!r}" if table else f"{len(self.tables)} tables"
            raise DefinitionError(f"The file has {problem}. {suggest_names(table or '', self.tables)}")
        return self.tables[table]

    @property
    def headline(self) -> str:
        total = plural(self.converted + len(self.skipped), "check")
        return f"{self.converted:,} of {total} converted from {self.tool}"

    def grouped_notes(self) -> list[str]:
        checks: dict[str, list[str]] = {}
        for note in self.notes:
            checks.setdefault(note.reason, []).append(note.check)
        return [f"{reason} ({listed(tuple(dict.fromkeys(each)), 3)})" for reason, each in checks.items()]

    def __repr__(self) -> str:
        tables = (f"{table}: {plural(len(rules), 'rule')}" for table, rules in self.tables.items())
        skipped = (f"Skipped in {each}" for each in self.skipped)
        notes = (f"Note: {each}" for each in self.grouped_notes())
        return "\n  ".join([self.headline, *tables, *skipped, *notes])

    def _repr_html_(self) -> str:
        from dqkit.render.html import fragment

        return fragment("imported.html", imported=self, most=_MOST_SHOWN)
