"""One rule's form beside its live preview."""

from collections.abc import Callable

from dqkit.core.numbers import format_share
from dqkit.core.schema import Schema
from dqkit.explore.columns import ColumnProfile
from dqkit.rules.base import Rule
from dqkit.widgets import cells
from dqkit.widgets.forms.controls import spell
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.layout import Slot, button, card, columns, row, stack
from dqkit.widgets.parts.markup import Text, two_lines
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.rules.form import RuleForm, Start
from dqkit.widgets.rules.preview import Preview
from dqkit.widgets.state.session import Session


class RuleEditor(Slot):
    """`on_done` gets the rules that were made, or none if the edit was cancelled."""

    noun = "rule"

    def __init__(self, session: Session, notice: NoticeBar, on_done: Callable[[list[Rule]], object]) -> None:
        self._session, self._on_done = session, on_done
        self.form: RuleForm | None = None
        self.unapplied = False
        session.forms.append(self)
        self.preview = Preview(session, notice)
        self._title, self._place, self._code = Text(), Slot(), Text("", "dq-call")
        self._apply = button("Apply", self.apply, "primary")
        buttons = row(self._apply, button("Cancel", lambda: self._finish([])))
        self._column, self._profiling = Text("", "dq-panel"), Background(notice).add_class("dq-hidden")
        form = stack(card(self._title, self._place, buttons), self._column, self._profiling)
        super().__init__(
            columns(form, card("Preview", self.preview, self._code, hint="On every row, as you type."))
        )

    def edit(
        self, start: Start, schema: Schema | None, column: str | None = None, is_new: bool = True
    ) -> None:
        self._original, self._names = None if is_new else start, schema.names if schema else []
        self._described: str | None = ""
        self.form = RuleForm(start, schema, column=column, on_change=self.changed)
        self._place.show(self.form)
        about = cells.short(start.label if isinstance(start, Rule) else start.title)
        self._title.show(two_lines("New rule" if is_new else "Edit rule", about))
        self._apply.description = "Add rule" if is_new else "Apply"
        self.preview.clear()
        self.changed()

    def changed(self) -> None:
        rules = self.form.rules if self.form else []
        self.preview.try_rules(rules)
        self._describe(self.form.column if self.form else None)
        self._code.show("\n".join(map(repr, rules))[:2_000])
        self._set_unapplied(bool(self.form) and rules != [self._original])

    def _describe(self, column: str | None) -> None:
        """What the column holds, to write the rule from."""
        subject = self._session.subject
        if column == self._described:
            return
        self._described = column
        self._profiling.forget()
        self._column.show()
        if subject and column in self._names:
            position = self._names.index(column)
            self._profiling.run(lambda: subject.profile([position])[0], self._take_profile, "", failed=bool)

    def _take_profile(self, column: ColumnProfile) -> None:
        self._column.show(cells.column_summary(column))
        if self.form:
            common = [each for each in column.top if isinstance(each.value, str | int)]
            self.form.offer_values({spell(each.value): format_share(each.share) for each in common})

    def _set_unapplied(self, unapplied: bool) -> None:
        if unapplied != self.unapplied:
            self.unapplied = unapplied
            self._session.tell()

    def drop(self) -> None:
        self.form, self.unapplied = None, False
        self.preview.work.forget()

    def apply(self) -> None:
        if self.form and (rules := self.form.submit()):
            self._finish(rules)

    def _finish(self, rules: list[Rule]) -> None:
        if self.form:
            self._on_done(rules)
            self.drop()
            self._session.tell()
