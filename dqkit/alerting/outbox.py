"""Queueing alerts, as far as their subscriptions' limits allow, and the log of them."""

import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import Any

import polars as pl

from dqkit import store
from dqkit.alerting.grouping import after_the_first
from dqkit.alerting.sender import directory_of
from dqkit.alerting.subscribers import addressed, follow_subscriptions
from dqkit.alerts import Notice, Subscription
from dqkit.alerts.limits import EarlierAlert, after_quiet_hours, when_to_send
from dqkit.alerts.notice import one_line
from dqkit.alerts.routing import Directory
from dqkit.core.periods import Moment, instant
from dqkit.definitions import Context
from dqkit.monitors import Run
from dqkit.store import TIME, Database, Row
from dqkit.store.alerts import AlertState
from dqkit.store.runs import id_of

_LOG_COLUMNS: dict[str, Any] = {
    "id": pl.Int64, "created": TIME, "title": pl.String, "level": pl.String, "channel": pl.String,
    "to": pl.String, "state": pl.String, "attempts": pl.Int64, "note": pl.String, "due": TIME,
    "sent": TIME, "topic": pl.String, "run_id": pl.String, "incident": pl.Int64, "text": pl.String,
}  # fmt: skip


def notify(
    ws: Context,
    notice: Notice,
    subscriptions: Iterable[Subscription],
    *,
    now: Moment | None = None,
    unjudged: Collection[str] = (),
    known: str | None = None,
) -> int:
    """Queue the notice for those whose limits allow it, and count them. It joins an open transaction.

    A recovery does not reach those who were told of a problem that is now `unjudged`. With a reason why
    it is `known`, a problem is only logged.
    """
    if not (enabled := [each for each in subscriptions if each.enabled]):
        return 0
    with ws.database.transaction():
        follow_subscriptions(ws, at := ws.now(now), notice.topic)
        if notice.recovered:
            return sum(_queue_recovery(ws.database, each, notice, at, unjudged) for each in enabled)
        cancel_recoveries(ws, notice.topic)
        return sum(_queue_problem(ws.database, each, notice, at, known) for each in enabled)


def cancel_recoveries(ws: Context, topic: str) -> None:
    store.alerts.cancel_recoveries(ws.database, topic, "There was a new problem before this could go.")


def withdraw_alerts(ws: Context, topic: str) -> int:
    """Cancel a topic's unsent alerts."""
    with ws.database.transaction():
        waiting = store.alerts.unclaimed(ws.database, topic)
        store.alerts.cancel(ws.database, waiting, "It was withdrawn.")
    return len(waiting)


def list_alerts(
    ws: Context, run_id: str | Run | None = None, *, topic: str | None = None, limit: int = 1_000
) -> pl.DataFrame:
    """The log of alerts, newest first. `note` says why one has not gone out."""
    given = {"run_id": None if run_id is None else id_of(run_id), "topic": topic}
    chosen = {name: value for name, value in given.items() if value}
    directory, records = cache(partial(directory_of, ws)), []
    for row in store.alerts.listed(ws.database, chosen, limit):
        notice, waiting = Notice.from_data(row.notice), row.state in (AlertState.HELD, AlertState.PENDING)
        shown = {"to": ", ".join(_recipients(row, notice, directory, ws.now())), "text": notice.text}
        records.append({**row._mapping, **shown, "due": row.due if waiting else None})
    return pl.DataFrame(
        [[each[name] for name in _LOG_COLUMNS] for each in records], _LOG_COLUMNS, orient="row"
    )


def _recipients(row: Row, notice: Notice, directory: Callable[[], Directory], now: datetime) -> list[str]:
    """Where it reached only some, the others come first."""
    subscription = Subscription.from_data(row.subscription)
    if not subscription.personal:
        return [row.address]
    if not row.reached or row.state in (AlertState.SENT, AlertState.GROUPED):
        return list(row.reached.values() or subscription.to)
    meant = directory().audience(subscription, notice, now, row.number).addresses
    missed = [f"{name} (not reached)" for address, name in meant.items() if address not in row.reached]
    return [*missed, *row.reached.values()]


