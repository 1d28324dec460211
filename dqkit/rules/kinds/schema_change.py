"""Columns that came, went or changed type since the last run."""

from collections.abc import Iterator
from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import plural
from dqkit.core.periods import instant, name_period
from dqkit.core.schema import NESTED, Column, Part, Type, splits
from dqkit.core.status import Status
from dqkit.rules.base import listed
from dqkit.rules.kinds.structure import OnSchema
from dqkit.rules.plan import Measurements, RuleTable
from dqkit.rules.stateful import Review, Stateful
from dqkit.thresholds import Past

_UNKNOWN = "unknown"
State = list[tuple[str, ...]]
"""Each column's name, basic type and type. A state of version 1 has no parts, and only the basic types."""


def _changes(earlier: Any, state: State) -> Iterator[str]:
    before, now = ({name: types for name, *types in each} for each in (earlier, state))

    def counts(name: str) -> bool:
        """What is inside a column counts only while that column is known, and keeps its type."""
        around = _around(name, before if name in before else now)
        return around is None or before.get(around) == now.get(around)

    yield from (f"{name} is gone" for name in before if name not in now and counts(name))
    for name, types in now.items():
        if name not in before and counts(name):
            yield f"{name} is new"
        elif name in before and not _is_unchanged(before[name], *types):
            yield f"{name} was {before[name][-1]} and is {types[-1]}"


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


class SchemaChange(OnSchema, Stateful):
    """The number of columns and fields added, removed or of another type since the last run. It expects none.

    >>> r.schema_change(severity="weak")
    """

    kind = "schema_change"
    phrase = "columns changed since the last run"

    def plan(self, table: RuleTable) -> Measurements:
        alone = "This compares with the last run, and a single check has none. Save the rule in a monitor."
        state = [_entry(table.schema.opened(each)) for each in table.schema.with_parts()]
        return Measurements([MeasureError(alone)], state=state)

    def review(self, state: State, past: Past) -> Review:
        if not past.values:
            said = f"{plural(len(state), 'column')}, with no earlier run to compare with"
            return Review(0, said, state, Status.LEARNING)
        changes = tuple(_changes(past.values[-1], state))
        said = listed(changes, most=20)
        if changes and past.set_aside and instant(past.set_aside[-1][0]) > instant(past.times[-1]):
            said += f", since {name_period(past.times[-1], past.every)}"
        return Review(len(changes), said, state)

    def model_post_init(self, context: Any) -> None:
        if self.expect and self.expect.needs_history:
            raise ValueError("This already compares with the last run. Give a fixed threshold, like '= 0'.")
