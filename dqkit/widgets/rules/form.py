"""The form of one rule, started from a rule or from a template."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import Field, create_model

from dqkit.core.definition import Definition
from dqkit.core.errors import DefinitionError
from dqkit.core.schema import Schema
from dqkit.rules.base import Rule
from dqkit.rules.fields import ColumnName, Role
from dqkit.rules.templates import SqlTemplate, Template
from dqkit.rules.templates.sql import COLUMN
from dqkit.widgets.forms.controls import as_parameter, spell
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.layout import Slot
from dqkit.widgets.parts.markup import Text
from dqkit.widgets.rules.nested import metric_control, metric_fields, own_fields, threshold_control

Start = Rule | Template | SqlTemplate
_SLICING = ("where", "by")
_LABELS = ("name", "dimension", "description", "enabled", "retain")
_WIDE = ("col", "severity", "description")
_OF_A_CUSTOM_TEMPLATE = ("query", "rows", "expect", "description")
_PARAMETER = 'A number, text or [a, list]. Digits in "quotes" are text.'
_ANY_COLUMN = "any_column"


class RuleForm(Slot):
    """With `for_many`, the template's columns and the rule's name are left for a batch to fill in."""

    def __init__(
        self,
        start: Start,
        schema: Schema | None = None,
        *,
        column: str | None = None,
        for_many: bool = False,
        on_change: Callable[[], object] = bool,
    ) -> None:
        self.start, self._on_change = start, on_change
        kind = type(start) if isinstance(start, Rule) else Rule.kinds[start.kind]
        column = _ANY_COLUMN if for_many else column
        self._column_field = start.column_field if isinstance(start, Template) else None
        shown, self.parameters = own_fields(kind), None
        values: Any = start
        if isinstance(start, Template):
            values = {**start.defaults, **({self._column_field: column} if self._column_field else {})}
            shown += ["by"] * (self._column_field == "by")
        elif isinstance(start, SqlTemplate):
            values, shown = {name: getattr(start, name) for name in _OF_A_CUSTOM_TEMPLATE}, []
            values |= start.model_dump(include={"dimension"}, exclude_defaults=True)
            self.parameters = _parameters_form(start, schema, column, for_many, self._changed)
        self._preset = set() if isinstance(start, Rule) else {n for n in values if values[n] is not None}
        left_out = {self._column_field, "name"} if for_many else set()
        left_out |= set() if kind.problems is not Rule.problems else {"retain"}
        left_out |= {"expr"} if for_many or getattr(start, "also", None) else set()
        # An expression in a column's place is rare, so it is folded away unless the rule has one.
        rare = ["expr"] if "col" in shown and "expr" in shown and not getattr(start, "expr", None) else []
        shown = [name for name in shown if name not in rare]
        more = [
            name for name in (*rare, *_SLICING * kind.sliceable, *_LABELS) if name not in {*shown, *left_out}
        ]
        controls = {
            name: metric_control(kind.model_fields[name].title or name, schema)
            for name in metric_fields(kind)
        }
        controls["expect"] = threshold_control("Threshold", kind.usual_threshold)
        fields = [name for name in (*shown, "expect", "severity") if name not in left_out]
        self.form = Form(
            kind,
            values,
            fields=fields,
            more=more,
            wide=_WIDE,
            controls=controls,
            hints={"expect": ""},
            schema=schema,
            on_change=self._changed,
        )
        if "expect" in getattr(start, "needs", ()):
            controls["expect"].widget.choose("fixed")
        self._problem = Text("", "dq-problem")
        super().__init__(*filter(None, [self.parameters]), self.form, self._problem)

    @property
    def options(self) -> dict[str, Any] | None:
        """What to give the template beside its columns, or None while the form has a mistake."""
        if self.form.value is None or (self.parameters and self.parameters.value is None):
            return None
        # A field that was emptied is named too, or the template would fill it in again.
        named_fields = {*self.form.value.given(), *self._preset} - {self._column_field}
        options = {
            name: getattr(self.form.value, name) for name in self.form.controls if name in named_fields
        }
        named = self.parameters.value.to_data() if self.parameters and self.parameters.value else {}
        return options | {
            name: as_parameter(text) for name, text in _by_title(self.parameters, named).items()
        }

    @property
    def rules(self) -> list[Rule]:
        """The rule, or for one template two, or none while the form has a mistake."""
        rule, options, start = self.form.value, self.options, self.start
        if rule is None or options is None:
            return []
        if isinstance(start, SqlTemplate):
            column = self.parameters and self.parameters.draft.fields.get(COLUMN)
            try:
                return start.rules(*filter(None, [column]), **options)
            except DefinitionError as error:
                self._problem.show(error)
                return []
        if isinstance(start, Template) and start.also:
            unnamed: dict[str, Any] = options | {"name": None}
            return [rule, *start.also.rules(getattr(rule, self._column_field or ""), **unnamed)]
        return [rule]

    @property
    def column(self) -> str | None:
        """The column that the rule is about, even while the rest is not filled in."""
        fields = (self.parameters or self.form).draft.fields
        names = fields.get("col") or fields.get(COLUMN)
        return names[0] if isinstance(names, list | tuple) else names

    def offer_values(self, values: Mapping[str, str]) -> None:
        """Suggestions for the fields that list a column's values."""
        for name, control in self.form.controls.items():
            if Role.MEMBERS in self.form.kind.model_fields[name].metadata:
                control.widget.offer(values)

    def submit(self) -> list[Rule]:
        for form in filter(None, [self.parameters, self.form]):
            form.submit()
        return self.rules

    def _changed(self) -> None:
        if self.children:
            self._problem.show()
            self._on_change()


def _parameters_form(
    template: SqlTemplate,
    schema: Schema | None,
    column: str | None,
    for_many: bool,
    on_change: Callable[[], object],
) -> Form[Any]:
    """Fields are numbered, since a parameter may have a name that pydantic keeps for itself."""
    names = [name for name in template.placeholders if name != COLUMN]
    fields: dict[str, Any] = {
        f"p{at}": (str, Field(title=name, description=_PARAMETER)) for at, name in enumerate(names)
    }
    start: dict[str, Any] = {
        f"p{at}": spell(value, as_parameter)
        for at, name in enumerate(names)
        if (value := template.parameters.get(name)) is not None
    }
    if template.level == "field":
        fields, start = {COLUMN: (ColumnName, Field(title="Column"))} | fields, start | {COLUMN: column}
    kind = create_model("Parameters", __base__=Definition, **fields)  # type: ignore[type-var]
    shown = [name for name in fields if not (for_many and name == COLUMN)]
    return Form(kind, start, fields=shown, schema=schema, on_change=on_change)


def _by_title(form: Form[Any] | None, values: dict[str, Any]) -> dict[str, Any]:
    return {
        form.kind.model_fields[name].title: value for name, value in values.items() if form and name != COLUMN
    }
