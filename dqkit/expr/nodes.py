"""The nodes in which rule kinds state their meaning. Runners implement these, never the kinds.

A value is something that each row has. A predicate is a true, false or missing value, with SQL's
three-valued logic. A measure turns a group's rows into one number. A bare Column is a value in which
NaN is missing. Text always compares exactly.

A node that reads a list's elements has a value for each element, and a measure of it is taken over them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

from dqkit.core.periods import Cycle
from dqkit.core.schema import Column, Part
from dqkit.core.tables import FileRef, LiveTable, TableRef

Constant = bool | int | float | Decimal | str | date | datetime
"""Always of its value's own type: see `expr.constants`. A datetime is aware if the column is zoned."""

Sign = Literal["<", "<=", "=", ">=", ">"]

HUGE, EXACT = 1e299, 1e15
NUMBER_TEXT = r" *[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})? *"


@dataclass(frozen=True, slots=True)
class AsNumber:
    """A double: 0 or 1 for a boolean, a span's microseconds, or the number that NUMBER_TEXT spells."""

    column: Column


@dataclass(frozen=True, slots=True)
class AsTime:
    """Text or an integer as a naive local timestamp, and missing where it is not one.

    It reads yyyymmdd, and yyyy-mm-dd with an optional `[T ]hh:mm[:ss[.f]]` and `Z` or `±hh:mm`.
    """

    column: Column


@dataclass(frozen=True, slots=True)
class AsText:
    """An integer's digits, or a date as yyyy-mm-dd."""

    column: Column


@dataclass(frozen=True, slots=True)
class Length:
    """Of text in code points, or of a list in elements."""

    value: "Value"


@dataclass(frozen=True, slots=True)
class Magnitude:
    """The natural logarithm of a number without its sign. Missing for 0, and from HUGE on."""

    value: "Value"


@dataclass(frozen=True, slots=True)
class Fraction:
    """How far a number lies past a multiple of `step`, from 0 up to 1. It is 0 from EXACT steps on."""

    value: "Value"
    step: float


@dataclass(frozen=True, slots=True)
class Seconds:
    """A date or time as whole seconds since 1970 on the local clock, in a double."""

    value: "Value"


@dataclass(frozen=True, slots=True)
class Period:
    """The start of the local hour, day, week (from Monday) or month, as a naive timestamp.

    The hour of a zoned column is given in UTC instead, so that a repeated hour stays two.
    """

    value: "Column | AsTime"
    every: Cycle


@dataclass(frozen=True, slots=True)
class When:
    """`value` where `condition` is true, and missing elsewhere."""

    condition: "Predicate"
    value: "Value"


@dataclass(frozen=True, slots=True)
class Key:
    """Several values as one, which is missing if any of them is. Only `Unmatched` and `distinct` take it."""

    parts: "tuple[Value, ...]"


@dataclass(frozen=True, slots=True)
class RowIndex:
    """A row's position in a frame or file, from 0. SQL tables have none."""


@dataclass(frozen=True, slots=True)
class Missing:
    value: "Value"


@dataclass(frozen=True, slots=True)
class Compare:
    """Against a 32-bit float column, the constant is first rounded to that precision."""

    value: "Value"
    sign: Sign
    constant: Constant


@dataclass(frozen=True, slots=True)
class InSet:
    """Missing for a missing value, even when the set is empty."""

    value: "Value"
    constants: tuple[Constant, ...]


@dataclass(frozen=True, slots=True)
class Matches:
    """The whole text matches an RE2 pattern. `expr.regex.respell` writes it for other engines."""

    value: "Value"
    pattern: str


@dataclass(frozen=True, slots=True)
class Condition:
    """A user's DuckDB expression, in which each of `columns` is written c0, c1… by its position.

    It must be boolean. If `windowed`, it calls a window function, which sees the scope's rows.
    """

    sql: str
    columns: tuple[Column, ...]
    windowed: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Derived(Column):
    """A column that the table does not have, at a position past its own.

    It is the value of `reads`, of any type. Or else, on frames and files only, `compute` makes it of the
    scope's rows in the columns of `reads`: of all at once if that is `windowed`.
    """

    reads: Condition
    compute: Callable[[Any], Any] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Repeated:
    """Another row of the same `by` group has this key. Never missing.

    A key that is all missing never repeats; otherwise missing parts are equal to each other.
    With `spare_first`, this is false for one row of each key: the first, where rows have an order.
    """

    key: "tuple[Value, ...]"
    by: "tuple[Value, ...]" = ()
    spare_first: bool = False


@dataclass(frozen=True, slots=True)
class Unmatched:
    """`value` is not among another table's values, whatever the scope. Missing for a missing value.

    Both values are numbers, or both are of one other type. So are the parts of two keys, pair by pair.
    """

    value: "Value"
    table: str | FileRef | TableRef | LiveTable
    other: "Value"


@dataclass(frozen=True, slots=True)
class Some:
    """The predicate is true for one of the row's `elements`, or more. Never missing."""

    elements: Part
    predicate: "Predicate"


@dataclass(frozen=True, slots=True)
class Not:
    predicate: "Predicate"


@dataclass(frozen=True, slots=True)
class AllOf:
    predicates: "tuple[Predicate, ...]"


@dataclass(frozen=True, slots=True)
class AnyOf:
    predicates: "tuple[Predicate, ...]"


Predicate = (
    Missing | Compare | InSet | Matches | Condition | Repeated | Unmatched | Some | Not | AllOf | AnyOf
)
Value = (
    Column
    | AsNumber
    | AsTime
    | AsText
    | Length
    | Magnitude
    | Fraction
    | Seconds
    | Period
    | When
    | Key
    | RowIndex
    | Predicate
)


@dataclass(frozen=True, slots=True)
class Count:
    """The rows where the predicate is true, or all rows."""

    predicate: Predicate | None = None


@dataclass(frozen=True, slots=True)
class Aggregate:
    """Over the values that are not missing; None if there are none, or under two for `stddev`.

    A sum of integers or decimals is exact and does not wrap, and floats add up as doubles. `min` and
    `max` are exact and take times too. `stddev` is the sample's; `quantile` interpolates linearly.
    """

    function: Literal["sum", "min", "max", "stddev", "quantile"]
    value: Value
    q: float | None = None


@dataclass(frozen=True, slots=True)
class Duplicates:
    """Keyed rows minus distinct keys: the rows for which `Repeated(key, by, spare_first=True)` holds."""

    key: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Commonest:
    """The rows that hold the commonest value, not counting missing ones."""

    value: Value


Measure = Count | Aggregate | Duplicates | Commonest
ROWS = Count()


@dataclass(frozen=True, slots=True)
class Query:
    """A user's read-only query in the source's own dialect, with `${tableName}` still in it."""

    sql: str
    flags: str | None = None

    def on(self, table: str) -> str:
        return self.sql.replace("${tableName}", table)
