"""Moving through the five steps. Nothing is saved before the fourth is confirmed."""

from functools import partial
from typing import Any

from markupsafe import Markup

from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.monitoring.batch import Batch, Placement
from dqkit.monitors import Monitor
from dqkit.widgets import cells
from dqkit.widgets.batch.results import BatchResults
from dqkit.widgets.batch.targets import Targets
from dqkit.widgets.batch.whole_source import WholeSource
from dqkit.widgets.bench_screen import BenchScreen
from dqkit.widgets.forms.controls import Choice, typed
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Pages, Slot, card, columns, row, stack
from dqkit.widgets.parts.markup import Tabs, Text, empty, tag, tagged, two_lines
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.rules.form import RuleForm
from dqkit.widgets.rules.gallery import AnyTemplate, Gallery, templates_of

_STEPS = ("Template", "Properties", "Tables", "Monitors", "Test run")
_TEMPLATE, _PROPERTIES, _TABLES, _MONITORS, _TEST = range(len(_STEPS))
_TYPING_PAUSE = 0.3


class BatchScreen(BenchScreen):
    title = "Batch"
    needs_workspace = True
    of_one_monitor = False

    def build(self) -> None:
        self.ws, self.step = self.session.use_workspace(), _TEMPLATE
        self.template: AnyTemplate | None = None
        self.batch: Batch | None = None
        self._attached: object = None
        """What was asked for by the batch that the last step shows."""
        self.steps = Tabs(_STEPS, self.guarded(lambda name: self.turn_to(_STEPS.index(name))), "dq-steps")
        self.gallery, self.targets = Gallery(self.guarded(self._pick)), Targets(self, self.session)
        self._form_title, self._form_place, self._plan_title = Text(), Slot(), Text()
        self._suffix = typed("Suffix for the rules' names", "None")
        self.settings = Form(
            Monitor,
            {"name": "batch"},
            fields=["scope", "every", "owner"],
            wide=["scope", "every", "owner"],
            controls={"every": Choice("Cycle", [("Any, or else daily", None), *cells.CYCLES])},
            on_change=self._plan,
        )
        self.settings.controls["every"].write(None)
        self.plan = Table(
            [
                Col("Rule", lambda each: cells.rule_cell(each.rule, each.monitor.table_label)),
                Col("Goes to", _destination, "55%"),
            ],
            search=lambda each: f"{each.rule.label} {each.monitor.name}",
            page_size=8,
        )
        self.whole_source = WholeSource(self, self.session)
        self.results = BatchResults(self, self.session)
        hint = "A table's monitor with this scope is used, or else a new one is made."
        self.pages = Pages(
            stack(self.whole_source, card("What should be checked?", self.gallery)),
            card(self._form_title, self._form_place, self._suffix.widget).add_class("dq-narrow"),
            self.targets,
            columns(
                card("Monitors", self.settings, hint=hint),
                card(self._plan_title, self.plan, actions=[self.work]),
                split="narrow-left",
            ),
            self.results,
        )
        self._back = self.button("Back", lambda: self.turn_to(self.step - 1))
        self._next = self.button("Next", self._advance, "primary")
        self.show(self.steps, self.pages, row(self._back, self._next))
        self._show_step()

    def refresh(self) -> None:
        if self.step == _TEMPLATE:
            self.whole_source.offer()
            self.gallery.offer(templates_of(self.ws))
        elif self.step == _TEST:
            self.results.look_up()

    def catch_up(self) -> None:
        if self.step == _TEST:
            self.refresh()

    def turn_to(self, step: int) -> None:
        """Stops at the first step before it that is not complete."""
        try:
            self.step = _TEMPLATE
            while self.step < step:
                self._leave()
                self.step += 1
        finally:
            self._show_step()
            self.refresh()
            self._plan()

    def _leave(self) -> None:
        if self.template is None:
            raise DefinitionError("Pick a template first.")
        if self.step == _PROPERTIES:
            if not self.form.submit():
                raise DefinitionError("Complete the template's properties first.")
            self.targets.load(self.template)
        elif self.step == _TABLES:
            self._choices = self.targets.choices
        elif self.step == _MONITORS and self._attached != self._request():
            raise DefinitionError("Add the rules to their monitors first.")

    def _show_step(self) -> None:
        self.steps.highlight(_STEPS[self.step])
        self.pages.turn_to(self.pages.pages[self.step])
        reveal(self._back, self.step > _TEMPLATE)
        reveal(self._next, _TEMPLATE < self.step < _TEST)
        self._next.description = "Add the rules" if self.step == _MONITORS else "Next"
        self._next.disabled = False

    def _pick(self, template: AnyTemplate) -> None:
        self.template, self.form, self._attached = template, RuleForm(template, for_many=True), None
        self.targets.start_over()
        self.plan.start_over()
        self._suffix.write(None)
        self._form_place.show(self.form)
        self._form_title.show(two_lines(template.title, "These go for every rule of the batch."))
        self.turn_to(_PROPERTIES)

    def _advance(self) -> None:
        if self.step != _MONITORS:
            self.turn_to(self.step + 1)
        elif batch := self.batch:
            self._next.disabled = True
            self.batch = None
            self.work.run(batch.attach, partial(self._added, self._request()), "Saving…", self._not_added)

    def _plan(self) -> None:
        if self.step != _MONITORS or self.template is None:
            return
        self.batch, self._next.disabled = None, True
        self.work.forget()
        if self.settings.value:
            plan = partial(self.ws.plan_template, self.template, **self._request())
            self.work.run(plan, self._planned, "", self._unplanned, _TYPING_PAUSE)

    def _request(self) -> dict[str, Any]:
        settings = {name: control.read() for name, control in self.settings.controls.items()}
        return self._choices | settings | (self.form.options or {}) | {"suffix": self._suffix.read() or ""}

    def _not_added(self, error: Exception) -> None:
        self._plan()
        self.notice.fail(error)

    def _unplanned(self, error: Exception) -> None:
        self._plan_title.show(two_lines("The plan"))
        self.plan.when_empty = empty("No rules can be made", error)
        self.plan.set_rows([])

    def _planned(self, batch: Batch) -> None:
        self.batch, self._next.disabled = batch, False
        self._plan_title.show(two_lines("The plan", _summary(batch)))
        self.plan.set_rows(batch)
        if batch.skipped:
            self.notice.warn("\n".join(f"{table} is left out. {why}" for table, why in batch.skipped.items()))

    def _added(self, request: object, batch: Batch) -> None:
        self._attached = request
        self.results.load(batch)
        self.turn_to(_TEST)
        self.notice.done(f"Saved: {_summary(batch)}.")


def _destination(each: Placement) -> Markup:
    note = tag("new", Status.PASSED) if each.creates_monitor else not each.is_new and tag("has it")
    return two_lines(tagged(each.monitor.name, note), each.monitor.full_scope)


def _summary(batch: Batch) -> str:
    made = {each.monitor.name for each in batch if each.creates_monitor}
    return f"{plural(sum(each.is_new for each in batch), 'new rule')} and {plural(len(made), 'new monitor')}"
