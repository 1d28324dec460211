"""Moving what is on record from one name or key to another."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from dqkit.core.documents import parse_document
from dqkit.core.errors import DefinitionError
from dqkit.monitors import Monitor
from dqkit.store.encoding import short_hash

_SUBJECT_FIELDS = ("source", "table", "scope", "over", "every", "timezone")


class Mover:
    """Works on the tables that the database has now, so it serves migrations as well as renaming."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection, found = connection, sa.MetaData()
        found.reflect(connection, only=lambda name, _: name.startswith("dq_"))
        self.tables = found.tables

    def move(self, column: str, old: str | int, new: str | int, **among: str) -> None:
        """In every table with those columns. Where both values have a row, the one that moves stays."""
        for table in self.tables.values() if old != new else ():
            if any(name not in table.c for name in (column, *among)):
                continue
            held, twin = table.c[column], table.alias()
            if held.primary_key:
                rest = (each == twin.c[each.name] for each in table.primary_key if each is not held)
                moving = sa.exists().where(twin.c[column] == old, *rest).correlate(table)
                self._connection.execute(table.delete().where(held == new, moving))
            self._connection.execute(table.update().filter_by(**among).where(held == old), {column: new})

    def move_subject(self, old: str, new: str) -> None:
        """Series by series, so that the index finds their rows."""
        for end in {"rows", *(each.removeprefix(old) for each in self._series if each.startswith(old))}:
            self.move("series", old + end, new + end)
            self.move("series_id", short_hash(old + end), short_hash(new + end))

    @cached_property
    def _series(self) -> list[str]:
        having = (table for table in self.tables.values() if "series" in table.c)
        return list(
            self._connection.scalars(sa.union(*(sa.select(each.c.series).distinct() for each in having)))
        )

    def versions(self, monitor: str, file_text: str) -> Iterator[Monitor]:
        """What a monitor has watched, without its rules: as its file is now, and then ever earlier."""
        changes, runs = self.tables["dq_changes"], self.tables["dq_runs"]
        texts = sa.select(changes.c.text).filter_by(collection="monitors", name=monitor)
        used = sa.select(runs.c.timezone).filter_by(monitor=monitor).distinct()
        earlier = self._connection.scalars(texts.order_by(changes.c.id.desc())).all()
        zones = self._connection.scalars(used).all()
        for text in dict.fromkeys([file_text, *earlier]):
            with suppress(DefinitionError):
                if isinstance(data := parse_document(text, monitor), dict):
                    given = {name: data[name] for name in _SUBJECT_FIELDS if name in data}
                    yield from (Monitor.from_data({"name": monitor, "timezone": z} | given) for z in zones)

    def alerts(self, change: Callable[[Any], dict[str, Any]], *columns: str) -> None:
        """Set in each alert what `change` makes of those columns."""
        alerts = self.tables["dq_alerts"]
        for row in self._connection.execute(sa.select(*alerts.c["id", *columns])).all():
            if any(row._mapping.get(name) != value for name, value in change(row).items()):
                self._connection.execute(alerts.update().filter_by(id=row.id), change(row))
