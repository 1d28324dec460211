"""Reading text as numbers and times, and cutting times into periods, alike in every dialect."""

from functools import partial, reduce

from dqkit.core.periods import PERIOD_NAMES, Cycle
from dqkit.core.schema import Type
from dqkit.expr.nodes import EXACT, HUGE, NUMBER_TEXT
from dqkit.rules.formats import FORMATS
from dqkit.sources.sql.dialect import Dialect

_DAY = FORMATS["date"].pattern
_CLOCK = r"[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_OFFSET = r"[+-](?:[01]\d|2[0-3]):[0-5]\d"


def number_from(sql: Dialect, value: str, kind: Type) -> str:
    if kind is Type.BOOLEAN:
        return sql.form("to_double", sql.form("boolean_as_number", value))
    number = sql.form("to_double", sql.form("trim", value))
    return f"CASE WHEN {sql.matches(value, NUMBER_TEXT)} THEN {number} END"


def magnitude_of(sql: Dialect, number: str) -> str:
    size = f"ABS({sql.form('to_double', number)})"
    return sql.form("ln", f"CASE WHEN {size} > 0 AND {size} < {sql.constant(HUGE)} THEN {size} END")


def fraction_of(sql: Dialect, number: str, step: float) -> str:
    double = sql.form("to_double", number)
    steps = f"({double} / {sql.constant(step)})"
    within = f"ABS({double}) < {sql.constant(EXACT * step)}"
    return f"CASE WHEN {within} THEN {steps} - {sql.form('floor', steps)} WHEN NOT {within} THEN 0 END"


def seconds_of(sql: Dialect, time: str, kind: Type, zoned: bool) -> str:
    local = sql.form("to_timestamp", time) if kind is Type.DATE else sql.local(time) if zoned else time
    return sql.form("to_double", sql.form("epoch", local))


def text_from(sql: Dialect, value: str, kind: Type) -> str:
    return value if kind is Type.TEXT else sql.form("to_text", value)


def naive_time_from(sql: Dialect, text: str) -> str:
    """The pattern knows the calendar, so no engine's own idea of a valid time is ever asked."""
    is_time = sql.matches(text, f"{_DAY}(?:{_CLOCK})?")
    return f"CASE WHEN {is_time} THEN {_timestamp(sql, text, sql.form('length', text))} END"


def time_from(sql: Dialect, text: str) -> str:
    length = sql.form("length", text)

    def piece(start: object, count: object) -> str:
        return sql.form("substring", text, start, count)

    def local(utc: str) -> str:
        return sql.local(sql.form("from_utc", utc) if "from_utc" in sql.forms else utc)

    hours, minutes = (sql.form("to_integer", piece(f"{length} - {back}", 2)) for back in (4, 1))
    to_utc = f"({hours} * 60 + {minutes}) * CASE WHEN {piece(f'{length} - 5', 1)} = '+' THEN -60 ELSE 60 END"
    dashed = [piece(1, 4), "'-'", piece(5, 2), "'-'", piece(7, 2), "' 00:00:00.000000'"]
    spellings = {
        f"{_DAY}(?:{_CLOCK})?": _timestamp(sql, text, length),
        FORMATS["yyyymmdd"].pattern: sql.form("to_timestamp", reduce(partial(sql.form, "concat"), dashed)),
        f"{_DAY}{_CLOCK}Z": local(_timestamp(sql, text, f"{length} - 1")),
        f"{_DAY}{_CLOCK}{_OFFSET}": local(
            sql.form("add_seconds", _timestamp(sql, text, f"{length} - 6"), to_utc)
        ),
    }
    cases = " ".join(f"WHEN {sql.matches(text, pattern)} THEN {time}" for pattern, time in spellings.items())
    return f"CASE WHEN {piece(1, 4)} = '0000' THEN NULL {cases} END"


def _timestamp(sql: Dialect, text: str, count: str) -> str:
    """Of the first `count` characters, filled up or cut to microseconds."""
    start = sql.form("replace", sql.form("substring", text, 1, count), "'T'", "' '")
    filling = sql.form("substring", "'0000-00-00 00:00:00.000000'", f"{count} + 1", 26)
    return sql.form("to_timestamp", sql.form("substring", sql.form("concat", start, filling), 1, 26))


def period_of(sql: Dialect, value: str, every: Cycle, kind: Type, zoned: bool) -> str:
    if kind is Type.DATE:
        value = sql.form("to_timestamp", value)
    if not zoned:
        return sql.form(f"start_of_{PERIOD_NAMES[every]}", value)
    local = sql.local(value)
    if every != "1h":
        return sql.form(f"start_of_{PERIOD_NAMES[every]}", local)
    # Some zones are half an hour off UTC, so the local minutes are taken from the instant.
    minutes, seconds = (sql.form("date_part", local, part) for part in ("MINUTE", "SECOND"))
    utc = sql.form("to_utc", value) if "to_utc" in sql.forms else value
    return sql.form("start_of_second", sql.form("add_seconds", utc, f"-({minutes} * 60 + {seconds})"))
