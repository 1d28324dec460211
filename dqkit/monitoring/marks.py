"""What people say about history (incidents, accepted levels), and the baselines that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

from dqkit import store
from dqkit.checks.lookup import RuleChoice, find_rule
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, moment, moments_between, period_of, stamp
from dqkit.definitions import Context, given_or_saved, load_monitor, user_name
from dqkit.incidents.handling import incident_of_marks
from dqkit.monitoring.browsing import end_of
from dqkit.monitors import Monitor

MarkKind = Literal["incident", "level", "usual"]


@dataclass(frozen=True)
class Mark:
    """`metric` is the `metric_key` of the rule that it is for, or empty for all of the monitor's.

    A `usual` period is a baseline although it failed. `incident` is the one that the mark belongs to.
    """

    kind: MarkKind
    period: datetime
    metric: str
    note: str | None
    author: str | None
    at: datetime
    incident: int | None = None


def mark_incident(
    ws: Context,
    monitor: str | Monitor,
    period: Moment,
    *,
    rule: RuleChoice | None = None,
    note: str | None = None,
) -> None:
    """Keep the period that holds this `at`, or all of a bare day's, out of baselines, or one rule's."""
    key, periods = _mark_key(ws, "incident", monitor, period, rule)
    with ws.database.transaction():
        _mark(ws, key, periods, note, incident_of_marks(ws, load_monitor(ws, monitor), periods, note))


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
    time_of = partial(datetime.fromtimestamp, tz=monitor.zone)
    rows = store.points.marks_of(ws.database, monitor.name)
    return [Mark(r.kind, time_of(r.period), r.metric, r.note, r.author, r.at, r.incident) for r in rows]


def _mark_key(
    ws: Context, kind: MarkKind, monitor: str | Monitor, at: Moment, rule: RuleChoice | None
) -> tuple[dict[str, str], list[int]]:
    saved = load_monitor(ws, monitor)
    metric = "" if rule is None else saved.rules[find_rule(saved.rules, rule)].metric_key
    first = moment(at, saved.zone)
    last = end_of(at, saved.zone) if kind == "incident" else first
    periods = [stamp(period_of(each, saved.every)) for each in moments_between(first, last, saved.every)]
    return {"monitor": saved.name, "kind": kind, "metric": metric}, periods


def _mark(
    ws: Context, key: dict[str, str], periods: list[int], note: str | None, incident: int | None = None
) -> None:
    about = {"note": note, "author": user_name(), "at": ws.now(), "incident": incident}
    with ws.database.transaction():
        store.points.mark(ws.database, {**key, **about}, periods)
        _judge_again(ws, key, periods[0])


def _unmark(ws: Context, key: dict[str, str], periods: list[int], absent: str) -> None:
    """Without a rule, this takes back the marks of single rules too."""
    with ws.database.transaction():
        given = {name: value for name, value in key.items() if value}
        if not store.points.unmark(ws.database, given, periods):
            raise DefinitionError(f"{absent}. ws.marks({key['monitor']!r}) lists what is marked.")
        store.incidents.drop_unmarked(ws.database, key["monitor"])
        _judge_again(ws, key, periods[0])


def _judge_again(ws: Context, key: dict[str, str], since: int) -> None:
    """Which periods are sound follows from the marks, so the next run works that out anew."""
    monitor = load_monitor(ws, key["monitor"])
    rules = [rule for rule in monitor.rules if key["metric"] in ("", rule.metric_key)]
    store.points.unsettle(ws.database, {monitor.series(rule): since for rule in rules})


def marked(marks: Iterable[Mark], kind: MarkKind, metric: str) -> list[int]:
    return [stamp(mark.period) for mark in marks if mark.kind == kind and mark.metric in ("", metric)]
