"""What watching deadlines has seen: the events of tasks, and each baseline's cycles."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from dqkit.store.database import Database, Row
from dqkit.store.tables import TIME, Instant, events, instances


def listed(db: Database, among: dict[str, str]) -> pl.DataFrame:
    rows = db.rows(events.select().filter_by(**among).order_by(events.c.id.desc()))
    schema = {each.name: TIME if isinstance(each.type, Instant) else pl.String() for each in events.c}
    return pl.DataFrame(list(map(tuple, rows)), schema=schema | {"id": pl.Int64()}, orient="row")


def still_open(db: Database, **among: Any) -> Sequence[Row]:
    return db.rows(
        events.select().filter_by(**among).where(events.c.state != "recovered").order_by(events.c.id)
    )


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
