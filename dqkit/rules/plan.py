"""What a rule asks of a table, and what it gets back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from dqkit.core.errors import DqError, MeasureError
from dqkit.core.numbers import Number
from dqkit.core.schema import Column, Schema
from dqkit.core.tables import Table
from dqkit.expr import nodes as n
from dqkit.expr.matching import MatchCounts, Matching

GroupKey = tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class Plan:
    """The measures that a rule needs of each group, to be taken in a scan shared with other rules.

    `finish(rows, *measured)` makes the rule's value of them, or raises MeasureError; without it the
    value is the first measure. `skips` are the rows that the rule passes over. `state` is called as
    `finish` is, for a kind that is judged by more than its value.
    """

    needs: tuple[n.Measure, ...]
    finish: Callable[..., Number] | None = None
    skips: n.Predicate | None = None
    state: Callable[..., Any] | None = None


@dataclass(slots=True)
class Measurements:
    """A rule's measured values, in parallel lists with one entry per group, or one in all.

    `keys` has one list per grouping column. A value that could not be measured is its error.
    """

    values: list[Number | DqError]
    rows: Sequence[int | None] = (None,)
    skipped: Sequence[int] = (0,)
    keys: list[list[Any]] = field(default_factory=list)
    note: str = ""
    measures: tuple[n.Measure | n.Query, ...] = ()
    seconds: float = 0.0
    doubt: str = field(default="", kw_only=True)
    """Why even a passing value may hide a fault."""
    state: Any = None
    learned: dict[str, Any] = field(default_factory=dict)
    """Fields of the rule that only measuring could fill in."""

    def group_keys(self) -> list[GroupKey]:
        return list(zip(*self.keys, strict=True)) if self.keys else [()] * len(self.values)


@dataclass(frozen=True, slots=True)
class Answer:
    """What a user's function made of one group: a boolean Series, a number, a boolean, or an error."""

    group: GroupKey
    rows: int | None
    value: Any


@dataclass(frozen=True, slots=True)
class Called:
    """`holds` is the answers for each row, missing where there was none."""

    answers: list[Answer]
    holds: n.Derived


class RuleTable(Protocol):
    """The scoped table that a rule is being measured on."""

    @property
    def schema(self) -> Schema: ...
    @property
    def at(self) -> datetime: ...
    @property
    def zone(self) -> ZoneInfo: ...
    @property
    def scope(self) -> str | None: ...

    def condition(self, text: str) -> n.Condition: ...
    def formula(self, text: str, name: str) -> Column: ...
    def call(self, function: Callable[[Any], Any], rule: Any) -> Called: ...
    def other(self, table: Table, scope: str | None = None) -> "RuleTable": ...
    def moved(self, at: datetime, scope: str | None, within: n.Predicate | None = None) -> "RuleTable": ...
    def read(self, rules: Sequence[Any]) -> list[Measurements]: ...
    def example(self, value: n.Value, where: n.Predicate | None) -> Any: ...
    def measure(
        self, measures: Sequence[n.Measure], by: tuple[n.Value, ...] = ()
    ) -> tuple[list[list[Any]], dict[n.Measure, list[Any]]]: ...
    def differences_from(self, old: "RuleTable", matching: Matching) -> MatchCounts: ...
    def size_in_bytes(self) -> int: ...
    def query_number(self, query: n.Query) -> Number: ...
    def query_count(self, query: n.Query) -> int: ...


def share(rows: int, count: int) -> float:
    if not rows:
        raise MeasureError("No row meets the rule's where, so there is no share to take.")
    return count / rows
