"""The types of rules' fields. A `Role` among a field's annotations tells forms what it holds."""

import math
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any

import polars as pl
from pydantic import AfterValidator, BeforeValidator, PlainValidator

from dqkit.core.arguments import Takes
from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import resolve
from dqkit.core.tables import Table
from dqkit.expr import conditions
from dqkit.expr.constants import Written, read_number, read_time
from dqkit.expr.regex import check_pattern
from dqkit.rules.python import named_expression
from dqkit.thresholds import Threshold, as_threshold

MOST_MEMBERS = 100_000
ANY_TIME = datetime(2001, 2, 3, tzinfo=UTC)


class Role(Enum):
    COLUMN = "a column of a type that the kind accepts"
    COLUMNS = "several columns of any type"
    CONDITION = "a SQL condition"
    QUERY = "SQL in the source's own dialect"
    PATTERN = "a regular expression"
    BOUND = "a number or date, or none"
    MEMBERS = "a list of values"
    TABLE = "another table"
    METRIC = "another rule"


def _written(value: Any) -> Written | None:
    """A value in the plain form that YAML and Python both spell: dates and decimals become text."""
    if type(value).__name__ == "NAType":
        return None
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
        case date() | Decimal():
            return str(value)
    raise ValueError(f"{value!r} is not a number, text, boolean or date.")


def _bound(value: Any) -> Written | None:
    if value is None or (isinstance(value, float) and math.isinf(value)):
        return None
    if (bound := _written(value)) is None:
        raise ValueError(f"{value!r} is not a bound. Use None for an open end.")
    if isinstance(bound, bool) or (read_number(bound) is None and not read_time(bound)):
        raise ValueError(f"{value!r} is not a number, or a date such as 2026-03-01.")
    return bound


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


def _names(names: Any) -> Any:
    return () if names is None else (names,) if isinstance(names, str) else names


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


ColumnName = Annotated[str, Role.COLUMN]
OptionalColumn = Annotated[str | None, Takes(str | Iterable[str] | None), Role.COLUMN]
ColumnNames = Annotated[
    tuple[str, ...],
    BeforeValidator(_names),
    AfterValidator(_distinct),
    Takes(str | Iterable[str]),
    Role.COLUMNS,
]
ConditionText = Annotated[str, PlainValidator(_row_test), Takes(str | pl.Expr), Role.CONDITION]
FormulaText = Annotated[str, AfterValidator(_formula), Role.CONDITION]
QueryText = Annotated[str, AfterValidator(_query), Role.QUERY]
Pattern = Annotated[str, AfterValidator(check_pattern), Role.PATTERN]
Bound = Annotated[
    Written | None, PlainValidator(_bound), Takes(float | Decimal | date | str | None), Role.BOUND
]
Members = Annotated[tuple[Written | None, ...], PlainValidator(_members), Takes(Iterable[Any]), Role.MEMBERS]
Expectation = Annotated[Threshold | None, PlainValidator(as_threshold), Takes(str | Threshold | None)]
OtherTable = Annotated[Table, Role.TABLE]
