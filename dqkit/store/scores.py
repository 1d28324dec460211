"""How checks came out, counted in the database so that a long history is never read whole."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dqkit.checks.history import FAILED
from dqkit.store import encoding
from dqkit.store.database import Database, Row
from dqkit.store.tables import failures, incidents, outcomes, results, rules, runs, slots

_REAL = runs.c.kind != "test"


def last_run(db: Database, until: datetime) -> Any:
    return db.scalar(sa.select(sa.func.max(runs.c.at)).where(_REAL, runs.c.at <= until))


def stamp(db: Database) -> object:
    """Changes with each run, and whenever an incident opens, grows or changes its state."""
    newest = [db.scalar(sa.select(sa.func.max(table.c.id))) for table in (runs, incidents, failures)]
    unresolved = sa.select(*incidents.c["id", "state", "owner"]).where(incidents.c.state != "resolved")
    return newest, sorted(db.rows(unresolved))


def counts(db: Database, bounds: Sequence[datetime], by_rule: bool) -> Sequence[Row]:
    """`passed` and `failed` by `monitor`, `rule` and `bucket`, the place among `bounds`.

    Only the last run of each of a monitor's periods counts.
    """
    within = (_REAL, runs.c.at >= bounds[0], runs.c.at < bounds[-1])
    last = sa.select(sa.func.max(runs.c.id)).where(*within).group_by(runs.c.monitor, runs.c.period)
    bucket = sa.case(*((runs.c.at < end, place) for place, end in enumerate(bounds[1:]))).label("bucket")
    tallies = (
        sa.func.count().filter(results.c.status.in_(statuses)).label(name)
        for name, statuses in (("passed", ["passed"]), ("failed", FAILED))
    )
    rule = [slots.c.rule] if by_rule else []
    # Counting run by run follows the order of the keys, and so needs no sorting of the results.
    each = sa.select(runs.c.monitor, bucket, *rule, *tallies).select_from(outcomes).where(runs.c.id.in_(last))
    of_runs = each.group_by(runs.c.id, *rule).subquery()
    keys = [column for column in of_runs.c if column.name not in ("passed", "failed")]
    sums = (sa.func.sum(of_runs.c[name]).label(name) for name in ("passed", "failed"))
    return db.rows(sa.select(*keys, *sums).group_by(*keys))


def dimensions(db: Database) -> dict[str, str]:
    """Of each rule on record, by its id."""
    return {
        row.id: encoding.stored_rule(row.definition, row.label).quality_dimension
        for row in db.rows(rules.select())
    }
