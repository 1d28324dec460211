"""Browsing a source's catalogue, and ticking its tables and their fields."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.schema import Column, Schema
from dqkit.monitoring.sources import schemas_of
from dqkit.monitors import DataSource
from dqkit.widgets import cells
from dqkit.widgets.forms.controls import Choice
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Slot, card, columns, row
from dqkit.widgets.parts.markup import Text, empty, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.rules.gallery import AnyTemplate
from dqkit.widgets.sources import SourceEditor
from dqkit.widgets.state.session import Session

_NO_SOURCE = empty("No source yet", "Add a database, or a folder of files.")


class Field(NamedTuple):
    table: str
    column: Column


class Targets(Slot):
    def __init__(self, screen: Screen, session: Session) -> None:
        self._ws, self._notice = session.use_workspace(), screen.notice
        self._template: AnyTemplate | None = None
        self._fields: dict[str, list[Field]] = {}
        self._source = Choice("Source").on_edit(self._list_tables)
        self.source_editor = SourceEditor(session, self._added)
        self._listing, self._reading = Background(screen.notice), Background(screen.notice)
        self._tables_heading, self._fields_heading = Text(), Text()
        self.tables = Table(
            [Col("Table", lambda each: two_lines(each[0], cells.short(each[1])))],
            key=lambda each: each[0],
            on_tick=screen.guarded(self._list_fields),
            search=lambda each: f"{each[0]} {each[1] or ''}",
            placeholder="Filter by name or description",
            page_size=8,
            when_empty=_NO_SOURCE,
        )
        self.fields = Table(
            [
                Col("Field", lambda each: two_lines(each.column.name, cells.short(each.column.comment))),
                Col("Type", lambda each: each.column.type.value, "84px", spare=True),
                Col("Table", lambda each: each.table, "32%"),
            ],
            key=lambda each: (each.table, each.column.name),
            on_tick=screen.guarded(self._count),
            search=lambda each: (
                f"{each.column.name} {each.column.type} {each.column.native} {each.column.comment or ''}"
            ),
            placeholder="Filter by name, type or description",
            page_size=8,
            when_empty=empty(
                "No fields yet", "Tick tables, and their fields that fit the template appear here."
            ),
        )
        self._fields_card = card(self._fields_heading, self.fields, actions=[self._reading])
        tables_card = card(self._tables_heading, self.tables, actions=[self._listing])
        both = columns(tables_card, self._fields_card, split="narrow-left")
        add = screen.button("Add source", self.source_editor.begin, icon="plus")
        super().__init__(row(self._source.widget, add, classes="dq-bottom"), self.source_editor, both)

    @property
    def choices(self) -> dict[str, Any]:
        """What `plan_template` takes."""
        tables: Any = [name for name, _ in self.tables.ticked]
        if self._by_field:
            tables = {}
            for each in self.fields.ticked:
                tables.setdefault(each.table, []).append(each.column.name)
        if not tables:
            raise DefinitionError(f"Tick at least one {'field' if self._by_field else 'table'}.")
        return {"source": self._source.read(), "tables": tables}

    def start_over(self) -> None:
        """For another template. The ticked tables stay, in full view."""
        self.tables.filter.value = ""
        self.fields.start_over()

    def load(self, template: AnyTemplate) -> None:
        self._template = template
        reveal(self._fields_card, self._by_field)
        self._list_sources(self._source.read())
        self._list_fields()

    @property
    def _by_field(self) -> bool:
        return self._template is not None and self._template.level != "table"

    def _list_sources(self, chosen: str | None) -> None:
        names = self._ws.names(DataSource)
        self._source.offer(names)
        if chosen in names:
            self._source.write(chosen)
        reveal(self._source.widget, names)

    def _added(self, name: str) -> None:
        self._list_sources(name)
        self._list_tables()

    def _list_tables(self) -> None:
        self._fields, source = {}, self._source.read()
        self.tables.when_empty = (
            empty("No tables", "The source has none, or cannot be read.") if source else _NO_SOURCE
        )
        self.tables.set_rows([])
        self.fields.tick([])
        self.tables.tick([])
        if source:
            self._notice.clear()
            self._listing.run(lambda: self._ws.tables(source).items(), self.tables.set_rows, "Listing…")

    def _list_fields(self) -> None:
        tables, source = [name for name, _ in self.tables.ticked], self._source.read()
        unread = [name for name in tables if name not in self._fields] if self._by_field else []

        def take(found: Mapping[str, Schema | SourceError]) -> None:
            for name, schema in found.items():
                if isinstance(schema, Schema):
                    self._fields[name] = [Field(name, column) for column in schema]
            if errors := [f"{name}: {each}" for name, each in found.items() if isinstance(each, SourceError)]:
                self._notice.warn("\n".join(errors[:3]))
            accepted = self._template.accepts if self._template else frozenset()
            self.fields.set_rows(
                f for name in tables for f in self._fields.get(name, ()) if f.column.type in accepted
            )
            self._count()

        self._count()
        self._reading.run(lambda: schemas_of(self._ws, source, unread) if unread else {}, take, "Reading…")

    def _count(self) -> None:
        self._tables_heading.show(two_lines("Tables", f"{len(self.tables.ticked):,} ticked"))
        self._fields_heading.show(two_lines("Fields", f"{len(self.fields.ticked):,} ticked"))
