"""A table's columns and what is inside them, in terms that every source shares."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cache, cached_property
from types import MappingProxyType
from typing import Any

from dqkit.core.errors import MeasureError, suggest_names


class Type(StrEnum):
    INTEGER = "integer"
    FLOAT = "float"
    DECIMAL = "decimal"
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    DURATION = "duration"
    TIME = "time"
    LIST = "list"
    STRUCT = "struct"
    JSON = "json"
    OTHER = "other"


NUMERIC = frozenset({Type.INTEGER, Type.FLOAT, Type.DECIMAL})
TEMPORAL = frozenset({Type.DATE, Type.TIMESTAMP})
SPANS = frozenset({Type.DURATION, Type.TIME})
"""A time of day is the span since midnight."""
NESTED = frozenset({Type.LIST, Type.STRUCT, Type.JSON})
ANY_TYPE = frozenset(Type)
SCALAR = ANY_TYPE - NESTED - {Type.OTHER}

_BASIC_TYPES = {"money": Type.OTHER, "Uuid": Type.OTHER, "Period": Type.TEXT}
_MOST_LISTED = 200


@dataclass(frozen=True, slots=True)
class Column:
    """`native` is the source's own name for the type, and `zoned` marks a timestamp that is an instant.

    A column with no type of its own, because all its values are missing, is text. In a frame or file,
    `scale` is the number of digits that a decimal, or a time's seconds, have after the point.
    A float has one if it stands for the decimals of a text file, and then adds up as they do.
    """

    name: str
    position: int
    type: Type
    native: str = ""
    zoned: bool = False
    comment: str | None = None
    scale: int = 0
    levels: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """An ordered category's values, from the lowest."""
    inner: "tuple[Column, ...]" = field(default=(), compare=False, repr=False)
    """A struct's fields, or the one column that a list's elements make."""
    is_untyped: bool = field(default=False, compare=False, repr=False)
    """Whether it is text only for want of any value."""
    has_more: bool = field(default=False, compare=False, repr=False)
    """Whether `inner` was learned from only some rows, so that others may have more fields."""

    @property
    def holds_uuids(self) -> bool:
        """They are read as lower-case text, and the same one may be written in capitals."""
        return self.native.lower() == "uuid"

    @property
    def is_json(self) -> bool:
        """Whether it is stored as JSON, whatever type its values have."""
        return self.native.lower() in ("json", "jsonb") and self.type is not Type.OTHER

    @property
    def basic_type(self) -> Type:
        """Among the fewer types of version 1, which stored rules and states may still name."""
        return Type.OTHER if self.type in SPANS | NESTED else _BASIC_TYPES.get(self.native, self.type)

    def arguments(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Column)}

    def __hash__(self) -> int:
        return self.position


@dataclass(frozen=True, slots=True, kw_only=True)
class Part(Column):
    """The field `step` of `parent`, or with no step its elements. Its name is the whole path."""

    parent: Column = field(compare=False, repr=False)
    step: str | None

    def __hash__(self) -> int:
        return self.position


def outermost(column: Column) -> Column:
    return outermost(column.parent) if isinstance(column, Part) else column


def lists_around(column: Column | None) -> tuple[Part, ...]:
    """The elements that a column is in, or is itself, from the outermost."""
    if not isinstance(column, Part):
        return ()
    return (*lists_around(column.parent), *([column] if column.step is None else []))


def position_for(text: str) -> int:
    """For a column that is not the table's own: past any of those, and the same in every scope."""
    return int("1" + hashlib.sha256(text.encode()).hexdigest()[:12], 16)


