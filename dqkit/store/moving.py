"""Taking a workspace's history along when it moves from SQLite to PostgreSQL."""

from pathlib import Path

import sqlalchemy as sa

from dqkit.store.database import Database
from dqkit.store.tables import metadata, runs, task_runs, versions

_AT_ONCE = 1_000


def move_to_server(file: Path, server: Database) -> bool:
    """Copy all in one transaction, and set the file aside. False if both have runs, and nothing was done."""
    local = Database(file, file.parent)
    with server.transaction() as target:
        if not file.exists():
            return True  # Another process has just moved it.
        with local.transaction() as source:
            if not _has_runs(source):
                if _has_anything(target):
                    return True
            elif _has_runs(target):
                return False
            for table in metadata.sorted_tables:
                _copy(table, source, target)
    file.replace(file.with_name(f"{file.name}.moved"))
    return True


def _has_runs(connection: sa.Connection) -> bool:
    return any(connection.execute(table.select().limit(1)).first() for table in (runs, task_runs))


def _has_anything(connection: sa.Connection) -> bool:
    tables = (table for table in metadata.sorted_tables if table is not versions)
    return any(connection.execute(table.select().limit(1)).first() for table in tables)


def _copy(table: sa.Table, source: sa.Connection, target: sa.Connection) -> None:
    target.execute(table.delete())
    for rows in source.execute(table.select()).mappings().partitions(_AT_ONCE):
        target.execute(table.insert(), list(map(dict, rows)))
    if (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
        target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
