"""Finding the incident that a failure belongs to, and ending those that have recovered.

Each function joins the transaction that stores what failed.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from dqkit import store
from dqkit.core.periods import instant, period_of, stamp
from dqkit.core.status import Status, worst
from dqkit.definitions import Context, names_of, try_load
from dqkit.incidents import signs
from dqkit.incidents.incident import UNWATCHED, note_of
from dqkit.incidents.lineage import Lineage, Step
from dqkit.monitors import Monitor, Run
from dqkit.store import Row

_DAY = timedelta(hours=23)
"""Short of a whole one, so that yesterday's run of a daily job is not at the same time as today's."""
_HOUR = timedelta(minutes=90)
OVERDUE = "overdue"


class Tracked(NamedTuple):
    """`known` says why no alert is owed: a person has already dealt with these problems."""

    incident: int | None = None
    known: str | None = None


def track_run(ws: Context, monitor: Monitor, run: Run, recovers: bool) -> Tracked:
    """File a failure and, if it `recovers`, end the monitor's earlier ones that it shows to be over."""
    live, period = store.incidents.live_failures(ws.database, monitor.name), stamp(run.period)
    failing = [each for each in run.failures if run.policy.alerts(each) or run.policy.blocks(each)]
    if not live and not failing:
        return Tracked()
    _end(ws, [row for row in live if row.status == OVERDUE], ws.now())
    live, tracked = [row for row in live if row.status != OVERDUE], Tracked()
    if failing:
        failure = {
            "period": period,
            "at": run.at,
            "run_id": run.run_id,
            "status": worst(each.status for each in failing).value,
            "blocked": run.blocked,
            "problems": list(map(signs.problem_of, failing)),
            "signs": signs.signs_of(monitor, failing),
            "cause": signs.cause_in_words(failing),
        }
        tracked = _file(ws, monitor, failure, live, ws.now())
    if recovers and not (
        run.unjudged or signs.whole_cause(failing) or any(each.closed for each in run.results)
    ):
        unjudged = signs.unjudged_problems(run)
        over = [
            row
            for row in live
            if row.period <= period and row.incident != tracked.incident and unjudged.isdisjoint(row.problems)
        ]
        if not failing:
            store.incidents.update_failures(ws.database, [r for r in over if r.period == period], fixed=True)
        _end(ws, over, ws.now())
    return tracked


def track_overdue(ws: Context, monitor: Monitor, expected: datetime, now: datetime) -> Tracked:
    failure = {
        "period": stamp(period_of(expected, monitor.every)),
        "at": expected,
        "status": OVERDUE,
        "problems": ["problem"],
        "signs": [OVERDUE],
        "cause": "The scheduled run has not come",
    }
    live = store.incidents.live_failures(ws.database, monitor.name)
    return _file(ws, monitor, failure, [row for row in live if row.status == OVERDUE], now)


def track_task(ws: Context, step: Step, broken: bool, owner: str | None, now: datetime) -> int:
    """A task that failed or was blocked joins the open incident of a monitor at or below it."""
    lineage = Lineage(ws)
    for row in store.incidents.live_between(ws.database, now - _DAY, now + _DAY) if broken else ():
        if row.status != OVERDUE and lineage.leads_to(step, row.monitor) and _takes_a_task(ws, row.incident):
            return int(row.incident)
    return store.incidents.add(ws.database, now, owner)


def current(ws: Context, number: int, now: datetime) -> Row:
    """The incident, which is open again once its pause is over."""
    row = store.incidents.get(ws.database, number)
    assert row is not None
    if row.state != "acknowledged" or row.paused_until is None or row.paused_until > instant(now):
        return row
    store.incidents.update(ws.database, row.id, state="open", paused_until=None)
    return current(ws, number, now)


def end_if_unwatched(ws: Context, name: str) -> None:
    """No run will end the failures of a deleted or disabled monitor. One whose file is broken keeps them."""
    if not (live := store.incidents.live_failures(ws.database, name)):
        return
    exists, now = name in names_of(ws, Monitor), ws.now()
    if exists and (not (monitor := try_load(ws, Monitor, name)) or monitor.enabled):
        return
    store.incidents.update_failures(ws.database, live, ended=now)
    note = note_of(now, None, f"The monitor {name} was {'disabled' if exists else 'deleted'}.")
    for row in (current(ws, number, now) for number in {each.incident for each in live}):
        store.incidents.update(ws.database, row.id, notes=[*row.notes, note])
        if not store.incidents.has_live_parts(ws.database, row.id):
            store.incidents.update(ws.database, row.id, state="resolved", resolved=now, resolution=UNWATCHED)
            store.alerts.withdraw(ws.database, row.id, "Its monitor no longer runs.")


