"""What runs came to, stored so that a year of them stays small.

Numbers and statuses are narrow rows, which charts read. Messages and the log are packed together for each
run, and a rule's groups on their own. The list of rules and the queries are stored once, for many runs.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple
from zoneinfo import ZoneInfo

import polars as pl
import sqlalchemy as sa

from dqkit.checks.result import Result
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.store import encoding
from dqkit.store.encoding import dumps, loads, pack, unpack
from dqkit.store.tables import STATUSES, groups, logs, queries, results, rules, runs, slots

if TYPE_CHECKING:  # The database's migration imports this module.
    from dqkit.store.database import Database, Row

_RESULT: dict[str, Any] = {
    "slot": pl.Int64, "run": pl.Int64, "status": pl.String, "value": pl.String,
    "low": pl.Float64, "expected": pl.Float64, "high": pl.Float64,
}  # fmt: skip
_SLOT: dict[str, Any] = {"id": pl.Int64, "series": pl.String, "position": pl.Int64, "rule": pl.String}
_RUN: dict[str, Any] = {
    "id": pl.Int64, "period": pl.Int64, "partition": pl.String, "run_id": pl.String, "kind": pl.String,
}  # fmt: skip
_WITH_GROUPS = sa.select(results, groups.c.packed.label("groups")).select_from(
    results.outerjoin(groups, (groups.c.slot == results.c.slot) & (groups.c.run == results.c.run))
)
_AT_ONCE, _GROUPED_AT_ONCE = 500, 50
_LAYOUTS_TRIED = 5
_DIGITS = re.compile("([0-9]+)")
Layout = tuple[tuple[str, str], ...]
"""Each rule's series and id."""


class Cells(NamedTuple):
    """A result as it is stored."""

    status: str
    value: str | None
    low: float | None
    expected: float | None
    high: float | None
    detail: dict[str, Any]


class Writer:
    """Serves one transaction. `flush` writes what was added."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._layouts: dict[Layout, int] = {}
        self._queries: dict[int, list[str]] = {}
        self._rows: dict[sa.Table, list[dict[str, Any]]] = {results: [], groups: [], logs: []}

    def layout(self, listed: Layout) -> int:
        """Its number, which is also that of its first slot. The other slots follow."""
        if listed not in self._layouts:
            self._layouts[listed] = self._stored_layout(listed) or self._new_layout(listed)
        return self._layouts[listed]

    def add(self, run: int, layout: int, cells: Sequence[Cells], held: dict[str, Any]) -> None:
        """`held` has the run's policy, queries, log and remarks."""
        for slot, (status, value, low, expected, high, detail) in enumerate(cells, layout):
            key = {"slot": slot, "run": run}
            numbers = {"value": value, "low": low, "expected": expected, "high": high}
            self._rows[results].append(key | numbers | {"status": status})
            if by_group := detail.pop("groups", None):
                self._rows[groups].append(key | {"packed": encoding.pack_groups(*by_group)})
        shared, digits = self._share(dumps([held.pop("policy"), held.pop("queries")]))
        packed = pack(dumps(held | {"digits": digits, "details": [each.detail for each in cells]}))
        self._rows[logs].append({"run": run, "queries": shared, "packed": packed})

    def flush(self) -> None:
        for table, rows in self._rows.items():
            if rows:
                self._connection.execute(table.insert(), rows)
                rows.clear()

    def _stored_layout(self, listed: Layout) -> int | None:
        series, rule = listed[0]
        alike = sa.select(slots.c.layout).filter_by(series=series, rule=rule, position=0)
        latest = alike.order_by(slots.c.layout.desc()).limit(_LAYOUTS_TRIED).scalar_subquery()
        found = self._connection.execute(
            slots.select().where(slots.c.layout.in_(latest)).order_by("id")
        ).all()
        for layout, rows in groupby(found, lambda row: row.layout):
            if tuple((row.series, row.rule) for row in rows) == listed:
                return int(layout)
        return None

    def _new_layout(self, listed: Layout) -> int:
        layout = (self._connection.scalar(sa.select(sa.func.max(slots.c.id))) or 0) + 1
        rows = [
            {"id": layout + position, "layout": layout, "position": position, "series": series, "rule": rule}
            for position, (series, rule) in enumerate(listed)
        ]
        self._connection.execute(slots.insert(), rows)
        return layout

    def _share(self, text: str) -> tuple[int, str]:
        """Runs' queries differ in their dates, so the first is kept, and of others the changed digits."""
        parts = _DIGITS.split(text)
        key, digits = encoding.short_hash("0".join(parts[::2])), parts[1::2]
        if key not in self._queries:
            stored = self._connection.scalar(sa.select(queries.c.packed).filter_by(id=key))
            if stored is None:
                self._connection.execute(queries.insert(), {"id": key, "packed": pack(dumps(text))})
            self._queries[key] = digits if stored is None else _DIGITS.findall(unpack(stored))
        changed = ("" if new == old else new for new, old in zip(digits, self._queries[key], strict=True))
        return key, " ".join(changed).rstrip()


