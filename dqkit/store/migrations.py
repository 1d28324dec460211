"""Numbered steps from each version of the history database to the next.

All that are due run in one transaction under the write lock, so a process that is killed changes nothing.
A step names its tables itself, because `tables` describes only the latest version.
"""

from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from dqkit.store.tables import metadata, versions

STEPS: dict[int, Callable[[sa.Connection, Path], None]] = {}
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
