"""Integers, decimals and timestamps as scaled integers, so that polars' casts never round a comparison."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeGuard

import polars as pl

from dqkit.core.schema import Column, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import column_under, is_zoned, type_of

TYPES = frozenset({Type.INTEGER, Type.DECIMAL, Type.TIMESTAMP})
_UNITS: dict[int, Literal["ms", "us", "ns"]] = {3: "ms", 6: "us", 9: "ns"}
_MICROSECOND = timedelta(microseconds=1)


def bound(node: n.Compare, zone: str) -> pl.Expr | float:
    """A literal of the value's own type that gives the same answers, or a float that no value equals."""
    exact = _scaled(node.constant, _scale(node.value))
    scaled = math.ceil(exact) if node.sign in ("<", ">=") else math.floor(exact)
    if not _fits(scaled, node.value) or (node.sign == "=" and scaled != exact):
        return math.inf if scaled > 0 else -math.inf
    match type_of(node.value):
        case Type.TIMESTAMP:
            dtype = pl.Datetime(_UNITS[_scale(node.value)], zone if is_zoned(node.value) else None)
            return pl.lit(scaled, pl.Int64).cast(dtype)
        case Type.DECIMAL:
            return pl.lit(Decimal(f"{scaled}e-{_scale(node.value)}"), pl.Decimal(38, _scale(node.value)))
    return pl.lit(scaled)


def members(value: n.Value, constants: Iterable[n.Constant]) -> pl.Series:
    """Scaled, those constants that the value's type can hold."""
    scale = _scale(value)
    whole = (int(scaled) for each in constants if (scaled := _scaled(each, scale)).denominator == 1)
    return pl.Series([scaled for scaled in whole if _fits(scaled, value)], dtype=pl.Int128)


def rescaled(times: pl.Series, theirs: n.Value, mine: n.Value) -> pl.Series:
    """Another column's timestamps, scaled, and missing where this column's unit cannot hold them."""
    nanoseconds = pl.lit(times).to_physical().cast(pl.Int128) * 10 ** (9 - _scale(theirs))
    step = 10 ** (9 - _scale(mine))
    return pl.select(pl.when(nanoseconds % step == 0).then(nanoseconds // step)).to_series()


def can_wrap(measure: n.Measure) -> TypeGuard[n.Aggregate]:
    """Whether this is a sum that 128 bits may not hold."""
    if not isinstance(measure, n.Aggregate) or measure.function != "sum":
        return False
    column = column_under(measure.value)
    return column is not None and (column.type is Type.DECIMAL or column.native.endswith("Int128"))


def whole_sum(value: pl.Expr, grouped: bool) -> pl.Expr:
    """Adding in 64 bits takes half the time of 128, and the mean tells how often the sum wrapped."""
    if grouped:  # polars works out a group's mean less exactly.
        return value.cast(pl.Int128).sum()
    wrapped = value.cast(pl.Int64, wrap_numerical=True).fill_null(0).sum()
    turns = ((value.mean() * value.count() - wrapped) / 2.0**64).round()
    return wrapped.cast(pl.Int128) + turns.cast(pl.Int128) * pl.lit(2**64, pl.Int128)


def wide_sum(value: pl.Expr) -> pl.Expr:
    """The sum's last 128 bits, and a rough sum that tells how often it wrapped. `exact_sum` joins them."""
    scaled = value.to_physical()
    return pl.struct(
        values=scaled.count(),
        wrapped=scaled.cast(pl.Int128, wrap_numerical=True).sum(),
        rough=scaled.cast(pl.Float64).sum(),
    )


def exact_sum(measure: n.Aggregate, values: int, wrapped: int, rough: float) -> int | Decimal | None:
    if not values:
        return None
    total = wrapped + (round((rough - wrapped) / 2**128) << 128)
    return Decimal(f"{total}e-{_scale(measure.value)}") if type_of(measure.value) is Type.DECIMAL else total


def _scale(value: n.Value) -> int:
    if isinstance(value, n.When):
        return _scale(value.value)
    return value.scale if isinstance(value, Column) else 6 if type_of(value) is Type.TIMESTAMP else 0


def _scaled(constant: Any, scale: int) -> Fraction | int:
    if isinstance(constant, datetime):
        epoch = datetime(1970, 1, 1, tzinfo=constant.tzinfo and UTC)
        return Fraction((constant - epoch) // _MICROSECOND * 10**scale, 10**6)
    scaled: Fraction | int = (constant if isinstance(constant, int) else Fraction(constant)) * 10**scale
    return scaled


def _fits(scaled: int, value: n.Value) -> bool:
    return abs(scaled) < {Type.TIMESTAMP: 2**63, Type.DECIMAL: 10**38}.get(type_of(value), 2**127)
