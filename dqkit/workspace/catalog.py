"""A workspace's sources and monitors, and opening the tables that they name."""

import os
from pathlib import Path
from typing import Any, ClassVar, cast

import sqlalchemy as sa

from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.periods import Moment, moment
from dqkit.core.schema import Schema
from dqkit.core.secrets import expand
from dqkit.core.tables import FileRef, Table, TableRef
from dqkit.engine.scoped_table import Opener
from dqkit.monitors import DataSource, Monitor
from dqkit.monitors.places import anchored
from dqkit.sources.base import Source
from dqkit.sources.open import open_source
from dqkit.workspace.definitions import D, Definitions
from dqkit.workspace.records import runs


class Catalog(Definitions):
    collections: ClassVar[dict[type[Definition], str]] = {Monitor: "monitors", DataSource: "sources"}

    def monitor(self, monitor: str | Monitor) -> Monitor:
        """The saved monitor of that name."""
        return self.load(Monitor, monitor.name if isinstance(monitor, Monitor) else monitor)

    def load(self, kind: type[D], name: str) -> D:
        loaded = super().load(kind, name)
        if not isinstance(loaded, Monitor) or loaded.timezone:
            return loaded
        # A file written by hand keeps the zone that it ran in, or cron's zone would start another history.
        used = sa.select(runs.c.timezone).filter_by(monitor=name).where(runs.c.kind != "test")
        with self.reading() as connection:
            timezone = connection.scalar(used.order_by(runs.c.period.desc()).limit(1))
        return cast(D, loaded.replace(timezone=timezone) if timezone else loaded)

    def monitors(self) -> list[Monitor]:
        return self.load_all(Monitor)

    def add_source(
        self, name: str, connection: str | os.PathLike[str], description: str | None = None
    ) -> None:
        """Name a database's URL or file, or a folder of tables. Write a password as ${NAME}."""
        self.save(DataSource.from_data({"name": name, "connection": connection, "description": description}))

    def sources(self) -> list[DataSource]:
        return self.load_all(DataSource)

    def connection_of(self, source: str) -> str:
        """What dq.table takes for a source, from any working directory. Secrets stay references."""
        named = self.load(DataSource, source)
        return str(anchored(named.connection, self.base_of(named)))

    def tables(self, source: str) -> dict[str, str | None]:
        """The names of a source's tables, each with its description."""
        from dqkit.sources.files import looks_like_file
        from dqkit.sources.sql import catalogue

        if folder := self._folder_of(source):
            names = sorted(path.name for path in folder.glob("[!._]*"))
            return {name: None for name in names if (folder / name).is_dir() or looks_like_file(name)}
        return {table.name: table.comment for table in catalogue(self.connection_of(source)).tables()}

    def schemas(self, source: str | None, tables: list[str]) -> dict[str, Schema | SourceError]:
        """The columns of a source's tables or, with no source, of paths; or why each is unreadable."""
        from dqkit.sources.sql import catalogue

        if source and not self._folder_of(source):
            return catalogue(self.connection_of(source)).schemas(tables)
        found: dict[str, Schema | SourceError] = {}
        for table in tables:
            try:
                found[table] = open_source(self._in_source(source, table) if source else table).schema
            except SourceError as error:
                found[table] = error
        return found

    def table_of(self, monitor: str | Monitor, source: str | None = None, at: Moment | None = None) -> Any:
        """A monitor's table as dq.check takes it, or the table of that name in another `source`."""
        monitor = self._given(Monitor, monitor)
        if monitor.table is None:
            raise DefinitionError(f"The monitor {monitor.name!r} has no table. Give it one, or pass data=.")
        table = monitor.table_at(moment(self.now() if at is None else at, monitor.zone))
        if source := source or monitor.source:
            return self._in_source(source, table)
        return anchored(table, self.base_of(monitor))

    def opener_of(self, monitor: Monitor) -> Opener:
        """Opens the other tables that a monitor's rules point at."""

        def opened(table: Table, beside: Source) -> Source:
            from dqkit.sources.files import looks_like_file

            located = anchored(table, self.base_of(monitor))
            if isinstance(table, str):
                if (
                    monitor.source
                    and (folder := self._folder_of(monitor.source))
                    and (folder / table).exists()
                ):
                    return open_source(folder / table)
                # What happens to lie in the working directory does not make a table's name a path.
                is_name = not os.path.exists(located) and (
                    os.path.exists(table) or not looks_like_file(table)
                )
                if is_name and (sibling := beside.sibling(table)):
                    return sibling
            return open_source(located)

        return opened

    def _in_source(self, source: str, table: Table) -> Any:
        if isinstance(table, TableRef):
            return table.replace(connection=self.connection_of(source))
        if folder := self._folder_of(source):
            return anchored(table, folder)
        if isinstance(table, FileRef):
            raise DefinitionError(f"The source {source!r} is not a folder, so it has no file {table.path}.")
        return TableRef(connection=self.connection_of(source), name=str(table))

    def _folder_of(self, source: str) -> Path | None:
        try:
            place = os.path.expanduser(expand(self.connection_of(source)))
        except DefinitionError:
            # An unset variable is for the connection to report, as a verdict.
            self.load(DataSource, source)
            return None
        return Path(place) if os.path.isdir(place) else None

    def _prepared(self, definition: D) -> D:
        if isinstance(definition, Monitor):
            if definition.source:
                self.load(DataSource, definition.source)
            if definition.timezone is None:
                # Saving again from a machine in another zone must not move the periods.
                known = self._loads(Monitor, definition.name)
                definition = definition.replace(
                    timezone=(self.monitor(definition) if known else definition).zone.key
                )
        return super()._prepared(definition)

    def _before_delete(self, kind: type[Definition], name: str) -> None:
        if kind is DataSource and (users := [each.name for each in self.monitors() if each.source == name]):
            raise DefinitionError(f"The source {name!r} is in use by {', '.join(users)}. Change those first.")
        super()._before_delete(kind, name)
