"""The batches of runs that are under way, and the periods that each has claimed."""

from collections.abc import Iterable
from datetime import UTC, datetime

from dqkit.deadlines.liveness import is_dead
from dqkit.store.database import Database
from dqkit.store.tables import batches, claims


def beat(db: Database, name: str, process: str) -> None:
    db.upsert(batches, [{"id": name, "process": process, "heartbeat": datetime.now(UTC)}])


def end(db: Database, name: str) -> None:
    with db.transaction():
        db.write(batches.delete().filter_by(id=name))
        db.write(claims.delete().filter_by(batch=name))


def any_alive(db: Database) -> bool:
    """Those whose process has died are ended first."""
    found = db.rows(batches.select())
    for row in (dead := [row for row in found if is_dead(row.process, row.heartbeat)]):
        end(db, row.id)
    return len(dead) < len(found)


def claimed(db: Database) -> set[tuple[str, int]]:
    return {(row.monitor, row.period) for row in db.rows(claims.select())} if any_alive(db) else set()


def claim(db: Database, name: str, periods: Iterable[tuple[str, int]]) -> None:
    db.upsert(claims, [{"monitor": monitor, "period": period, "batch": name} for monitor, period in periods])
