"""A metric's values by period, and judging a new period against them. Runs and backtests share this."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from dqkit.checks import judging
from dqkit.checks.history.standing import SOUND, Standing, Track, standing_key, standing_of
from dqkit.checks.judging import is_void
from dqkit.checks.result import Result
from dqkit.core.numbers import Number, Unit, plural
from dqkit.core.periods import Cycle, shift, stamp
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.plan import GroupKey, Measurements
from dqkit.rules.stateful import Stateful
from dqkit.thresholds import Past
from dqkit.thresholds.base import PERIODS_TO_ACCEPT

Groups = dict[GroupKey, tuple[Number | None, int]]
"""Each group's value, and for how many periods it has had no rows."""
Point = Number | Groups | list[Any]
"""What history keeps of a period. A list is the state of a kind that keeps one."""
Rows = int | list[int | None] | None
"""The rows behind a point: for groups, in the point's order."""

_FOLLOWED_FOR = 7
"""The periods for which a group that vanished counts as 0, and longer while that is critical."""
_MOST_REPLAYED, _LEAST_REPLAYED = 1_000, 60
_AVERAGES = frozenset({"mean", "median", "quantile", "stddev"})
_UNSEEN = (None, 0)


@dataclass(slots=True)
class _Learned:
    """What one rule knows after the timeline's first `position` periods. `level` counts accepted levels."""

    position: int = 0
    level: int = 0
    tracks: defaultdict[GroupKey, Track] = field(default_factory=lambda: defaultdict(Track))
    groups: Groups = field(default_factory=dict)
    aside: Collection[GroupKey] = ()