def of_run(db: "Database", run: "Row", zone: ZoneInfo) -> tuple[list[Result], dict[str, Any]]:
    """Its results, and what else `Writer.add` was given."""
    both = sa.select(logs.c.packed, queries.c.packed).join(queries, queries.c.id == logs.c.queries)
    query = _WITH_GROUPS.join(slots, slots.c.id == results.c.slot).join(rules, rules.c.id == slots.c.rule)
    query = query.add_columns(*rules.c["definition", "label"]).order_by(slots.c.id)
    with db.reading() as connection:
        held, shared = map(unpack, connection.execute(both.where(logs.c.run == run.id)).one())
        rows = connection.execute(query.where(slots.c.layout == run.layout, results.c.run == run.id)).all()
    parts = _DIGITS.split(shared)
    for at, digits in enumerate(held["digits"].split(" ")):
        if digits:
            parts[2 * at + 1] = digits
    held["policy"], texts = loads("".join(parts))
    return [
        encoding.read_result(encoding.stored_rule(row.definition, row.label), row, detail, zone, text)
        for row, detail, text in zip(rows, held["details"], texts, strict=True)
    ], held


def records(db: "Database", monitor: str, series: Collection[str], span: tuple[int, int]) -> pl.DataFrame:
    """The numbers and statuses of those series in these periods, each with its run and rule."""
    in_span = sa.select(*runs.c[tuple(_RUN)]).where(runs.c.monitor == monitor, runs.c.period.between(*span))
    named = sa.select(*slots.c[tuple(_SLOT)]).where(slots.c.series.in_(series))
    with db.reading() as connection:
        # Runs are read first, so that each one's results are there whatever is being recorded meanwhile.
        made, places = _frame(connection, in_span, _RUN), _frame(connection, named, _SLOT)
        among = results.c.run.between(made["id"].min() or 0, made["id"].max() or 0)
        query = results.select().where(results.c.slot.in_(named.with_only_columns(slots.c.id)), among)
        found = _frame(connection, query, _RESULT).with_columns(pl.col("status").replace(STATUSES))
    return found.join(made, left_on="run", right_on="id").join(places, left_on="slot", right_on="id")


def behind(
    db: "Database", rule: Rule, zone: ZoneInfo, records: pl.DataFrame, rows: Sequence[int]
) -> Iterator[Result]:
    """The whole result behind each of those rows of the records, read a few at a time."""
    query = _WITH_GROUPS.add_columns(logs.c.packed).join(logs, logs.c.run == results.c.run)
    for some in records[list(rows)].iter_slices(_GROUPED_AT_ONCE if rule.by else _AT_ONCE) if rows else ():
        wanted = (results.c[name].in_(some[name].unique().to_list()) for name in ("slot", "run"))
        found = {(row.slot, row.run): row for row in db.rows(query.where(*wanted))}
        for slot, run, position, status in some.select("slot", "run", "position", "status").iter_rows():
            if row := found.get((slot, run)):
                yield encoding.read_result(rule, row, unpack(row.packed)["details"][position], zone)
            else:
                yield Result(rule, Status(status), "This run has been pruned.")


def _frame(connection: sa.Connection, query: sa.Select[Any], schema: dict[str, Any]) -> pl.DataFrame:
    """From the driver's own rows, which take half the time."""
    with connection.execute(query) as found:
        return pl.DataFrame(found.cursor.fetchall(), schema, orient="row")
