"""Each attempt at each task of a pipeline."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl
import sqlalchemy as sa

from dqkit.deadlines.liveness import process_mark
from dqkit.deadlines.runs import SCHEMA, TIMES, UTC_TIME
from dqkit.store.database import Database, Row
from dqkit.store.tables import task_runs

_c = task_runs.c


def add(db: Database, pipeline: str, attempts: pl.DataFrame, replacing: Iterable[int]) -> None:
    with db.transaction():
        for number in replacing:
            db.write(task_runs.delete().filter_by(id=number))
        # Rows stored in the order of the index are read back in far fewer pages.
        for rows in attempts.sort("cycle", "task").with_columns(pipeline=pl.lit(pipeline)).iter_slices():
            db.write(task_runs.insert(), rows.to_dicts())


def note(
    db: Database,
    pipeline: str,
    cycle: datetime,
    attempt: str,
    rows: Iterable[Mapping[str, Any]],
    process: int | None = None,
) -> None:
    """Add each task's attempt, or bring it up to date. Its start stays as first recorded."""
    alive = {"process": process_mark(process), "heartbeat": datetime.now(UTC)} if process else {}
    with db.transaction() as connection:
        for row in rows:
            key = {"pipeline": pipeline, "cycle": cycle, "task": row["task"], "attempt": attempt}
            started = connection.scalar(sa.select(_c.started).filter_by(**key))
            if started is None:
                connection.execute(task_runs.insert(), {**key, **row, **alive})
            else:
                # Two machines' clocks may disagree, and a finish before its start would spoil the record.
                times = {"started": started, "finished": row["finished"] and max(row["finished"], started)}
                connection.execute(task_runs.update().filter_by(**key).values({**row, **times}))


def beat(db: Database, process: int) -> None:
    """Tells other machines that the tasks which this process runs have not died."""
    running = task_runs.update().where(_c.finished.is_(None), _c.process == process_mark(process))
    db.write(running.values(heartbeat=datetime.now(UTC)))


def unfinished(db: Database) -> Sequence[Row]:
    return db.rows(task_runs.select().where(_c.finished.is_(None)))


def finish(db: Database, number: int, ending: dict[str, Any]) -> None:
    db.write(task_runs.update().filter_by(id=number, finished=None).values(ending))


def last_start(db: Database) -> Any:
    """When any task of any pipeline last started."""
    return db.scalar(sa.select(sa.func.max(_c.started)))


def last_cycles(db: Database, pipeline: str, until: datetime, count: int) -> list[datetime]:
    query = sa.select(_c.cycle).where(_c.pipeline == pipeline, _c.cycle <= until).distinct()
    return sorted(row.cycle for row in db.rows(query.order_by(_c.cycle.desc()).limit(count)))


def in_cycles(
    db: Database, pipeline: str, first: datetime | None, last: datetime | None = None
) -> pl.DataFrame:
    bounds = [*([_c.cycle >= first] if first else []), *([_c.cycle <= last] if last else [])]
    return _read(db, _c.pipeline == pipeline, *bounds)


def of_attempt(db: Database, pipeline: str, attempt: str) -> pl.DataFrame:
    return _read(db, _c.pipeline == pipeline, _c.attempt == attempt)


def _read(db: Database, *conditions: Any) -> pl.DataFrame:
    schema = {**SCHEMA, **dict.fromkeys(TIMES, pl.Int64()), "message": pl.String(), "id": pl.Int64()}
    columns = [sa.type_coerce(_c[name], sa.BigInteger) if name in TIMES else _c[name] for name in schema]
    with db.reading() as connection:
        rows = connection.execute(sa.select(*columns).where(*conditions)).cursor.fetchall()
    return pl.DataFrame(rows, schema=schema, orient="row").with_columns(pl.col(TIMES).cast(UTC_TIME))
