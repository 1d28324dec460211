"""Error and slow events: a task's part in an incident, whose state they show."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any, get_args

import polars as pl

from dqkit import store
from dqkit.alerting.outbox import notify, withdraw_alerts
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, instant
from dqkit.deadlines import Baseline, Pipeline
from dqkit.deadlines.events import EventState, findings, has_recovered, tightest
from dqkit.deadlines.forecast import Forecast
from dqkit.deadlines.notices import event_notice, event_topic
from dqkit.definitions import Context, refuse_unknown, usable
from dqkit.incidents.handling import acknowledge_incident, reopen_incident
from dqkit.incidents.tracking import current, resolve_if_over, track_task
from dqkit.store import TIME

_COLUMNS: dict[str, Any] = {
    "id": pl.Int64, "kind": pl.String, "state": pl.String, "pipeline": pl.String, "task": pl.String,
    "cycle": TIME, "baseline": pl.String, "message": pl.String, "raised": TIME, "recovered": TIME,
    "paused_until": TIME, "handler": pl.String, "note": pl.String, "incident": pl.Int64,
}  # fmt: skip


def list_events(
    ws: Context,
    baseline: str | None = None,
    *,
    pipeline: str | None = None,
    state: EventState | None = None,
    kind: str | None = None,
) -> pl.DataFrame:
    """What watching has found, newest first. `baseline` is the affected one with the least margin."""
    refuse_unknown("state", filter(None, [state]), get_args(EventState))
    refuse_unknown("kind", filter(None, [kind]), ("error", "slow"))
    wanted = {"baseline": baseline, "pipeline": pipeline, "state": state, "kind": kind}
    rows = store.events.listed(ws.database, **{name: value for name, value in wanted.items() if value})
    records = [row._asdict() | {"note": row.notes[-1]["text"] if row.notes else None} for row in rows[::-1]]
    return pl.DataFrame([[each[name] for name in _COLUMNS] for each in records], _COLUMNS, orient="row")


def handle_event(
    ws: Context,
    event: int,
    pause: str | timedelta = "1h",
    note: str | None = None,
    *,
    now: Moment | None = None,
) -> None:
    """Somebody is on it: its alerts pause. If it has not recovered by then, it is new again."""
    _set_state(ws, event, "handling", note, pause, now)


def ignore_event(ws: Context, event: int, note: str | None = None) -> None:
    """Send no more alerts about an event."""
    _set_state(ws, event, "ignored", note)


def reopen_event(ws: Context, event: int) -> None:
    """Make an event that is being handled or ignored new again."""
    _set_state(ws, event, "new", None)


def _set_state(
    ws: Context,
    event: int,
    state: EventState,
    note: str | None,
    pause: str | timedelta | None = None,
    now: Moment | None = None,
) -> None:
    with ws.database.transaction():
        if not (row := next(iter(store.events.still_open(ws.database, id=event)), None)):
            raise DefinitionError(f"There is no open event {event!r}. ws.events() lists them.")
        if state == "new" or row.state == "ignored":
            reopen_incident(ws, row.incident)
        if state == "new":
            return
        acknowledge_incident(ws, row.incident, note, pause=pause, now=now)
        store.events.update(ws.database, event, {"ignored": state == "ignored"})
        for owner in {each.owner for each in usable(ws, Baseline)}:
            withdraw_alerts(ws, event_topic(event, owner))


def update_events(ws: Context, pipeline: Pipeline, forecasts: Sequence[Forecast]) -> list[str]:
    """Raise, recover and alert, from all the forecasts of one cycle. Returns a line for each new one."""
    cycle, now = instant(forecasts[0].cycle), forecasts[0].now
    found = {(each.kind, each.task): each.message for forecast in forecasts for each in findings(forecast)}
    states = [dict(forecast.tasks["task", "state"].rows()) for forecast in forecasts]
    of_cycle = {"pipeline": pipeline.name, "cycle": cycle}
    still_open = partial(store.events.still_open, ws.database, **of_cycle)

    def affected(task: str) -> list[Forecast]:
        return [forecast for forecast, covered in zip(forecasts, states, strict=True) if task in covered]

    with ws.database.transaction():
        known = {(row.kind, row.task) for row in still_open()}
        for kind, task in sorted(found.keys() - known):
            owner = pipeline.task(task).owner or pipeline.owner
            incident = track_task(ws, (pipeline.name, task), kind == "error", owner, instant(now))
            event = {"kind": kind, "task": task, "incident": incident, "message": found[kind, task]}
            store.events.add(ws.database, of_cycle | event | {"raised": now, "baseline": ""})
        for row in still_open(state="handling"):
            current(ws, row.incident, now)
        for row in still_open():
            if not (concerned := affected(row.task)):
                continue
            over = has_recovered(row.kind, next(each[row.task] for each in states if row.task in each))
            message = found.get((row.kind, row.task), row.message)
            change = {"message": message, "recovered": now if over else None}
            if not over or not row.baseline:
                change["baseline"] = tightest(concerned).baseline.name
            store.events.update(ws.database, row.id, change)
            if over:
                resolve_if_over(ws, row.incident, now)
            if row.state == "new" or (over and row.state != "ignored"):
                state = {"state": "recovered" if over else "new"}
                _alert_event(ws, row._asdict() | change | state, pipeline, concerned)
        return [f"Event {row.id}: {row.message}." for row in still_open(state="new")]


def _alert_event(ws: Context, event: dict[str, Any], pipeline: Pipeline, affected: list[Forecast]) -> None:
    task_owner = pipeline.task(event["task"]).owner or pipeline.owner
    for baseline in (each.baseline for each in affected):
        if baseline.alerting and event["kind"] in baseline.events:
            notice = event_notice(event, tightest(affected), baseline.owner, task_owner)
            notify(ws, notice, baseline.event_subscriptions, now=affected[0].now)
