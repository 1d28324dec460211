"""Runs: writing them, finding them, and reading them back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl
import sqlalchemy as sa

from dqkit.checks.history import FAILED
from dqkit.checks.history.timeline import Point
from dqkit.checks.policy import Policy
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Unit
from dqkit.core.periods import stamp, zone
from dqkit.monitors import Monitor, Run
from dqkit.rules.base import Rule
from dqkit.store import encoding, points
from dqkit.store.database import Database, Row
from dqkit.store.encoding import rule_id
from dqkit.store.results import Cells, Writer, of_run
from dqkit.store.tables import TIME, outcomes, results, rules, runs, slots

_COLUMNS: dict[str, Any] = {
    "run_id": pl.String, "monitor": pl.String, "period": pl.Int64, "partition": pl.String,
    "status": pl.String, "blocked": pl.Boolean, "rules": pl.Int64, "failed": pl.Int64, "kind": pl.String,
    "at": TIME, "started": TIME, "seconds": pl.Float64, "table_name": pl.String, "owner": pl.String,
    "task": pl.String, "timezone": pl.String,
}  # fmt: skip
_OWN_RESULTS = slots.c.layout == runs.c.layout, results.c.slot == slots.c.id, results.c.run == runs.c.id
_MEASURED = (runs.c.status != "error") | sa.exists().where(*_OWN_RESULTS, results.c.value.is_not(None))
_INSERT = runs.insert().returning(runs.c.id)
_LATEST_FIRST = (runs.c.period.desc(), runs.c.id.desc())


class Recorder:
    """Writes runs of one monitor, which all have the monitor's rules in its order."""

    def __init__(self, db: Database, monitor: Monitor) -> None:
        self._db, self._monitor = db, monitor
        self._series = [monitor.series(rule) for rule in monitor.rules]
        self._rules: dict[tuple[int, Unit], dict[str, str]] = {}

    def write(self, made: Sequence[tuple[Run, Sequence[Point | None]]]) -> None:
        with self._db.transaction() as connection:
            writer = Writer(connection)
            for run, _ in made:
                ids = (self._rule_id(position, result.rule) for position, result in enumerate(run.results))
                layout = writer.layout(tuple(zip(self._series, ids, strict=True)))
                number = connection.execute(_INSERT, self._run_row(run) | {"layout": layout}).scalar_one()
                writer.add(number, layout, list(map(_cells, run.results)), _held(run))
            writer.flush()
            self._db.upsert(rules, list(self._rules.values()), overwrite=False)
            points.write(self._db, self._monitor, [each for each in made if each[0].kind != "test"])

    def _rule_id(self, position: int, judged: Rule) -> str:
        """The monitor's rule is stored, unless it learned its unit only by measuring."""
        if (key := (position, judged.unit)) not in self._rules:
            own = self._monitor.rules[position]
            text = encoding.rule_text(own if own.unit is judged.unit else judged)
            self._rules[key] = {
                "id": rule_id(text),
                "label": encoding.storable(own.label),
                "definition": text,
            }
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


def find(db: Database, run: str | Run) -> Row:
    if (row := db.first(runs.select().filter_by(run_id=id_of(run)))) is None:
        raise DefinitionError(f"There is no run {id_of(run)!r}. ws.runs() lists them.")
    return row


def partition_of(db: Database, run_id: str | None) -> Any:
    return db.scalar(sa.select(runs.c.partition).filter_by(run_id=run_id))


def read(db: Database, run_id: str | Run) -> Run:
    run = find(db, run_id)
    local = zone(run.timezone)
    found, held = of_run(db, run, local)
    return Run(
        found,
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
        notes=tuple(held.get("notes", ())),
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
            yield sa.exists().where(*_OWN_RESULTS, slots.c.rule.in_(named), *own_status)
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


def statuses(db: Database, monitor: str, first: int, last: int) -> tuple[list[Row], list[Row]]:
    """The last run of each of these periods, in order, and the rules that failed in those runs."""
    chosen = runs.c.monitor == monitor, runs.c.kind != "test", runs.c.period.between(first, last)
    made = sa.select(*runs.c["id", "period", "status"]).where(*chosen).order_by(runs.c.period, runs.c.id)
    failed = sa.select(runs.c.id, rules.c.label, results.c.status).where(*chosen, runs.c.failed > 0)
    failed = failed.select_from(outcomes.join(rules, rules.c.id == slots.c.rule))
    with db.reading() as connection:
        standing = {row.period: row for row in connection.execute(made)}
        ids = {row.id for row in standing.values()}
        found = connection.execute(failed.where(results.c.status.in_(FAILED)))
        return list(standing.values()), [row for row in found if row.id in ids]


def last_of_period(db: Database, monitor: str, period: int) -> Row | None:
    """When its last real run `started`, and whether that `measured` anything."""
    query: Any = sa.select(runs.c.started, _MEASURED.label("measured"))
    return db.first(query.filter_by(monitor=monitor, period=period, kind="run").order_by(runs.c.id.desc()))


def checked_periods(db: Database, monitor: str, first: int, last: int) -> set[int]:
    """Those with a backfill, or with a run that measured anything."""
    query = sa.select(runs.c.period).where(runs.c.monitor == monitor, runs.c.period.between(first, last))
    checked = (runs.c.kind == "backfill") | ((runs.c.kind == "run") & _MEASURED)
    return {row.period for row in db.rows(query.where(checked))}


def first_use(db: Database, monitor: str) -> Any:
    """The earliest time that it was run for, or at which it was backfilled."""
    used = sa.case((runs.c.kind == "run", runs.c.at), (runs.c.kind == "backfill", runs.c.started))
    return db.scalar(sa.select(sa.func.min(used)).where(runs.c.monitor == monitor))


def last_starts(db: Database, monitor: str, most: int) -> Sequence[Row]:
    query = sa.select(*runs.c["at", "started"]).filter_by(monitor=monitor, kind="run")
    return db.rows(query.order_by(runs.c.id.desc()).limit(most))


def id_of(run: str | Run) -> str:
    return run.run_id if isinstance(run, Run) else str(run)


def _cells(result: Result) -> Cells:
    low, expected, high = (
        None if end is None else float(end) for end in (result.low, result.expected, result.high)
    )
    value = encoding.number_text(result.value)
    return Cells(result.status.value, value, low, expected, high, encoding.detail_of(result))


def _held(run: Run) -> dict[str, Any]:
    queries = [each.query for each in run.results]
    said = {"log": run.log, "remarks": run.remarks, "notes": run.notes}
    return {"policy": run.policy.to_data(), "queries": queries, **said}


def _frame(rows: Iterable[Any]) -> pl.DataFrame:
    """Times are in the runs' zone if they share one, and otherwise in UTC."""
    frame = pl.DataFrame(list(map(tuple, rows)), _COLUMNS, orient="row").rename({"table_name": "table"})
    frame = frame.with_columns((pl.col("period") * 1_000_000).cast(TIME))
    zones = frame["timezone"].unique()
    return frame.with_columns(pl.col(TIME).dt.convert_time_zone(zones[0] if len(zones) == 1 else "UTC"))
