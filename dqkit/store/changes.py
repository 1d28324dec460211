"""Each version of each definition's file."""

from collections.abc import Sequence
from typing import Any

from dqkit.store.database import Database, Row
from dqkit.store.tables import changes


def add(db: Database, collection: str, name: str, change: dict[str, Any]) -> None:
    db.write(changes.insert(), {"collection": collection, "name": name} | change)


def listed(db: Database, collection: str, name: str) -> Sequence[Row]:
    return db.rows(changes.select().filter_by(collection=collection, name=name).order_by(changes.c.id))


def last(db: Database, collection: str, name: str) -> Row | None:
    return db.first(
        changes.select().filter_by(collection=collection, name=name).order_by(changes.c.id.desc())
    )
