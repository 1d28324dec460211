"""Loading what a monitor remembers: each metric's past values, and which periods had rows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import cache, partial

from dqkit import store
from dqkit.checks.history.scans import MOST_PERIODS
from dqkit.checks.history.standing import SOUND, standing_key
from dqkit.checks.history.timeline import Timeline, earliest_needed, looks_back
from dqkit.core.periods import period_of, periods_apart, stamp
from dqkit.definitions import Context
from dqkit.monitoring.marks import Mark, list_marks, marked
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.rules.signals import record
from dqkit.store.points import Window
from dqkit.thresholds import Fluctuation
from dqkit.thresholds.base import PERIODS_TO_ACCEPT
from dqkit.thresholds.baselines import parse_baseline

_NEAREST = 4
_FURTHER, _FURTHER_FOR_GROUPS = (400, MOST_PERIODS), (60, MOST_PERIODS)


def timelines_of(ws: Context, monitor: Monitor, first: datetime, last: datetime) -> dict[str, Timeline]:
    """By metric key, all that judging the runs from the time `first` to `last` needs."""
    wanted = defaultdict(list)
    for rule in monitor.rules:
        if rule.enabled and looks_back(rule):
            wanted[rule.metric_key].append(rule)
    timelines: dict[str, Timeline] = defaultdict(lambda: Timeline(monitor.every))
    if not wanted:
        return timelines
    marks, time_of = list_marks(ws, monitor), cache(partial(datetime.fromtimestamp, tz=monitor.zone))
    span = period_of(first, monitor.every), period_of(last, monitor.every)
    with ws.database.reading():
        for metric, rules in wanted.items():
            incidents = set(marked(marks, "incident", metric))
            found = _enough_of(ws, monitor, rules, *span, incidents)
            timelines[metric] = Timeline(
                monitor.every,
                incidents,
                _teach(found, rules, marks),
                found.periods,
                list(map(time_of, found.periods)),
                found.points,
                found.rows,
                found.standings,
                monitor.lag(first, rules[0]),
                monitor.name,
                set(marked(marks, "usual", metric)) - set(_at_new_levels(marks, metric)),
            )
    return timelines


def filled_periods(ws: Context, monitor: Monitor) -> dict[int, bool]:
    """Whether each period on record had rows, by its stamp."""
    incidents = set(marked(list_marks(ws, monitor), "incident", ""))
    sizes = store.points.sizes(ws.database, monitor)
    return {period: rows > 0 for period, rows in sizes.items() if period not in incidents}


def _at_new_levels(marks: Sequence[Mark], metric: str) -> list[int]:
    shifts = {mark.incident for mark in marks if mark.kind == "level"}
    return marked((mark for mark in marks if mark.incident in shifts), "usual", metric)


def _teach(found: Window, rules: Sequence[Rule], marks: Sequence[Mark]) -> list[int]:
    """Makes the periods that people called usual sound, and returns where history starts anew."""
    metric = rules[0].metric_key
    usual, levels = set(marked(marks, "usual", metric)), marked(marks, "level", metric)
    # What an incident found is at a new level, and the other signals keep their past.
    by_signal = usual.intersection(levels) if isinstance(rules[0], Anomalies) else set()
    for period in usual.intersection(found.periods):
        at = found.periods.index(period)
        if isinstance(rules[0], Anomalies) and isinstance(found.points[at], list):
            mark = record.PeriodFlag.NEW_LEVEL if period in by_signal else record.PeriodFlag.USUAL
            found.points[at] = record.overruled(found.points[at], mark)
        found.standings[at] = dict.fromkeys(map(standing_key, rules), SOUND)
    return [level for level in levels if level not in by_signal]


def _enough_of(
    ws: Context,
    monitor: Monitor,
    rules: Sequence[Rule],
    first: datetime,
    last: datetime,
    incidents: Collection[int],
) -> Window:
    """What the thresholds ask for. Where some of that is missing or critical, stand-ins lie further back."""
    rule, names = rules[0], set(map(standing_key, rules))
    since = earliest_needed(rules, first, monitor.every)
    since -= max(_earlier_baselines(each, monitor) for each in rules)
    compares = not rule.by or any(each.threshold and each.threshold.needs_history for each in rules)

    def load(nearest: int) -> tuple[Window, int]:
        """With how many of its periods are earlier than what was asked for."""
        bounds = stamp(since), stamp(last), nearest
        found = store.points.window(ws.database, monitor.series(rule), *bounds, incidents, bool(rule.by))
        return found, bisect_left(found.periods, stamp(since))

    found, earlier = load(_NEAREST if compares else 1)
    before = found.standings[: bisect_left(found.periods, stamp(first))]
    sound = all(each.get(name) is SOUND for name in names for each in before)
    if not compares:
        return found if sound else load(PERIODS_TO_ACCEPT + 1)[0]
    unbroken = len(before) - earlier >= periods_apart(since, first, monitor.every)
    if earlier < _NEAREST or (sound and unbroken and found.points[0] != 0):
        return found
    for nearest in _FURTHER_FOR_GROUPS if rule.by else _FURTHER:
        found, earlier = load(nearest)
        if earlier < nearest or all(_has_a_start(found, nearest // 4, name, rule) for name in names):
            break
    return found


def _earlier_baselines(rule: Rule, monitor: Monitor) -> timedelta:
    """A fluctuation also looks at the three periods like its baseline that came before it."""
    named = map(parse_baseline, rule.threshold.baselines) if isinstance(rule.threshold, Fluctuation) else ()
    return 3 * max((each.step(monitor.every) for each in named), default=timedelta())


def _has_a_start(found: Window, count: int, name: str, rule: Rule) -> bool:
    """Whether every group was sound in one of the first periods, so that nothing before them can matter."""
    oldest = zip(found.points[:count], found.standings, strict=False)
    standings = [each[name] for point, each in oldest if name in each and point != 0]
    if not standings:
        return bool(rule.by)  # Judging every group's whole past again would take too long.
    return not frozenset.intersection(*(each.aside for each in standings))
