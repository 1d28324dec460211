"""What a back end implements: the nodes, on one source, within one scope."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.core.numbers import Number
from dqkit.core.schema import Column
from dqkit.core.tables import Table
from dqkit.expr import nodes as n

MOST_GROUPS = 2_000_000


@dataclass(frozen=True, slots=True)
class Measured:
    """Parallel lists of exact Python values, with one entry per group, or one in all without `by`.

    Groups come in any order. `keys` has a list for each `by` value, in which missing is None.
    """

    keys: list[list[Any]]
    values: dict[n.Measure, list[Any]]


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

    @abstractmethod
    def measure(self, measures: Sequence[n.Measure], by: tuple[n.Value, ...] = ()) -> Measured:
        """Take distinct measures, always with ROWS among them, in as few scans as pays."""

    @abstractmethod
    def select(
        self, values: Sequence[n.Value], where: n.Predicate | None = None, limit: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """The scope's rows on which `where` is true, in one or more batches, as columns v0, v1…

        Here a bare Column comes as it is stored, NaN and all. `Repeated` and windows see the whole scope.
        """

    @abstractmethod
    def distinct(self, value: n.Value) -> pl.Series:
        """The different values that are not missing."""

    @abstractmethod
    def column_for(self, formula: n.Condition) -> Column:
        """A column of the type that a user's expression has, which need not be boolean."""

    @abstractmethod
    def size_in_bytes(self, partition: Sequence[tuple[Column, str]]) -> int:
        """Of the whole table, or of the partition that a `key=value` scope names."""

    @abstractmethod
    def query_number(self, query: n.Query) -> Number:
        """Queries ignore the scope. Anything but one number is a MeasureError."""

    @abstractmethod
    def query_count(self, query: n.Query) -> int:
        """How many rows the query returns."""

    @abstractmethod
    def query_rows(self, query: n.Query, limit: int | None = None) -> Iterator[pl.DataFrame]:
        """One or more batches, with the query's own column names."""

    @abstractmethod
    def describe(self, asked: Sequence[n.Measure | n.Query | n.Predicate]) -> str:
        """For a run's log: the statements that took these measures, or that select a predicate's rows."""


def check_group_count(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise MeasureError(f"by= makes more than the limit of {MOST_GROUPS:,} groups. Group by fewer values.")
