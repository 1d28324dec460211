"""Moving what is on record from one name or key to another."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from dqkit.core.documents import parse_document
from dqkit.core.errors import DefinitionError
from dqkit.monitors import Monitor

_SUBJECT_FIELDS = ("source", "table", "scope", "over", "every", "timezone")


class Mover:
    """Works on the tables that the database has now, so it serves migrations as well as renaming."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection, found = connection, sa.MetaData()
        found.reflect(connection, only=lambda name, _: name.startswith("dq_"))
        self.tables = found.tables

    def move(self, column: str, old: str, new: str, *, prefix: bool = False, **among: str) -> None:
        """In every table with those columns. Where both values have a row, the one that moves stays."""
        for table in self.tables.values() if old != new else ():
            if any(name not in table.c for name in (column, *among)):
                continue
            held, twin = table.c[column], table.alias()
            if held.primary_key:
                rest = (each == twin.c[each.name] for each in table.primary_key if each is not held)
                moving = sa.exists().where(twin.c[column] == _after(old, held, new), *rest).correlate(table)
                self._connection.execute(table.delete().where(_is(held, new, prefix), moving))
            chosen = table.update().filter_by(**among).where(_is(held, old, prefix))
            self._connection.execute(chosen.values({column: _after(new, held, old)}))

    def versions(self, monitor: str, file_text: str) -> Iterator[Monitor]:
        """What a monitor has watched, without its rules: as its file is now, and then ever earlier."""
        changes, runs = self.tables["dq_changes"], self.tables["dq_runs"]
        texts = sa.select(changes.c.text).filter_by(collection="monitors", name=monitor)
        zones = self._connection.scalars(
            sa.select(runs.c.timezone).filter_by(monitor=monitor).distinct()
        ).all()
        for text in dict.fromkeys(
            [file_text, *self._connection.scalars(texts.order_by(changes.c.id.desc()))]
        ):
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


def _is(column: sa.Column[Any], value: str, prefix: bool) -> sa.ColumnElement[bool]:
    return column.startswith(value, autoescape=True) if prefix else column == value


def _after(start: str, column: sa.Column[Any], replaced: str) -> sa.ColumnElement[str]:
    return sa.literal(start).concat(sa.func.substr(column, len(replaced) + 1))
