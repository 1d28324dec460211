"""What a definition's fields take as arguments, which is often more than what they keep."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from inspect import Parameter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo


@dataclass(frozen=True)
class Takes:
    """Among a field's annotations, the type that its validators accept. Signatures and schemas show it."""

    hint: Any


def taken_by(field: FieldInfo) -> Any:
    """The type of the field's argument."""
    if isinstance(extra := field.json_schema_extra, dict) and isinstance(choices := extra.get("enum"), list):
        return Literal[tuple(choices)]
    return _taken(field.annotation, field.metadata)


def _taken(hint: Any, annotations: Sequence[Any] = ()) -> Any:
    if said := [each.hint for each in annotations if isinstance(each, Takes)]:
        return _taken(said[-1])
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _taken(parts[0], parts[1:])
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(_taken, parts))
    wider: Any = {tuple: Iterable, dict: Mapping, Iterable: Iterable, Mapping: Mapping}.get(origin)
    return wider[tuple(_taken(part) for part in parts if part is not ...)] if wider else hint


def alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def spelled(hint: Any, name_of: Callable[[Any], str] = operator.attrgetter("__name__")) -> str:
    """A type as it is written in source code."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " | ".join(spelled(part, name_of) for part in parts)
    if origin is Literal:
        return f"{name_of(origin)}[{', '.join(map(repr, parts))}]"
    if origin:
        return f"{name_of(origin)}[{', '.join(spelled(part, name_of) for part in parts)}]"
    if isinstance(hint, list):
        return f"[{', '.join(spelled(part, name_of) for part in hint)}]"
    return "None" if hint in (None, NoneType) else "..." if hint is ... else name_of(hint)


def parameter(name: str, field: FieldInfo, variadic: bool) -> Parameter:
    """The field as a parameter of its definition's constructor."""
    default = Parameter.empty if field.is_required() else field.get_default(call_default_factory=True)
    if field.kw_only is not False:
        return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=taken_by(field))
    if variadic:
        return Parameter(name, Parameter.VAR_POSITIONAL, annotation=taken_by(field))
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=taken_by(field))