@dataclass(slots=True)
class Timeline:
    """`incidents` are never a baseline, and history starts anew at each of `levels`. Both are stamps.

    Periods are those of the runs, whose data is `lag` periods older. `standings` has, for each period,
    what each rule made of it. One that is not there is worked out again, and noted in `replayed`.
    """

    every: Cycle
    incidents: Collection[int] = ()
    levels: Sequence[int] = ()
    stamps: list[int] = field(default_factory=list)
    times: list[datetime] = field(default_factory=list)
    points: list[Any] = field(default_factory=list)
    rows: list[Any] = field(default_factory=list)
    standings: list[dict[str, Standing]] = field(default_factory=list)
    lag: int = 0
    monitor: str | None = None
    usual: Collection[int] = ()
    """The periods whose failure people called a false alarm."""
    replayed: dict[int, dict[str, Standing]] = field(default_factory=dict)
    _learned: dict[str, _Learned] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rows = self.rows or [None] * len(self.stamps)
        self.standings = self.standings or [{} for _ in self.stamps]

    def add(self, period: datetime, result: Result, point: Point | None) -> None:
        """A later record of a period replaces the earlier, unless it is an error."""
        if point is None or (key := stamp(period)) in self.incidents:
            return
        at, rows = bisect_left(self.stamps, key), rows_behind(result, point)
        is_new = at == len(self.stamps) or self.stamps[at] != key
        if is_new:
            self.stamps.insert(at, key)
            self.times.insert(at, period)
            self.points.insert(at, point)
            self.rows.insert(at, rows)
            self.standings.insert(at, {})
        elif result.status is Status.ERROR and self.points[at] != point:
            return
        elif (self.points[at], self.rows[at]) != (point, rows):
            self.points[at], self.rows[at], self.standings[at] = point, rows, {}
        self.standings[at][standing_key(result.rule)] = standing_of(result)
        for later in self.standings[at + 1 :]:
            later.clear()
        self._learned = {name: each for name, each in self._learned.items() if each.position <= at}

    def judge(
        self, rule: Rule, measurements: Measurements, period: datetime, query: str = ""
    ) -> tuple[Result, Point | None]:
        """The result, and what history keeps of it, which is the same under any threshold."""
        if not looks_back(rule):
            result = judging.judge(rule, measurements, None, query)
            return result, result.value
        learned = self._learned_before(rule, period)
        result = self._judge(rule, measurements, period, learned, query)
        if result.status.failed:
            result = self._with_advice(result, period, learned)
        if result.state is not None:
            return replace(result, state=None), result.state
        return result, _groups_point(result, learned.groups) if rule.by else result.value

    def _judge(
        self, rule: Rule, measurements: Measurements, period: datetime, learned: _Learned, query: str = ""
    ) -> Result:
        """A weak rule that has long been critical is judged once more, by those periods alone."""
        followed_for = _FOLLOWED_FOR if rule.additive else bool(rule.threshold)
        followed = [key for key, (_, absent) in learned.groups.items() if absent < followed_for]
        # A group with no mean is missed for longer only if it has a history, as rare ones come and go.
        missed = (
            key for key in learned.aside if rule.additive or len(learned.tracks[key].times) >= _FOLLOWED_FOR
        )
        followed = list(dict.fromkeys([*followed, *sorted(missed, key=repr)]))

        def by(tracks: dict[GroupKey, Track], dropped: Collection[GroupKey] = ()) -> Result:
            groups = [key for key in followed if key and key not in dropped]
            return self._against(rule, measurements, period, learned.tracks | tracks, groups, query)

        result = by({})
        due = [key for key in learned.aside if len(learned.tracks[key].streak) >= PERIODS_TO_ACCEPT]
        if rule.severity == "strong" or not due or not result.status.failed:
            return result
        due = [key for key in due if key in standing_of(result).aside]
        measured = zip(measurements.values, measurements.rows, strict=True)
        present = dict(zip(measurements.group_keys(), measured, strict=True))
        gone = [key for key in due if key not in present and measurements.keys]
        trials = {
            key: track
            for key in due
            if key in present and not is_void(rule, *present[key])
            if (track := learned.tracks[key].at_new_level(rule)).times
        }
        failing = _failing(by(trials)) if trials else ()
        trials = {key: track for key, track in trials.items() if key not in failing}
        if not trials and not gone:
            return result
        result, taken = by(trials, gone), (*trials, *gone)
        who = f"{plural(len(taken), 'group')} took" if rule.by else "Took"
        said = f". {who} a new level, after {PERIODS_TO_ACCEPT} critical periods."
        return replace(_saying(result, said), new_levels=taken)

    def _against(
        self,
        rule: Rule,
        measurements: Measurements,
        period: datetime,
        tracks: dict[GroupKey, Track],
        groups: Collection[GroupKey],
        query: str,
    ) -> Result:
        averaged = rule.unit is Unit.SHARE or rule.kind in _AVERAGES
        of_all_rows = rule.unit is Unit.COUNT and not (rule.where or rule.by or rule.needs_rows)
        of_data, alike = self._of_data(period), (self.lag, self._false_alarms(), of_all_rows)

        def past_of(key: GroupKey) -> Past:
            track = tracks.get(key) or Track()
            rows = track.rows if averaged else ()
            return Past(of_data, self.every, track.times, track.values, rows, track.set_aside, *alike)

        return judging.judge(rule, measurements, judging.Memory(past_of, groups), query)

    def _with_advice(self, result: Result, period: datetime, learned: _Learned) -> Result:
        """Says how to accept a level that the rule will not take by itself."""
        rule, aside = result.rule, standing_of(result).aside
        takes_it = rule.severity == "weak" and not is_void(rule, result.value, result.rows)
        if not aside or takes_it:
            return result
        if self.monitor is None:
            return _saying(result, ". If this is the new normal, a monitor takes it with ws.accept_level.")
        began = [track.streak[0][0] for key in aside if (track := learned.tracks.get(key)) and track.streak]
        since = shift(max(began), self.every, self.lag) if len(began) == len(aside) else period
        spelled = since.isoformat(" ", "minutes") if self.every == "1h" else f"{since:%Y-%m-%d}"
        call = f"ws.accept_level({self.monitor!r}, since={spelled!r}, rule={rule.label!r})"
        return _saying(result, f'. If this is the new normal, call {call} or press "Accept as new level".')

    def _learned_before(self, rule: Rule, period: datetime) -> _Learned:
        """Periods are mostly judged in order, so this goes on from where it last stopped."""
        name, key = standing_key(rule), stamp(period)
        end, learned = bisect_left(self.stamps, key), self._learned.get(name)
        level = bisect_right(self.levels, key)
        if learned is None or learned.position > end or learned.level != level:
            first = bisect_left(self.stamps, self.levels[level - 1]) if level else 0
            learned = self._learned[name] = _Learned(first, level)
        self._learn_sound_periods(rule, name, end, learned)
        for at in range(learned.position, end):
            standing: Standing | None
            if isinstance(rule, Stateful) and rule.keeps_own_standing:
                standing = SOUND
            elif (standing := self.standings[at].get(name)) is None:
                standing = self.standings[at][name] = self._replay(rule, at, end, learned)
                self.replayed[self.stamps[at]] = self.standings[at]
            self._learn(rule, at, standing, learned)
        learned.position = end
        return learned

    def _learn_sound_periods(self, rule: Rule, name: str, end: int, learned: _Learned) -> None:
        """A run mostly starts with a long row of sound periods, which are taken in at once."""
        first = learned.position
        if rule.by or end - first < 2 or self.points[first] == 0:
            return
        last = next((at for at in range(first, end) if self.standings[at].get(name) is not SOUND), end)
        if last > first:
            track = learned.tracks[()]
            track.times += map(self._of_data, self.times[first:last]) if self.lag else self.times[first:last]
            track.values += self.points[first:last]
            track.rows += self.rows[first:last]
            track.streak.clear()
            learned.position, learned.aside = last, ()

    def _replay(self, rule: Rule, at: int, end: int, learned: _Learned) -> Standing:
        """For a period that was recorded under another threshold, or before an earlier one changed."""
        point, rows = self.points[at], self.rows[at]
        if end - at > max(_MOST_REPLAYED // max(len(point) if rule.by else 1, 1), _LEAST_REPLAYED):
            return SOUND
        if isinstance(rule, Stateful):
            recorded = Measurements([0], state=point)
        elif not rule.by:
            recorded = Measurements([point], [rows])
        elif present := [each for each in _groups_of(point, rows) if each[2] != 0]:
            keys, values, counts = zip(*present, strict=True)
            columns = list(map(list, zip(*keys, strict=True)))
            recorded = Measurements(list(values), counts, [0] * len(keys), columns)
        else:
            recorded = Measurements([0], [0])
        return standing_of(self._judge(rule, recorded, self.times[at], learned))

    def _learn(self, rule: Rule, at: int, standing: Standing, learned: _Learned) -> None:
        time, point, rows = self._of_data(self.times[at]), self.points[at], self.rows[at]
        tracks = learned.tracks
        for key in standing.new_levels:
            tracks[key] = tracks[key].at_new_level(rule)
        if not rule.by:
            # A table that has yet to get its first rows has no level.
            unborn = point == 0 and isinstance(rule, RowCount) and not (rule.where or learned.level)
            if not unborn or tracks[()].times:
                tracks[()].add(time, point, rows, not standing.aside)
        else:
            if rule.needs_history:
                for key, value, count in _groups_of(point, rows):
                    tracks[key].add(time, value, count, key not in standing.aside)
                unlisted = standing.aside - point.keys()
            else:
                for key in learned.aside:
                    tracks[key].streak *= key in standing.aside
                unlisted = standing.aside
            for key in unlisted:
                tracks[key].add(time, 0 if rule.additive else math.nan, 0, sound=False)
            learned.groups = point
        learned.aside = standing.aside

    def _false_alarms(self) -> list[datetime]:
        places = (at for at, key in enumerate(self.stamps) if key in self.usual) if self.usual else ()
        return [self._of_data(self.times[at]) for at in places]

    def _of_data(self, period: datetime) -> datetime:
        return shift(period, self.every, -self.lag) if self.lag else period


def looks_back(rule: Rule) -> bool:
    """Whether earlier periods can change the result: as baselines, by their groups, or by their state."""
    return rule.needs_history or bool(rule.by) or isinstance(rule, Stateful)


def earliest_needed(rules: Iterable[Rule], period: datetime, every: Cycle) -> datetime:
    needed = (rule.threshold.earliest_needed(period, every) for rule in rules if rule.threshold)
    return min(needed, key=stamp, default=period)


def rows_behind(result: Result, point: Point) -> Rows:
    if not isinstance(point, dict) or (groups := result.by_group) is None:
        return None if isinstance(point, dict) else result.rows
    rows = dict(zip(groups.group_keys(), groups.rows, strict=True))
    return [rows.get(key) for key in point]


def _groups_of(point: Groups, rows: Any) -> Iterator[tuple[GroupKey, Any, int | None]]:
    for (key, (value, absent)), count in zip(point.items(), rows or [None] * len(point), strict=True):
        if value is not None:
            yield key, value, 0 if absent else count


def _groups_point(result: Result, before: Groups) -> Groups | None:
    if (groups := result.by_group) is None:
        return None if result.value is None else {}
    return {
        key: (value, before.get(key, _UNSEEN)[1] + 1 if rows == 0 else 0)
        for key, value, rows in zip(groups.group_keys(), groups.values, groups.rows, strict=True)
        if rows != 0 or (value is not None and key in before and before[key][1] < _FOLLOWED_FOR)
    }


def _failing(result: Result) -> set[GroupKey]:
    if (groups := result.by_group) is None:
        return {()} if result.status.failed else set()
    return {key for key, status in zip(groups.group_keys(), groups.statuses, strict=True) if status.failed}


def _saying(result: Result, more: str) -> Result:
    redacted = result.redacted and result.redacted.rstrip(".") + more
    return replace(result, message=result.message.rstrip(".") + more, redacted=redacted)
