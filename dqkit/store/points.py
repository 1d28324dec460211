"""The values that later periods are judged against, and the marks that people put on them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import sqlalchemy as sa

from dqkit.checks.history.standing import SOUND, Standing, standing_key, standing_of
from dqkit.checks.history.timeline import Point, looks_back, rows_behind
from dqkit.core.periods import stamp
from dqkit.core.status import Status
from dqkit.monitors import Monitor, Run
from dqkit.store.database import Database, Row
from dqkit.store.encoding import dumps, loads, point_cells, point_text, read_groups, short_hash, unpack
from dqkit.store.tables import long_points, marks, points


def _joined(*columns: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
    """All cells of all rows as one text, with the rows in any order. That is the quickest to read."""
    cells: list[Any] = [sa.func.coalesce(sa.cast(column, sa.Text), "null") for column in columns]
    return sa.func.aggregate_strings(reduce(lambda left, right: left.concat(",").concat(right), cells), ",")


_OF_SERIES = sa.select(points.c.period).where(points.c.series_id == sa.bindparam("series"))
_EARLIER = _OF_SERIES.where(points.c.period < sa.bindparam("first")).order_by(points.c.period.desc())
_NEAREST = sa.select(sa.func.min(_EARLIER.limit(sa.bindparam("most")).subquery().c.period)).scalar_subquery()
_WINDOW = _OF_SERIES.with_only_columns(_joined(*points.c["period", "point", "rows", "standings"])).where(
    points.c.period.between(sa.func.coalesce(_NEAREST, sa.bindparam("first")), sa.bindparam("last"))
)
_OF_ONE = points.update().where(points.c.series_id == sa.bindparam("of"))


class Stored(NamedTuple):
    """A period's value, the rows behind it, and what each rule made of it."""

    period: int
    point: Any
    rows: Any
    standings: dict[str, Standing]


class Window(NamedTuple):
    """As `Stored`, for a row of periods, oldest first."""

    periods: list[int]
    points: list[Any]
    rows: list[Any]
    standings: list[dict[str, Standing]]


def window(
    db: Database, series: str, first: int, last: int, most: int, without: Collection[int], grouped: bool
) -> Window:
    """The points from `first` to `last`, and the `most` nearest before them, but for those `without`."""
    key = short_hash(series)
    with db.reading() as connection:
        bounds = {"first": first, "last": last, "most": most + len(without)}
        cells = iter(loads(f"[{connection.scalar(_WINDOW, {'series': key} | bounds) or ''}]"))
    listed = sorted(row for row in zip(cells, cells, cells, cells, strict=True) if row[0] not in without)
    if long := [row[0] for row in listed if row[1] is None]:
        query = sa.select(*long_points.c["period", "packed"]).filter_by(series_id=key)
        packed = dict(map(tuple, db.rows(query.where(long_points.c.period.between(long[0], long[-1])))))
        # One may have been pruned between the two queries.
        listed = [
            row if row[1] is not None else (row[0], *unpack(packed[row[0]]), row[3])
            for row in listed
            if row[1] is not None or row[0] in packed
        ]
    periods, values, rows, texts = map(list, zip(*listed, strict=True) if listed else [()] * 4)
    standings = [
        _all_sound(each).copy() if isinstance(each, str) else _read_standings(each) for each in texts
    ]
    return Window(periods, list(map(read_groups, values)) if grouped else values, rows, standings)


def sizes(db: Database, monitor: Monitor, since: int = -(2**62)) -> dict[int, int]:
    """The rows that were in scope, by period."""
    query = sa.select(_joined(*points.c["period", "point"])).where(points.c.period >= since)
    text = db.scalar(query.where(points.c.series_id == short_hash(sizes_of(monitor.subject))))
    flat = loads(f"[{text or ''}]")
    return dict(zip(flat[::2], flat[1::2], strict=True))


def was_empty(db: Database, monitor: Monitor) -> bool:
    key = short_hash(sizes_of(monitor.subject))
    return db.first(points.select().filter_by(series_id=key, point="0")) is not None


