"""Task runs as arrays: what past cycles took, and where one cycle stands."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dqkit.deadlines.graph import Flags, Floats, Graph
from dqkit.deadlines.runs import TaskState

Integers = NDArray[np.integer[Any]]
STATES = list(TaskState)
MICROS = 1_000_000
_NEVER = np.iinfo(np.int64).max
_BACKFILL = 86_400
"""A wait of more seconds than this means that the cycle was run after the fact."""


def median(values: Floats) -> Floats:
    """Each row's, over what is not NaN. numpy's own warns of empty rows, and is slower."""
    if not values.shape[1]:
        return np.full(len(values), np.nan)
    ordered, count, rows = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1), np.arange(len(values))
    return np.asarray((ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2)


def filled(values: Floats) -> Floats:
    """Each gap as its row's median, or 0 where the whole row is one."""
    return np.where(np.isnan(values), np.nan_to_num(median(values))[:, None], values)


@dataclass(frozen=True)
class PastTimings:
    """Seconds, with a row for each task, a column for each past cycle, and no gaps."""

    durations: Floats
    waits: Floats
    floors: Floats

    @classmethod
    def of(cls, graph: Graph, starts: Floats, finishes: Floats, floors: Floats) -> "PastTimings":
        waits = np.maximum(starts - graph.ready(finishes, floors[:, None]), 0)
        on_the_day = np.where(starts < _BACKFILL * 2, starts, np.nan)
        waits = filled(np.where(waits < _BACKFILL, waits, np.nan))

        def spread(values: Floats) -> Floats:
            return median(np.abs(values - median(values)[:, None]))

        # A task whose start varies far less than its wait goes by the clock, as one under cron does.
        by_the_clock = (spread(on_the_day) < spread(waits) / 4)[:, None]
        return cls(
            durations=filled(finishes - starts),
            waits=np.where(by_the_clock, 0, waits),
            floors=np.where(by_the_clock, filled(on_the_day), 0),
        )


class Attempts:
    """Checked task runs in the order of their starts. Times are microseconds since the epoch."""

    def __init__(self, runs: pl.DataFrame, graph: Graph) -> None:
        runs = runs.sort("started")
        self._tasks = len(graph.names)
        self.task = runs["task"].cast(pl.Enum(graph.names)).to_physical().to_numpy().astype(np.intp)
        self.state = runs["status"].cast(pl.Enum([each.value for each in STATES])).to_physical().to_numpy()
        self.cycle, self.started, self.finished = (
            runs[name].to_physical().fill_null(_NEVER).to_numpy() for name in ("cycle", "started", "finished")
        )

    def having(self, *states: TaskState) -> Flags:
        return np.take([state in states for state in STATES], self.state)

    def successes(self, cycles: Integers, now: int) -> tuple[Floats, Floats]:
        """The start and finish of each task's first success in each of the cycles, in seconds since it."""
        chosen = self.having(TaskState.SUCCEEDED) & (self.finished <= now) & np.isin(self.cycle, cycles)
        found = np.flatnonzero(chosen)
        first = np.full((self._tasks, len(cycles)), len(self.task))
        np.minimum.at(first, (self.task[found], np.searchsorted(cycles, self.cycle[found])), found)
        known = first < len(self.task)
        starts, finishes = (
            np.where(known, (np.append(times, 0)[first] - cycles) / MICROS, np.nan)
            for times in (self.started, self.finished)
        )
        return starts, finishes

    def standing(self, first: int, end: int, now: int, targets: list[int]) -> dict[int, int]:
        """Each task's latest attempt among the cycles from `first` up to `end`, as known at `now`.

        Once all the targets have succeeded the promise is kept, and running them again does not undo that.
        """
        found = np.flatnonzero((self.cycle >= first) & (self.cycle < end) & (self.started <= now))
        kept = np.full(self._tasks, _NEVER)
        good = found[self.having(TaskState.SUCCEEDED)[found]]
        np.minimum.at(kept, self.task[good], self.finished[good])
        found = found[self.started[found] <= kept[targets].max()]
        return dict(zip(self.task[found].tolist(), found.tolist(), strict=True))

    def state_at(self, attempt: int, now: int) -> TaskState:
        return STATES[int(self.state[attempt])] if self.finished[attempt] <= now else TaskState.RUNNING
