"""The inputs of a form, each of which reads and writes one field's value."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import ipywidgets as w

from dqkit.widgets.parts.base import Widget, make
from dqkit.widgets.parts.picker import Picker

Options = Iterable[str] | Mapping[str, str]
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,40})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?")
_LISTED = re.compile(r'"(?:[^"\\]|\\.)*"|[^,\s][^,]*')
_MOST_LINES = 12
_NONE = object()
"""Stands for None among a dropdown's values, to which None means that nothing is chosen."""


@dataclass
class Control:
    """`widget.value` changes when the user edits. `read` gives None for an empty input."""

    widget: Widget
    read: Callable[[], Any]
    write: Callable[[Any], None]
    wide: bool = False

    def on_edit(self, handler: Callable[[], object]) -> Self:
        self.widget.observe(lambda _: handler(), "value")
        return self


def as_literal(text: str) -> Any:
    """A number, boolean, null or "quoted text" if it is spelled exactly so. 007 and 1.50 stay text."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if json.dumps(value, ensure_ascii=False) == text and text[0] not in "[{NI" else text


def as_bound(text: str) -> Any:
    """A number however it is spelled, unless a float would round it."""
    if not _NUMBER.fullmatch(text := text.strip()):
        return as_literal(text)
    if text.lstrip("+-").isdigit():
        return int(text)
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else text


def as_parameter(text: str) -> Any:
    """A value for SQL, or [several, of, them]. A number keeps its digits, since it may stand in quotes."""
    if (text := text.strip()).startswith("[") and text.endswith("]"):
        return [as_parameter(each) for each in _LISTED.findall(text[1:-1])] or text
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("-").isdigit() else Decimal(text)
    return as_literal(text)


def spell(value: Any, read: Callable[[str], Any] = as_literal) -> str:
    """The text that `read` makes this value of."""
    plain = isinstance(value, str) and value == value.strip() != "" and value.isprintable()
    return value if plain and read(value) == value else json.dumps(value, ensure_ascii=False)


def typed(
    title: str,
    placeholder: str = "",
    *,
    parse: Callable[[str], Any] = str,
    unparse: Callable[[Any], str] = str,
    lines: int = 0,
) -> Control:
    """A line of text or, with `lines`, a box of code."""
    box = make(w.Textarea, rows=lines) if lines else make(w.Text)
    box.description, box.placeholder = title, placeholder

    def write(value: Any) -> None:
        box.value = "" if value is None else unparse(value)

    def grow() -> None:
        box.rows = min(max(lines, box.value.count("\n") + 1), _MOST_LINES)

    control = Control(box, lambda: parse(box.value) if box.value.strip() else None, write, wide=bool(lines))
    return control.on_edit(grow) if lines else control


def ticked(title: str) -> Control:
    box = make(w.Checkbox, description=title, indent=False)
    return Control(box, lambda: box.value, lambda value: setattr(box, "value", bool(value)))


class Choice(Control):
    """One of some names, or of (label, value) pairs."""

    def __init__(self, title: str, options: Iterable[str | tuple[str, Any]] = ()) -> None:
        super().__init__(make(w.Dropdown, description=title), self._read, self._write)
        self.offer(options)

    def offer(self, options: Iterable[str | tuple[str, Any]]) -> None:
        """Other options. The value stays if it is among them, and else becomes the first."""
        labelled = ((each, each) if isinstance(each, str) else each for each in options)
        pairs = tuple((label, _NONE if value is None else value) for label, value in labelled)
        if pairs != self.widget.options:
            kept, values = self.widget.value, [value for _, value in pairs]
            self.widget.options = pairs
            self.widget.index = values.index(kept) if kept in values else 0 if values else None

    def _read(self) -> Any:
        return None if self.widget.value is _NONE else self.widget.value

    def _write(self, value: Any) -> None:
        values = [known for _, known in self.widget.options]
        if value is None:
            self.widget.value = _NONE if _NONE in values else None
            return
        if value not in values:
            self.widget.options = [*self.widget.options, (str(value), value)]
        self.widget.value = value


def picked(
    title: str,
    options: Options = (),
    *,
    many: bool = False,
    placeholder: str = "",
    parse: Callable[[str], Any] = str,
    unparse: Callable[[Any], str] = str,
) -> Control:
    """Text with suggestions or, if `many`, a list of such."""
    box = Picker(title, options, many=many, placeholder=placeholder)

    def read() -> Any:
        values = [parse(text) for text in box.value]
        return (values if many else values[0]) if values else None

    def write(value: Any) -> None:
        box.value = list(map(unparse, value if isinstance(value, list | tuple) else filter(None, [value])))

    return Control(box, read, write, wide=many)