def _queue_recovery(
    db: Database, subscription: Subscription, notice: Notice, now: datetime, unjudged: Collection[str]
) -> bool:
    rows = store.alerts.thread(db, notice.topic, subscription.key, notice.period)
    ended = [row for row in rows if row.open and row.period <= instant(notice.period)]
    if any(problem in unjudged for row in ended for problem in row.problems):
        return False
    store.alerts.cancel(db, _replaced(rows, notice), "The problem ended before this was due.")
    ended = [row for row in ended if row.state != AlertState.HELD]
    store.alerts.update(db, ended, open=False)
    if not ended or not subscription.recovery:
        return False
    if notice.lasting and (left := _left_behind(db, ended, notice)):
        notice = replace(notice, lines=(*notice.lines, left))
    notice = replace(notice, incident=max(ended, key=lambda row: row.id).incident)
    due = after_quiet_hours(subscription, notice, after_the_first(db, subscription, notice, now))
    timing = {"state": AlertState.PENDING, "due": due, "number": len(ended), "open": False, "problems": []}
    store.alerts.add(db, _row(subscription, notice, now) | timing)
    return True


def _left_behind(db: Database, ended: Sequence[Row], recovery: Notice) -> str | None:
    """A good partition says nothing of the bad ones before it."""
    failed = {row.period: row for row in ended if row.problems and row.period != instant(recovery.period)}
    if not failed:
        return None
    first = failed[min(failed)]
    # A run's period is later than its data, which is what the title names.
    named = store.runs.partition_of(db, first.run_id)
    named = named or f"the run of {first.period.astimezone(recovery.period.tzinfo):%Y-%m-%d %H:%M}"
    which = "An earlier period (" if len(failed) == 1 else f"{len(failed):,} earlier periods (first "
    return f"{which}{named}) failed, and no run since has found that data fixed."


def _replaced(rows: Sequence[Row], notice: Notice) -> list[Row]:
    """The held alerts that the notice is newer news of."""
    superseded = operator.eq if notice.lasting else operator.le
    return [
        row for row in rows if row.state == AlertState.HELD and superseded(row.period, instant(notice.period))
    ]


def _queue_problem(
    db: Database, subscription: Subscription, notice: Notice, now: datetime, known: str | None
) -> bool:
    """Store the alert, if the subscription's limits let it out. Returns whether it is a new one."""
    rows = store.alerts.thread(db, notice.topic, subscription.key, notice.period)
    held = _replaced(rows, notice)
    told = [row for row in rows if row.state in (AlertState.PENDING, AlertState.SENT, AlertState.GROUPED)]
    # A rule that fails for another reason is news.
    told = [row for row in told if row.incident in (None, notice.incident) or not row.open]
    earlier = [EarlierAlert(row.period, row.problems, row.sent or row.due, row.open) for row in told]
    answer = known or when_to_send(subscription, notice, earlier, now)
    row = _row(subscription, notice, now) | {"number": 1 + sum(each.open for each in earlier)}
    if isinstance(answer, str):
        row |= {"state": AlertState.SUPPRESSED, "due": now, "note": answer, "open": False}
    else:
        answer = after_quiet_hours(subscription, notice, after_the_first(db, subscription, notice, answer))
        row |= {"state": AlertState.HELD if answer > now else AlertState.PENDING, "due": answer, "open": True}
    # A watcher says the same on every pass, which must not fill the log.
    if held and held[-1].run_id == notice.run_id and held[-1].period == instant(notice.period):
        del row["created"]
        store.alerts.update(db, held[-1:], **row)
        return False
    store.alerts.cancel(db, held, "A newer alert took its place.")
    if row["open"] or notice.run_id:
        store.alerts.add(db, row)
    return bool(row["open"])


def _row(subscription: Subscription, notice: Notice, now: datetime) -> dict[str, Any]:
    needs_payload = subscription.channel in ("webhook", "callback")
    return {
        "topic": notice.topic,
        **addressed(subscription),
        "period": notice.period,
        "run_id": notice.run_id,
        "incident": notice.incident,
        "level": notice.level,
        "title": one_line(notice.title),
        "problems": notice.problems,
        "created": now,
        "notice": (notice if needs_payload else replace(notice, payload={})).to_data(),
    }
