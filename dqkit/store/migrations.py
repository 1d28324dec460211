"""Numbered steps from each version of the history database to the next.

All that are due run in one transaction under the write lock, so a process that is killed changes nothing.
`tables` describes only the latest version. Steps create new tables from it, so a later step that changes
one of those must leave them a copy.
"""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sa

from dqkit.core.errors import DefinitionError
from dqkit.rules.base import as_rule
from dqkit.store.compacting import compact
from dqkit.store.migrating_incidents import gather_incidents
from dqkit.store.renaming import Mover
from dqkit.store.tables import claims, metadata, versions


def _tell_tables_apart(connection: sa.Connection, folder: Path) -> None:
    """Keys gain a monitor's database and sheet, and lose the login and timeout of a rule's other table."""
    mover = Mover(connection)
    runs, results, rules = (mover.tables[name] for name in ("dq_runs", "dq_results", "dq_rules"))
    metrics = {}
    naming = sa.select(results.c.series, rules.c.definition).join(rules, rules.c.id == results.c.rule)
    naming = naming.where(rules.c.definition.contains('"connection"'))
    # Where two series become one, the later to be run goes last and so has the last word.
    naming = naming.group_by(*naming.selected_columns).order_by(sa.func.max(results.c.run))
    for row in connection.execute(naming).all():
        with suppress(DefinitionError):
            metrics[row.series[16:]] = key = as_rule(json.loads(row.definition)).metric_key
            mover.move("series", row.series, row.series[:16] + key)
    for old, new in metrics.items():
        mover.move("metric", old, new)
    mover.alerts(
        lambda row: {
            "problems": [re.sub(r"\w+$", lambda m: metrics.get(m[0], m[0]), each) for each in row.problems]
        },
        "problems",
    )
    files = {unquote(path.stem): path for path in folder.glob("monitors/*.yaml")}
    for name in connection.scalars(sa.select(runs.c.monitor).distinct()).all():
        text = files[name].read_text("utf-8-sig", "replace") if name in files else ""
        for each in mover.versions(name, text):
            table = each.table and each.table_label.rstrip("/")
            subject = [name, each.source, table, each.scope, each.every, each.zone.key]
            mover.move_subject(hashlib.sha256(ascii(subject).encode()).hexdigest()[:16], each.subject)


def _keep_rows_and_standings(connection: sa.Connection, folder: Path) -> None:
    """Points gain the rows behind them, and which rules found them critical. Runs work out the latter."""
    for column in ("rows", "standings"):
        connection.exec_driver_sql(f'ALTER TABLE dq_points ADD COLUMN "{column}" TEXT')


def _make_claims(connection: sa.Connection, folder: Path) -> None:
    """Version 6 gave them more columns. A claim lasts only as long as its batch, so none is copied."""
    claims.drop(connection, checkfirst=True)
    claims.create(connection)


STEPS: dict[int, Callable[[sa.Connection, Path], None]] = {
    2: _tell_tables_apart,
    3: _keep_rows_and_standings,
    4: gather_incidents,
    5: compact,
    6: _make_claims,
    7: _make_claims,
}
"""By the version that each leads to. A step is also given the workspace's folder."""


def latest_version() -> int:
    return max(STEPS, default=1)


def stored_version(connection: sa.Connection) -> int | None:
    """None for an empty database."""
    exists = sa.inspect(connection).has_table(versions.name)
    return connection.scalar(sa.select(versions.c.version)) if exists else None


def migrate(connection: sa.Connection, version: int | None, folder: Path) -> None:
    if version is None:
        metadata.create_all(connection)
    for number in range((version or latest_version()) + 1, latest_version() + 1):
        STEPS[number](connection, folder)
    connection.execute(versions.delete())
    connection.execute(versions.insert().values(version=latest_version()))
