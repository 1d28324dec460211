"""Taking a workspace's history along when it moves from SQLite to PostgreSQL."""

from collections.abc import Iterable
from pathlib import Path

import sqlalchemy as sa

from dqkit.store.database import Database
from dqkit.store.tables import metadata, runs, task_runs, versions

_AT_ONCE = 1_000
_RUNS = (runs, task_runs)


def move_to_server(file: Path, server: Database) -> bool:
    """Copy all in one transaction, and set the file aside. False if both have runs, and nothing was done."""
    local = Database(file, file.parent)
    with server.transaction() as target:
        if not file.exists():
            return True  # Another process has just moved it.
        with local.transaction() as source:
            if not _has_rows(source, _RUNS):
                if _has_rows(target, set(metadata.sorted_tables) - {versions}):
                    return True
            elif _has_rows(target, _RUNS):
                return False
            for table in metadata.sorted_tables:
                _copy(table, source, target)
    file.replace(file.with_name(f"{file.name}.moved"))
    return True


def _has_rows(connection: sa.Connection, tables: Iterable[sa.Table]) -> bool:
    return any(connection.execute(table.select().limit(1)).first() for table in tables)


def _copy(table: sa.Table, source: sa.Connection, target: sa.Connection) -> None:
    target.execute(table.delete())
    for rows in source.execute(table.select()).mappings().partitions(_AT_ONCE):
        target.execute(table.insert(), list(map(dict, rows)))
    if (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
        target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
