"""What a back end implements: the nodes, on one source, within one scope."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.schema import Column, Part
from dqkit.core.tables import Table
from dqkit.expr import nodes as n
from dqkit.expr.elements import grain_of

MOST_GROUPS = 2_000_000


@dataclass(frozen=True, slots=True)
class Measured:
    """Parallel lists of exact Python values, with one entry per group, or one in all without `by`.

    Groups come in any order. `keys` has a list for each `by` value, in which missing is None.
    """

    keys: list[list[Any]]
    values: dict[n.Measure, list[Any]]

    def groups(self) -> list[str]:
        """Spelled out, as a key may be a list."""
        return list(map(repr, zip(*self.keys, strict=True))) if self.keys else [""]


@dataclass(frozen=True)
class Setting:
    """`runner_for` gives the runner of another whole table, for `Unmatched`."""

    scope: n.Predicate | None
    zone: ZoneInfo
    runner_for: Callable[[Table], "Runner"]


class Runner(ABC):
    """A MeasureError blames some of the nodes, and the planner bisects to find them.

    A SourceError (no connection, a time limit) fails all of them at once. Nothing else may escape.
    """

    is_flat: bool
    """As the table's schema says."""

    def measure(self, measures: Sequence[n.Measure], by: tuple[n.Value, ...] = ()) -> Measured:
        """Take distinct measures, always with ROWS among them: on the rows, and on each list's elements."""
        if self.is_flat:
            return self.measure_on(None, measures, by)
        grains: dict[Part | None, list[n.Measure]] = {grain_of(*by): []}
        for measure in measures:
            grains.setdefault(grain_of(measure, *by), []).append(measure)
        whole, *others = (
            self.measure_on(grain, list(dict.fromkeys([n.ROWS, *asked])), by)
            for grain, asked in grains.items()
        )
        for other in others:
            places = {key: place for place, key in enumerate(other.groups())}
            found = [places.get(key) for key in whole.groups()]
            for measure, values in other.values.items():
                none = None if isinstance(measure, n.Aggregate) else 0
                whole.values.setdefault(measure, [none if at is None else values[at] for at in found])
        return whole

    @abstractmethod
    def measure_on(
        self, elements: Part | None, measures: Sequence[n.Measure], by: tuple[n.Value, ...]
    ) -> Measured:
        """On the scope's rows, or with a row for each of these elements, in as few scans as pays."""

    @abstractmethod
    def select(
        self, values: Sequence[n.Value], where: n.Predicate | None = None, limit: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """The scope's rows on which `where` is true, in one or more batches, as columns v0, v1…

        Here a bare Column comes as it is stored, NaN and all. `Repeated` and windows see the whole scope.
        If any node reads a list's elements, there is a row for each element.
        """

    @abstractmethod
    def distinct(self, value: n.Value) -> pl.Series:
        """The different values that are not missing. Those of a `Key` are structs."""

    def members(self, value: n.Value) -> pl.Series:
        """As `distinct`, for a caller that does not mind repeats."""
        return self.distinct(value)

    @abstractmethod
    def column_for(self, formula: n.Condition) -> Column:
        """A column of the type that a user's expression has, which need not be boolean."""

    @abstractmethod
    def size_in_bytes(self, partition: Sequence[tuple[Column, str]]) -> int:
        """Of the whole table, or of the partition that a `key=value` scope names."""

    @abstractmethod
    def describe(self, asked: Sequence[n.Measure | n.Query | n.Predicate]) -> str:
        """For a run's log: the statements that took these measures, or that select a predicate's rows."""


def check_group_count(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise MeasureError(f"by= makes more than the limit of {MOST_GROUPS:,} groups. Group by fewer values.")
