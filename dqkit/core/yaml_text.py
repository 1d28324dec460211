"""YAML to plain data and back, by way of the parser's events, so that no tag can build an object."""

import copy
import io
import math
import re
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from numbers import Integral
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tag import Tag

from dqkit.core.errors import DefinitionError

LARGEST = 5_000_000
DEEPEST = 40
MOST_VALUES = 500_000

Key = str | int
Route = tuple[Key, ...]

_WORDS = {
    "": None, "~": None, "null": None, "true": True, "false": False,
    ".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf, ".nan": math.nan,
}  # fmt: skip
_WHOLE = r"(?:0|[1-9][0-9]{0,99}(?:_[0-9]{3}){0,30})"
_INTEGER = re.compile(rf"[-+]?{_WHOLE}")
_FRACTION = re.compile(rf"[-+]?(?:{_WHOLE}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?")
# Quoted for the sake of YAML 1.1 readers too, to which these are booleans, numbers or dates.
_MISREADABLE = re.compile(r"y|n|yes|no|on|off|<<|=|[-+.0-9][-+.0-9a-fxo_:tz ]*(?<![0-9]d)", re.IGNORECASE)


class Outline:
    """A document's data, with the line, counted from 0, on which each key and list item starts."""

    def __init__(self, text: str, origin: str) -> None:
        if len(text) > LARGEST:
            raise DefinitionError(f"{origin} is over the limit of {LARGEST:,} characters. Split it up.")
        self.text, self.origin = text, origin
        try:
            self._read_stream(pure=False)
        except (YAMLError, UnicodeError):
            # libyaml is ten times as fast, but refuses some valid YAML, such as [06:00].
            try:
                self._read_stream(pure=True)
            except DefinitionError:
                raise
            except (YAMLError, ValueError, AssertionError) as error:
                raise self._syntax_error(error) from None

    def _read_stream(self, pure: bool) -> None:
        self.data: Any = None
        self.lines: dict[Route, int] = {}
        self.scalars: list[Any] = []
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = self._deepest = 0
        self._events = YAML(typ="safe", pure=pure).parse(self.text)
        starts = (event for event in self._events if isinstance(event, events.DocumentStartEvent))
        if next(starts, None):
            self.data = self._read(next(self._events), ())
        if second := next(starts, None):
            raise self._refuse(second, "A second document starts here. Keep one in a file.")

    def _read(self, event: Any, route: Route) -> Any:
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refuse(event, f"*{event.anchor} names no anchor above it. Put text in quotes.")
            value, size, height = self._anchors[event.anchor]
            self._count(event, size, len(route) + height)
            return copy.deepcopy(value)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refuse(
                event, "Text that starts with ! is a tag, and tags are not read. Put it in quotes."
            )
        before = self._values
        self._count(event, 1, len(route))
        if isinstance(event, events.ScalarEvent):
            self.scalars.append(event)
            value = event.value if event.style or event.tag else _meaning(event.value)
        elif isinstance(event, events.SequenceStartEvent):
            value = self._read_list(route)
        else:
            value = self._read_mapping(route)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before, self._deepest - len(route))
        return value

    def _read_list(self, route: Route) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), events.SequenceEndEvent):
            self.lines[*route, len(items)] = event.start_mark.line
            items.append(self._read(event, (*route, len(items))))
        return items

    def _read_mapping(self, route: Route) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while not isinstance(event := next(self._events), events.MappingEndEvent):
            if not isinstance(event, events.ScalarEvent):
                raise self._refuse(event, "A name is expected here. Put text with { or [ in quotes.")
            self.scalars.append(event)
            name, inner = event.value, (*route, event.value)
            if inner in self.lines:
                raise self._refuse(
                    event, f"{name!r} is already given on line {self.lines[inner] + 1}. Keep one."
                )
            self.lines[inner] = event.start_mark.line
            value = self._read(next(self._events), inner)
            if name != "<<" or event.style:
                fields[name] = value
                continue
            for parent in value if isinstance(value, list) else [value]:
                if not isinstance(parent, dict):
                    raise self._refuse(event, "<< takes an alias of a mapping, such as *defaults.")
                inherited = parent | inherited
        return fields | {name: value for name, value in inherited.items() if name not in fields}

    def _count(self, event: Any, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if self._values > MOST_VALUES:
            raise self._refuse(event, f"This is past the limit of {MOST_VALUES:,} values, aliases included.")
        if depth > DEEPEST:
            raise self._refuse(event, f"This is nested past the limit of {DEEPEST} levels.")

    def _refuse(self, event: Any, problem: str) -> DefinitionError:
        return DefinitionError(f"{self.origin}, line {event.start_mark.line + 1}: {problem}")

    def _syntax_error(self, error: Exception) -> DefinitionError:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be read")
        where = f"{self.origin}, line {mark.line + 1}" if mark else self.origin
        opened = getattr(error, "context_mark", None)
        if opened and mark and opened.line != mark.line:
            problem = f"{problem}, in what starts on line {opened.line + 1}"
        if odd := re.search(r"(?m)(?:^ *|:|- ?)\xa0", self.text):
            line = self.text.count("\n", 0, odd.end()) + 1
            problem = f"{problem}; line {line} has a no-break space in place of a space"
        return DefinitionError(
            f"{where}: This is not valid YAML ({problem}). Check the indentation, and put quotes "
            'around text that holds a colon or starts with a sign, as in expect: "> 0".'
        )


def _meaning(plain: str) -> Any:
    if plain.lower() in _WORDS:
        return _WORDS[plain.lower()]
    if _INTEGER.fullmatch(plain):
        return int(plain)
    if _FRACTION.fullmatch(plain):
        return float(plain) if Decimal(repr(float(plain))) == Decimal(plain) else Decimal(plain)
    return plain


def to_yaml(data: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = LARGEST  # Each value stays on one line, where a comment can follow it.
    stream = io.StringIO()
    opening = [events.StreamStartEvent(), events.DocumentStartEvent()]
    yaml.emit([*opening, *_events_of(data), events.DocumentEndEvent(), events.StreamEndEvent()], stream)
    return stream.getvalue()


def _events_of(value: Any, in_block: bool = True) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield events.MappingStartEvent(None, None, True, flow_style=False)
        for name, inner in value.items():
            yield _scalar_event(str(name), in_block=False)
            yield from _events_of(inner)
        yield events.MappingEndEvent()
    elif isinstance(value, list | tuple):
        inline = len(repr(value)) < 80 and not any(isinstance(each, Mapping | list | tuple) for each in value)
        yield events.SequenceStartEvent(None, None, True, flow_style=inline)
        for each in value:
            yield from _events_of(each, in_block=not inline)
        yield events.SequenceEndEvent()
    else:
        yield _scalar_event(value, in_block)


def _scalar_event(value: Any, in_block: bool) -> Any:
    style = None
    match value:
        case None | bool():
            text = "null" if value is None else str(value).lower()
        case float() if not math.isfinite(value):
            text = str(value).replace("inf", ".inf").replace("nan", ".nan")
        case Integral() | float() | Decimal():
            text = str(value)
        case date() | time():
            text, style = value.isoformat(), '"'
        case str():
            text = str.__str__(value)
            style = _style_of(text, in_block)
        case _:
            raise DefinitionError(f"A {type(value).__name__} cannot be saved. Use text, numbers and lists.")
    return events.ScalarEvent(None, Tag(), (True, True, True), text, style=style)


def _style_of(text: str, in_block: bool) -> str | None:
    if text.isprintable():
        has_signs = re.search("^[<>!=?:]" if in_block else "^[<>!=]|[?:]", text)
        if _meaning(text) is text and not _MISREADABLE.fullmatch(text) and not has_signs:
            return None
        return "'" if "\\" in text else '"'
    is_lines = text.replace("\n", "").isprintable() and text[0] not in " \n" and not text.endswith("\n\n")
    return "|" if in_block and is_lines else '"'
