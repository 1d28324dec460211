"""Which process is running which monitor, so that two batches share the work."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from dqkit.store.database import Database, Row
from dqkit.store.tables import claims


def listed(db: Database) -> Sequence[Row]:
    return db.rows(claims.select())


def take(db: Database, periods: Iterable[tuple[str, int]], batch: str, process: str, now: datetime) -> None:
    holder = {"batch": batch, "process": process, "heartbeat": now}
    db.upsert(claims, [{"monitor": monitor, "period": period} | holder for monitor, period in periods])


def renew(db: Database, batch: str, now: datetime) -> None:
    db.write(claims.update().filter_by(batch=batch), {"heartbeat": now})


def release(db: Database, batch: str) -> None:
    db.write(claims.delete().filter_by(batch=batch))