def end_unwatched(ws: Context) -> None:
    """For monitors whose files were edited or removed by hand."""
    with ws.database.transaction():
        for name in store.incidents.failing_monitors(ws.database):
            end_if_unwatched(ws, name)


def resolve_if_over(ws: Context, number: int, now: datetime) -> None:
    is_resolved = current(ws, number, now).state == "resolved"
    if not is_resolved and not store.incidents.has_live_parts(ws.database, number):
        store.incidents.update(ws.database, number, state="resolved", resolved=now, resolution="recovered")


def _end(ws: Context, failures: Sequence[Row], now: datetime) -> None:
    store.incidents.update_failures(ws.database, failures, ended=now)
    for number in {row.incident for row in failures}:
        resolve_if_over(ws, number, now)


def _file(ws: Context, monitor: Monitor, new: dict[str, Any], own: Sequence[Row], now: datetime) -> Tracked:
    """`own` are the monitor's failures that have not ended."""
    problems, lineage = set(new["problems"]), Lineage(ws)
    for row in store.incidents.failures_in(ws.database, monitor.name, new["period"], new["period"]):
        dealt_with = row.status == OVERDUE and row.resolution not in (None, UNWATCHED)
        closed = dealt_with or row.resolution in ("false_alarm", "new_level")
        if closed and problems <= set(row.problems) and set(new["signs"]) <= set(row.signs):
            return Tracked(row.incident, f"Incident {row.incident} was resolved.")
    number = next((row.incident for row in reversed(own) if _goes_on(row, new)), None)
    number = number or _related(ws, monitor, new, lineage)
    number = number or store.incidents.add(ws.database, now, monitor.owner)
    seen = {problem for row in own if row.incident == number for problem in row.problems}
    more = {"incident": number, "monitor": monitor.name, "depth": lineage.depth(monitor.name)}
    store.incidents.add_failure(ws.database, new | more)
    acknowledged = problems <= seen and current(ws, number, now).state == "acknowledged"
    return Tracked(number, f"Incident {number} is acknowledged." if acknowledged else None)


def _goes_on(earlier: Row, new: dict[str, Any]) -> bool:
    """One rule can fail for many reasons, so where both causes are known, they decide."""
    if signs.can_tell(earlier.signs, new["signs"]):
        return not set(earlier.signs).isdisjoint(new["signs"])
    return not {*map(signs.metric_in, earlier.problems)}.isdisjoint(map(signs.metric_in, new["problems"]))


def _related(ws: Context, monitor: Monitor, new: dict[str, Any], lineage: Lineage) -> int | None:
    """The incident of another table at about this time: by a shared cause, or else by lineage."""
    at, reach = instant(new["at"]), _HOUR if monitor.every == "1h" and new["status"] != OVERDUE else _DAY
    near = store.incidents.live_between(ws.database, at - reach, at + reach)
    alike = [row.incident for row in near if not set(row.signs).isdisjoint(new["signs"])]
    if new["status"] == OVERDUE or not lineage.tasks(monitor.name):
        return next(iter(alike), None)
    near = [row for row in near if row.status != OVERDUE]
    above = [row.incident for row in near if lineage.feeds(row.monitor, monitor.name)]
    above += [
        event.incident
        for event in store.events.still_open(ws.database, kind=Status.ERROR.value)
        if abs(event.raised - at) < _DAY and event.state != "ignored"
        if lineage.leads_to((event.pipeline, event.task), monitor.name)
    ]
    # Tables that were checked before the one they are made from have only now got their cause.
    elsewhere = {row.incident for row in near if not lineage.feeds(monitor.name, row.monitor)}
    below = sorted({row.incident for row in near} - elsewhere)
    touched = [row.incident for row in near if lineage.feeds(monitor.name, row.monitor)]
    if (number := next(iter([*alike, *above, *below, *touched]), None)) is not None:
        _merge(ws, set(below) - {number}, number)
    return number


def _merge(ws: Context, others: Collection[int], into: int) -> None:
    """One that somebody has taken on stays theirs."""
    now = ws.now()
    for other in (current(ws, number, now) for number in others):
        if other.state == "open" and not store.events.still_open(ws.database, incident=other.id):
            kept, said = current(ws, into, now), f"Incident {other.id} became part of this."
            notes = [*kept.notes, *other.notes, note_of(now, None, said)]
            store.incidents.merge(ws.database, other.id, into)
            store.incidents.update(ws.database, into, notes=notes, opened=min(kept.opened, other.opened))


def _takes_a_task(ws: Context, number: int) -> bool:
    """Each event can then be handled by itself, and none starts out silenced."""
    is_open = current(ws, number, ws.now()).state == "open"
    return is_open and not store.events.still_open(ws.database, incident=number)
