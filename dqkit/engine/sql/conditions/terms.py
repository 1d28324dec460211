"""A translated part of a condition, and bringing it to another type as DuckDB would."""

from dataclasses import dataclass, replace
from typing import Any

from dqkit.core.schema import NUMERIC, TEMPORAL, Column, Type
from dqkit.engine.sql import casts
from dqkit.expr.nodes import NUMBER_TEXT
from dqkit.sources.sql.dialect import Dialect

_WHOLE = r" *[+-]?[0-9]{1,18} *"
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
_ALSO_READ_BY_DUCKDB = {
    Type.FLOAT: r"(?i)\s*[+-]?(?:[\d_.]*\d[\d_.]*(?:e[+-]?\d+)?|inf|infinity|nan|0x[\da-f]+|0b[01]+)\s*",
    Type.TIMESTAMP: r"(?is)\s*-?(?:\d+[-/\\ ]\d+[-/\\ ]\d.*|infinity|epoch)\s*",
}


@dataclass(frozen=True)
class Term:
    """A duration or a time of day is a number of seconds."""

    sql: str
    type: Type
    zoned: bool = False
    column: Column | None = None
    constant: Any = None
    """The node, if it reads no column."""
    nan: str | None = None
    """Where the value is really NaN, for an engine that has none."""


def truth(sql: str) -> Term:
    return Term(f"({sql})", Type.BOOLEAN)


def settled(term: Term, sql: Dialect) -> str:
    """For comparing. DuckDB puts NaN above every number, so infinity can stand in for it."""
    return f"CASE WHEN {term.nan} THEN {sql.form('infinity')} ELSE {term.sql} END" if term.nan else term.sql


def failing(sql: Dialect, when: str, value: str, otherwise: str) -> str:
    """Raise an error, as DuckDB does, where another engine would make up a value."""
    return f"CASE WHEN CASE WHEN {when} THEN {sql.form('fail', value)} END THEN NULL ELSE {otherwise} END"


def floor(sql: Dialect, term: Term) -> str:
    if term.type is not Type.FLOAT:
        return sql.form("floor", term.sql)
    # Some engines give FLOOR as a 64-bit integer. Doubles this large are whole already.
    whole = sql.form("to_double", sql.form("floor", term.sql))
    return f"CASE WHEN ABS({term.sql}) < 4e15 THEN {whole} ELSE {term.sql} END"


def rounded(sql: Dialect, term: Term, places: int = 0) -> str:
    """Halves go away from zero."""
    if term.type is not Type.FLOAT:
        return f"ROUND({term.sql}, {places})"
    scale = sql.constant(10.0 ** abs(places))
    up, down = "*/" if places >= 0 else "/*"
    size = floor(sql, replace(term, sql=f"(ABS({term.sql}) {up} {scale} + 5e-1)"))
    return f"(SIGN({term.sql}) * {size} {down} {scale})"


def converted(sql: Dialect, term: Term, target: Type, lenient: bool = False) -> Term:
    """A zoned term becomes local. With `lenient`, text that does not convert is NULL."""
    if term.zoned:
        term = Term(sql.local(term.sql), Type.TIMESTAMP)
    value, kind = term.sql, term.type
    if kind is target:
        return term
    if kind is Type.TEXT and target in NUMERIC | TEMPORAL:
        return Term(_read(sql, value, target, lenient), target)
    if kind is Type.BOOLEAN and target in NUMERIC:
        return converted(
            sql, Term(f"CASE WHEN {value} THEN 1 WHEN NOT {value} THEN 0 END", Type.INTEGER), target
        )
    if kind in NUMERIC and target in NUMERIC | {Type.BOOLEAN}:
        return replace(term, sql=_number_as(sql, term, target), type=target)
    if kind in TEMPORAL and target in TEMPORAL:
        return Term(sql.form(f"to_{target}", value), target)
    if kind in (Type.INTEGER, Type.DATE) and target is Type.TEXT:
        return Term(sql.form("to_text", value), target)
    raise sql.cannot(f"the conversion of {kind} to {target}")


def _number_as(sql: Dialect, term: Term, target: Type) -> str:
    if target is Type.BOOLEAN:
        return f"({term.sql} <> 0)"
    if target is not Type.INTEGER:
        return sql.form("to_double", term.sql) if target is Type.FLOAT else term.sql
    if term.type is Type.DECIMAL:
        return sql.form("to_integer", rounded(sql, term))
    even = f"2 * {rounded(sql, replace(term, sql=f'({term.sql} / 2)'))}"
    nearest = f"CASE WHEN {term.sql} - {floor(sql, term)} = 5e-1 THEN {even} ELSE {rounded(sql, term)} END"
    return sql.form("to_integer", nearest)


def _read(sql: Dialect, text: str, target: Type, lenient: bool) -> str:
    """The usual spellings are read. A rare one that only DuckDB knows is an error, and never NULL."""
    if target in TEMPORAL:
        usual, rare = sql.matches(text, _ISO), sql.matches(text, _ALSO_READ_BY_DUCKDB[Type.TIMESTAMP])
        value = f"CASE WHEN {usual} THEN {casts.naive_time_from(sql, text)} END"
        value = sql.form("to_date", value) if target is Type.DATE else value
    else:
        usual, rare = sql.matches(text, NUMBER_TEXT), sql.matches(text, _ALSO_READ_BY_DUCKDB[Type.FLOAT])
        value = casts.number_from(sql, text, Type.TEXT)
        if target is Type.INTEGER:
            exact = sql.form("to_integer", sql.form("trim", text))
            near = sql.form("to_integer", rounded(sql, Term(value, Type.FLOAT)))
            value = f"CASE WHEN {sql.matches(text, _WHOLE)} THEN {exact} ELSE {near} END"
    wrong = f"{rare} AND NOT {usual}" if lenient else f"{text} IS NOT NULL AND {value} IS NULL"
    return failing(sql, wrong, text, value)
