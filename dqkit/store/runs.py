"""Runs, with their results and logs: writing them, finding them, and reading them back."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl
import sqlalchemy as sa

from dqkit.checks.history.timeline import Point, stamp
from dqkit.checks.policy import Policy
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Unit
from dqkit.core.periods import zone
from dqkit.monitors import Monitor, Run
from dqkit.rules.base import Rule
from dqkit.store import encoding, points
from dqkit.store.database import Database, Row
from dqkit.store.encoding import joined, rule_id
from dqkit.store.tables import TIME, logs, results, rules, runs

_COLUMNS: dict[str, Any] = {
    "run_id": pl.String, "monitor": pl.String, "period": pl.Int64, "partition": pl.String,
    "status": pl.String, "blocked": pl.Boolean, "rules": pl.Int64, "failed": pl.Int64, "kind": pl.String,
    "at": TIME, "started": TIME, "seconds": pl.Float64, "table_name": pl.String, "owner": pl.String,
    "task": pl.String, "timezone": pl.String,
}  # fmt: skip
_RESULT: dict[str, Any] = {
    "period": pl.Int64, "run": pl.Int64, "position": pl.Int64, "rule": pl.String, "value": pl.String,
    "status": pl.String, "low": pl.Float64, "expected": pl.Float64, "high": pl.Float64,
}  # fmt: skip
_RUN: dict[str, Any] = {"id": pl.Int64, "partition": pl.String, "run_id": pl.String, "kind": pl.String}
_LATEST_FIRST = (runs.c.period.desc(), runs.c.id.desc())


class Recorder:
    """Writes runs of one monitor, which all have the monitor's rules in its order."""

    def __init__(self, db: Database, monitor: Monitor) -> None:
        self._db, self._monitor = db, monitor
        self._series = [monitor.series(rule) for rule in monitor.rules]
        self._rules: dict[tuple[int, Unit], dict[str, str]] = {}

    def write(self, made: Sequence[tuple[Run, Sequence[Point | None]]]) -> None:
        with self._db.transaction() as connection:
            self._write(connection, made)

    def _write(self, connection: sa.Connection, made: Sequence[tuple[Run, Sequence[Point | None]]]) -> None:
        result_rows, log_rows = [], []
        for run, _ in made:
            number = connection.execute(runs.insert().returning(runs.c.id), self._run_row(run)).scalar_one()
            result_rows += self._result_rows(run, number)
            log_rows.append({"run": number, "packed": _packed(run)})
        self._db.upsert(rules, list(self._rules.values()), overwrite=False)
        connection.execute(results.insert(), result_rows)
        connection.execute(logs.insert(), log_rows)
        points.write(self._db, self._monitor, [each for each in made if each[0].kind != "test"])

    def _rule_id(self, position: int, judged: Rule) -> str:
        """The monitor's rule is stored, unless it learned its unit only by measuring."""
        if (key := (position, judged.unit)) not in self._rules:
            own = self._monitor.rules[position]
            text = encoding.rule_text(own if own.unit is judged.unit else judged)
            self._rules[key] = {"id": rule_id(text), "label": _storable(own.label), "definition": text}
        return self._rules[key]["id"]

    def _run_row(self, run: Run) -> dict[str, Any]:
        return {
            "run_id": run.run_id,
            "monitor": run.monitor,
            "kind": run.kind,
            "at": run.at,
            "period": stamp(run.period),
            "timezone": self._monitor.zone.key,
            "table_name": run.table,
            "partition": run.partition,
            "owner": self._monitor.owner,
            "task": run.task,
            "started": run.started,
            "seconds": run.seconds,
            "status": run.status.value,
            "blocked": run.blocked,
            "rules": len(run.results),
            "failed": sum(result.status.failed for result in run.results),
        }

    def _result_rows(self, run: Run, number: int) -> list[dict[str, Any]]:
        period = stamp(run.period)
        return [
            {
                "series": self._series[position],
                "period": period,
                "run": number,
                "position": position,
                "rule": self._rule_id(position, result.rule),
                "status": result.status.value,
                "value": encoding.number_text(result.value),
                "low": encoding.number_text(result.low),
                "expected": encoding.number_text(result.expected),
                "high": encoding.number_text(result.high),
                "detail": encoding.detail_text(result),
            }
            for position, result in enumerate(run.results)
        ]


def find(db: Database, run: str | Run) -> Row:
    if (row := db.first(runs.select().filter_by(run_id=id_of(run)))) is None:
        raise DefinitionError(f"There is no run {id_of(run)!r}. ws.runs() lists them.")
    return row


def read(db: Database, run_id: str | Run) -> Run:
    run = find(db, run_id)
    held = json.loads(zlib.decompress(db.scalar(sa.select(logs.c.packed).filter_by(run=run.id))))
    query = sa.select(results, rules.c.definition, rules.c.label).join(rules, rules.c.id == results.c.rule)
    rows = db.rows(query.where(results.c.run == run.id).order_by("position"))
    local = zone(run.timezone)
    return Run(
        [
            encoding.read_result(
                encoding.stored_rule(r.definition, r.label), r, local, held["queries"][r.position]
            )
            for r in rows
        ],
        run.table_name,
        run.at.astimezone(local),
        run.partition,
        Policy.from_data(held["policy"]),
        run.seconds,
        monitor=run.monitor,
        run_id=run.run_id,
        period=datetime.fromtimestamp(run.period, local),
        started=run.started.astimezone(local),
        kind=run.kind,
        task=run.task,
        log=held["log"],
        remarks=tuple(held.get("remarks", ())),
    )


