"""Signals as history keeps them, and many periods of them as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from dqkit.rules.signals.catalogue import Digest, Key
from dqkit.rules.signals.limits import SignalLayout
from dqkit.thresholds.learning.robust import Flags, Floats, Ints

Record = list[Any]
"""Plain JSON: a version, each column with its signals' names, their values, and [place, mark] pairs."""
_VERSION = 1

PERIODS_OF_DOUBT = 7
"""A value that got a warning counts as usual once it is this old, so that what recurs is learned."""


class PeriodFlag(IntEnum):
    USUAL = 0
    WARNING = 1
    CRITICAL = 2
    NEW_LEVEL = 3


class _Figures(list[float | None]):
    """A record's values. A backtest reads them again for each later period, so they keep their array."""

    @cached_property
    def array(self) -> Floats:
        return np.array(self, float)


def record_of(layout: SignalLayout, digest: Digest, marks: Ints) -> Record:
    marked = [[int(place), int(marks[place])] for place in np.flatnonzero(marks)]
    return [_VERSION, layout.names, _Figures(digest.values()), marked]


def overruled(record: Record, mark: PeriodFlag) -> Record:
    """With a person's word on the signals that were unusual."""
    return [
        *record[:3],
        [[place, int(max(mark, old * (old == PeriodFlag.NEW_LEVEL)))] for place, old in record[3]],
    ]


@dataclass(frozen=True)
class Earlier:
    """A row for each period, oldest first, and a column for each of today's signals."""

    values: Floats
    marks: Ints

    @classmethod
    def of(cls, records: Sequence[Record], layout: SignalLayout) -> "Earlier":
        shape = (len(records), len(layout.keys))
        values, marks = np.full(shape, np.nan), np.zeros(shape, np.int64)
        for row, (_, names, numbers, marked) in enumerate(records):
            if names != layout.names:
                places = [layout.place.get(key) for key in _keys(names)]
                moved = dict(zip(places, numbers, strict=True))
                numbers = [moved.get(place) for place in range(shape[1])]
                marked = [(places[at], mark) for at, mark in marked if places[at] is not None]
            values[row] = getattr(numbers, "array", numbers)
            for place, mark in marked:
                marks[row, place] = mark
        return cls(values, marks)

    @classmethod
    def of_rows(cls, records: Sequence[Record]) -> "Earlier":
        """Of the row count alone, which is every record's first signal."""
        marks = [marked[0][1] if marked and marked[0][0] == 0 else 0 for _, _, _, marked in records]
        return cls(np.array([record[2][0] for record in records], float)[:, None], np.array(marks)[:, None])

    def usable(self) -> Flags:
        """What counts as usual: nothing critical, and nothing from before a signal took a new level."""
        ages = np.arange(len(self.marks), 0, -1)[:, None]
        doubted = (self.marks == PeriodFlag.WARNING) & (ages <= PERIODS_OF_DOUBT)
        usable: Flags = (self.marks != PeriodFlag.CRITICAL) & ~doubted
        for row, place in zip(*np.nonzero(self.marks == PeriodFlag.NEW_LEVEL), strict=True):
            began = row - _streaks(self.marks[:row, [place]])[0]
            usable[:began, place], usable[began:row, place] = False, True
        return usable

    def streaks(self) -> Ints:
        """For how many periods in a row each signal has been unusual."""
        return _streaks(self.marks)


def _streaks(marks: Ints) -> Ints:
    unusual = (marks == PeriodFlag.WARNING) | (marks == PeriodFlag.CRITICAL)
    streaks: Ints = np.cumprod(unusual[::-1], axis=0).sum(axis=0)
    return streaks


def _keys(names: list[Any]) -> list[Key]:
    return [(column, name) for column, each in names for name in each]
