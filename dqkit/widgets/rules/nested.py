"""Inputs for a field that holds a whole definition of one of several kinds: a threshold, or a metric."""

from collections.abc import Callable, Mapping
from typing import Any

import traitlets

from dqkit.core.definition import Definition
from dqkit.core.schema import Schema
from dqkit.rules.base import Rule
from dqkit.rules.fields import Role
from dqkit.thresholds import Threshold
from dqkit.widgets.forms.controls import Choice, Control
from dqkit.widgets.forms.draft import INCOMPLETE
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import Widget, reveal
from dqkit.widgets.parts.layout import Slot, stack
from dqkit.widgets.parts.markup import Tabs, Text

_NO_KIND = ""


class Nested(Slot):
    """A chooser of kinds over the chosen kind's form. Each kind's form keeps what was typed in it."""

    value = traitlets.Int()
    """Counts the user's edits."""

    def __init__(
        self,
        chooser: Widget,
        point_at: Callable[[str], object],
        form_of: Callable[[str], Form[Any]],
        unset: str = "",
    ) -> None:
        self._point_at, self._form_of, self.kind = point_at, form_of, _NO_KIND
        self.forms: dict[str, Form[Any]] = {}
        self._unset, self._shelf = Text(unset, "dq-hint"), Slot(classes="dq-nested")
        super().__init__(chooser, self._unset, self._shelf, classes="dq-tight")
        self.choose(_NO_KIND)

    def choose(self, kind: str) -> None:
        self.kind = kind
        self._point_at(kind)
        if kind and kind not in self.forms:
            self.forms[kind] = self._form_of(kind)
            self._shelf.show(*self.forms.values())
        for name, form in self.forms.items():
            reveal(form, name == kind)
        reveal(self._unset, not kind)
        reveal(self._shelf, kind)
        self.edited()

    def edited(self) -> None:
        self.value += 1

    def read(self) -> Any:
        return (self.forms[self.kind].value or INCOMPLETE) if self.kind else None

    def write(self, definition: Any) -> None:
        if definition is not INCOMPLETE:
            self.choose(definition.kind if definition else _NO_KIND)
            if definition:
                self.forms[self.kind].load(definition)
                self.edited()

    def submit(self) -> None:
        if self.kind:
            self.forms[self.kind].submit()


def threshold_control(title: str, usual: Threshold | None) -> Control:
    def form_of(name: str) -> Form[Any]:
        kind = Threshold.kinds[name]
        start = _examples(kind) if kind.needs_history else usual if isinstance(usual, kind) else None
        return Form(kind, start, on_change=lambda: nested.edited())

    names = sorted(Threshold.kinds, key=lambda name: (Threshold.kinds[name].needs_history, name == "dynamic"))
    labels = {_NO_KIND: "Default" if usual else "None"} | {name: name.capitalize() for name in names}
    tabs = Tabs(labels, lambda name: nested.choose(name), "dq-segments")
    unset = "The value is only measured."
    if usual:
        unset = f"Passes when the value is {usual.describe().removeprefix('= ')}."
    nested = Nested(stack(Text(title, "dq-label"), tabs, classes="dq-field"), tabs.highlight, form_of, unset)
    return Control(nested, nested.read, nested.write, wide=True)


def metric_control(title: str, schema: Schema | None) -> Control:
    def form_of(name: str) -> Form[Any]:
        kind = Rule.kinds[name]
        fields = [*own_fields(kind), *["where"] * kind.sliceable]
        return Form(kind, fields=fields, schema=schema, on_change=lambda: nested.edited())

    plain = sorted(name for name, kind in Rule.kinds.items() if not metric_fields(kind))
    kinds = Choice(
        title, [("Choose a metric", _NO_KIND), *((name.replace("_", " "), name) for name in plain)]
    )
    nested = Nested(kinds.widget, kinds.write, form_of)
    kinds.on_edit(lambda: nested.choose(kinds.read()))
    return Control(nested, nested.read, nested.write, wide=True)


def own_fields(kind: type[Rule]) -> list[str]:
    return [name for name in kind.model_fields if name not in Rule.model_fields]


def metric_fields(kind: type[Rule]) -> list[str]:
    return [name for name, field in kind.model_fields.items() if Role.METRIC in field.metadata]


def _examples(kind: type[Definition]) -> Mapping[str, Any]:
    """A start that is valid already, so that choosing a threshold on history draws its band at once."""
    return {name: f.examples[0] for name, f in kind.model_fields.items() if f.is_required() and f.examples}
