"""Columns that came, went or changed type since the last run."""

from typing import Any

from dqkit.core.errors import MeasureError
from dqkit.rules.base import listed
from dqkit.rules.kinds.structure import OnSchema
from dqkit.rules.plan import Context, Measurements

State = list[tuple[str, str]]


class Snapshot(Measurements):
    """They have a value only beside an earlier `state`, which history keeps in the value's place."""

    def __init__(self, state: State) -> None:
        alone = "This compares with the last run, and a single check has none. Save the rule in a monitor."
        super().__init__([MeasureError(alone)])
        self.state = state

    def since(self, earlier: Any) -> Measurements:
        before, now = dict(earlier), dict(self.state)
        changes = [f"{name} is gone" for name in before if name not in now]
        for name, kind in now.items():
            if name not in before:
                changes.append(f"{name} is new")
            elif before[name] != kind:
                changes.append(f"{name} was {before[name]} and is {kind}")
        return Measurements([len(changes)], note=listed(tuple(changes), most=20), seconds=self.seconds)


class SchemaChange(OnSchema):
    """The number of columns added, removed or of another type since the last run. It expects none.

    >>> r.schema_change(severity="weak")
    """

    kind = "schema_change"
    phrase = "columns changed since the last run"

    def plan(self, table: Context) -> Measurements:
        return Snapshot([(column.name, column.type.value) for column in table.schema])

    def model_post_init(self, context: Any) -> None:
        if self.expect and self.expect.needs_history:
            raise ValueError("This already compares with the last run. Give a fixed threshold, like '= 0'.")
