"""The outbox. Writers take turns, so what is read in a transaction stays true."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from dqkit.store.database import Database, Row
from dqkit.store.tables import alerts, calls


class AlertState(StrEnum):
    HELD = "held"
    """Waiting for quiet hours to end. Newer news of the same data replaces it."""
    PENDING = "pending"
    SENT = "sent"
    GROUPED = "grouped"
    """It went as a part of another alert of its incident."""
    FAILED = "failed"
    SUPPRESSED = "suppressed"
    CANCELLED = "cancelled"


_c = alerts.c
_UNSENT = _c.state.in_([AlertState.HELD, AlertState.PENDING])
_AT_ONCE = timedelta(seconds=1)


def add(db: Database, alert: dict[str, Any]) -> None:
    db.write(alerts.insert(), alert)


def update(db: Database, rows: Sequence[Row], **values: Any) -> None:
    if rows:
        db.write(alerts.update().where(_c.id.in_([row.id for row in rows])), values)


def cancel(db: Database, rows: Sequence[Row], why: str) -> None:
    update(db, rows, state=AlertState.CANCELLED, note=why, open=False)


def cancel_recoveries(db: Database, topic: str, why: str) -> None:
    """They become `open`, which for a recovery means that one is still owed."""
    unsent = (_c.topic == topic, _c.level == "recovered", _UNSENT | (_c.state == AlertState.FAILED))
    db.write(alerts.update().where(*unsent), {"state": AlertState.CANCELLED, "note": why, "open": True})


def listed(db: Database, among: dict[str, str], limit: int) -> Sequence[Row]:
    return db.rows(alerts.select().filter_by(**among).order_by(_c.id.desc()).limit(limit))


def thread(db: Database, topic: str, audience: str, period: datetime) -> Sequence[Row]:
    """What this audience was told of the topic: of problems that have not ended, and of this period."""
    columns = _c["id", "period", "problems", "open", "state", "due", "sent", "run_id", "incident"]
    query = sa.select(*columns).filter_by(topic=topic, audience=audience)
    return db.rows(query.where(_c.open | (_c.period == period)))


def unclaimed(db: Database, topic: str) -> Sequence[Row]:
    return db.rows(sa.select(_c.id).where(_c.topic == topic, _UNSENT, _c.claimant.is_(None)))


def waiting(db: Database, topic: str | None) -> Sequence[Row]:
    columns = _c["id", "topic", "audience", "channel", "level", "title", "created", "due", "subscription"]
    query = sa.select(*columns).where(_UNSENT).order_by(_c.id)
    return db.rows(query if topic is None else query.filter_by(topic=topic))


def audiences_of(db: Database, alert: Row) -> set[str]:
    """All for whom the same notice was queued."""
    together = _c.created.between(alert.created - _AT_ONCE, alert.created + _AT_ONCE)
    same = sa.select(_c.audience).filter_by(topic=alert.topic, title=alert.title)
    return {row.audience for row in db.rows(same.where(together))}


def due_by_address(db: Database, now: datetime, held_since: datetime | None) -> dict[str, list[int]]:
    """Oldest first. One that outlasted its last sender goes last, or short-lived runs would send only it."""
    due = sa.select(_c.address, _c.id).where(_UNSENT, _c.due <= now)
    if held_since:
        due = due.where(_c.incident.is_(None) | (_c.created <= held_since))
    queues: dict[str, list[int]] = {}
    for row in db.rows(due.order_by(_c.claimant.is_not(None), _c.id)):
        queues.setdefault(row.address, []).append(row.id)
    return queues


def if_due(db: Database, number: int, now: datetime) -> Row | None:
    return db.first(alerts.select().where(_c.id == number, _UNSENT, _c.due <= now))


def due_of_incident(db: Database, alert: Row, now: datetime) -> Sequence[Row]:
    """The others of its incident that are due to its audience."""
    same = alerts.select().filter_by(incident=alert.incident, audience=alert.audience)
    return db.rows(same.where(_UNSENT, _c.due <= now, _c.id != alert.id).order_by(_c.id))


def sent_of_incident(db: Database, incident: int, audience: str, since: datetime) -> Sequence[Row]:
    told = sa.select(*_c["topic", "level", "sent", "notice"]).filter_by(incident=incident, audience=audience)
    return db.rows(told.where(_c.state == AlertState.SENT, _c.sent > since))


def withdraw(db: Database, incident: int, why: str, ended: bool = False) -> None:
    """Cancel what is unsent. If it has `ended`, no recovery is owed either."""
    problems = alerts.update().filter_by(incident=incident).where(_c.level != "recovered")
    cancelled = {"state": AlertState.CANCELLED, "note": why, "open": False}
    db.write(problems.where(_UNSENT, _c.claimant.is_(None)), cancelled)
    if ended:
        db.write(problems, {"open": False})


def unfinished_before(db: Database, alert: Row) -> Sequence[Row]:
    """The earlier alerts on its topic to its audience that are still to go, or on their way."""
    earlier = sa.select(*_c["level", "state", "sent", "reached", "claimant", "touched"])
    unfinished = (_c.state == AlertState.PENDING) | _c.claimant.is_not(None)
    return db.rows(
        earlier.filter_by(topic=alert.topic, audience=alert.audience).where(unfinished, _c.id < alert.id)
    )


def last_touched(db: Database, address: str) -> float:
    return db.scalar(sa.select(sa.func.max(_c.touched)).filter_by(address=address)) or 0


def count_sent(db: Database, address: str, first: datetime, last: datetime) -> int:
    """Those that are being sent count too."""
    lately = _c.claimant.is_not(None) | (_c.sent.between(first, last) & (_c.state != AlertState.GROUPED))
    return int(db.scalar(sa.select(sa.func.count()).where(_c.address == address, lately)))


def postpone(db: Database, address: str, until: datetime) -> None:
    db.write(alerts.update().where(_c.address == address, _UNSENT, _c.due < until), {"due": until})


def retry(db: Database, now: datetime) -> None:
    # A problem that is told after all is owed its recovery.
    db.write(alerts.update().where(_c.state == AlertState.FAILED, _c.level != "recovered"), {"open": True})
    failed = _c.state.in_([AlertState.PENDING, AlertState.FAILED])
    db.write(alerts.update().where(failed), {"state": AlertState.PENDING, "due": now})


def any_for(db: Database, run_id: str) -> bool:
    return bool(db.first(sa.select(_c.id).where(_c.run_id == run_id, _c.state != AlertState.SUPPRESSED)))


def forget_before(db: Database, cutoff: datetime) -> list[str]:
    """Returns the runs that now have no alert. One whose problem has not ended still counts, and stays."""
    old = ~_UNSENT & (_c.due < cutoff) & ~_c.open
    if run_ids := {row.run_id for row in db.rows(sa.select(_c.run_id).where(old))}:
        db.write(alerts.delete().where(old))
    return [each for each in run_ids if each and not db.first(sa.select(_c.id).filter_by(run_id=each))]


def last_call(db: Database, phone: str) -> Any:
    return db.scalar(sa.select(calls.c.at).filter_by(phone=phone))


def note_call(db: Database, phone: str, at: datetime) -> None:
    db.upsert(calls, [{"phone": phone, "at": at}])


def forget_call(db: Database, phone: str) -> None:
    db.write(calls.delete().filter_by(phone=phone))
