"""What watching deadlines has seen: the events of tasks, and each baseline's cycles."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from dqkit.store.database import Database, Row
from dqkit.store.tables import events, incidents, instances

_STATE = sa.case(
    (events.c.recovered.is_not(None), "recovered"),
    (incidents.c.state == "open", "new"),
    (events.c.ignored | (incidents.c.state == "resolved"), "ignored"),
    else_="handling",
).label("state")
_HANDLED = sa.select(events, _STATE, *incidents.c["paused_until", "handler", "notes"]).join(
    incidents, incidents.c.id == events.c.incident
)


def listed(db: Database, **among: Any) -> Sequence[Row]:
    """Oldest first, each with how its incident is being handled."""
    chosen = ((_STATE if name == "state" else events.c[name]) == value for name, value in among.items())
    return db.rows(_HANDLED.where(*chosen).order_by(events.c.id))


def still_open(db: Database, **among: Any) -> Sequence[Row]:
    return listed(db, recovered=None, **among)


def add(db: Database, event: dict[str, Any]) -> None:
    db.write(events.insert(), event)


def update(db: Database, number: int, change: dict[str, Any]) -> None:
    db.write(events.update().filter_by(id=number).values(change))


def watched_cycles(db: Database, baseline: str, since: datetime) -> dict[datetime, Any]:
    """By period, from the day before `since`."""
    query = instances.select().filter_by(baseline=baseline)
    return {row.period: row for row in db.rows(query.where(instances.c.period >= since - timedelta(days=1)))}


def note_cycle(db: Database, instance: dict[str, Any]) -> None:
    db.upsert(instances, [instance])
