"""Which cycles a baseline promises, and how the recorded ones fall into its days or hours."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from dqkit.core.errors import DefinitionError
from dqkit.core.periods import period_of, shift, zone
from dqkit.deadlines.attempts import Integers
from dqkit.deadlines.clock import later, seconds_between
from dqkit.deadlines.graph import Floats
from dqkit.deadlines.pipeline import Pipeline
from dqkit.deadlines.promise import Promise, too_early
from dqkit.deadlines.timetable import Timetable

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_micros(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)


class Cycles:
    """`recorded` holds the cycles that have runs, oldest first, in microseconds since the epoch."""

    def __init__(self, baseline: Promise, pipeline: Pipeline, recorded: Integers) -> None:
        self.baseline, self.recorded, self._timezone = baseline, recorded, zone(baseline.timezone)
        moments = [self._moment(each) for each in recorded]
        self.timetable = Timetable(pipeline, moments, self._timezone, baseline.every)
        _refuse_hours_with_no_cycle(baseline, pipeline, moments)
        self.first = moments[0] if moments else None
        self._first_recorded = {self.period(each)[0]: each for each in reversed(moments)}

    def between(self, first: datetime, last: datetime) -> list[datetime]:
        """One for each day or chosen hour from that of `first` to that of `last`."""
        start, end = (self._moment(self.period(at)[side]) for side, at in enumerate((first, last)))
        found = []
        for scheduled in self.timetable.between(start, later(end, -1e-6)):
            if self.baseline.covers(scheduled):
                cycle = self._first_recorded.get(self.period(scheduled)[0], scheduled)
                found.append(cycle if self._in_time(cycle) else scheduled)
        return found

    def around(self, at: datetime) -> datetime:
        if found := self.between(at, at):
            return found[0]
        raise DefinitionError(
            f"The baseline {self.baseline.name!r} has no deadline for the cycle of {at:%A %Y-%m-%d %H:%M}."
        )

    def has_runs(self, cycle: datetime) -> bool:
        return self.period(cycle)[0] in self._first_recorded

    def period(self, at: datetime) -> tuple[int, int]:
        """The day or hour around `at`. All the cycles within it count as attempts at one promise."""
        start = period_of(at.astimezone(self._timezone), self.baseline.every)
        return to_micros(start), to_micros(shift(start, self.baseline.every, 1))

    def seasons(self, cycles: Iterable[Any]) -> Floats:
        times = map(self._moment, cycles)
        return np.array([each.hour if self.baseline.every == "1h" else each.weekday() for each in times])

    def refuse_if_too_early(self, cycle: datetime) -> None:
        if not self._in_time(cycle):
            problem = too_early(f"{self.baseline.deadline(cycle):%H:%M}", f"{cycle:%H:%M}")
            raise DefinitionError(problem, {"due": problem})

    def _in_time(self, cycle: datetime) -> bool:
        return seconds_between(cycle, self.baseline.deadline(cycle)) > 0

    def _moment(self, micros: Any) -> datetime:
        return (_EPOCH + timedelta(microseconds=int(micros))).astimezone(self._timezone)


def _refuse_hours_with_no_cycle(baseline: Promise, pipeline: Pipeline, cycles: list[datetime]) -> None:
    """A pipeline that is on record as running many times a day need not have said so."""
    is_daily = pipeline.every == "1d" and len(cycles) <= 1.5 * len({each.date() for each in cycles})
    hours = set(baseline.due) if isinstance(baseline.due, dict) else set()
    if is_daily and (hours - {each.hour for each in cycles} if cycles else len(hours) > 1):
        problem = (
            f"The pipeline {pipeline.name!r} runs once a day, so {baseline.name!r} takes one deadline, "
            "like 06:00. If it runs every hour, give the pipeline every='1h'."
        )
        raise DefinitionError(problem, {"due": problem})
