"""Which input a field gets, from its type and its `Role`. No kind of rule is named here."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Literal, cast, get_args, get_origin
from zoneinfo import available_timezones

from pydantic.fields import FieldInfo

from dqkit.core.definition import Definition
from dqkit.core.documents import dump_document, parse_document
from dqkit.core.errors import DefinitionError
from dqkit.core.schema import ANY_TYPE, Schema, Type
from dqkit.core.tables import LiveTable
from dqkit.rules.fields import Role
from dqkit.widgets.forms import controls as c


def parts_of(field: FieldInfo) -> list[Any]:
    """A field's annotations and the alternatives of its type, unwrapped."""

    def unwrapped(hint: Any) -> Iterator[Any]:
        if get_origin(hint) in (None, Literal, tuple, dict):
            yield hint
        else:
            for each in get_args(hint):
                yield from unwrapped(each)

    return [*field.metadata, *unwrapped(field.annotation)]


def control_for(
    name: str,
    field: FieldInfo,
    options: c.Options | None = None,
    schema: Schema | None = None,
    accepts: frozenset[Type] = ANY_TYPE,
) -> c.Control:
    title, parts = field.title or name.replace("_", " ").capitalize(), parts_of(field)
    role = next((part for part in parts if isinstance(part, Role)), None)
    shapes = {get_origin(part): part for part in parts}
    examples = [str(example) for example in field.examples or ()]
    if options is None and isinstance(extra := field.json_schema_extra, dict):
        options = cast(Any, extra.get("enum"))
    has_default = not field.is_required() and isinstance(field.default, str | int | float)
    hint = str(field.default) if has_default else f"e.g. {examples[0]}" if examples else ""

    if role in (Role.COLUMN, Role.COLUMNS):
        fitting = accepts if role is Role.COLUMN else ANY_TYPE
        names = options or {
            column.name: column.type.value
            for column in (schema.with_parts() if schema else ())
            if column.type in fitting
        }
        return c.picked(title, names, many=role is Role.COLUMNS, placeholder="Choose or type")
    if role is Role.OTHER_COLUMNS:
        return c.picked(title, many=True, placeholder="Type a name, then Enter")
    if role is Role.MEMBERS:
        adding = "Type a value, then Enter"
        return c.picked(
            title, options or (), many=True, placeholder=adding, parse=c.as_literal, unparse=c.spell
        )
    if role is Role.BOUND:
        return c.typed(title, "No limit", parse=c.as_bound, unparse=lambda bound: c.spell(bound, c.as_bound))
    if role is Role.PATTERN:
        return _pattern(title, hint)
    if role in (Role.QUERY, Role.CONDITION):
        return c.typed(title, hint, lines=4 if role is Role.QUERY and field.is_required() else 1)
    if role is Role.TABLE:
        return _table(title)
    if field.annotation is bool:
        return c.ticked(title)
    if Literal in shapes:
        blank = [("Default", None)] if type(None) in parts else []
        return c.Choice(title, [*blank, *((str(each), each) for each in get_args(shapes[Literal]))])
    if tuple in shapes and str in parts:
        return c.typed(title, hint, unparse=as_words)
    if tuple in shapes:
        item = get_args(shapes[tuple])[0]
        item = get_args(item)[0] if get_origin(item) is Annotated else item
        known = get_args(item) if get_origin(item) is Literal else examples
        listed = c.picked(title, options or known, many=True, placeholder=hint)
        # Where the default is not empty, an emptied list must not bring it back.
        filled = not field.is_required() and field.get_default(call_default_factory=True)
        return replace(listed, read=lambda: listed.read() or ()) if filled else listed
    if dict in shapes:
        return c.typed(
            title, hint or "name: value", parse=_mapping, unparse=_as_yaml, lines=1 if str in parts else 3
        )
    if name == "timezone":
        return c.picked(title, _timezones(), placeholder=hint)
    if options is not None or len(examples) > 2:
        return c.picked(title, examples if options is None else options, placeholder=hint)
    return c.typed(title, hint)


def as_words(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@cache
def _timezones() -> list[str]:
    return sorted(available_timezones())


def _pattern(title: str, hint: str) -> c.Control:
    """On one line, where a line break that nobody can see would match nothing."""
    line = c.typed(
        title, hint, parse=lambda text: text.strip("\r\n"), unparse=lambda text: text.replace("\n", r"\n")
    )
    line.widget.add_class("dq-mono")
    return replace(line, wide=True)


def _mapping(text: str) -> Any:
    """A YAML mapping, or else the text, which the field accepts or explains."""
    try:
        data = parse_document(text)
    except DefinitionError:
        return text
    return data if isinstance(data, dict) else text.strip()


def _as_yaml(value: Any) -> str:
    data = value.to_data() if isinstance(value, Definition) else value
    return dump_document(data).strip() if data and isinstance(data, Mapping) else str(data or "")


def _table(title: str) -> c.Control:
    """A path or name, or a reference's YAML. What cannot be spelled is kept while its text is unchanged."""
    kept: dict[str, Any] = {}

    def unparse(table: Any) -> str:
        try:
            text = repr(table) if isinstance(table, LiveTable) else _as_yaml(table)
        except DefinitionError:
            text = repr(table)
        kept[text] = table
        return text

    hint = "A path, or the name of a table on the same source"
    return c.typed(title, hint, parse=lambda text: kept.get(text) or _mapping(text), unparse=unparse, lines=1)
