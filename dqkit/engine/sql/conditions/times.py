"""Dates and times. A zoned value is read on the check's clock wherever the calendar matters."""

from dataclasses import replace
from typing import Any

from sqlglot import exp

from dqkit.core.schema import SPANS, TEMPORAL, Type
from dqkit.engine.sql.conditions.terms import Term
from dqkit.engine.sql.conditions.translator import Translator, key_of, writes

_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400}
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_SYNONYMS = {"dayofmonth": "day", "dow": "dayofweek", "weekday": "dayofweek", "dayofweekiso": "isodow"}


def operation(to: Translator, node: Any) -> Term | None:
    """A sum or difference in which one side is a time, and None for any other."""
    left, right, is_sum = to.term(node.this), to.term(node.expression), node.key == "add"
    if is_sum and right.type in TEMPORAL:
        left, right = right, left
    if left.type is right.type is Type.DURATION and "microseconds" in to.sql.forms:
        micros = (to.sql.form("microseconds", each.sql) for each in (left, right))
        return Term(f"(({(' + ' if is_sum else ' - ').join(micros)}) / 1e6)", Type.DURATION)
    if {left.type, right.type} & SPANS and left.type not in TEMPORAL:
        raise to.cannot(node)
    if left.type not in TEMPORAL:
        return None
    sign = 1 if is_sum else -1
    if left.type is Type.DATE and right.type is Type.INTEGER:
        moved = to.sql.form("add_seconds", _local(to, left), f"{right.sql} * {sign * _SECONDS['day']}")
        return Term(to.sql.form("to_date", moved), Type.DATE)
    if right.type is Type.DURATION and right.constant is not None:
        return _moved(to, left, *(sign * part for part in to.reference.interval_of(right.constant)))
    if is_sum or right.type not in TEMPORAL:
        raise to.cannot(node)
    seconds = to.sql.form("seconds_between", _local(to, right), _local(to, left))
    if left.type is right.type is Type.DATE:
        return Term(to.sql.form("to_integer", f"{seconds} / {_SECONDS['day']}"), Type.INTEGER)
    if left.zoned and right.zoned:
        seconds = to.sql.form("seconds_between", right.sql, left.sql)
    return Term(seconds, Type.DURATION)


def _local(to: Translator, term: Term) -> str:
    return to.as_type(term, Type.TIMESTAMP).sql


def _moved(to: Translator, term: Term, months: int, days: int, seconds: int) -> Term:
    if term.zoned and not months and not days:
        return replace(term, sql=to.sql.form("add_seconds", term.sql, seconds), column=None)
    time = to.sql.form("add_months", _local(to, term), months) if months else _local(to, term)
    return Term(to.sql.form("add_seconds", time, days * _SECONDS["day"] + seconds), Type.TIMESTAMP)


def _unit(node: Any) -> str:
    unit = str(node.name).lower().removesuffix("s")
    return _SYNONYMS.get(unit, unit)


@writes(*_FIELDS, *_SYNONYMS, "quarter", "dayofweek", "isodow", "extract", "date_part", "datepart")
def _part(to: Translator, node: Any) -> Term:
    given = node.expressions if isinstance(node, exp.Anonymous) else [node.this, node.expression]
    if key_of(node) in ("extract", "date_part", "datepart"):
        unit, time = _unit(given[0]), to.value(given[1], Type.TIMESTAMP)
    else:
        unit, time = _SYNONYMS.get(key_of(node), key_of(node)), to.value(given[0], Type.TIMESTAMP)
    if unit in _FIELDS:
        return Term(to.sql.form("date_part", time, unit.upper()), Type.INTEGER)
    if unit == "quarter":
        month = to.sql.form("date_part", time, "MONTH")
        return Term(to.sql.form("divide_integers", f"({month} + 2)", 3), Type.INTEGER)
    if unit not in ("dayofweek", "isodow"):
        raise to.cannot(node)
    iso = f"({_crossed(to, 'day', _start(to, 'week', time), time)} + 1)"
    return Term(iso if unit == "isodow" else to.sql.form("modulo", iso, 7), Type.INTEGER)


@writes("datetrunc", "timestamptrunc")
def _truncated(to: Translator, node: Any) -> Term:
    return Term(_start(to, _unit(node.args["unit"]), to.value(node.this, Type.TIMESTAMP)), Type.TIMESTAMP)


@writes("datediff")
def _difference(to: Translator, node: Any) -> Term:
    """It counts the boundaries that are crossed."""
    unit, terms = _unit(node.args["unit"]), [to.term(node.expression), to.term(node.this)]
    elapsed = unit in ("second", "minute") and all(term.zoned for term in terms)
    first, last = (term.sql if elapsed else _local(to, term) for term in terms)
    if unit in _SECONDS and not (unit == "hour" and any(term.zoned for term in terms)):
        return Term(_crossed(to, unit, first, last), Type.INTEGER)
    if unit not in ("month", "year"):
        raise to.cannot(node)
    years, months = (
        f"({to.sql.form('date_part', last, part)} - {to.sql.form('date_part', first, part)})"
        for part in ("YEAR", "MONTH")
    )
    return Term(years if unit == "year" else f"({years} * 12 + {months})", Type.INTEGER)


def _crossed(to: Translator, unit: str, first: str, last: str) -> str:
    seconds = to.sql.form("seconds_between", _start(to, unit, first), _start(to, unit, last))
    return to.sql.form("to_integer", f"{seconds} / {_SECONDS[unit]}")


def _start(to: Translator, unit: str, time: str) -> str:
    if unit == "minute":
        second = to.sql.form("date_part", time, "SECOND")
        return to.sql.form("add_seconds", _start(to, "second", time), f"-{second}")
    if unit == "year":
        month = to.sql.form("date_part", time, "MONTH")
        return to.sql.form("add_months", _start(to, "month", time), f"1 - {month}")
    return to.sql.form(f"start_of_{unit}", time)
