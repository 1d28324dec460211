"""What a row-by-row comparison of two tables asks, and what it finds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dqkit.core.errors import DefinitionError, MeasureError
from dqkit.core.schema import NUMERIC, Column, Schema, lists_around

RowKind = Literal["added", "removed", "changed", "duplicated"]
Tolerances = float | str | Mapping[str, float | str] | None
# The gap between 1.001 and 1.002 is a little over 0.001 in floats.
_SLACK = 1 + 1e-9


class Pair(NamedTuple):
    """Numbers match if they are within `absolute`, or within `relative` times the old one's size."""

    old: Column
    new: Column
    absolute: float = 0.0
    relative: float = 0.0


@dataclass(frozen=True)
class Matching:
    keys: tuple[Pair, ...]
    values: tuple[Pair, ...]
    only_old: tuple[Column, ...]
    only_new: tuple[Column, ...]

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.keys + self.values


@dataclass(frozen=True)
class MatchCounts:
    """`changes` has the changed rows for each of the matching's values."""

    added: int
    removed: int
    changed: int
    same: int
    changes: tuple[int, ...]
    duplicate_keys: int


def read_tolerance(given: float | str) -> tuple[float, float]:
    """A number, or a share of the old value such as '1%'."""
    text = str(given).strip()
    try:
        amount = float(text.removesuffix("%")) * _SLACK
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise DefinitionError(f"{given!r:.80} is not a tolerance. Write it like 0.01 or '1%'.")
    return (0.0, amount / 100) if text.endswith("%") else (amount, 0.0)


def shared_columns(old: Schema, new: Schema, columns: Sequence[str], ignore: Sequence[str]) -> Matching:
    """Pairs the columns by name, with no key."""
    for name in (*columns, *ignore):
        if not old.has(name):
            new.find(name)

    def chosen(schema: Schema) -> list[Column]:
        unwanted = {schema.find(name) for name in ignore if schema.has(name)}
        wanted = (
            [_of_rows(schema.find(name)) for name in columns if schema.has(name)]
            if columns
            else schema.columns
        )
        return [column for column in dict.fromkeys(wanted) if column not in unwanted]

    olds, left = chosen(old), {column.name: column for column in chosen(new)}
    partners = {column: left.pop(column.name, None) for column in olds}
    folded = {name.strip().casefold(): name for name in left}
    for column in olds:
        if not partners[column] and (name := column.name.strip().casefold()) in folded:
            partners[column] = left.pop(folded.pop(name))
    pairs = tuple(Pair(column, partner) for column, partner in partners.items() if partner)
    return Matching((), pairs, tuple(each for each in olds if not partners[each]), tuple(left.values()))


def match(
    old: Schema,
    new: Schema,
    on: Sequence[str],
    tolerance: Tolerances = None,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Matching:
    """With nothing in `on`, all the compared columns are the key."""
    keys = tuple(dict.fromkeys(Pair(_key(old, name, "old"), _key(new, name, "new")) for name in on))
    shared = shared_columns(old, new, columns, ignore)
    values = {pair.new: pair for pair in shared.values if pair not in keys}
    if not keys:
        if tolerance or not values:
            raise MeasureError("A tolerance needs on=." if values else "The tables have no column in common.")
        return Matching(shared.values, (), shared.only_old, shared.only_new)
    numbers = [column for column, pair in values.items() if {pair.old.type, column.type} & NUMERIC]
    if isinstance(tolerance, Mapping):
        allowed = {new.find(name): amount for name, amount in tolerance.items()}
    else:
        allowed = dict.fromkeys(numbers, tolerance) if tolerance is not None else {}
    for column, amount in allowed.items():
        if column not in numbers:
            raise MeasureError(
                f"A tolerance is for a compared column of numbers, and {column.name!r} is not."
            )
        values[column] = Pair(values[column].old, column, *read_tolerance(amount))
    return Matching(keys, tuple(values.values()), shared.only_old, shared.only_new)


def _key(schema: Schema, name: str, side: str) -> Column:
    try:
        return _of_rows(schema.find(name))
    except MeasureError as error:
        raise MeasureError(f"In the {side} table: {error}") from None


def _of_rows(column: Column) -> Column:
    if lists := lists_around(column):
        raise DefinitionError(
            f"Rows are compared whole, so name {lists[0].parent.name!r}, not {column.name!r}."
        )
    return column
