"""Columns that came, went or changed type since the last run."""

from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.core.schema import NESTED, Column, Part, Type, splits
from dqkit.rules.base import listed
from dqkit.rules.kinds.structure import OnSchema
from dqkit.rules.plan import Measurements, RuleTable

_UNKNOWN = "unknown"
State = list[tuple[str, ...]]
"""Each column's name, basic type and type. A state of version 1 has no parts, and only the basic types."""


class Snapshot(Measurements):
    """They have a value only beside an earlier `state`, which history keeps in the value's place."""

    def __init__(self, state: State) -> None:
        alone = "This compares with the last run, and a single check has none. Save the rule in a monitor."
        super().__init__([MeasureError(alone)])
        self.state = state

    def since(self, earlier: Any) -> Measurements:
        before, now = ({name: types for name, *types in state} for state in (earlier, self.state))

        def counts(name: str) -> bool:
            """What is inside a column counts only while that column is known, and keeps its type."""
            around = _around(name, before if name in before else now)
            return around is None or before.get(around) == now.get(around)

        changes = [f"{name} is gone" for name in before if name not in now and counts(name)]
        for name, types in now.items():
            if name not in before:
                changes += [f"{name} is new"] * counts(name)
            elif not _is_unchanged(before[name], *types):
                changes.append(f"{name} was {before[name][-1]} and is {types[-1]}")
        return Measurements([len(changes)], note=listed(tuple(changes), most=20), seconds=self.seconds)


def _is_unchanged(before: list[str], basic: str, own: str = "") -> bool:
    if len(before) == 1:  # Version 1 read the lists and objects of JSON files as text.
        return before[0] in (basic, own) or (before[0] == Type.TEXT and own in NESTED)
    return before[1] == own or _UNKNOWN in (before[1], own)


def _around(name: str, state: dict[str, list[str]]) -> str | None:
    outer = (each for each, rest in splits(name) if rest and each in state)
    return next((each for each in outer if state[each][-1] in NESTED), None)


def _entry(column: Column) -> tuple[str, ...]:
    is_unknown = column.is_untyped and (isinstance(column, Part) or column.is_json)
    return column.name, column.basic_type.value, _UNKNOWN if is_unknown else column.type.value


class SchemaChange(OnSchema):
    """The number of columns and fields added, removed or of another type since the last run. It expects none.

    >>> r.schema_change(severity="weak")
    """

    kind = "schema_change"
    phrase = "columns changed since the last run"

    def plan(self, table: RuleTable) -> Measurements:
        return Snapshot([_entry(table.schema.opened(each)) for each in table.schema.with_parts()])

    def model_post_init(self, context: Any) -> None:
        if self.expect and self.expect.needs_history:
            raise ValueError("This already compares with the last run. Give a fixed threshold, like '= 0'.")
