"""The workspace's own SQL templates."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dqkit.rules.templates import SqlTemplate
from dqkit.widgets import cells
from dqkit.widgets.forms import Form
from dqkit.widgets.parts import (
    CodeView,
    Col,
    Screen,
    Slot,
    Table,
    action,
    card,
    columns,
    empty,
    row,
    stack,
    two_lines,
)
from dqkit.widgets.rules.nested import threshold_control

if TYPE_CHECKING:
    from dqkit.workspace import Workspace


class TemplateLibrary(Slot):
    def __init__(self, screen: Screen, ws: "Workspace", on_done: Callable[[], object]) -> None:
        self._ws, self._notice = ws, screen.notice
        self._editing: str | None = None
        self.table = Table(
            [
                Col("Template", lambda each: two_lines(each.name, cells.short(each.query))),
                Col("", lambda each: action("Delete", "delete"), "64px"),
            ],
            key=lambda each: each.name,
            on_click=self._edit,
            actions={"delete": screen.guarded(self._delete)},
            search=lambda each: each.name,
            when_empty=empty("No custom templates yet", "Write one here, and use it like a built-in one."),
        )
        self._code = CodeView()
        self.form = Form(
            SqlTemplate,
            fields=["name", "dimension", "query", "parameters", "expect"],
            more=["description", "flags", "rows"],
            controls={"expect": threshold_control("Default threshold", None)},
            hints={"parameters": "Their default values, one a line, such as least: 0"},
            on_change=lambda: self._code.set_definition(self.form.value),
        )
        hint = "${tableName} is the table, ${column} the chosen column, and any other ${name} a parameter."
        buttons = row(
            screen.button("Save template", self._save, "primary"),
            screen.button("New", lambda: self._edit(None)),
        )
        listed = card("Custom templates", self.table, actions=[screen.button("Back to templates", on_done)])
        super().__init__(
            columns(card("Template", self.form, buttons, hint=hint), stack(listed, card("Code", self._code)))
        )
        self._edit(None)

    def refresh(self) -> None:
        self.table.set_rows(self._ws.load_all(SqlTemplate))

    def _edit(self, template: SqlTemplate | None) -> None:
        self._editing = template.name if template else None
        self.form.load(template)
        self.table.select(template)
        self._code.set_definition(template)

    def _save(self) -> None:
        if (template := self.form.submit()) is None:
            return
        if template.name != self._editing and template.name in self._ws.names(SqlTemplate):
            self._notice.warn(
                f"There is a template {template.name!r} already.",
                {"Save over it": lambda: self._store(template)},
            )
        else:
            self._store(template)

    def _store(self, template: SqlTemplate) -> None:
        self._ws.save(template)
        self.refresh()
        self._edit(template)
        self._notice.done(f"Saved the template {template.name}.")

    def _delete(self, template: SqlTemplate) -> None:
        self._ws.delete(template)
        self.refresh()
        self._notice.done(f"Deleted the template {template.name}.", {"Undo": lambda: self._store(template)})
