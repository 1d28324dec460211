"""The types of rules' fields. A `Role` among a field's annotations tells forms what it holds."""

import math
from collections.abc import Iterable, Mapping, Sized
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral
from typing import Annotated, Any
from uuid import UUID

import polars as pl
from pydantic import AfterValidator, BeforeValidator, PlainValidator

from dqkit.core.arguments import Takes
from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import resolve
from dqkit.core.tables import Table
from dqkit.expr import conditions
from dqkit.expr.constants import Written, read_number, read_span, read_time, spelled_span
from dqkit.expr.regex import check_pattern
from dqkit.rules.python import named_expression
from dqkit.thresholds import Threshold, as_threshold

MOST_MEMBERS = 100_000
ANY_TIME = datetime(2001, 2, 3, tzinfo=UTC)


class Role(Enum):
    COLUMN = "a column of a type that the kind accepts"
    COLUMNS = "several columns of any type"
    OTHER_COLUMNS = "columns of another table"
    CONDITION = "a SQL condition"
    QUERY = "SQL in the source's own dialect"
    PATTERN = "a regular expression"
    BOUND = "a number, date, duration or time of day, or none"
    MEMBERS = "a list of values"
    TABLE = "another table"
    METRIC = "another rule"


def _written(value: Any) -> Written | None:
    """A value in the plain form that YAML and Python both spell: dates and decimals become text."""
    if type(value).__name__ == "NAType":
        return None
    if type(value).__name__ == "Period":
        return str(value.start_time).removesuffix(" 00:00:00")
    if type(value).__name__ == "timedelta64":
        value = value.astype("m8[us]").item()
    if getattr(value, "ndim", None) == 0:
        # A 32-bit float is the decimal that it prints as, not its nearest double.
        kind = value.dtype.kind
        value = str(value) if kind == "M" else float(str(value)) if kind == "f" else value.item()
    match value:
        case Enum():
            return _written(value.value)
        case float() | date() if value != value:
            return None
        case float() if math.isinf(value):
            raise ValueError("Infinity is not a value to compare with. Use None for an open end.")
        case None | bool() | int() | float() | str():
            return value
        case date() | time() | Decimal() | UUID():
            return str(value)
        case timedelta():
            return spelled_span(value)
    raise ValueError(f"{value!r} is not a number, text, boolean, date, time or duration.")


NO_BOUND = "is not a number, or a date such as 2026-03-01, or a duration or time: 2h, 18:00."


def _bound(value: Any) -> Written | None:
    if value is None or (isinstance(value, float) and math.isinf(value)):
        return None
    if (bound := _written(value)) is None:
        raise ValueError(f"{value!r} is not a bound. Use None for an open end.")
    if isinstance(bound, bool) or not (_is_quantity(bound) or names_a_level(bound)):
        raise ValueError(f"{value!r} {NO_BOUND}")
    return bound


def _is_quantity(bound: Written) -> bool:
    return read_number(bound) is not None or bool(read_time(bound)) or read_span(bound) is not None


def names_a_level(bound: Written | None) -> bool:
    """A word may be an ordered category's value. Other text is more likely a mistyped number or date."""
    return isinstance(bound, str) and bound[:1].isalpha() and not _is_quantity(bound)


def _members(values: Any) -> tuple[Written | None, ...]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise ValueError(f"Give a list of values, such as [{values!r}].")
    if hasattr(values, "columns"):
        raise ValueError("Give one column of the frame, or use r.references.")
    listed = sorted(values, key=repr) if isinstance(values, set | frozenset) else values
    members: list[Written | None] = []
    for value in listed:
        members.append(_written(value))
        if len(members) > MOST_MEMBERS:
            raise ValueError(f"A set may have up to {MOST_MEMBERS:,} values. For more, use r.references.")
    if not members:
        raise ValueError("Give at least one value.")
    return tuple(members)


def _condition(text: str) -> str:
    conditions.parse(resolve(text, ANY_TIME))
    return text


def _row_test(given: Any) -> str:
    if isinstance(given, pl.Expr):
        return named_expression(given)
    if not isinstance(given, str):
        raise ValueError("Give a SQL condition or a polars expression. For a function, use r.custom.")
    return _condition(given)


def _formula(text: str) -> str:
    try:
        return _condition(text)
    except DefinitionError:
        raise ValueError(
            f"{text[:200]!r} is not a SQL expression of one row, such as quantity * price."
        ) from None


def _query(text: str) -> str:
    if not resolve(text, ANY_TIME).strip():
        raise ValueError("Write a query, such as: select count(*) from ${tableName}")
    return text


def column_name(label: Any) -> Any:
    """A pandas label that is a number or a tuple goes by its text."""
    return str(label) if isinstance(label, Integral | tuple) and not isinstance(label, bool) else label


def _names(names: Any) -> Any:
    if isinstance(names, str | Integral):
        return (column_name(names),)
    if isinstance(names, Sized) and not hasattr(names, "columns") and len(names) > MOST_MEMBERS:
        raise ValueError(f"Give up to {MOST_MEMBERS:,} columns.")
    is_list = isinstance(names, Iterable) and not isinstance(names, Mapping) and not hasattr(names, "columns")
    return tuple(map(column_name, names)) if is_list else () if names is None else names


def _key(names: Any) -> Any:
    """One column is kept as its name alone."""
    if not isinstance(listed := _names(names), tuple) or not listed:
        raise ValueError("Give a column, or a list of the columns that make the key.")
    return listed[0] if len(listed) == 1 else listed


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


Labels = str | int | Iterable[Any]
ColumnName = Annotated[str, BeforeValidator(column_name), Takes(str | int), Role.COLUMN]
OptionalColumn = Annotated[str | None, BeforeValidator(column_name), Takes(Labels | None), Role.COLUMN]
ColumnNames = Annotated[
    tuple[str, ...],
    BeforeValidator(_names),
    AfterValidator(_distinct),
    Takes(Labels),
    Role.COLUMNS,
]
KeyColumns = Annotated[str | tuple[str, ...], BeforeValidator(_key), Takes(Labels), Role.COLUMNS]
OtherColumns = Annotated[
    str | tuple[str, ...] | None,
    BeforeValidator(lambda names: None if names is None else _key(names)),
    Takes(Labels | None),
    Role.OTHER_COLUMNS,
]
ConditionText = Annotated[str, PlainValidator(_row_test), Takes(str | pl.Expr), Role.CONDITION]
FormulaText = Annotated[str, AfterValidator(_formula), Role.CONDITION]
QueryText = Annotated[str, AfterValidator(_query), Role.QUERY]
Pattern = Annotated[str, AfterValidator(check_pattern), Role.PATTERN]
Bound = Annotated[
    Written | None,
    PlainValidator(_bound),
    Takes(float | Decimal | date | time | timedelta | str | None),
    Role.BOUND,
]
Members = Annotated[tuple[Written | None, ...], PlainValidator(_members), Takes(Iterable[Any]), Role.MEMBERS]
Expectation = Annotated[Threshold | None, PlainValidator(as_threshold), Takes(str | Threshold | None)]
OtherTable = Annotated[Table, Role.TABLE]
