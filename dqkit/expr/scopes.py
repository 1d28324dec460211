"""A scope picks the rows to check: `key=value/key=value`, `column during period`, or any condition."""

import re
from datetime import MAXYEAR, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dqkit.core.errors import DefinitionError, MeasureError
from dqkit.core.partitions import LAST_PERIOD, WHOLE_TABLE
from dqkit.core.periods import Cycle, add_months, instant, is_repeated, moment, period_of, shift
from dqkit.core.schema import SCALAR, SPANS, TEMPORAL, Column, Schema, Type
from dqkit.expr import conditions
from dqkit.expr import nodes as n
from dqkit.expr.build import all_of, is_zoned
from dqkit.expr.constants import during, fit

_KEY = r"""\s*(\w[\w.-]*|"[^"]+")\s*=\s*"""
_PAIR = re.compile(rf"""{_KEY}(?:'([^']*)'\s*|([^='"<>()|]+))""")
_SQL_WORD = re.compile(r"\s(?:and|or|not|is|in|like|ilike|between|collate)\s", re.IGNORECASE)
_DURING = re.compile(
    r"""\s*(\w+|"(?:[^"]|"")+") during ([0-9]{4}-[0-9W][0-9T:+-]*)\s*(?:,(.+))?""", re.DOTALL
)
_SPANS = {8: timedelta(days=1), 10: timedelta(hours=1), 12: timedelta(minutes=1), 14: timedelta(seconds=1)}


def is_whole_table(scope: str | None) -> bool:
    if not isinstance(scope, str | None):
        raise DefinitionError("A scope is text, such as 'ds=20260301' or \"country = 'DE'\".")
    return scope is None or scope.strip().upper() in ("", WHOLE_TABLE)


def partition_pairs(scope: str) -> list[tuple[str, str]] | None:
    """The keys and values of a resolved `key=value/…` scope; None for any other."""
    pairs = []
    for part in re.split(rf"/(?={_KEY.replace('(', '(?:')})", scope):
        found = _PAIR.fullmatch(part)
        if not found or _SQL_WORD.search(found[3] or "") or found[1].isdigit():
            return None
        pairs.append((found[1].strip('"'), found[2] if found[3] is None else found[3].strip()))
    return pairs


class During(NamedTuple):
    """One period of a time column, and perhaps a further scope."""

    column: str
    start: datetime
    every: Cycle
    rest: str | None


def last_period_scope(column: str, every: Cycle, rest: str | None = None) -> str:
    """The scope of the last whole period before a run."""
    named = column if re.fullmatch(r"\w+", column) else conditions.quote(column)
    return f"{named} during {LAST_PERIOD[every]}" + f", {rest}" * bool(rest)


def period_named(scope: str, zone: ZoneInfo) -> During | None:
    """The parts of a resolved scope such as `ordered_at during 2026-W10, country=DE`; None for any other."""
    if not (found := _DURING.fullmatch(scope)):
        return None
    name, spelled, rest = found.groups()
    every: Cycle = (
        "1w" if "W" in spelled else "1h" if "T" in spelled else "1mo" if len(spelled) == 7 else "1d"
    )
    start = period_of(moment(spelled + "-01" * (every == "1mo"), zone), every)
    return During(
        name[1:-1].replace('""', '"') if name[0] == '"' else name, start, every, rest and rest.strip()
    )


def time_value(column: Column, every: Cycle) -> Column | n.AsTime:
    """What a column's periods are read from."""
    if column.type not in (*TEMPORAL, Type.TEXT, Type.INTEGER):
        raise MeasureError(
            f"{column.name!r} holds {column.type} values, which make no periods. Give a date column."
        )
    if every == "1h" and column.type in (Type.DATE, Type.INTEGER):
        raise MeasureError(f"{column.name!r} holds dates, which have no hours. Use 1d.")
    return column if column.type in TEMPORAL else n.AsTime(column)


def period_span(value: Column | n.AsTime, start: datetime, every: Cycle) -> tuple[datetime, datetime]:
    """Times without a zone cannot tell the two readings of an hour apart, so either takes in both."""
    if every == "1h" and not is_zoned(value):
        return start, start + timedelta(hours=1)
    return start, shift(start, every, 1)


