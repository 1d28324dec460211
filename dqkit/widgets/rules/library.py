"""The workspace's own SQL templates."""

from collections.abc import Callable

from dqkit.rules.templates import SqlTemplate
from dqkit.widgets import cells
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.layout import Slot, card, columns, row, stack
from dqkit.widgets.parts.markup import action, empty, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.questions import ask_to_drop, delete_with_undo, save_or_ask
from dqkit.widgets.rules.nested import threshold_control
from dqkit.widgets.state.saving import Seen, see_all
from dqkit.widgets.state.session import Session


class TemplateLibrary(Slot):
    """With no workspace yet, saving a template makes one."""

    def __init__(self, screen: Screen, session: Session, on_done: Callable[[], object]) -> None:
        self._session, self._notice = session, screen.notice
        self._editing: Seen | None = None
        self.table = Table(
            [
                Col("Template", lambda each: two_lines(each.name, cells.short(each.definition.query))),
                Col("", lambda each: action("Delete", "delete"), "64px"),
            ],
            key=lambda each: (each.name, each.revision),
            on_click=screen.guarded(self._unless_edited),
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
            on_change=screen.guarded(lambda: self._code.set_definition(self.form.value)),
        )
        hint = "${tableName} is the table, ${column} the chosen column, and any other ${name} a parameter."
        buttons = row(
            screen.button("Save template", self._save, "primary"),
            screen.button("New", lambda: self._unless_edited(None)),
        )
        listed = card("Custom templates", self.table, actions=[screen.button("Back to templates", on_done)])
        super().__init__(
            columns(card("Template", self.form, buttons, hint=hint), stack(listed, card("Code", self._code)))
        )
        self._edit(None)

    def refresh(self) -> None:
        found, broken = see_all(self._session.ws, SqlTemplate) if self._session.ws else ([], [])
        self.table.set_rows(found)
        if broken:
            self._notice.fail("\n".join(broken))

    def _unless_edited(self, seen: Seen | None) -> None:
        self.table.select(self._editing)
        ask_to_drop(self._notice, self.form.edited, "The template that is open", lambda: self._edit(seen))

    def _edit(self, seen: Seen | None) -> None:
        self._editing = seen
        self.form.load(seen.definition if seen else None)
        self.table.select(seen)
        self._code.set_definition(self.form.value)

    def _save(self) -> None:
        if template := self.form.submit():
            save_or_ask(self._notice, self._session.use_workspace(), template, self._editing, self._saved)

    def _saved(self, seen: Seen) -> None:
        self.refresh()
        self._edit(seen)
        self._session.tell()
        folder = self._session.use_workspace().folder.name
        self._notice.done(f"Saved the template {seen.name} in the workspace {folder}.")

    def _delete(self, seen: Seen) -> None:
        said = f"Deleted the template {seen.name}. Rules made from it stay."
        delete_with_undo(self._notice, self._session.use_workspace(), seen, said, self.refresh)
        if seen == self._editing:
            self._editing = None
