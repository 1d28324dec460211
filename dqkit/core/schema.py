"""A table's columns, in terms that every source shares."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

from dqkit.core.errors import MeasureError, suggest_names


class Type(StrEnum):
    INTEGER = "integer"
    FLOAT = "float"
    DECIMAL = "decimal"
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    OTHER = "other"


NUMERIC = frozenset({Type.INTEGER, Type.FLOAT, Type.DECIMAL})
TEMPORAL = frozenset({Type.DATE, Type.TIMESTAMP})
ANY_TYPE = frozenset(Type)


@dataclass(frozen=True, slots=True)
class Column:
    """`native` is the source's own name for the type, and `zoned` marks a timestamp that is an instant.

    A column with no type of its own, because all its values are missing, is text. In a frame or file,
    `scale` is the number of digits that a decimal, or a timestamp's seconds, have after the point.
    A float has one if it stands for the decimals of a text file, and then adds up as they do.
    """

    name: str
    position: int
    type: Type
    native: str = ""
    zoned: bool = False
    comment: str | None = None
    scale: int = 0

    @property
    def holds_uuids(self) -> bool:
        """They are read as lower-case text, and the same one may be written in capitals."""
        return self.native.lower() == "uuid"

    def __hash__(self) -> int:
        return self.position


class Schema:
    def __init__(self, columns: Iterable[Column]) -> None:
        known = list(columns)
        self.names = [column.name for column in known]
        self._column_at: Callable[[int], Column] = known.__getitem__

    @classmethod
    def on_demand(cls, names: Iterable[str], column_at: Callable[[int], Column]) -> "Schema":
        """For a source in which learning a column's type means reading it."""
        schema = cls(())
        schema.names, schema._column_at = list(names), cache(column_at)
        return schema

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(map(self._column_at, range(len(self))))

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str) -> Column:
        """Match exactly, then ignoring case and outer spaces if that is unambiguous."""
        near = self._by_folded_name.get(_fold(name), [])
        found = [position for position in near if self.names[position] == name] or near
        if len(found) == 1:
            return self._column_at(found[0])
        if found:
            listed = " and ".join(repr(self.names[position]) for position in found)
            raise MeasureError(f"{name!r} could mean the columns {listed}. Give one exact, unique name.")
        raise MeasureError(f"There is no column {name!r}. {suggest_names(name, self.names)}")

    def has(self, name: str) -> bool:
        return _fold(name) in self._by_folded_name

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            index.setdefault(_fold(name), []).append(position)
        return index


def _fold(name: str) -> str:
    return name.strip().casefold()
