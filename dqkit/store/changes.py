"""Each version of each definition's file."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from dqkit.store.database import Database, Row
from dqkit.store.tables import changes


def add(db: Database, collection: str, name: str, change: dict[str, Any]) -> None:
    db.write(changes.insert(), {"collection": collection, "name": name} | change)


def listed(db: Database, collection: str, name: str) -> Sequence[Row]:
    return db.rows(changes.select().filter_by(collection=collection, name=name).order_by(changes.c.id))


def last_texts(db: Database, collection: str) -> dict[str, str]:
    """By name, what each file last said, even if it was then deleted."""
    latest = sa.select(sa.func.max(changes.c.id)).filter_by(collection=collection).where(changes.c.text != "")
    rows = db.rows(changes.select().where(changes.c.id.in_(latest.group_by(changes.c.name))))
    return {row.name: row.text for row in rows}


def last(db: Database, collection: str, name: str) -> Row | None:
    versions = changes.select().filter_by(collection=collection, name=name)
    return db.first(versions.order_by(changes.c.id.desc()))