def between_times(value: Column | n.AsTime, start: datetime, end: datetime) -> n.Predicate:
    """As `during`, with bounds on an integer or text itself, which an index or a partition can answer."""
    exactly = during(value, start, end)
    if isinstance(value, Column) or not 1000 < start.year <= end.year < MAXYEAR:
        return exactly
    column, last = value.column, end - timedelta.resolution
    first_day, last_day = f"{start:%Y%m%d}", f"{last:%Y%m%d}"
    if column.type is Type.INTEGER:
        return n.AllOf((_within(column, int(first_day), int(last_day)), exactly))
    # A time that is written with an offset is less than a day from UTC.
    earliest, past = instant(start) - timedelta(days=1), instant(last) + timedelta(days=2)
    dashed = _within(column, f"{earliest:%Y-%m-%d}", f"{past:%Y-%m-%d}")
    return n.AllOf((n.AnyOf((dashed, _within(column, first_day, last_day))), exactly))


def _within(column: Column, low: n.Constant, high: n.Constant) -> n.Predicate:
    return n.AllOf((n.Compare(column, ">=", low), n.Compare(column, "<=", high)))


def check_scope(scope: str | None) -> None:
    """Raise DefinitionError if a resolved scope is wrong whatever the table."""
    if scope and (period := period_named(scope, ZoneInfo("UTC"))):
        check_scope(period.rest)
    elif scope and not is_whole_table(scope) and partition_pairs(scope) is None:
        conditions.parse(scope)


def bind_scope(
    scope: str | None, schema: Schema, zone: ZoneInfo, meant: datetime | None = None
) -> n.Predicate | None:
    """`meant` is the time that the scope was written from, which tells the two readings of an hour apart."""
    if scope is None or is_whole_table(scope):
        return None
    if period := period_named(scope, zone):
        value = time_value(schema.find(period.column), period.every)
        rows = between_times(value, *period_span(value, period.start, period.every))
        return all_of(rows, bind_scope(period.rest, schema, zone))
    pairs = partition_pairs(scope) or []
    parts = [partition_predicate(schema.find(name), text, zone, meant) for name, text in pairs]
    if parts and None not in parts:
        return all_of(*parts)
    if (len(pairs) == 1 and re.fullmatch(r"[0-9-]+", pairs[0][1])) or len(pairs) > 1:
        name, text = pairs[parts.index(None)]
        raise MeasureError(f"{name!r} holds {schema.find(name).type} values, and {text!r} is not one.")
    return conditions.bind(scope, schema)


def partition_predicate(
    column: Column, value: str, zone: ZoneInfo, meant: datetime | None = None
) -> n.Predicate | None:
    """None if the value does not fit the column. On a time, it means all of the span that it spells."""
    if column.type in TEMPORAL:
        if (span := time_span(value, zone)) is None:
            return None
        start, end = span
        length = end.replace(tzinfo=None) - start.replace(tzinfo=None)
        if meant and column.zoned and is_repeated(start) and length <= timedelta(hours=1):
            start = start.replace(fold=meant.fold)
            end = (instant(start) + length).astimezone(zone)
        return during(column, start, end)
    if column.type is Type.INTEGER and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
        value = value.replace("-", "")
    constant = fit(column, value, zone) if column.type in SCALAR - SPANS else None
    return None if constant is None else n.Compare(column, "=", constant)


def time_span(value: str, zone: ZoneInfo) -> tuple[datetime, datetime] | None:
    """The year, month, day, hour, minute or second that `value` spells."""
    digits = re.sub(r"[-/:T ]", "", value)
    if not re.fullmatch(r"[0-9]{4}(?:[0-9]{2}){0,5}", digits):
        return None
    try:
        start = datetime.strptime(digits + "0101000000"[len(digits) - 4 :], "%Y%m%d%H%M%S")
        span = _SPANS.get(len(digits))
        end = start + span if span else add_months(start, 12 if len(digits) == 4 else 1)
        return moment(start, zone), moment(end, zone)
    except (ValueError, OverflowError):
        return None
