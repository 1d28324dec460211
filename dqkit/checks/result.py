"""What one rule came to. A Result is plain, frozen data, and holds nothing live."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

import polars as pl

from dqkit.core.causes import Cause, in_a_line
from dqkit.core.numbers import Number, Unit
from dqkit.core.status import Status
from dqkit.engine.scoped_table import unused_name
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey
from dqkit.thresholds import BaselineVerdict, Verdict

_GROUP_COLUMNS = ("value", "rows", "status", "low", "expected", "high")


@dataclass(frozen=True, slots=True)
class ByGroup:
    """Parallel lists with one entry per group. `keys` has a list for each `by` column.

    Only a threshold on history gives each group a verdict of its own.
    """

    keys: list[list[Any]]
    values: Sequence[Number | None]
    rows: Sequence[int | None]
    statuses: Sequence[Status]
    verdicts: Sequence[Verdict] | None = None

    def group_keys(self) -> list[GroupKey]:
        return list(zip(*self.keys, strict=True))

    def __eq__(self, other: object) -> bool:
        """A scan gives its groups in any order."""
        return isinstance(other, ByGroup) and self._in_order() == other._in_order()

    def _in_order(self) -> list[tuple[Any, ...]]:
        verdicts = [self.verdicts] if self.verdicts else []
        groups = zip(self.group_keys(), self.values, self.rows, self.statuses, *verdicts, strict=True)
        return sorted(groups, key=lambda group: [(part is None, str(part)) for part in group[0]])


@dataclass(frozen=True)
class Result:
    """With `by`, `value` is a row rule's violations in all groups, and a metric's value in its worst one.

    `rows` were in scope and met `where`, and `skipped` of them had nothing to judge. `low` to `high` is
    the range that passes, and `comparisons` are the baselines, both for the worst group.
    """

    rule: Rule
    status: Status
    message: str
    value: Number | None = None
    rows: int | None = None
    skipped: int = 0
    low: float | None = None
    expected: float | None = None
    high: float | None = None
    comparisons: tuple[BaselineVerdict, ...] = ()
    by_group: ByGroup | None = None
    redacted: str | None = None
    """The message without the value from the data that it quotes, if it quotes one."""
    query: str = field(default="", compare=False)
    seconds: float = field(default=0.0, compare=False)
    """The time of the scan that measured the rule, which other rules may have shared."""
    new_levels: tuple[GroupKey, ...] = field(default=(), compare=False)
    """The groups for which a weak rule has just taken a new level. Without `by`, there is one: `()`."""
    closed: bool = field(default=False, compare=False)
    """Whether it passed only because the table is closed, which says nothing of its health."""
    columns: tuple[str, ...] = field(default=(), compare=False)
    """Those in which `anomalies` has just found something unusual."""
    causes: tuple[Cause, ...] = field(default=(), compare=False)
    state: Any = field(default=None, compare=False)
    """What a kind that keeps a state leaves to its history."""

    @property
    def cause(self) -> str | None:
        """Why it failed, if a monitor's run has found that out."""
        return in_a_line(self.causes) or None

    @property
    def untold_cause(self) -> str | None:
        """The cause, unless the message already says it."""
        return None if (self.cause or "").casefold() in self.message.casefold() else self.cause

    @property
    def message_without_data(self) -> str:
        return self.redacted or self.message

    @property
    def category(self) -> str:
        return f"{self.rule.severity}:{self.status}"

    @property
    def share(self) -> float | None:
        """The share of rows that break a row rule."""
        if self.rule.unit is Unit.VIOLATIONS and self.value is not None and self.rows:
            return float(self.value) / self.rows
        return None

    @cached_property
    def groups(self) -> pl.DataFrame | None:
        """One row per `by` group, the worst first. A `by` column named like one of ours gains a `_`."""
        if (found := self.by_group) is None:
            return None
        names = [unused_name(name, _GROUP_COLUMNS) for name in self.rule.by]
        keys = list(map(_key_column, names, found.keys))
        status = pl.Series("status", list(map(str, found.statuses)), pl.String)
        frame = pl.DataFrame(
            [*keys, numbers("value", found.values), pl.Series("rows", found.rows, pl.Int64), status]
        )
        for end in _GROUP_COLUMNS[3:] if found.verdicts else ():
            frame = frame.with_columns(
                pl.Series(end, [getattr(v, end) for v in found.verdicts or ()], pl.Float64)
            )
        rank = status.cast(pl.Enum([each.value for each in Status]))
        return frame.sort([rank, *keys], descending=[True, *[False] * len(keys)], nulls_last=True)

    def __repr__(self) -> str:
        return f"<{self.status}: {self.rule.label}: {self.message}>"


def _key_column(name: str, keys: list[Any]) -> pl.Series:
    """Keys that no one type holds, as those of two tables may be, are shown as text."""
    if len(set(map(type, keys)) - {type(None)}) <= 1:
        with suppress(TypeError, pl.exceptions.PolarsError):
            if (column := pl.Series(name, keys, strict=False)).dtype != pl.Object:
                return column
    return pl.Series(name, [key if key is None else str(key) for key in keys], pl.String)


def numbers(name: str, values: Sequence[Number | None]) -> pl.Series:
    """A column that keeps integers and decimals exact if it holds nothing else."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int}:
        largest = max((max(value, -value) for value in values if value), default=0)
        if largest < 10**38:  # pandas and Arrow have no 128-bit integer
            return pl.Series(name, values, pl.Int128).cast(pl.Int64 if largest < 2**63 else pl.Decimal(38, 0))
    if kinds == {Decimal} and all(len(str(value)) < 19 for value in values):
        return pl.Series(name, values)
    return pl.Series(
        name, values if kinds == {float} else [v if v is None else float(v) for v in values], pl.Float64
    )
