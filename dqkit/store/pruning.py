"""Deleting old runs and values, which nothing but `ws.prune` does."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from dqkit.store.database import Database
from dqkit.store.encoding import short_hash
from dqkit.store.points import sizes_of
from dqkit.store.tables import groups, logs, long_points, points, problem_files, queries, results, runs, slots

_SUBJECT = 16
"""How much of a series is its monitor's subject."""


def monitors_on_record(db: Database) -> list[str]:
    return [row.monitor for row in db.rows(sa.select(runs.c.monitor).distinct().order_by("monitor"))]


def count_runs(db: Database, monitor: str, before: int) -> int:
    return int(db.scalar(sa.select(sa.func.count()).where(*_old(monitor, before))))


def delete(db: Database, monitor: str, before: int, needed: Mapping[str, int], now: datetime) -> None:
    """The runs and values of earlier periods. A series in `needed` keeps its values from that period on."""
    old = sa.select(runs.c.id).where(*_old(monitor, before))
    own = slots.c.layout.in_(sa.select(runs.c.layout).filter_by(monitor=monitor))
    with db.transaction():
        # Slots stay, and lead to the values of series whose runs an earlier call took.
        subjects = db.rows(sa.select(sa.func.substr(slots.c.series, 1, _SUBJECT)).where(own).distinct())
        for (subject,) in subjects:
            found = db.rows(sa.select(slots.c.series).where(slots.c.series.between(subject, subject + "z")))
            for series in {sizes_of(subject), *(row.series for row in found)}:
                for table in (points, long_points):
                    earlier = table.c.period < min(before, needed.get(series, before))
                    db.write(table.delete().filter_by(series_id=short_hash(series)).where(earlier))
        for table in (results, groups):
            db.write(
                table.delete().where(table.c.slot.in_(sa.select(slots.c.id).where(own)), table.c.run.in_(old))
            )
        db.write(logs.delete().where(logs.c.run.in_(old)))
        of_old = problem_files.c.run_id.in_(old.with_only_columns(runs.c.run_id))
        db.write(problem_files.update().where(of_old), {"expires": now})
        db.write(runs.delete().where(*_old(monitor, before)))


def delete_unused(db: Database) -> None:
    db.write(queries.delete().where(queries.c.id.not_in(sa.select(logs.c.queries).distinct())))
    db.give_back_space()


def _old(monitor: str, before: int) -> Sequence[sa.ColumnElement[bool]]:
    return runs.c.monitor == monitor, runs.c.period < before