@dataclass(frozen=True)
class Filter:
    """`among` gives the values that columns may have. `table` and `rule` are parts of names."""

    among: dict[str, list[str]]
    blocked: bool | None
    table: str | None
    rule: str | None
    first: datetime | None
    last: datetime | None

    def conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        among = dict(self.among)
        if self.rule:
            # With a rule, the status asked for is that rule's.
            own_status = [results.c.status.in_(among.pop("status"))] if "status" in among else []
            named = sa.select(rules.c.id).where(rules.c.label.icontains(self.rule, autoescape=True))
            yield sa.exists().where(results.c.run == runs.c.id, results.c.rule.in_(named), *own_status)
        yield from (runs.c[name].in_(values) for name, values in among.items())
        if self.blocked is not None:
            yield runs.c.blocked == self.blocked
        if self.table:
            yield runs.c.table_name.icontains(self.table, autoescape=True)
        if self.first:
            yield runs.c.at >= self.first
        if self.last:
            yield runs.c.at <= self.last


def listed(db: Database, chosen: Filter, limit: int | None, offset: int) -> pl.DataFrame:
    query = sa.select(*runs.c[tuple(_COLUMNS)]).where(*chosen.conditions())
    return _frame(db.rows(query.order_by(runs.c.id.desc()).limit(limit).offset(offset)))


def count(db: Database, chosen: Filter) -> int:
    return int(db.scalar(sa.select(sa.func.count()).select_from(runs).where(*chosen.conditions())))


def latest(db: Database, monitors: Iterable[str], now: datetime) -> pl.DataFrame:
    """For each monitor that has run, the last run of its latest period."""
    query = sa.select(*runs.c[tuple(_COLUMNS)]).where(runs.c.monitor == sa.bindparam("name"))
    query = query.where(runs.c.kind != "test").order_by(*_LATEST_FIRST).limit(1)
    # A run for a mistyped year must not stand as the latest from then on.
    begun = query.where(runs.c.period <= stamp(now + timedelta(days=1)))
    with db.reading() as connection:
        found = (
            connection.execute(begun, {"name": name}).first()
            or connection.execute(query, {"name": name}).first()
            for name in monitors
        )
        return _frame(filter(None, found))


def last_timezone(db: Database, monitor: str) -> Any:
    used = sa.select(runs.c.timezone).filter_by(monitor=monitor).where(runs.c.kind != "test")
    return db.scalar(used.order_by(*_LATEST_FIRST))


def in_periods(db: Database, monitor: str, first: int, last: int) -> Sequence[Row]:
    """The runs and backfills of these periods, in order."""
    query = sa.select(*runs.c["run_id", "period", "started"]).filter_by(monitor=monitor)
    query = query.where(runs.c.kind != "test", runs.c.period.between(first, last))
    return db.rows(query.order_by(runs.c.period, runs.c.id))


def last_starts(db: Database, monitor: str, most: int) -> Sequence[Row]:
    query = sa.select(*runs.c["at", "started"]).filter_by(monitor=monitor, kind="run")
    return db.rows(query.order_by(runs.c.id.desc()).limit(most))


def records(db: Database, monitor: str, series: set[str], span: tuple[int, int]) -> dict[str, pl.DataFrame]:
    """Each series' results in these periods, joined to their runs."""
    with db.reading() as connection:
        # Results are read first, so that each one's run is there whatever is being recorded meanwhile.
        stored = {each: _results_of(connection, each, span) for each in series}
        made = _runs_of(connection, monitor, span)
    return {each: found.join(made, left_on="run", right_on="id") for each, found in stored.items()}


def full_results(db: Database, monitor: Monitor, rule: Rule, records: pl.DataFrame) -> list[Result]:
    """The whole result behind each of those records."""
    if records.is_empty():
        return []
    span = results.c.period.between(records["period"][0], records["period"][-1])
    rows = db.rows(results.select().where(results.c.series == monitor.series(rule), span))
    found = {(row.run, row.position): row for row in rows}
    keys = records.select("run", "position").iter_rows()
    return [encoding.read_result(rule, found[key], monitor.zone) for key in keys]


def id_of(run: str | Run) -> str:
    return run.run_id if isinstance(run, Run) else str(run)


def _packed(run: Run) -> bytes:
    held = {"policy": run.policy.to_data(), "log": run.log, "queries": [each.query for each in run.results]}
    return zlib.compress(json.dumps(held | {"remarks": run.remarks}).encode())


def _storable(text: str) -> str:
    """PostgreSQL's text cannot hold a NUL."""
    return text.replace("\0", "\ufffd")


def _results_of(connection: sa.Connection, series: str, span: tuple[int, int]) -> pl.DataFrame:
    query = sa.select(joined(results.c[tuple(_RESULT)], "\n"))
    text = connection.scalar(query.where(results.c.series == series, results.c.period.between(*span)))
    return (
        pl.read_csv(text.encode(), has_header=False, schema=_RESULT) if text else pl.DataFrame(schema=_RESULT)
    )


def _runs_of(connection: sa.Connection, monitor: str, span: tuple[int, int]) -> pl.DataFrame:
    query = sa.select(*runs.c[tuple(_RUN)]).where(runs.c.monitor == monitor, runs.c.period.between(*span))
    # A partition is users' text, so these come as rows: the driver's own, which take half the time.
    with connection.execute(query) as found:
        return pl.DataFrame(found.cursor.fetchall(), _RUN, orient="row")


def _frame(rows: Iterable[Any]) -> pl.DataFrame:
    """Times are in the runs' zone if they share one, and otherwise in UTC."""
    frame = pl.DataFrame(list(map(tuple, rows)), _COLUMNS, orient="row").rename({"table_name": "table"})
    frame = frame.with_columns((pl.col("period") * 1_000_000).cast(TIME))
    zones = frame["timezone"].unique()
    return frame.with_columns(pl.col(TIME).dt.convert_time_zone(zones[0] if len(zones) == 1 else "UTC"))
