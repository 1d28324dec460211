"""What people say about history (incidents, accepted levels), and the baselines that follow from it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from dqkit import store
from dqkit.checks.history import RuleChoice, find_rule
from dqkit.checks.history.timeline import Timeline, earliest_needed, looks_back, stamp
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, moment, moments_between, period_of
from dqkit.definitions import Context, given_or_saved, load_monitor, user_name
from dqkit.monitoring.browsing import end_of
from dqkit.monitors import Monitor
from dqkit.store.encoding import read_groups

MarkKind = Literal["incident", "level"]


@dataclass(frozen=True)
class Mark:
    """`metric` is the `metric_key` of the rule that it is for, or empty for all of the monitor's."""

    kind: MarkKind
    period: datetime
    metric: str
    note: str | None
    author: str | None
    at: datetime


def mark_incident(
    ws: Context,
    monitor: str | Monitor,
    period: Moment,
    *,
    rule: RuleChoice | None = None,
    note: str | None = None,
) -> None:
    """Keep the period that holds this `at`, or all of a bare day's, out of baselines, or one rule's."""
    _mark(ws, *_mark_key(ws, "incident", monitor, period, rule), note)


def unmark_incident(
    ws: Context, monitor: str | Monitor, period: Moment, *, rule: RuleChoice | None = None
) -> None:
    """Undo `mark_incident`."""
    _unmark(ws, *_mark_key(ws, "incident", monitor, period, rule), f"{period} is not marked as an incident")


def accept_level(
    ws: Context,
    monitor: str | Monitor,
    since: Moment,
    *,
    rule: RuleChoice | None = None,
    note: str | None = None,
) -> None:
    """Start the history at this period: from there on, nothing earlier is a baseline."""
    _mark(ws, *_mark_key(ws, "level", monitor, since, rule), note)


def unaccept_level(
    ws: Context, monitor: str | Monitor, since: Moment, *, rule: RuleChoice | None = None
) -> None:
    """Undo `accept_level`."""
    _unmark(ws, *_mark_key(ws, "level", monitor, since, rule), f"No level was accepted since {since}")


def list_marks(ws: Context, monitor: str | Monitor) -> list[Mark]:
    """A monitor's incidents and accepted levels, oldest first."""
    monitor = given_or_saved(ws, Monitor, monitor)
    rows = store.points.marks_of(ws.database, monitor.name)
    return [
        Mark(r.kind, datetime.fromtimestamp(r.period, monitor.zone), r.metric, r.note, r.author, r.at)
        for r in rows
    ]


def timelines_of(ws: Context, monitor: Monitor, first: datetime, last: datetime) -> dict[str, Timeline]:
    """By metric key, all that judging the periods from `first` to `last` needs."""
    wanted = defaultdict(list)
    for rule in monitor.rules:
        if rule.enabled and looks_back(rule):
            wanted[rule.metric_key].append(rule)
    timelines: dict[str, Timeline] = defaultdict(lambda: Timeline(monitor.every))
    if not wanted:
        return timelines
    marks, times = list_marks(ws, monitor), _Times(monitor)
    with ws.database.reading():
        for metric, rules in wanted.items():
            incidents = set(marked(marks, "incident", metric))
            since = stamp(earliest_needed(rules, first, monitor.every))
            found = store.points.window(
                ws.database, monitor.series(rules[0]), since, stamp(last), len(incidents) + 1
            )
            stamps = sorted(found.keys() - incidents)
            held = list(map(found.__getitem__, stamps))
            timelines[metric] = Timeline(
                monitor.every,
                incidents,
                marked(marks, "level", metric),
                stamps,
                list(map(times.__getitem__, stamps)),
                list(map(read_groups, held)) if rules[0].by else held,
            )
    return timelines


def _mark_key(
    ws: Context, kind: MarkKind, monitor: str | Monitor, at: Moment, rule: RuleChoice | None
) -> tuple[dict[str, str], list[int]]:
    saved = load_monitor(ws, monitor)
    metric = "" if rule is None else saved.rules[find_rule(saved.rules, rule)].metric_key
    first = moment(at, saved.zone)
    last = end_of(at, saved.zone) if kind == "incident" else first
    periods = [stamp(period_of(each, saved.every)) for each in moments_between(first, last, saved.every)]
    return {"monitor": saved.name, "kind": kind, "metric": metric}, periods


def _mark(ws: Context, key: dict[str, str], periods: list[int], note: str | None) -> None:
    store.points.mark(ws.database, {**key, "note": note, "author": user_name(), "at": ws.now()}, periods)


def _unmark(ws: Context, key: dict[str, str], periods: list[int], absent: str) -> None:
    """Without a rule, this takes back the marks of single rules too."""
    if not store.points.unmark(ws.database, {name: value for name, value in key.items() if value}, periods):
        raise DefinitionError(f"{absent}. ws.marks({key['monitor']!r}) lists what is marked.")


def marked(marks: Iterable[Mark], kind: MarkKind, metric: str) -> list[int]:
    return [stamp(mark.period) for mark in marks if mark.kind == kind and mark.metric in ("", metric)]


class _Times(dict[int, datetime]):
    """Each period's time, worked out once for all metrics."""

    def __init__(self, monitor: Monitor) -> None:
        self._zone = monitor.zone

    def __missing__(self, period: int) -> datetime:
        time = self[period] = datetime.fromtimestamp(period, self._zone)
        return time
