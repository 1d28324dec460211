"""What the task runs say at one moment: how earlier cycles went, and where one cycle stands."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from dqkit.core.numbers import plural
from dqkit.deadlines.attempts import MICROS, Attempts, Integers, PastTimings, filled, median
from dqkit.deadlines.clock import seconds_between
from dqkit.deadlines.cycles import Cycles, to_micros
from dqkit.deadlines.graph import Flags, Floats, Graph
from dqkit.deadlines.growth import grown
from dqkit.deadlines.pipeline import Pipeline
from dqkit.deadlines.replay import Progress
from dqkit.deadlines.runs import BROKEN, DONE, TaskState

_CYCLES = 60
_LEAST_CYCLES = 3
_USUAL_CYCLES = 20
_SAME_HOUR_CYCLES = 28
CYCLES_TO_READ = {"1d": _CYCLES + 5, "1h": (_SAME_HOUR_CYCLES + 3) * 24}


@dataclass(frozen=True)
class PastCycles:
    """`history` and `lengths` are at the size that the tasks have grown to."""

    history: PastTimings
    lengths: Floats
    recorded_lengths: Floats
    seasons: Floats
    means: Floats
    usual: Floats
    """For all the pipeline's tasks. The others hold the baseline's alone."""


class CycleRuns:
    """`whole` is the pipeline's graph, and `graph` the part of it that the baseline covers."""

    def __init__(self, pipeline: Pipeline, whole: Graph, graph: Graph, attempts: Attempts, cycles: Cycles):
        self._whole, self._graph, self._attempts, self._cycles = whole, graph, attempts, cycles
        self._baseline, self._rows = cycles.baseline, whole.rows(graph.names)
        self._tasks = [pipeline.by_name[name] for name in graph.names]

    def past(self, cycle: datetime, now: datetime) -> PastCycles:
        cycles, floors = self._past_cycles(cycle, now), self._floors(cycle)
        starts, finishes = self._attempts.successes(cycles, to_micros(now))
        durations = finishes - starts
        lately = median(durations[:, -_USUAL_CYCLES:])
        history = PastTimings.of(self._graph, starts[self._rows], finishes[self._rows], floors)
        # An hourly baseline's cycles are unevenly spaced, and mostly too recent to have grown.
        current = (
            replace(history, durations=grown(history.durations)) if self._baseline.every == "1d" else history
        )
        return PastCycles(
            history=current,
            lengths=self._lengths(current, floors),
            recorded_lengths=self._lengths(history, floors),
            seasons=self._cycles.seasons([*cycles, to_micros(cycle)]),
            means=filled(durations[self._rows])[:, -10:].mean(axis=1) if len(cycles) else np.empty(0),
            usual=np.where(np.isnan(lately), median(durations), lately),
        )

    def lacking(self, past: PastCycles, needed: Flags) -> str | None:
        if (count := len(past.lengths)) < _LEAST_CYCLES:
            reason = f"{plural(count, 'earlier cycle')} on record, and {_LEAST_CYCLES} are needed"
        elif len(new := np.flatnonzero(needed & np.isnan(past.usual[self._rows]))):
            reason = f"the task {self._graph.names[new[0]]!r} has never succeeded before"
        else:
            return None
        return f"There is too little history for a forecast: {reason}."

    def progress(
        self, cycle: datetime, now: datetime, usual: Floats
    ) -> tuple[list[TaskState], Progress, list[str]]:
        attempts, origin, clock = self._attempts, to_micros(cycle), to_micros(now)
        latest = attempts.standing(*self._cycles.period(cycle), clock, self._whole.rows(self._baseline.tasks))
        started, finished = np.full((2, len(self._rows)), np.nan)
        states: list[TaskState] = []
        for row, task in enumerate(self._rows):
            state = attempts.state_at(latest[task], clock) if task in latest else TaskState.WAITING
            if state in (TaskState.WAITING, TaskState.SKIPPED):
                # Some schedulers call a task skipped when it is only held up by a failure.
                above = [states[parent] for parent in self._graph.parents[row]]
                if any(each in (*BROKEN, TaskState.UPSTREAM_FAILED) for each in above):
                    state = TaskState.UPSTREAM_FAILED
            if state is TaskState.RUNNING or state in DONE:
                started[row] = (attempts.started[latest[task]] - origin) / MICROS
            if state in DONE:
                finished[row] = (attempts.finished[latest[task]] - origin) / MICROS
            states.append(state)
        today = Progress((clock - origin) / MICROS, started, finished, self._floors(cycle))
        broken = [name for name, state in zip(self._graph.names, states, strict=True) if state in BROKEN]
        return states, today, list(dict.fromkeys(broken + self._wait_for_previous(cycle, now, today, usual)))

    def _past_cycles(self, cycle: datetime, now: datetime) -> Integers:
        attempts, covered = self._attempts, np.zeros(len(self._whole.names), bool)
        covered[self._rows] = True
        useful = (
            attempts.having(TaskState.SUCCEEDED)
            & covered[attempts.task]
            & (attempts.finished <= to_micros(now))
        )
        cycles = np.unique(attempts.cycle[useful & (attempts.cycle < self._cycles.period(cycle)[0])])
        if self._baseline.every == "1d":
            return cycles[-_CYCLES:]
        same_hour = cycles[self._cycles.seasons(cycles) == cycle.hour]
        return np.union1d(cycles[-_CYCLES:], same_hour[-_SAME_HOUR_CYCLES:])

    def _lengths(self, history: PastTimings, floors: Floats) -> Floats:
        if not history.durations.size:
            return np.empty(0)
        floors = np.maximum(history.floors, floors[:, None])
        finishes = self._graph.play(history.durations, history.waits, floors, 0)[1]
        return np.asarray(np.maximum(finishes[self._graph.rows(self._baseline.tasks)].max(axis=0), 1e-3))

    def _floors(self, cycle: datetime) -> Floats:
        earliest = self._cycles.timetable.earliest_start
        return np.array(
            [seconds_between(cycle, earliest(t, cycle)) if t.earliest_start else 0.0 for t in self._tasks]
        )

    def _wait_for_previous(self, cycle: datetime, now: datetime, today: Progress, usual: Floats) -> list[str]:
        """Raises the floors of tasks that wait for the previous cycle, and names what failed there."""
        earlier = self._cycles.recorded[self._cycles.recorded < self._cycles.period(cycle)[0]]
        links = [(row, name) for row, task in enumerate(self._tasks) for name in task.after_previous]
        if not links or not len(earlier):
            return []
        attempts, clock, failed = self._attempts, to_micros(now), []
        latest = attempts.standing(
            earlier[-1], earlier[-1] + 1, clock, self._whole.rows([n for _, n in links])
        )
        for row, name in links:
            task = self._whole.index[name]
            state = attempts.state_at(latest[task], clock) if task in latest else TaskState.WAITING
            if state not in DONE and not today.begun[row]:
                spent = (clock - attempts.started[latest[task]]) / MICROS if state is TaskState.RUNNING else 0
                today.floors[row] = max(today.floors[row], today.now + np.fmax(usual[task] - spent, 0))
                failed += [name] * (state in BROKEN)
        return failed
