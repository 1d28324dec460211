"""The values that later periods are judged against, and the marks that people put on them."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from dqkit.store.database import Database, Row
from dqkit.store.encoding import joined, loads
from dqkit.store.tables import marks, points

_OF_SERIES = sa.select(points.c.period).where(points.c.series == sa.bindparam("series"))
_EARLIER = _OF_SERIES.where(points.c.period < sa.bindparam("first")).order_by(points.c.period.desc())
_NEAREST = sa.select(sa.func.min(_EARLIER.limit(sa.bindparam("most")).subquery().c.period)).scalar_subquery()
_WINDOW = _OF_SERIES.with_only_columns(joined(points.c["period", "point"], ",")).where(
    points.c.period.between(sa.func.coalesce(_NEAREST, sa.bindparam("first")), sa.bindparam("last"))
)


def window(db: Database, series: str, first: int, last: int, most: int) -> dict[int, Any]:
    """The points from `first` to `last`, and the `most` nearest before them, by period."""
    with db.reading() as connection:
        text = connection.scalar(_WINDOW, {"series": series, "first": first, "last": last, "most": most})
    flat = loads(f"[{text or ''}]")
    return dict(zip(flat[::2], flat[1::2], strict=True))


def marks_of(db: Database, monitor: str) -> Sequence[Row]:
    return db.rows(marks.select().filter_by(monitor=monitor).order_by("period"))


def mark(db: Database, values: dict[str, Any], periods: list[int]) -> None:
    db.upsert(marks, [values | {"period": period} for period in periods])


def unmark(db: Database, key: dict[str, str], periods: list[int]) -> int:
    return db.write(marks.delete().filter_by(**key).where(marks.c.period.in_(periods)))
