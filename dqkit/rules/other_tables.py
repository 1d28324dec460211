"""The other tables that a rule points at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dqkit.core.tables import LiveTable, Table, TableRef, table_name
from dqkit.rules.base import UNVETTED, Rule
from dqkit.rules.fields import Role


@dataclass(frozen=True)
class Unvetted:
    """The tables that a rules file gave a rule, and the `sources` that whoever loaded the file allowed."""

    tables: tuple[Table, ...]
    sources: tuple[str, ...] = ()


def from_a_file(rule: Rule, sources: Iterable[str] = ()) -> Rule:
    """A file may be anyone's, so the engine opens its tables only if they are within the user's reach."""
    tables = tuple(table for each in _with_inner(rule) for table in _tables(each))
    return rule.model_copy(update={UNVETTED: Unvetted(tables, tuple(sources))}) if tables else rule


def unvetted_tables(rule: Rule) -> Iterator[tuple[Table, tuple[str, ...]]]:
    """Each table that is still as a file named it, with the sources allowed for it."""
    for each in _with_inner(rule):
        if mark := each.__dict__.get(UNVETTED):
            present = (table for inner in _with_inner(each) for table in _tables(inner))
            yield from ((table, mark.sources) for table in present if table in mark.tables)


def as_vetted(rule: Rule) -> Rule:
    return rule.model_copy(update={UNVETTED: None}) if UNVETTED in rule.__dict__ else rule


def without_live_tables(rule: Rule) -> Rule:
    """With a name in place of each frame or open connection, which belong to this process."""
    changes: dict[str, object] = {}
    for name, value in vars(rule).items():
        if isinstance(value, Rule) and (inner := without_live_tables(value)) is not value:
            changes[name] = inner
        elif isinstance(value, LiveTable) or (
            isinstance(value, TableRef) and not isinstance(value.connection, str)
        ):
            changes[name] = table_name(value)
    return rule.model_copy(update=changes) if changes else rule


def _with_inner(rule: Rule) -> list[Rule]:
    return [
        rule,
        *(each for value in vars(rule).values() if isinstance(value, Rule) for each in _with_inner(value)),
    ]


def _tables(rule: Rule) -> list[Table]:
    fields = type(rule).model_fields
    tables = (getattr(rule, name) for name, field in fields.items() if Role.TABLE in field.metadata)
    return [table for table in tables if table is not None]
