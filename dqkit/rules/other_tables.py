"""The other tables that a rule points at."""

from collections.abc import Iterator

from dqkit.core.tables import LiveTable, Table, TableRef, table_name
from dqkit.rules.base import Rule
from dqkit.rules.fields import Role


def other_tables(rule: Rule) -> Iterator[Table]:
    """Its own, and those of a rule inside it."""
    for name, field in type(rule).model_fields.items():
        if isinstance(value := getattr(rule, name), Rule):
            yield from other_tables(value)
        elif Role.TABLE in field.metadata:
            yield value


def without_live_tables(rule: Rule) -> Rule:
    """With a name in place of each frame or open connection, which belong to this process."""
    changes: dict[str, object] = {}
    for name, value in rule:
        if isinstance(value, Rule) and (inner := without_live_tables(value)) is not value:
            changes[name] = inner
        elif isinstance(value, LiveTable) or (
            isinstance(value, TableRef) and not isinstance(value.connection, str)
        ):
            changes[name] = table_name(value)
    return rule.model_copy(update=changes) if changes else rule
