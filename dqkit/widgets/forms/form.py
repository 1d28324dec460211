"""A form for any definition, with each mistake explained beside its field."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, cast

import ipywidgets as w

from dqkit.core.definition import positional_fields
from dqkit.core.schema import ANY_TYPE, Schema
from dqkit.widgets.forms.choosing import as_words, control_for
from dqkit.widgets.forms.controls import Choice, Control, Options
from dqkit.widgets.forms.draft import D, FormDraft
from dqkit.widgets.parts.base import Widget, make, mark, reveal
from dqkit.widgets.parts.layout import Fold, Slot, stack
from dqkit.widgets.parts.markup import Text


class Form(Slot, Generic[D]):
    """Shows `fields`, by default all, with `more` folded away. Those not shown keep their values.

    `options` suggest values by field, `controls` replace the generated inputs, and `schema` gives columns.
    """

    def __init__(
        self,
        kind: type[D],
        start: FormDraft[D] | D | Mapping[str, Any] | None = None,
        *,
        fields: Sequence[str] | None = None,
        more: Sequence[str] = (),
        wide: Collection[str] = (),
        options: Mapping[str, Options] | None = None,
        controls: Mapping[str, Control] | None = None,
        hints: Mapping[str, str] | None = None,
        schema: Schema | None = None,
        on_change: Callable[[], object] | None = None,
    ) -> None:
        self.kind, self._on_change, self._more = kind, on_change, more
        if fields is None:
            ordered = dict.fromkeys([*positional_fields(kind), *kind.model_fields])
            fields = [name for name in ordered if name not in more]
        accepts = getattr(kind, "accepts", ANY_TYPE)
        self.controls = {
            name: (controls or {}).get(name)
            or control_for(name, kind.model_fields[name], (options or {}).get(name), schema, accepts)
            for name in (*fields, *more)
        }
        described = {name: kind.model_fields[name].description or "" for name in self.controls}
        self._usual_hints = {**described, **(hints or {})}
        self._hints = {name: Text("", "dq-hint") for name in self.controls}
        self._boxes = {name: self._box(name, name in wide) for name in self.controls}
        self._general, self._hidden, self._writing = Text("", "dq-problem"), set[str](), False
        self._fold = Fold("More options", self._grid(more)) if more else None
        super().__init__(self._grid(fields), *filter(None, [self._fold]), self._general)
        self.load(start)

    @property
    def value(self) -> D | None:
        """The definition, or None while the form has a mistake."""
        return self.draft.value

    @property
    def edited(self) -> bool:
        """Whether it holds something else than was loaded."""
        fields, value = self._loaded
        return self.value != value if self.value and value else self.draft.fields != fields

    @property
    def messages(self) -> dict[str, str]:
        """The problems on show. A field that is still empty is not scolded before `submit`."""
        due = self._touched | self.draft.fields.keys()
        return {name: text for name, text in self.draft.problems.items() if name in due or self._submitted}

    def load(self, start: FormDraft[D] | D | Mapping[str, Any] | None) -> None:
        """A draft is edited in place."""
        self.draft = start if isinstance(start, FormDraft) else FormDraft(self.kind, start)
        self._submitted = False
        self._touched: set[str] = set()
        self._loaded = dict(self.draft.fields), self.value
        self._write(self.controls)

    def update(self, **changes: Any) -> None:
        """Set fields from code, without calling `on_change`."""
        self.draft.update(**changes)
        self._write([name for name in changes if name in self.controls])

    def set_choices(self, name: str, options: Sequence[str | tuple[str, Any]]) -> None:
        """Other options for a `Choice`, which keeps its value."""
        with self._quietly():
            cast(Choice, self.controls[name]).offer(options)
        self._write([name])

    def put_under(self, name: str, widget: Widget) -> None:
        self._boxes[name].children += (widget,)

    def hide(self, names: Collection[str]) -> None:
        """Hide these fields and leave them out of the definition. All others show."""
        returning, self._hidden = self._hidden - set(names), set(names)
        for name, box in self._boxes.items():
            reveal(box, name not in names)
        self.draft.update(**dict.fromkeys(names), **{name: self.controls[name].read() for name in returning})
        self._explain()

    def submit(self) -> D | None:
        """The definition, or None after showing every problem."""
        self._submitted = True
        for control in self.controls.values():
            getattr(control.widget, "submit", bool)()
        self._explain()
        return self.value

    def _box(self, name: str, wide: bool) -> Widget:
        control = self.controls[name]
        control.on_edit(partial(self._edited, name))
        return stack(
            control.widget, self._hints[name], classes="dq-field" + " dq-wide" * (wide or control.wide)
        )

    def _grid(self, names: Sequence[str]) -> Widget:
        return make(w.Box, "dq-fields", children=[self._boxes[name] for name in names])

    def _write(self, names: Collection[str]) -> None:
        with self._quietly():
            for name in names:
                self.controls[name].write(self.draft.get(name))
        self._explain()

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        self._writing = True
        try:
            yield
        finally:
            self._writing = False

    def _edited(self, name: str) -> None:
        if self._writing:
            return
        self._touched |= {name, ""} if self.value else {name}
        self.draft.update(**{name: self.controls[name].read()})
        self._explain()
        if self._on_change:
            self._on_change()

    def _implied(self, name: str) -> str:
        """What the definition put in the place of an empty input, if that is not the field's default."""
        if self.value is None or name in self.draft.fields or name not in (given := self.value.given()):
            return ""
        return f"Left empty, it is {as_words(given[name])}."

    def _explain(self) -> None:
        messages = self.messages
        for name, hint in self._hints.items():
            hint.show(messages.get(name) or self._implied(name) or self._usual_hints[name])
            mark(self._boxes[name], "dq-invalid", messages.get(name))
        self._general.show(" ".join(text for name, text in messages.items() if name not in self._hints))
        if self._fold and messages.keys() & self._more:
            self._fold.unfold()
