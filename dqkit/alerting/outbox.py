"""Queueing alerts, as far as their subscriptions' limits allow, and the log of them."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import polars as pl

from dqkit import store
from dqkit.alerts import Notice, Subscription
from dqkit.alerts.limits import EarlierAlert, after_quiet_hours, when_to_send
from dqkit.alerts.notice import one_line
from dqkit.core.periods import Moment, instant
from dqkit.definitions import Context
from dqkit.monitors import Run
from dqkit.store import TIME, Database, Row
from dqkit.store.alerts import State
from dqkit.store.runs import id_of

_LOG_COLUMNS: dict[str, Any] = {
    "id": pl.Int64, "created": TIME, "title": pl.String, "level": pl.String, "channel": pl.String,
    "to": pl.String, "state": pl.String, "attempts": pl.Int64, "note": pl.String, "due": TIME,
    "sent": TIME, "topic": pl.String, "run_id": pl.String, "text": pl.String,
}  # fmt: skip


def notify(
    ws: Context, notice: Notice, subscriptions: Iterable[Subscription], *, now: Moment | None = None
) -> int:
    """Queue the notice for those whose limits allow it, and count them. It joins an open transaction."""
    if not (enabled := [each for each in subscriptions if each.enabled]):
        return 0
    with ws.database.transaction():
        return sum(_queue(ws.database, each, notice, ws.now(now)) for each in enabled)


def withdraw_alerts(ws: Context, topic: str) -> int:
    """Cancel a topic's unsent alerts."""
    with ws.database.transaction():
        waiting = store.alerts.unclaimed(ws.database, topic)
        _cancel(ws.database, waiting, "It was withdrawn.")
    return len(waiting)


def list_alerts(
    ws: Context, run_id: str | Run | None = None, *, topic: str | None = None, limit: int = 1_000
) -> pl.DataFrame:
    """The log of alerts, newest first. `note` says why one has not gone out."""
    given = {"run_id": None if run_id is None else id_of(run_id), "topic": topic}
    chosen = {name: value for name, value in given.items() if value}
    records = []
    for row in (each._mapping for each in store.alerts.listed(ws.database, chosen, limit)):
        subscription = Subscription.from_data(row["subscription"])
        to = row["reached"].values() or (subscription.to if subscription.personal else [row["address"]])
        waiting = row["state"] in (State.HELD, State.PENDING)
        shown = {"to": ", ".join(to), "text": Notice.from_data(row["notice"]).text}
        records.append({**row, **shown, "due": row["due"] if waiting else None})
    return pl.DataFrame(
        [[each[name] for name in _LOG_COLUMNS] for each in records], _LOG_COLUMNS, orient="row"
    )


def _queue(db: Database, subscription: Subscription, notice: Notice, now: datetime) -> bool:
    """Store the alert, if the subscription's limits let it out. Returns whether it is a new one."""
    rows = store.alerts.thread(db, notice.topic, subscription.key, notice.period)
    superseded = operator.eq if notice.lasting else operator.le
    held = [row for row in rows if row.state == State.HELD and superseded(row.period, instant(notice.period))]
    told = [row for row in rows if row.state in (State.PENDING, State.SENT)]
    if notice.recovered:
        _cancel(db, held, "The problem ended before this was due.")
        ended = [row for row in told if row.open and row.period <= instant(notice.period)]
        store.alerts.update(db, ended, open=False)
        if not ended or not subscription.recovery:
            return False
        due = after_quiet_hours(subscription, notice, now)
        timing = {"state": State.PENDING, "due": due, "number": len(ended), "open": False, "problems": []}
        store.alerts.add(db, _row(subscription, notice, now) | timing)
        return True

    earlier = [EarlierAlert(row.period, row.problems, row.sent or row.due, row.open) for row in told]
    answer = when_to_send(subscription, notice, earlier, now)
    row = _row(subscription, notice, now) | {"number": 1 + sum(each.open for each in earlier)}
    if isinstance(answer, str):
        row |= {"state": State.SUPPRESSED, "due": now, "note": answer, "open": False}
    else:
        row |= {"state": State.HELD if answer > now else State.PENDING, "due": answer, "open": True}
    # A watcher says the same on every pass, which must not fill the log.
    if held and held[-1].run_id == notice.run_id and held[-1].period == instant(notice.period):
        del row["created"]
        store.alerts.update(db, held[-1:], **row)
        return False
    _cancel(db, held, "A newer alert took its place.")
    if row["open"] or notice.run_id:
        store.alerts.add(db, row)
    return bool(row["open"])


def _cancel(db: Database, rows: Sequence[Row], why: str) -> None:
    store.alerts.update(db, rows, state=State.CANCELLED, note=why, open=False)


def _row(subscription: Subscription, notice: Notice, now: datetime) -> dict[str, Any]:
    needs_payload = subscription.channel in ("webhook", "callback")
    return {
        "topic": notice.topic,
        "audience": subscription.key,
        "channel": subscription.channel,
        "address": subscription.address,
        "period": notice.period,
        "run_id": notice.run_id,
        "level": notice.level,
        "title": one_line(notice.title),
        "problems": notice.problems,
        "created": now,
        "subscription": subscription.to_data(),
        "notice": (notice if needs_payload else replace(notice, payload={})).to_data(),
    }
