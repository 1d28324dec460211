"""Which files of problem rows there are, and until when."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from dqkit.store.database import Database, Row
from dqkit.store.tables import problem_files

_c = problem_files.c


def enter(db: Database, file: dict[str, Any]) -> None:
    db.upsert(problem_files, [file])


def kept(db: Database, run_id: str, now: datetime) -> Sequence[Row]:
    query = problem_files.select().where(_c.run_id == run_id, _c.rows > 0, _c.expires > now)
    return db.rows(query.order_by(_c.position))


def expired(db: Database, now: datetime) -> Sequence[Row]:
    return db.rows(problem_files.select().where(_c.expires <= now))


def forget(db: Database, files: Iterable[Row]) -> None:
    with db.transaction():
        for file in files:
            db.write(problem_files.delete().filter_by(run_id=file.run_id, position=file.position))
