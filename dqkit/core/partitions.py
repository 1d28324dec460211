"""Partition expressions: `$[yyyymmdd-1]` formats the scheduled time, and `${yyyymmdd}` the day before it."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Cycle, Moment, add_months, instant, moment, period_of, shift, zone

WHOLE_TABLE = "NOTAPARTITIONTABLE"
_LONGEST = 200

LAST_PERIOD: dict[Cycle, str] = {
    "1h": "$[last_hour]", "1d": "$[last_day]", "1w": "$[last_week]", "1mo": "$[last_month]",
}  # fmt: skip
_LAST_CYCLES = {written: cycle for cycle, written in LAST_PERIOD.items()}
_NAMED = {"$bizdate": "${yyyymmdd}", "$gmtdate": "$[yyyymmdd]", "$cyctime": "$[yyyymmddhh24miss]"}
QUOTED = r"""'[^']*'|"[^"]*"|--.*|/\*(?s:.*?)\*/"""
"""In SQL: text, a quoted name or a comment."""
_CLOCK = re.compile(
    rf"{QUOTED}|(?<![\w./])(?:(?P<date>current_date|today(?=\())"
    r"|(?P<instant>current_timestamp|(?:now|get_current_timestamp|transaction_timestamp)(?=\())"
    r"|(?P<local>(?:current_)?localtimestamp)|(?P<time>current_time|(?:current_)?localtime))\b(?:\(\s*\))?",
    re.IGNORECASE,
)
# What follows `$[` tells ours from a JSON path such as $[0], $[*] or $[last]; `\$` belongs to a regex.
_EXPRESSION = re.compile(
    r"""(?<!\\)\$(?:
        \[(?![-0-9*#?'"]|last\b)[^\]\[$'"\n]*\]?
      | \{[^{}$\n]*\}
      | (?:bizdate|gmtdate|cyctime)\b
    )""",
    re.VERBOSE,
)
_FIELD = re.compile("yyyy|yy|mm|dd|ld|hh24|hh|mi|ss", re.IGNORECASE | re.ASCII)
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_AMOUNT = rf"{_NUMBER}(?: *[*/] *{_NUMBER})*"
_OFFSET = re.compile(rf" *([-+]) *({_AMOUNT})(m(?![mi]))?")
# In yyyy-mm-01 the 01 is the day, while after a day of the format's own it is an offset.
_PART = rf"(?i:{_FIELD.pattern})|(?<![dD])-0[0-9]|-(?! *[0-9])|[0-9/:_. TZ年月日]"
# An atomic group, since before 3.11.5 Python mismatches a possessive repeat that holds a lookaround.
_FORMAT = rf"(?>(?i:{_FIELD.pattern})(?:{_PART})*)"
_PLAIN = re.compile(rf"(?P<format>{_FORMAT})(?P<offsets>(?:{_OFFSET.pattern})*)", re.ASCII)
_ADD_MONTHS = re.compile(
    rf"add_months *\( *(?P<format>{_FORMAT}), *(?P<months>[-+]? *{_AMOUNT}) *\)"
    rf"(?P<offsets>(?:{_OFFSET.pattern})*)",
    re.IGNORECASE | re.ASCII,
)
_HOW = (
    "Write a format of yyyy, yy, mm, dd, hh24, hh, mi and ss, then any offset in days, "
    "as in $[yyyymmdd-1], $[yyyymmddhh24-1/24] or $[add_months(yyyymmdd,-1)]."
)


@dataclass(frozen=True)
class _Step:
    months: int = 0
    days: int = 0
    seconds: int = 0

    def after(self, at: datetime) -> datetime:
        """Months and days go by the calendar, and parts of a day as they elapse."""
        if self.seconds:
            return (instant(at) + timedelta(seconds=self.seconds)).astimezone(at.tzinfo)
        return (add_months(at, self.months) + timedelta(days=self.days)).replace(fold=at.fold)


_UNITS = {
    "ss": _Step(seconds=1), "mi": _Step(seconds=60), "hh24": _Step(seconds=3_600), "hh": _Step(seconds=3_600),
    "dd": _Step(days=1), "mm": _Step(months=1), "yyyy": _Step(months=12), "yy": _Step(months=12),
}  # fmt: skip


def resolve(expression: str, at: Moment | None = None, timezone: str | None = None) -> str:
    """`expression` with its dates filled in for the scheduled time `at`, which is now by default.

    NOTAPARTITIONTABLE, the whole table, becomes the empty scope.
    """
    if not isinstance(expression, str):
        raise DefinitionError(f"{expression!r} is not a partition expression. Give text like 'ds=$bizdate'.")
    if expression.strip().upper() == WHOLE_TABLE:
        return ""

    def filled(found: re.Match[str]) -> str:
        if (reached := _reached(found[0], scheduled)) is None:
            return found[0]
        if cycle := _LAST_CYCLES.get(found[0]):
            layouts = {"1d": "%Y-%m-%d", "1w": "%G-W%V", "1mo": "%Y-%m"}
            return reached.isoformat("T", "minutes") if cycle == "1h" else f"{reached:{layouts[cycle]}}"
        layout, _ = _parse(found[0]) or ("", [])
        return _FIELD.sub(lambda field: _spell(field[0].lower(), reached), layout)

    try:
        scheduled = _scheduled(at, timezone)
        return _EXPRESSION.sub(filled, expression)
    except DefinitionError:
        raise
    except (OverflowError, ValueError):
        raise DefinitionError(
            f"{expression!r} reaches outside the years 1 to 9999. Check its offsets."
        ) from None


