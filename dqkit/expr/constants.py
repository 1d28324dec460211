"""Fitting what users write to a column's own type, so that no engine's casting rules decide a verdict."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError, MeasureError
from dqkit.core.numbers import exact
from dqkit.core.periods import moment
from dqkit.core.schema import NUMERIC, SPANS, Column, Type
from dqkit.expr import nodes as n
from dqkit.expr.build import is_zoned, type_of

Written = bool | int | float | str
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def read_number(written: Written) -> int | Decimal | None:
    if isinstance(written, str):
        return Decimal(written.strip()) if re.fullmatch(n.NUMBER_TEXT, written) else None
    return int(written) if isinstance(written, bool) else exact(written)


def read_time(written: Written) -> date | datetime | None:
    for kind in (date, datetime):
        try:
            at = kind.fromisoformat(str(written).strip())
        except ValueError:
            continue
        if re.search(r"[.,][0-9]{6}0*[1-9]", str(written)):
            raise DefinitionError(f"{written!r} is finer than a microsecond. Round it, or use r.satisfies.")
        return at
    return None


def read_span(written: Written) -> timedelta | None:
    """A length of time such as -1h30m, or a time of day such as 18:00."""
    text = str(written).strip()
    if clock := re.fullmatch(r"(-?)([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]{1,6})?))?", text):
        length = timedelta(hours=int(clock[2]), minutes=int(clock[3]), seconds=float(clock[4] or 0))
        return -length if clock[1] else length
    try:
        return parse_duration(text.removeprefix("-")) * (-1 if text[0] == "-" else 1)
    except DefinitionError:
        return timedelta() if read_number(written) == 0 else None


def spelled_span(span: timedelta) -> str:
    """Exactly, as `read_span` reads it."""
    size = abs(span)
    seconds = f"{size.seconds % 60}.{size.microseconds:06}".rstrip("0").rstrip(".")
    parts = f"{size.days}d", f"{size.seconds // 3_600}h", f"{size.seconds // 60 % 60}m", f"{seconds}s"
    return "-" * (span < size) + ("".join(part for part in parts if part[:-1] != "0") or "0s")


def below(value: n.Value, bound: Written, zone: ZoneInfo) -> n.Predicate:
    if isinstance(value, Column) and value.type in SPANS:
        return n.Compare(n.AsNumber(value), "<", _microseconds(value, bound))
    if type_of(value) in NUMERIC:
        number = _number(bound)
        return n.Compare(value, "<", math.ceil(number) if _whole(value) else _as_type(number, value))
    return before(value, moment(_time(bound), zone))


def above(value: n.Value, bound: Written, zone: ZoneInfo) -> n.Predicate:
    """A day as the bound of a timestamp takes in all of that day."""
    if isinstance(value, Column) and value.type in SPANS:
        return n.Compare(n.AsNumber(value), ">", _microseconds(value, bound))
    if type_of(value) in NUMERIC:
        number = _number(bound)
        return n.Compare(value, ">", math.floor(number) if _whole(value) else _as_type(number, value))
    last = _time(bound)
    if type_of(value) is Type.DATE:
        return n.Compare(value, ">", moment(last, zone).date())
    last = datetime.max if last == date.max else last
    if isinstance(last, datetime):
        return n.Compare(value, ">", _on_clock_of(value, moment(last, zone)))
    return n.Compare(value, ">=", _on_clock_of(value, moment(last + timedelta(days=1), zone)))


def before(value: n.Value, at: datetime) -> n.Compare:
    if type_of(value) is Type.DATE:
        return n.Compare(value, "<", at.date() + timedelta(days=at.time() != time()))
    return n.Compare(value, "<", _on_clock_of(value, at))


def during(value: n.Value, start: datetime, end: datetime) -> n.Predicate:
    """From the aware time `start` up to but not including `end`, in a form that indexes can use."""
    return n.AllOf((n.Compare(value, ">=", before(value, start).constant), before(value, end)))


def in_set(value: n.Value, members: Iterable[Written | None], zone: ZoneInfo) -> n.InSet:
    """Members that the column's type cannot hold are left out, unless that is all of them."""
    written = [member for member in members if member is not None]
    if isinstance(value, Column) and value.type in SPANS:
        return n.InSet(
            n.AsNumber(value), tuple(dict.fromkeys(_microseconds(value, each) for each in written))
        )
    fitted = [each for member in written if (each := fit(value, member, zone)) is not None]
    if written and not fitted and not (type_of(value) in NUMERIC and read_number(written[0]) is not None):
        raise MeasureError(f"The column holds {type_of(value)} values, and {written[0]!r} is not one.")
    return n.InSet(value, tuple(dict.fromkeys(fitted)))


def fit(value: n.Value, written: Written, zone: ZoneInfo) -> n.Constant | None:
    """What was written, as a constant of the value's type; None if no such constant equals it."""
    kind = type_of(value)
    if kind is Type.TEXT:
        folds = isinstance(written, bool) or (isinstance(value, Column) and value.holds_uuids)
        return str(written).lower() if folds else str(written)
    if kind is Type.BOOLEAN:
        return _BOOLEANS.get(str(written).lower())
    if kind in NUMERIC:
        number = read_number(written)
        if number is None or (_whole(value) and number != int(number)):
            return None
        return int(number) if _whole(value) else _as_type(number, value)
    if isinstance(value, Column) and value.native == "Period":
        written = _start_of_period(written)
    if (at := read_time(written)) is None:
        return None
    local = moment(at, zone)
    if kind is Type.DATE:
        return local.date() if local.time() == time() else None
    return _on_clock_of(value, local)


def _start_of_period(written: Written) -> Written:
    """pandas spells them 2026, 2026Q1, 2026-02 or, for a week, as its first and last day."""
    if found := re.fullmatch(r"([0-9]{4})(?:Q([1-4])|-([0-9]{2}))?", str(written)):
        return f"{found[1]}-{int(found[3] or 3 * int(found[2] or 1) - 2):02}-01"
    return str(written).partition("/")[0]


def _microseconds(column: Column, written: Written) -> float:
    if (span := read_span(written)) is None:
        example = "18:00" if column.type is Type.TIME else "1h30m"
        raise MeasureError(f"The column holds {column.type}s, but {written!r} is not one. Write {example}.")
    return span / timedelta(microseconds=1)


def _whole(value: n.Value) -> bool:
    return type_of(value) is Type.INTEGER


def _as_type(number: int | Decimal, value: n.Value) -> float | Decimal:
    return float(number) if type_of(value) is Type.FLOAT else Decimal(number)


def _on_clock_of(value: n.Value, at: datetime) -> datetime:
    """With a fixed offset, the two readings of an autumn night's repeated hour are not equal."""
    return at.replace(tzinfo=timezone(at.utcoffset() or timedelta()) if is_zoned(value) else None)


def _number(bound: Written) -> int | Decimal:
    if (number := read_number(bound)) is None:
        raise MeasureError(f"The column holds numbers, but the bound {bound!r} is not one.")
    return number


def _time(bound: Written) -> date | datetime:
    if (at := read_time(bound)) is None:
        raise MeasureError(f"The column holds dates, but the bound {bound!r} is not one. Write 2026-03-01.")
    return at
