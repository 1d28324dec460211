"""Incidents, and the failures of monitors that belong to them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dqkit.store.database import Database, Row
from dqkit.store.encoding import storable
from dqkit.store.tables import alerts, events, failures, incidents, marks

_c, _f = incidents.c, failures.c
_STANDING = incidents.select().where(_c.merged_into.is_(None))
_LIVE = failures.select().where(_f.ended.is_(None)).order_by(_f.id)
_LIVE_OF_MONITOR = _LIVE.where(_f.monitor == sa.bindparam("name"))


def add(db: Database, opened: datetime, owner: str | None) -> int:
    with db.transaction() as connection:
        new = {"state": "open", "opened": opened, "owner": owner, "notes": []}
        return int(connection.execute(incidents.insert().returning(_c.id), new).scalar_one())


def get(db: Database, number: int) -> Row | None:
    """For one that was merged, the one that it became part of."""
    row = db.first(incidents.select().filter_by(id=number))
    return get(db, row.merged_into) if row and row.merged_into else row


def update(db: Database, number: int, **values: Any) -> None:
    db.write(incidents.update().filter_by(id=number), values)


def merge(db: Database, number: int, into: int) -> None:
    for table in (failures, events, marks, alerts):
        db.write(table.update().filter_by(incident=number), {"incident": into})
    update(db, number, merged_into=into)


def listed(
    db: Database, chosen: Collection[str] | int, or_since: datetime | None = None
) -> tuple[Sequence[Row], ...]:
    """Those in these states, newest first, or the one of that number; their failures; and their events."""
    wanted = _c.id == chosen if isinstance(chosen, int) else _c.state.in_(chosen)
    query = _STANDING.where(wanted | (_c.opened >= or_since) if or_since else wanted)
    numbers = query.with_only_columns(_c.id)
    parts = (each.select().where(each.c.incident.in_(numbers)).order_by("id") for each in (failures, events))
    return db.rows(query.order_by(_c.id.desc())), *map(db.rows, parts)


def live_failures(db: Database, monitor: str) -> Sequence[Row]:
    """Those that neither a later run nor a person has ended."""
    with db.reading() as connection:
        return connection.execute(_LIVE_OF_MONITOR, {"name": monitor}).all()


def failing_monitors(db: Database) -> list[str]:
    return [row.monitor for row in db.rows(sa.select(_f.monitor).where(_f.ended.is_(None)).distinct())]


def live_between(db: Database, first: datetime, last: datetime) -> Sequence[Row]:
    return db.rows(_LIVE.where(_f.at.between(first, last)))


def failures_in(db: Database, monitor: str, first: int, last: int) -> Sequence[Row]:
    """Those of these periods, each with its incident's `resolution`."""
    query = sa.select(failures, _c.resolution).join(incidents, _c.id == _f.incident)
    return db.rows(query.where(_f.monitor == monitor, _f.period.between(first, last)).order_by(_f.id))


def add_failure(db: Database, failure: dict[str, Any]) -> None:
    """It takes the place of its incident's earlier one for that monitor and period."""
    same = {name: failure[name] for name in ("incident", "monitor", "period")}
    db.write(failures.delete().filter_by(**same))
    db.write(failures.insert(), failure | {"cause": storable(failure["cause"])})


def update_failures(db: Database, rows: Sequence[Row], **values: Any) -> None:
    if rows:
        db.write(failures.update().where(_f.id.in_([row.id for row in rows])), values)


def has_live_parts(db: Database, number: int) -> bool:
    unrecovered = events.select().filter_by(incident=number, recovered=None)
    return bool(db.first(_LIVE.filter_by(incident=number)) or db.first(unrecovered))


def delete_marks(db: Database, number: int) -> None:
    db.write(marks.delete().filter_by(incident=number))


def drop_unmarked(db: Database, monitor: str) -> None:
    """An incident that only `mark_incident` made goes with its marks."""
    marked = sa.exists().where(*(marks.c[name] == _f[name] for name in ("incident", "monitor", "period")))
    db.write(failures.delete().filter_by(monitor=monitor, status="marked").where(~marked))
    empty = (~sa.exists().where(each.c.incident == _c.id) for each in (failures, events))
    db.write(incidents.delete().where(_c.merged_into.is_(None), *empty))
