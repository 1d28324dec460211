"""A metric's values by period, and judging a new period against them. Runs and backtests share this."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from dqkit.checks import judging
from dqkit.checks.result import Result
from dqkit.core.numbers import Number, plural
from dqkit.core.periods import Cycle
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.kinds.schema_change import Snapshot, State
from dqkit.rules.plan import GroupKey, Measurements
from dqkit.thresholds import Past

Groups = dict[GroupKey, tuple[Number | None, int]]
"""Each group's value, and for how many periods it has had no rows."""
Point = Number | Groups | State

_FOLLOWED_FOR = 7
"""The periods for which a group that vanished counts as 0. Under other metrics it is an error, once."""
_UNSEEN = (None, 0)


def stamp(period: datetime) -> int:
    return int(period.timestamp())


@dataclass(slots=True)
class Timeline:
    """`incidents` are never a baseline, and history starts anew at each of `levels`. Both are stamps."""

    every: Cycle
    incidents: Collection[int] = ()
    levels: Sequence[int] = ()
    stamps: list[int] = field(default_factory=list)
    times: list[datetime] = field(default_factory=list)
    points: list[Any] = field(default_factory=list)

    def add(self, period: datetime, result: Result, point: Point | None) -> None:
        """A later record of a period replaces the earlier, unless it is an error."""
        if point is None or (key := stamp(period)) in self.incidents:
            return
        at = bisect_left(self.stamps, key)
        if at == len(self.stamps) or self.stamps[at] != key:
            self.stamps.insert(at, key)
            self.times.insert(at, period)
            self.points.insert(at, point)
        elif result.status is not Status.ERROR:
            self.points[at] = point

    def judge(
        self, rule: Rule, measurements: Measurements, period: datetime, query: str = ""
    ) -> tuple[Result, Point | None]:
        """The result, and what history keeps of it, which is the same under any threshold."""
        if not looks_back(rule):
            result = judging.judge(rule, measurements, None, query)
            return result, result.value
        window = self._window(rule, period)
        times, points = self.times[window], self.points[window]
        if isinstance(measurements, Snapshot):
            if points:
                return judging.judge(rule, measurements.since(points[-1])), measurements.state
            said = f"{plural(len(measurements.state), 'column')}, with no earlier run to compare with"
            return Result(rule, Status.LEARNING, said, 0), measurements.state
        if not rule.by:
            past = Past(period, self.every, times, points)
            result = judging.judge(rule, measurements, judging.Memory(lambda key: past), query)
            return result, result.value

        def past_of(key: GroupKey) -> Past:
            values = [groups.get(key, _UNSEEN)[0] for groups in points]
            kept = [i for i, value in enumerate(values) if value is not None]
            return Past(period, self.every, [times[i] for i in kept], [values[i] for i in kept])

        before: Groups = points[-1] if points else {}
        followed_for = _FOLLOWED_FOR if rule.additive else bool(rule.threshold)
        known = [key for key, (_, absent) in before.items() if absent < followed_for]
        result = judging.judge(rule, measurements, judging.Memory(past_of, known), query)
        return result, _groups_point(result, before)

    def _window(self, rule: Rule, period: datetime) -> slice:
        """What the threshold asks for and the nearest earlier period, back to the last accepted level."""
        key = stamp(period)
        end = bisect_left(self.stamps, key)
        first = min(bisect_left(self.stamps, stamp(earliest_needed([rule], period, self.every))), end - 1)
        accepted = bisect_right(self.levels, key)
        return slice(max(first, bisect_left(self.stamps, self.levels[accepted - 1]) if accepted else 0), end)


def looks_back(rule: Rule) -> bool:
    """Whether earlier periods can change the result: as baselines, by their groups, or by their state."""
    return bool(rule.by) or not rule.scoped or (rule.threshold is not None and rule.threshold.needs_history)


def earliest_needed(rules: Iterable[Rule], period: datetime, every: Cycle) -> datetime:
    needed = (rule.threshold.earliest_needed(period, every) for rule in rules if rule.threshold)
    return min(needed, key=stamp, default=period)


def _groups_point(result: Result, before: Groups) -> Groups | None:
    if (groups := result.by_group) is None:
        return None if result.value is None else {}
    return {
        key: (value, before.get(key, _UNSEEN)[1] + 1 if rows == 0 else 0)
        for key, value, rows in zip(groups.group_keys(), groups.values, groups.rows, strict=True)
        if value is not None or rows != 0
    }


def left_out(rule: Rule, why: str) -> Result:
    return replace(judging.skipped(rule), message=why)