def depends_on_time(text: str) -> bool:
    """Whether `resolve` fills in any date. A malformed expression is refused here too."""
    return any([each in _LAST_CYCLES or _parse(each) for each in _EXPRESSION.findall(text)])  # noqa: C419


def calls_clock(condition: str) -> bool:
    """Whether `with_clock` changes it."""
    return any(found.lastgroup for found in _CLOCK.finditer(condition))


def with_clock(condition: str, at: datetime) -> str:
    """With the aware time `at` in place of SQL's calls for the present date or time."""
    values = {
        "date": f"(DATE '{at.date()}')",
        "instant": f"(TIMESTAMPTZ '{at.isoformat(' ')}')",
        "local": f"(TIMESTAMP '{at.replace(tzinfo=None)}')",
        "time": f"(TIME '{at.time()}')",
    }
    return _CLOCK.sub(lambda found: values.get(found.lastgroup or "", found[0]), condition)


def earliest_named(text: str, at: datetime) -> datetime | None:
    """The first of the times that the text's expressions stand for, in a run at the aware time `at`."""
    reached = (_reached(written, at) for written in _EXPRESSION.findall(text))
    return min(filter(None, reached), key=instant, default=None)


def _reached(written: str, at: datetime) -> datetime | None:
    if cycle := _LAST_CYCLES.get(written):
        return shift(period_of(at, cycle), cycle, -1)
    if (parsed := _parse(written)) is None:
        return None
    for step in parsed[1]:
        at = step.after(at)
    return at


def _scheduled(at: Moment | None, timezone: str | None) -> datetime:
    if timezone is None and isinstance(at, str):
        moment(at, zone("UTC"))  # Refuses text that is not a time.
        at = datetime.fromisoformat(at.strip())
    if timezone is None and isinstance(at, datetime) and at.tzinfo:
        return at
    return moment(at, zone(timezone))


def _parse(written: str) -> tuple[str, list[_Step]] | None:
    """The format and its offsets, or None for a `${name}` that is somebody else's."""
    written = _NAMED.get(written, written)
    body, day_before = written[2:-1].strip(), written[1] == "{"
    if not day_before and not written.endswith("]"):
        raise DefinitionError(f"{written[:_LONGEST]!r} has no closing ]. {_HOW}")
    found = (_PLAIN.fullmatch(body) or _ADD_MONTHS.fullmatch(body)) if len(body) <= _LONGEST else None
    fields = [field.lower() for field in _FIELD.findall(found["format"])] if found else []
    if day_before and not _is_meant_as_date(body, fields):
        return None
    if not found or fields == ["ld"]:
        raise DefinitionError(f"{written[:_LONGEST]!r} is not a partition expression. {_HOW}")
    layout = found["format"].rstrip()
    if re.search("HH(?!24)|(?i:hh(24)?:?mm)", layout):
        raise DefinitionError(
            f"{written!r}: write hh24 for the hours 00 to 23, hh for 01 to 12, and mi for minutes."
        )
    unit = next(_UNITS[field] for field in _UNITS if field in fields) if day_before else _UNITS["dd"]
    steps = [_Step(days=-1)] if day_before else []
    if months := found.groupdict().get("months"):
        steps.append(_step(months, _UNITS["mm"], written))
    for sign, amount, in_months in _OFFSET.findall(found["offsets"].lower()):
        steps.append(_step(sign + amount, _UNITS["mm"] if in_months else unit, written))
    return layout, steps


def _is_meant_as_date(body: str, fields: list[str]) -> bool:
    mistyped = body.lower().startswith("yyyy") and not body.isidentifier()
    return mistyped or not {"yyyy", "yy", "mm", "dd"}.isdisjoint(fields)


def _step(amount: str, unit: _Step, written: str) -> _Step:
    first, *rest = re.split("([*/])", amount.replace(" ", ""))
    count = Fraction(first)
    for operator, number in zip(rest[::2], map(Fraction, rest[1::2]), strict=True):
        if operator == "/" and not number:
            raise DefinitionError(f"{written!r} divides by zero. {_HOW}")
        count = count * number if operator == "*" else count / number
    if unit.months:
        if (count * unit.months).denominator != 1:
            raise DefinitionError(f"{written!r} moves by a part of a month. Give whole months.")
        return _Step(months=int(count * unit.months))
    if unit.days and count.denominator == 1 and "/" not in amount:
        return _Step(days=int(count))
    return _Step(seconds=round(count * (unit.seconds or 86_400)))


def _spell(field: str, at: datetime) -> str:
    if field == "yyyy":
        return f"{at.year:04}"
    values = {
        "yy": at.year % 100, "mm": at.month, "dd": at.day, "ld": monthrange(at.year, at.month)[1],
        "hh24": at.hour, "hh": at.hour % 12 or 12, "mi": at.minute, "ss": at.second,
    }  # fmt: skip
    return f"{values[field]:02}"
