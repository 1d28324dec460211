"""The migration from a wide row for each result to the compact tables, by way of `results.Writer`."""

from itertools import groupby
from pathlib import Path

import sqlalchemy as sa

from dqkit.store import tables
from dqkit.store.encoding import loads, point_cells, short_hash, unpack
from dqkit.store.results import Cells, Writer

_RUNS_AT_ONCE, _POINTS_AT_ONCE = 100, 2_000


def compact(connection: sa.Connection, folder: Path) -> None:
    old = {}
    for name in ("results", "logs", "points"):
        connection.exec_driver_sql(f"ALTER TABLE dq_{name} RENAME TO dq_wide_{name}")
        old[name] = sa.Table(f"dq_wide_{name}", sa.MetaData(), autoload_with=connection)
    connection.exec_driver_sql("ALTER TABLE dq_runs ADD COLUMN layout BIGINT NOT NULL DEFAULT 0")
    for name in ("slots", "results", "groups", "logs", "queries", "points", "long_points"):
        getattr(tables, name).create(connection)
    _copy_results(connection, old["results"], old["logs"])
    _copy_points(connection, old["points"])
    for table in old.values():
        table.drop(connection)


def _copy_results(connection: sa.Connection, results: sa.Table, logs: sa.Table) -> None:
    writer, numbers = Writer(connection), connection.scalars(sa.select(logs.c.run).order_by("run")).all()
    set_layout = sa.text("UPDATE dq_runs SET layout = :layout WHERE id = :run")
    for start in range(0, len(numbers), _RUNS_AT_ONCE):
        some, layouts = numbers[start : start + _RUNS_AT_ONCE], []
        packed = dict(
            map(tuple, connection.execute(logs.select().where(logs.c.run.between(some[0], some[-1]))))
        )
        wide = results.select().where(results.c.run.between(some[0], some[-1])).order_by("run", "position")
        for run, found in groupby(connection.execute(wide).all(), lambda row: row.run):
            rows = list(found)
            layout = writer.layout(tuple((row.series, row.rule) for row in rows))
            cells = [
                Cells(r.status, r.value, _float(r.low), _float(r.expected), _float(r.high), loads(r.detail))
                for r in rows
            ]
            writer.add(run, layout, cells, unpack(packed[run]))
            layouts.append({"run": run, "layout": layout})
        writer.flush()
        connection.execute(set_layout, layouts)


def _copy_points(connection: sa.Connection, points: sa.Table) -> None:
    for series in sorted(connection.scalars(sa.select(points.c.series).distinct()), key=short_hash):
        query = points.select().filter_by(series=series).order_by("period").limit(_POINTS_AT_ONCE)
        last, series_id = -(2**62), short_hash(series)
        while found := connection.execute(query.where(points.c.period > last)).all():
            short, long, last = [], [], found[-1].period
            for row in found:
                key = {"series_id": series_id, "period": row.period}
                point, rows, packed = point_cells(row.point, row.rows)
                short.append(key | {"point": point, "rows": rows, "standings": row.standings})
                long += [key | {"packed": packed}] if packed else []
            connection.execute(tables.points.insert(), short)
            if long:
                connection.execute(tables.long_points.insert(), long)


def _float(text: str | None) -> float | None:
    return None if text is None else float(text.removesuffix("d"))
