"""What people do with an incident: take it on, write on it, and close it with a verdict that teaches."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, get_args

from dqkit import store
from dqkit.checks.history.timeline import looks_back
from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment
from dqkit.definitions import Context, refuse_unknown, try_load, user_name
from dqkit.incidents.incident import Incident, Verdict, find, load_incident, note_of
from dqkit.incidents.signs import metric_in
from dqkit.incidents.tracking import OVERDUE
from dqkit.monitors import Monitor
from dqkit.store import Row


def acknowledge_incident(
    ws: Context,
    incident: int | Incident,
    note: str | None = None,
    *,
    owner: str | None = None,
    pause: str | timedelta | None = None,
    now: Moment | None = None,
) -> Incident:
    """Somebody is on it, so its alerts do not repeat: for good, or for `pause`. New problems still alert."""
    until = None if pause is None else ws.now(now) + parse_duration(pause)
    with ws.database.transaction():
        if (row := find(ws, incident)).state == "resolved":
            raise DefinitionError(f"Incident {row.id} is resolved. Reopen it first.")
        taker = owner or row.owner or user_name()
        _change(ws, row, note, state="acknowledged", paused_until=until, owner=taker, handler=user_name())
        store.alerts.withdraw(ws.database, row.id, "Its incident was acknowledged.")
    return load_incident(ws, row.id)


def update_incident(
    ws: Context, incident: int | Incident, note: str | None = None, *, owner: str | None = None
) -> Incident:
    """Add a note, or give it another owner."""
    with ws.database.transaction():
        row = find(ws, incident)
        _change(ws, row, note, owner=owner or row.owner)
    return load_incident(ws, row.id)


def resolve_incident(
    ws: Context, incident: int | Incident, verdict: Verdict = "real", note: str | None = None
) -> Incident:
    """Close it, or give one that has ended another verdict. The thresholds learn from that.

    `real` keeps its periods out of baselines, `new_level` starts them anew, and `false_alarm` makes it usual.
    """
    refuse_unknown("verdict", [verdict], get_args(Verdict))
    with ws.database.transaction():
        row, now = find(ws, incident), ws.now()
        failures = store.incidents.listed(ws.database, row.id)[1]
        store.incidents.update_failures(ws.database, [each for each in failures if not each.ended], ended=now)
        ending = {"resolved": row.resolved or now, "resolution": verdict, "paused_until": None}
        _change(ws, row, note, state="resolved", handler=user_name(), **ending)
        store.alerts.withdraw(ws.database, row.id, "Its incident was resolved.", ended=verdict != "real")
        _teach(ws, row.id, failures, verdict, note)
    return load_incident(ws, row.id)


def reopen_incident(ws: Context, incident: int | Incident, note: str | None = None) -> Incident:
    """Make it open again, and take back what its verdict taught."""
    with ws.database.transaction():
        row = find(ws, incident)
        _, failures, events = store.incidents.listed(ws.database, row.id)
        if row.state == "resolved":
            cut_short = [each for each in failures if each.ended == row.resolved]
            store.incidents.update_failures(ws.database, cut_short, ended=None)
            _teach(ws, row.id, failures, None, None)
        for event in events:
            store.events.update(ws.database, event.id, {"ignored": False})
        cleared = dict.fromkeys(("resolved", "resolution", "paused_until"))
        _change(ws, row, note, state="open", handler=user_name(), **cleared)
    return load_incident(ws, row.id)


def incident_of_marks(ws: Context, monitor: Monitor, periods: Sequence[int], note: str | None) -> int:
    """The incident that these periods failed in or, with none, a new one that is resolved as real."""
    now, found = ws.now(), store.incidents.failures_in(ws.database, monitor.name, periods[0], periods[-1])
    if found := [row for row in found if row.status != OVERDUE]:
        return update_incident(ws, found[-1].incident, note).id
    number = store.incidents.add(ws.database, now, monitor.owner)
    for period in periods:
        failure = {"incident": number, "monitor": monitor.name, "period": period, "status": "marked"}
        marked = {"at": datetime.fromtimestamp(period, monitor.zone), "cause": note or "Marked by hand"}
        store.incidents.add_failure(ws.database, failure | marked | {"ended": now})
    ending = {"state": "resolved", "resolved": now, "resolution": "real", "handler": user_name()}
    _change(ws, find(ws, number), note, **ending)
    return number


def _change(ws: Context, row: Row, note: str | None, **values: Any) -> None:
    if note is not None and not isinstance(note, str):
        raise DefinitionError(f"A note is text, and {note!r} is not.")
    written = [note_of(ws.now(), user_name(), note.strip())] if note and note.strip() else []
    store.incidents.update(ws.database, row.id, notes=[*row.notes, *written], **values)


def _teach(
    ws: Context, number: int, failures: Sequence[Row], verdict: Verdict | None, note: str | None
) -> None:
    """An incident's marks are what its verdict taught, so a new verdict replaces them."""
    store.incidents.delete_marks(ws.database, number)
    about = {
        "incident": number,
        "note": note and note.replace("\0", ""),
        "author": user_name(),
        "at": ws.now(),
    }
    # A period that was fixed and checked again now holds good values.
    bad = sorted((f for f in failures if f.status != OVERDUE and not f.fixed), key=lambda each: each.period)
    for name in {each.monitor for each in bad}:
        if not (monitor := try_load(ws, Monitor, name)):
            continue
        own = [each for each in bad if each.monitor == name]
        for kind, metric, periods in _lessons(monitor, own, verdict) if verdict else ():
            store.points.mark(ws.database, about | {"monitor": name, "kind": kind, "metric": metric}, periods)
        store.points.unsettle(ws.database, dict.fromkeys(map(monitor.series, monitor.rules), own[0].period))


def _lessons(
    monitor: Monitor, failures: Sequence[Row], verdict: Verdict
) -> Iterator[tuple[str, str, list[int]]]:
    """Each mark's kind, metric and periods. Only a rule that judges by history can learn."""
    if verdict == "real":
        yield "incident", "", [each.period for each in failures]
        return
    for metric in {rule.metric_key for rule in monitor.rules if looks_back(rule)}:
        periods = [
            each.period
            for each in failures
            if any(metric_in(problem) == metric and ":error:" not in problem for problem in each.problems)
        ]
        if periods:
            yield "usual", metric, periods
        if periods and verdict == "new_level":
            yield "level", metric, periods[:1]