class Schema:
    """`shape_of` gives a JSON column as the type that its values have, which takes reading them."""

    aliases: Mapping[str, int] = MappingProxyType({})
    """Other names for the columns at some positions."""
    is_flat = False
    """Whether it is known to have nothing nested, which spares looking for paths."""
    _shape_of: Callable[[Column], Column] | None = None

    def __init__(self, columns: Iterable[Column], shape_of: Callable[[Column], Column] | None = None) -> None:
        known = list(columns)
        self.names = [column.name for column in known]
        self._column_at: Callable[[int], Column] = known.__getitem__
        # Kept only if needed, as it ties the source into a cycle, which is freed late.
        self._shape_of = shape_of if any(column.type is Type.JSON for column in known) else None
        self.is_flat = bool(known) and not any(column.type in NESTED for column in known)

    @classmethod
    def on_demand(cls, names: Iterable[str], column_at: Callable[[int], Column]) -> "Schema":
        """For a source in which learning a column's type means reading it."""
        schema = cls(())
        schema.names, schema._column_at = list(names), cache(column_at)
        return schema

    def settled(self) -> "Schema":
        """A copy that never reads the table again."""
        copy = Schema(self)
        copy.aliases = self.aliases
        copy._shapes = {each.position: self.opened(each) for each in self if each.type is Type.JSON}
        return copy

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(map(self._column_at, range(len(self))))

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str) -> Column:
        """Match exactly, then ignoring case and outer spaces if that is unambiguous, then as a path."""
        if near := self._by_folded_name.get(_fold(name)):
            return self._column_at(near[_only(name, [self.names[position] for position in near])])
        if name in self.aliases:
            return self._column_at(self.aliases[name])
        roots = list(self._roots(name))
        for root, path in roots:
            if part := self.follow(root, path):
                return part
        known = (
            [each.name for each in self.with_parts(root for root, _ in roots)]
            or [*self.aliases]
            or self.names
        )
        raise MeasureError(f"There is no column {name!r}. {suggest_names(name, known)}")

    def has(self, name: str) -> bool:
        if _fold(name) in self._by_folded_name or name in self.aliases:
            return True
        return any(self.follow(root, path, unseen=False) for root, path in self._roots(name))

    def opened(self, column: Column) -> Column:
        """A JSON column as the type that its values have, and any other as it is."""
        if column.type is not Type.JSON or isinstance(column, Part):
            return column
        if self._shape_of and column.position not in self._shapes:
            self._shapes[column.position] = self._shape_of(column)
        return self._shapes.get(column.position, column)

    def with_parts(self, columns: Iterable[Column] | None = None) -> list[Column]:
        """Each column, followed by what is inside it. A struct of very many fields is a map, and has none."""
        found: list[Column] = []
        for column in self if columns is None else columns:
            found.append(column)
            if column.type in NESTED and len((whole := self.opened(column)).inner) <= _MOST_LISTED:
                parts = (_part(whole, each) for each in whole.inner)
                found += self.with_parts(
                    each for each in parts if _fold(each.name) not in self._by_folded_name
                )
        return found

    def follow(self, column: Column, path: str, unseen: bool = True) -> Column | None:
        """What a path such as `[].qty` leads to from a column. A field's own name may hold dots.

        With `unseen`, it may be a field that only the rows which were not looked at could have.
        """
        if not path:
            return column
        whole = self.opened(column)
        if whole.type is Type.LIST:
            return (
                self.follow(_part(whole, whole.inner[0]), path[2:], unseen) if path.startswith("[]") else None
            )
        for name, rest in splits(path[1:]) if path[0] == "." else ():
            near = [each for each in whole.inner if _fold(each.name) == _fold(name)]
            part = near and _part(whole, near[_only(name, [each.name for each in near])])
            if part and (found := self.follow(part, rest, unseen)):
                return found
        if unseen and whole.has_more and path[0] == ".":
            *_, (name, rest) = splits(path[1:])
            other = Column(name, 0, Type.STRUCT if rest else Type.TEXT, whole.native, has_more=bool(rest))
            return self.follow(_part(whole, other), rest)
        return None

    def _roots(self, path: str) -> Iterator[tuple[Column, str]]:
        for name, rest in splits(path):
            if rest and _fold(name) in self._by_folded_name and (root := self.find(name)).type in NESTED:
                yield root, rest

    @cached_property
    def _shapes(self) -> dict[int, Column]:
        return {}

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            index.setdefault(_fold(name), []).append(position)
        return index


def _part(parent: Column, inner: Column) -> Part:
    step = None if parent.type is Type.LIST else inner.name
    name = parent.name + ("[]" if step is None else f".{step}")
    placed = replace(inner, name=name, position=position_for(f"{parent.position} {step!r}"))
    return Part(**placed.arguments(), parent=parent, step=step)


def splits(path: str) -> list[tuple[str, str]]:
    """Each way to read a path as a name and further steps, the longest name first."""
    ends = [step.start() for step in re.finditer(r"\.|\[\]|\Z", path)]
    return [(path[:end], path[end:]) for end in reversed(ends)]


def _only(name: str, near: Sequence[str]) -> int:
    found = [place for place, each in enumerate(near) if each == name] or range(len(near))
    if len(found) > 1:
        listed = " and ".join(repr(near[place]) for place in found)
        raise MeasureError(f"{name!r} could mean the columns {listed}. Give one exact, unique name.")
    return found[0]


def _fold(name: str) -> str:
    return name.strip().casefold()
