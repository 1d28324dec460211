"""The conditions on which polars is sure to answer as DuckDB does, and sooner. Any other is left to DuckDB.

Division is left out, as polars multiplies by the reciprocal of a constant. So are decimals and 32-bit floats.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp

from dqkit.engine.frames.expressions import FEW_MEMBERS
from dqkit.expr.nodes import Condition
from dqkit.sources.base import key

_LONGEST = 5_000
_MOST_DIGITS = 15
"""Numbers this short keep their order as doubles, among themselves and beside any integer."""
_TEXT = re.compile(r"'[^']*'")
_MAY_PARSE_OTHERWISE = re.compile(
    r"(?ai)[^\w\s.,()<>=!*+'-]|--|!(?!=)|!=[-+]|(?:^|[(,<>=*+-]|\b(?:and|or|not|between))\s*\+"
)
_DAY, _CLOCK = r"[0-9]{4}-[0-9]{2}-[0-9]{2}", r"(?: [0-9]{2}:[0-9]{2}:[0-9]{2})?"
_Operation = Callable[[pl.Expr, pl.Expr], pl.Expr]
_COMPARISONS: dict[type, _Operation] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
}
_ARITHMETIC: dict[type, _Operation] = {exp.Add: operator.add, exp.Sub: operator.sub, exp.Mul: operator.mul}
_SIGNED_BITS: dict[object, int] = {pl.Int8: 8, pl.Int16: 16, pl.Int32: 32, pl.Int64: 64}
_INTEGER, _DOUBLE, _FRACTION, _STRING, _BOOLEAN = (
    pl.Int64(), pl.Float64(), pl.Decimal(), pl.String(), pl.Boolean()
)  # fmt: skip


def answers(conditions: Sequence[Condition], rows: pl.LazyFrame) -> dict[Condition, pl.Series]:
    """For those that are simple, and in which no integer can overflow on these rows."""
    types = rows.collect_schema()
    simple = {
        each: found
        for each in conditions
        if (found := _translated(each.sql, tuple((key(c), types[key(c)]) for c in each.columns)))
    }
    if not simple:
        return {}
    queries = [rows.select(test.alias(f"v{at}") for at, (test, _) in enumerate(simple.values()))]
    guards = {each: pl.all_horizontal(fits) for each, (_, fits) in simple.items() if fits}
    if guards:
        queries.append(rows.select(guard.alias(f"v{at}") for at, guard in enumerate(guards.values())))
    values, *checked = (query.collect() for query in queries)
    safe = dict(zip(guards, checked[0].row(0), strict=True)) if checked else {}
    return {each: value for each, value in zip(simple, values, strict=True) if safe.get(each, True)}


class _NotSimpleError(Exception):
    pass


@dataclass(frozen=True)
class _Term:
    """An integer also has a bound on its `size`, and the fewest `bits` in which DuckDB may hold it."""

    value: pl.Expr
    type: pl.DataType
    constant: Any = None
    size: pl.Expr | None = None
    bits: int = 0


@lru_cache(maxsize=4096)
def _translated(sql: str, types: tuple[tuple[str, pl.DataType], ...]) -> tuple[pl.Expr, list[pl.Expr]] | None:
    """The condition, and what must hold of the whole columns for it to be right."""
    if not types or len(sql) > _LONGEST or _MAY_PARSE_OTHERWISE.search(_TEXT.sub("''", sql)):
        return None
    translation = _Translation(dict(types))
    try:
        return translation.test(sqlglot.parse_one(sql, read="duckdb")), translation.fits
    except (_NotSimpleError, sqlglot.errors.SqlglotError, RecursionError):
        return None


class _Translation:
    def __init__(self, types: Mapping[str, pl.DataType]) -> None:
        self._types = types
        self.fits: list[pl.Expr] = []

    def test(self, node: Any) -> pl.Expr:
        match node:
            case exp.Paren():
                return self.test(node.this)
            case exp.And():
                return self.test(node.this) & self.test(node.expression)
            case exp.Or():
                return self.test(node.this) | self.test(node.expression)
            case exp.Not():
                return ~self.test(node.this)
            case exp.Is(expression=exp.Null()):
                (term,) = self._alike(node.this)
                return term.value.is_not_null() if node.args.get("negate") else term.value.is_null()
            case exp.Between() if not node.args.get("symmetric"):
                term, low, high = self._alike(node.this, node.args["low"], node.args["high"])
                return (term.value >= low.value) & (term.value <= high.value)
            case exp.In() if node.expressions:
                term, *members = self._alike(node.this, *node.expressions)
                constants = [each.constant for each in members]
                if len(members) > FEW_MEMBERS and term.type in (_INTEGER, _STRING) and None not in constants:
                    return term.value.is_in(constants)
                return pl.any_horizontal(term.value == each.value for each in members)
        if compare := _COMPARISONS.get(type(node)):
            left, right = self._alike(node.this, node.expression)
            return compare(left.value, right.value)
        term = self._term(node)
        _require(term.type == _BOOLEAN and term.constant is None)
        return term.value

    def _alike(self, *nodes: Any) -> list[_Term]:
        """Operands, all in the type in which DuckDB would compare them."""
        terms = list(map(self._term, nodes))
        varying = [each.type for each in terms if each.constant is None]
        _require(bool(varying) and (terms[0].constant is None or len(terms) == 2))
        types = {each.type for each in terms}
        if types <= {_INTEGER, _DOUBLE, _FRACTION} and types != {_INTEGER}:
            _require(_DOUBLE in types or len(varying) == 1)
            return [_Term(each.value.cast(_DOUBLE), _DOUBLE, each.constant) for each in terms]
        return [each if each.type == varying[0] else _time(each.constant, varying[0]) for each in terms]

    def _term(self, node: Any) -> _Term:
        match node:
            case exp.Paren():
                return self._term(node.this)
            case exp.Column(table="") if node.name in self._types:
                return _column(pl.col(node.name), self._types[node.name])
            case exp.Boolean():
                return _Term(pl.lit(node.this), _BOOLEAN, node.this)
            case exp.Literal(is_string=True):
                return _Term(pl.lit(node.this), _STRING, node.this)
            case exp.Literal():
                return _number(node.this)
            case exp.Neg(this=exp.Literal(is_string=False)):
                return _number(f"-{node.this.this}")
            case exp.Cast(this=exp.Literal(is_string=True)) if node.to.is_type("date"):
                return _time(node.this.this, pl.Date())
            case exp.Neg() | exp.Abs():
                (term,) = self._alike(node.this)
                return self._calculated(-term.value if isinstance(node, exp.Neg) else term.value.abs(), term)
        _require(type(node) in _ARITHMETIC)
        operands = self._term(node.this), self._term(node.expression)
        types = {each.type for each in operands}
        _require(any(each.constant is None for each in operands))
        operation = _ARITHMETIC[type(node)]
        if _DOUBLE in types and types <= {_INTEGER, _DOUBLE, _FRACTION}:
            return _Term(operation(*(each.value.cast(_DOUBLE) for each in operands)), _DOUBLE)
        left, right = operands
        if left.size is None or right.size is None:
            raise _NotSimpleError
        size = left.size * right.size if isinstance(node, exp.Mul) else left.size + right.size
        widest = replace(left, size=size, bits=max(left.bits, right.bits))
        return self._calculated(operation(left.value, right.value), widest)

    def _calculated(self, value: pl.Expr, like: _Term) -> _Term:
        """DuckDB refuses an integer that overflows, where polars wraps it."""
        _require(like.type == _DOUBLE or like.size is not None)
        if like.size is not None:
            self.fits.append(like.size < 0.99 * 2 ** (like.bits - 1))
        return replace(like, value=value, constant=None)


def _column(value: pl.Expr, dtype: pl.DataType) -> _Term:
    if bits := _SIGNED_BITS.get(dtype.base_type()):
        size = pl.max_horizontal(-value.min().cast(_DOUBLE), value.max().cast(_DOUBLE))
        return _Term(value.cast(_INTEGER), _INTEGER, size=size, bits=bits)
    if dtype in (pl.UInt8, pl.UInt16, pl.UInt32):
        return _Term(value.cast(_INTEGER), _INTEGER)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _Term(value.cast(_STRING), _STRING)
    if isinstance(dtype, pl.Datetime):
        _require(dtype.time_zone is None or dtype.time_unit == "us")
        return _Term(value, dtype)
    _require(dtype in (_DOUBLE, _BOOLEAN, pl.Date))
    return _Term(value.fill_nan(None) if dtype == _DOUBLE else value, dtype)


def _number(written: str) -> _Term:
    _require(bool(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", written)))
    _require(sum(map(str.isdigit, written)) <= _MOST_DIGITS)
    if "." in written:
        return _Term(pl.lit(float(written), _DOUBLE), _FRACTION, float(written))
    return _Term(pl.lit(int(written), _INTEGER), _INTEGER, int(written), pl.lit(abs(float(written))))


def _time(written: object, dtype: pl.DataType) -> _Term:
    """Text beside a date or a naive timestamp, in the one spelling that leaves no doubt."""
    is_day = dtype == pl.Date
    _require(isinstance(written, str) and (is_day or dtype == pl.Datetime("us")))
    _require(bool(re.fullmatch(_DAY if is_day else _DAY + _CLOCK, str(written))))
    try:
        at = (date if is_day else datetime).fromisoformat(str(written))
    except ValueError:
        raise _NotSimpleError from None
    return _Term(pl.lit(at, dtype), dtype, at)


def _require(simple: bool) -> None:
    if not simple:
        raise _NotSimpleError
