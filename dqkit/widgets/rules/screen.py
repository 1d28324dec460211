"""Moving between the list of rules, the templates and the editor."""

from collections.abc import Callable
from functools import cached_property

from dqkit.core.numbers import plural
from dqkit.core.schema import Schema
from dqkit.rules.base import Rule
from dqkit.widgets.bench_screen import BenchScreen
from dqkit.widgets.parts.base import Widget
from dqkit.widgets.parts.layout import Pages, card
from dqkit.widgets.parts.markup import Text, two_lines
from dqkit.widgets.rules.editor import RuleEditor
from dqkit.widgets.rules.form import Start
from dqkit.widgets.rules.gallery import Gallery, templates_of
from dqkit.widgets.rules.importing import Importer
from dqkit.widgets.rules.library import TemplateLibrary
from dqkit.widgets.rules.listing import Listed, RuleListing


class RulesScreen(BenchScreen):
    title = "Rules"

    def build(self) -> None:
        self._column: str | None = None
        self._replacing: int | None = None
        self._edited_list = self.session.rules
        actions = [
            self.button("Import", self._import),
            self.button("Add rule", self.pick_template, "primary", "plus"),
        ]
        self.listing = RuleListing(
            self, self.session, self._edit, lambda each: self._start(each.item), actions
        )
        self.gallery = Gallery(self.guarded(lambda template: self._start(template, self._column)))
        self._gallery_title = Text()
        custom = self.button("Custom templates", self._manage_templates, "quiet")
        back = self.button("Cancel", self._list)
        self._gallery_card = card(self._gallery_title, self.gallery, actions=[custom, back])
        self.pages = Pages(self.listing, self._gallery_card)
        self.show(self.pages)

    @cached_property
    def editor(self) -> RuleEditor:
        return RuleEditor(self.session, self.notice, self.guarded(self._edited))

    @cached_property
    def importer(self) -> Importer:
        return Importer(self, self.session, self._add)

    @cached_property
    def library(self) -> TemplateLibrary:
        return TemplateLibrary(self, self.session, lambda: self.pick_template(self._column))

    def refresh(self) -> None:
        if self._edited_list is not self.session.rules or self.pages.current is self.listing:
            self._list()
        elif isinstance(self.pages.current, RuleEditor):
            self.editor.changed()

    @property
    def unapplied(self) -> bool:
        return "library" in vars(self) and self.library.form.edited

    def pick_template(self, column: str | None = None) -> None:
        """Offer the templates, or those that fit a column."""
        if isinstance(self.pages.current, RuleEditor) and self.editor.unapplied:
            self.notice.warn("Apply or cancel the rule that is open first.")
            return

        def offer(schema: Schema | None) -> None:
            ws, kind = self.session.ws, schema.find(column).type if schema and column else None
            self._column = column
            self.gallery.offer(templates_of(ws), kind)
            self._gallery_title.show(
                two_lines("What should be checked?", kind and f"For {column}, which is of type {kind}")
            )
            self._turn_to(self._gallery_card)

        self._with_schema(offer)

    def _with_schema(self, then: Callable[[Schema | None], object]) -> None:
        """Rules can still be written when the table cannot be read."""
        subject, opening = self.session.subject, self.session.opening

        def go_on(schema: Schema | None) -> None:
            if opening == self.session.opening:
                then(schema)

        self.work.run(
            lambda: subject.schema if subject else None, go_on, "Reading the columns…", lambda _: go_on(None)
        )

    def _turn_to(self, page: Widget) -> None:
        self._edited_list = self.session.rules
        self.pages.turn_to(page)

    def _list(self) -> None:
        self._turn_to(self.listing)
        self.listing.refresh()

    def _edit(self, listed: Listed) -> None:
        self._start(listed.item, replacing=listed.key)

    def _start(self, start: Start, column: str | None = None, replacing: int | None = None) -> None:
        def edit(schema: Schema | None) -> None:
            self._replacing = replacing
            self.editor.edit(start, schema, column, is_new=replacing is None)
            self._turn_to(self.editor)

        self._with_schema(edit)

    def _edited(self, rules: list[Rule]) -> None:
        if rules and self._replacing is not None:
            self.session.rules.replace(self._replacing, rules[0])
            self._list()
        else:
            self._add(rules)

    def _add(self, rules: list[Rule]) -> None:
        added = self.session.rules.add(rules)
        self._list()
        left_out = len(rules) - added
        known = f" Left out {plural(left_out, 'rule')} that you have already." if left_out else ""
        if added:
            self.listing.point_at(self.session.rules.entries[-1])
            self.notice.done(f"Added {plural(added, 'rule')}.{known}")
        elif rules:
            self.notice.warn(f"Nothing was added.{known}")

    def _import(self) -> None:
        self._turn_to(self.importer)
        self.importer.refresh()

    def _manage_templates(self) -> None:
        self._turn_to(self.library)
        self.library.refresh()
