"""What a JSON column holds, which only its values can tell."""

import json
from dataclasses import replace
from typing import Any

from dqkit.core.schema import NESTED, Column, Type

MOST_DOCUMENTS = 10_000
_DEEPEST = 32
_TYPES = {
    frozenset({dict}): Type.STRUCT,
    frozenset({list}): Type.LIST,
    frozenset({bool}): Type.BOOLEAN,
    frozenset({int}): Type.INTEGER,
    frozenset({float}): Type.FLOAT,
    frozenset({int, float}): Type.FLOAT,
}


def shaped(column: Column, documents: list[str]) -> Column:
    """The column as a struct or list, if all its documents are one."""
    try:
        values = [json.loads(each, parse_int=_integer) for each in documents]
    except (ValueError, RecursionError):
        return column
    found = _of_values(replace(column, has_more=len(documents) >= MOST_DOCUMENTS), values, _DEEPEST)
    return found if found.type in NESTED else replace(column, is_untyped=found.is_untyped)


def _integer(digits: str) -> int | str:
    """One that is too long for 64 bits stays text, which loses nothing."""
    return int(digits) if len(digits) < 21 and abs(int(digits)) < 2**63 else digits


def _of_values(column: Column, values: list[Any], depth: int) -> Column:
    """A mixture is text."""
    present = [value for value in values if value is not None]
    kind = _TYPES.get(frozenset(map(type, present)), Type.TEXT) if depth else Type.TEXT
    inside: dict[str, list[Any]] = {}
    for value in present if kind in (Type.STRUCT, Type.LIST) else ():
        if kind is Type.LIST:
            inside.setdefault("", []).extend(value)
        else:
            for name, each in value.items():
                inside.setdefault(name, []).append(each)
    inner = (_of_values(replace(column, name=name, comment=None), inside[name], depth - 1) for name in inside)
    has_more = column.has_more and kind is Type.STRUCT
    return replace(column, type=kind, inner=tuple(inner), is_untyped=not present, has_more=has_more)
