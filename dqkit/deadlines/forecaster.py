"""Forecasts any cycle of a baseline at any moment, from what was known by then."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, instant, moment, zone
from dqkit.deadlines.advice import Advice, advise
from dqkit.deadlines.attempts import MICROS, Attempts
from dqkit.deadlines.clock import later, seconds_between
from dqkit.deadlines.cycle_runs import CycleRuns
from dqkit.deadlines.cycles import Cycles, to_micros
from dqkit.deadlines.forecast import Forecast
from dqkit.deadlines.graph import Floats, Graph
from dqkit.deadlines.pipeline import Pipeline
from dqkit.deadlines.promise import Promise
from dqkit.deadlines.replay import Progress, by_averages, replay
from dqkit.deadlines.runs import TaskState, read_runs

_REPLAY_STEPS = 60


class Forecaster:
    def __init__(self, baseline: Promise, pipeline: Pipeline, runs: Any, alongside: Iterable[Promise] = ()):
        if pipeline.every == "1h" and baseline.every == "1d":
            raise DefinitionError(
                f"The pipeline {pipeline.name!r} runs every hour, so the baseline {baseline.name!r} must "
                "choose its cycles. Give a deadline for each, like due={6: '06:45', 12: '12:45'}."
            )
        self.baseline, self.pipeline = baseline.settled(pipeline), pipeline
        self.timezone = zone(self.baseline.timezone)
        self._others = [each.settled(pipeline) for each in alongside if each.enabled]
        self._whole = Graph(pipeline, pipeline.order)
        covered = pipeline.upstream(baseline.tasks)
        self._graph = Graph(pipeline, covered) if len(covered) < len(pipeline.order) else self._whole
        self._rows, self._targets = self._whole.rows(covered), self._graph.rows(baseline.tasks)
        attempts = Attempts(read_runs(runs, pipeline, self.timezone), self._whole)
        self.cycles = Cycles(self.baseline, pipeline, np.unique(attempts.cycle))
        self._runs = CycleRuns(pipeline, self._whole, self._graph, attempts, self.cycles)

    def current(self, now: datetime) -> datetime:
        """The oldest cycle that can still make its deadline, else the last one due today, else the next."""
        near = self.cycles.between(now - timedelta(days=2), now + timedelta(days=8))
        begun = [each for each in near if instant(each) <= instant(now)]
        for cycle in begun[:-1]:
            pending = instant(self.baseline.deadline(cycle)) > instant(now) and self.cycles.has_runs(cycle)
            if pending and not self.at(now, cycle).done:
                return cycle
        if begun and self.baseline.deadline(begun[-1]).date() >= now.date():
            return begun[-1]
        return near[len(begun)]

    def at(self, now: Moment | None = None, cycle: Moment | None = None) -> Forecast:
        now = moment(now, self.timezone)
        cycle = self.current(now) if cycle is None else self.cycles.around(moment(cycle, self.timezone))
        self.cycles.refuse_if_too_early(cycle)
        past = self._runs.past(cycle, now)
        states, today, obstacles = self._runs.progress(cycle, now, past.usual)
        done = not np.isnan(today.finished[self._targets]).any()
        lacking = None if done else self._runs.lacking(past, np.isnan(today.finished))
        start, finish, finish_p90 = today.started, today.finished, today.finished
        figures: dict[str, Any] = {}
        to_deadline = seconds_between(cycle, self.baseline.deadline(cycle))
        if done:
            end = finish[self._targets].max()
            ends, figures["on_time_probability"] = [end] * 4, float(end <= to_deadline)
        elif not lacking:
            scenarios = replay(self._graph, past.history, today, past.lengths, past.seasons)
            (start,) = scenarios.quantiles(scenarios.starts, 0.5)
            finish, finish_p90 = scenarios.quantiles(scenarios.finishes, 0.5, 0.9)
            last = scenarios.finishes[self._targets].max(axis=0)
            ends = [each[0] for each in scenarios.quantiles(last[None], 0.1, 0.5, 0.9)]
            ends.append(by_averages(self._graph, past.means, today)[self._targets].max())
            figures["on_time_probability"] = round(float(scenarios.weights[last <= to_deadline].sum()), 4)
        chain = []
        if not lacking:
            names = ("finish_p10", "finish", "finish_p90", "mean_finish")
            figures |= {name: later(cycle, float(end)) for name, end in zip(names, ends, strict=True)}
            chain = self._graph.chain_to(self._targets, np.nan_to_num(finish, nan=-np.inf), today.floors)
        times = {"start": start, "finish": finish, "finish_p90": finish_p90}
        return Forecast(
            baseline=self.baseline,
            cycle=cycle,
            now=now,
            done=done,
            tasks=self._frame(cycle, today, times, past.usual, states, chain),
            obstacles=[] if done else obstacles,
            critical_path=[self._graph.names[row] for row in chain],
            unknown_because=lacking,
            **figures,
        )

    def advice(self, now: Moment | None = None) -> Advice:
        now = moment(now, self.timezone)
        cycle = next(
            each for each in self.cycles.between(now, now + timedelta(days=8)) if instant(each) > instant(now)
        )
        past = self._runs.past(cycle, now)
        if lacking := self._runs.lacking(past, np.ones(len(self._rows), bool)):
            return Advice(lacking)
        return advise(self.baseline, cycle, past.recorded_lengths, float(past.usual[self._rows].max()))

    def replayed(self, now: datetime, cycle: Moment) -> list[Forecast]:
        """The forecasts at even steps from a cycle's start to its finish, or to `now`."""
        last = self.at(now, cycle)
        end = last.finish if last.done and last.finish else min(now, later(last.deadline, 7200), key=instant)
        steps = np.linspace(0, max(seconds_between(last.cycle, end), 0), _REPLAY_STEPS + 1)
        return [self.at(later(last.cycle, step), last.cycle) for step in steps[:-1]] + [
            self.at(end, last.cycle)
        ]

    def refuse_too_early(self, now: datetime) -> None:
        for cycle in self.cycles.between(now + timedelta(days=1), now + timedelta(days=8)):
            self.cycles.refuse_if_too_early(cycle)

    def _frame(
        self,
        cycle: datetime,
        today: Progress,
        times: dict[str, Floats],
        usual: Floats,
        states: list[TaskState],
        chain: list[int],
    ) -> pl.DataFrame:
        needs = np.full(len(usual), np.inf)
        for each in (self.baseline, *self._others):
            if each.covers(cycle.astimezone(zone(each.timezone))):
                rows = self._whole.rows(each.tasks)
                needs[rows] = np.minimum(needs[rows], seconds_between(cycle, each.alert_time(cycle)))
        latest_finish = self._whole.latest_finishes(needs, usual)[self._rows]
        latest_start = latest_finish - usual[self._rows]

        def micros(seconds: Floats, since: int = 0) -> pl.Series:
            return pl.Series(np.round(seconds * MICROS) + since, nan_to_null=True).cast(pl.Int64)

        def length(seconds: Floats) -> pl.Series:
            return micros(seconds).cast(pl.Duration("us"))

        def time(seconds: Floats) -> pl.Series:
            return micros(seconds, to_micros(cycle)).cast(pl.Datetime("us", self.timezone.key))

        return pl.DataFrame(
            {
                "task": self._graph.names,
                "start": time(times["start"]),
                "finish": time(times["finish"]),
                "latest_start": time(latest_start),
                "latest_finish": time(latest_finish),
                "margin": length(np.where(np.isnan(today.finished), latest_start - today.now, np.nan)),
                "state": [state.value for state in states],
                "finish_p90": time(times["finish_p90"]),
                "usual": length(usual[self._rows]),
                "critical": np.isin(np.arange(len(states)), chain),
            }
        )