def write(db: Database, monitor: Monitor, made: Iterable[tuple[Run, Sequence[Point | None]]]) -> None:
    """A run's value replaces its period's unless it is an error, and later periods are then judged again."""
    found: dict[bool, dict[tuple[str, int], Stored]] = {True: {}, False: {}}
    series, changed = list(map(monitor.series, monitor.rules)), dict[str, int]()
    names = [standing_key(rule) if looks_back(rule) else None for rule in monitor.rules]
    for run, kept in made:
        period = stamp(run.period)
        if run.size is not None:
            found[True][sizes_of(monitor.subject), period] = Stored(period, run.size, None, {})
        for key, name, result, point in zip(series, names, run.results, kept, strict=True):
            if point is not None:
                new = Stored(period, point, rows_behind(result, point), {})
                stored = found[result.status is not Status.ERROR].setdefault((key, period), new)
                if name:
                    stored.standings[name] = standing_of(result)
                    changed.setdefault(key, period + 1)
    unsettle(db, changed)
    for overwrite, rows in found.items():
        both = [_rows(key, stored) for (key, _), stored in rows.items()]
        db.upsert(points, [row for row, _ in both], overwrite)
        db.upsert(long_points, [row for _, row in both if row["packed"]], overwrite)


def settle(db: Database, series: str, standings: Mapping[int, dict[str, Standing]]) -> None:
    key = short_hash(series)
    rows = [{"of": key, "at": at, "standings": _standings_text(each)} for at, each in standings.items()]
    db.write(_OF_ONE.where(points.c.period == sa.bindparam("at")), rows)


def unsettle(db: Database, since: Mapping[str, int]) -> None:
    """Forget what the rules made of each series' periods from that one on."""
    if rows := [{"of": short_hash(series), "at": at, "standings": None} for series, at in since.items()]:
        later = _OF_ONE.where(points.c.period >= sa.bindparam("at"), points.c.standings.is_not(None))
        db.write(later, rows)


def marks_of(db: Database, monitor: str) -> Sequence[Row]:
    return db.rows(marks.select().filter_by(monitor=monitor).order_by("period"))


def mark(db: Database, values: dict[str, Any], periods: list[int]) -> None:
    db.upsert(marks, [values | {"period": period} for period in periods])


def unmark(db: Database, key: dict[str, str], periods: list[int]) -> int:
    return db.write(marks.delete().filter_by(**key).where(marks.c.period.in_(periods)))


def sizes_of(subject: str) -> str:
    """The series of the rows that were in scope."""
    return subject + "rows"


def _rows(series: str, stored: Stored) -> tuple[dict[str, Any], dict[str, Any]]:
    """For the points, and for the long points."""
    key = {"series_id": short_hash(series), "period": stored.period}
    behind = None if stored.rows is None else dumps(stored.rows)
    point, rows, packed = point_cells(point_text(stored.point), behind)
    standings = _standings_text(stored.standings)
    return key | {"point": point, "rows": rows, "standings": standings}, key | {"packed": packed}


def _standings_text(standings: dict[str, Standing]) -> str | None:
    """By rule, 0 for a sound period, or else the groups set aside and those that took a new level.

    Most periods are sound for all, and are only the rules' keys in one text, which is quicker to read.
    """
    if standings and all(each == SOUND for each in standings.values()):
        return dumps(" ".join(standings))
    listed = {
        name: 0 if each == SOUND else [[*each.aside], [*each.new_levels]] for name, each in standings.items()
    }
    return dumps(listed) if listed else None


@lru_cache(maxsize=1024)
def _all_sound(names: str) -> dict[str, Standing]:
    return dict.fromkeys(names.split(), SOUND)


def _read_standings(listed: dict[str, Any] | None) -> dict[str, Standing]:
    return {
        name: Standing(*(frozenset(map(tuple, keys)) for keys in each)) if each else SOUND
        for name, each in (listed or {}).items()
    }
