"""The finish as a distribution: each past cycle is played through the graph from where today stands."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from dqkit.deadlines.attempts import PastTimings
from dqkit.deadlines.graph import Flags, Floats, Graph
from dqkit.deadlines.weights import (
    before_the_start,
    by_likeness,
    effective_count,
    gaps_to_today,
    loadings,
    shared_delay,
    tempered,
)

# Each cycle is played five times, from quick to slow, since today will be none of them exactly.
_LUCK = np.array([NormalDist().inv_cdf(share) for share in (0.1, 0.3, 0.5, 0.7, 0.9)])


@dataclass(frozen=True)
class Progress:
    """Seconds since the cycle's start. NaN for a task that has not begun, or not finished."""

    now: float
    started: Floats
    finished: Floats
    floors: Floats

    @property
    def begun(self) -> Flags:
        return ~np.isnan(self.started)

    @property
    def running(self) -> Flags:
        return self.begun & np.isnan(self.finished)

    @property
    def elapsed(self) -> Floats:
        return np.fmin(self.finished, self.now) - self.started


@dataclass(frozen=True)
class Scenarios:
    """A column for each way in which the cycle may go."""

    starts: Floats
    finishes: Floats
    weights: Floats

    def quantiles(self, values: Floats, *shares: float) -> list[Floats]:
        order = np.argsort(values, axis=1)
        below, rows = np.cumsum(self.weights[order], axis=1), np.arange(len(values))
        return [values[rows, order[rows, (below < share - 1e-9).sum(axis=1)]] for share in shares]


def replay(
    graph: Graph, history: PastTimings, today: Progress, lengths: Floats, seasons: Floats
) -> Scenarios:
    """`lengths` says how long each past cycle took in all."""
    weights, durations = before_the_start(lengths, seasons), history.durations
    if today.begun.any():
        # The cushion keeps a task of seconds from looking dramatic when it takes twice as long.
        cushion = 0.05 * float(np.median(lengths))
        weights, durations = _given_today(weights, durations, today, cushion)
        durations = durations * _unforeseen_pace(weights, durations, today, cushion / 5)
    weights = tempered(weights)
    restlessness = _restlessness(np.log(lengths), seasons[:-1])
    rescaled = np.log((durations.sum(axis=0) + 1e-9) / (history.durations.sum(axis=0) + 1e-9))
    # Doubt grows when few cycles carry the weight, and when one had to be scaled far to resemble today.
    doubt = np.hypot(restlessness * np.sqrt(0.35 + 2.5 / effective_count(weights)), rescaled / 2)
    luck = np.repeat(_LUCK, len(weights))
    stretch = np.exp(luck * np.tile(doubt, len(_LUCK)))
    durations, waits, floors = (
        np.tile(each, len(_LUCK)) for each in (durations, history.waits, history.floors)
    )

    settled = np.repeat(today.finished[:, None], len(luck), axis=1)
    elapsed = today.elapsed[today.running, None]
    left = durations[today.running] - elapsed
    # A task that has outrun a scenario goes on for longer, the longer it has run and the more overdue it is.
    overtime = np.sqrt(np.maximum(-left, 0) * elapsed) * 0.6 * np.exp(luck)
    settled[today.running] = today.now + np.where(left > 0, left, overtime) * stretch
    floors = np.maximum(floors, today.floors[:, None])
    starts, finishes = graph.play(durations * stretch, waits, floors, today.now, settled)
    starts[today.begun] = today.started[today.begun, None]
    return Scenarios(starts, finishes, np.tile(weights, len(_LUCK)) / len(_LUCK))


def by_averages(graph: Graph, means: Floats, today: Progress) -> Floats:
    """The finishes when each task takes its mean, and nothing is learned from today."""
    settled = np.where(today.running, np.maximum(today.started + means, today.now), today.finished)
    column = means[:, None]
    _, finishes = graph.play(column, 0 * column, today.floors[:, None], today.now, settled[:, None])
    return finishes[:, 0]


def _restlessness(logs: Floats, seasons: Floats) -> float:
    """The usual change from one cycle to the next, or to the next of its season where that is less."""
    order = np.argsort(seasons, kind="stable")
    changes = [np.diff(logs)]
    if len(seasonal := np.diff(logs[order])[np.diff(seasons[order]) == 0]) >= len(logs) / 2:
        changes.append(seasonal)
    return min(float(np.median(np.abs(each))) for each in changes)


def _given_today(
    weights: Floats, durations: Floats, today: Progress, cushion: float
) -> tuple[Floats, Floats]:
    """Favour the cycles that began like this one, and scale each by what difference remains."""
    logs, elapsed = np.log(durations + cushion), today.elapsed[today.begun]
    past = logs[today.begun]
    gaps = gaps_to_today(past, np.log(elapsed + cushion), today.running[today.begun])
    importance = np.sqrt(np.maximum(elapsed, np.exp(past @ weights)))
    importance /= importance.sum()
    behind = (importance * ~today.running[today.begun]) @ gaps
    change = np.expm1(loadings(weights, logs, importance @ past)[:, None] * behind)
    scaled = np.maximum(durations + (durations + cushion) * change, 0)
    return by_likeness(weights, past, gaps, importance), scaled


def _unforeseen_pace(weights: Floats, durations: Floats, today: Progress, cushion: float) -> float:
    """A factor for all tasks, when the finished ones are slower together than past cycles explain."""
    finished = ~np.isnan(today.finished)
    if not finished.any():
        return 1
    took, expected = today.elapsed[finished], np.exp(np.log(durations[finished] + cushion) @ weights)
    # Weighted by the shorter of the two, so that neither a hung task nor a skipped one speaks for the rest.
    importance = np.sqrt(np.clip(expected - cushion, 0, took)) + 1e-9
    return float(np.exp(shared_delay(np.log((took + cushion) / expected), importance)))
