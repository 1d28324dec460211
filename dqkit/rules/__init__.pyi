# mypy: disable-error-code="overload-overlap"
# Made by `python -m tests.generate`.
from collections.abc import Callable, Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from dqkit.core.tables import FileRef, TableRef
from dqkit.rules.base import Rule
from dqkit.thresholds.base import Threshold
from os import PathLike
from polars import Expr
from typing import Any, Literal, overload

def anomalies(
    *cols: str | int | Iterable[Any], ignore: str | int | Iterable[Any] = (),
    segments: Mapping[str, Iterable[Any]] = ..., formats: Mapping[str, str] = ...,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of ways in which a period's rows are unlike earlier ones. It learns them, and expects none.

    It finds rows lost, repeated or loaded again, and in each column values that are missing, defaulted or
    stuck, or of another unit, sign, precision, case, format or clock.

    >>> r.anomalies(segments={"country": ["DE", "FR"]}, severity="weak")
    """

@overload
def between(
    col: str, low: float | Decimal | date | time | timedelta | str | None = None,
    high: float | Decimal | date | time | timedelta | str | None = None, *,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Each number, date, duration, time or ordered category is within inclusive bounds. Other text breaks it.

    >>> r.between("amount", 0, 5000)
    """
@overload
def between(
    col: Iterable[str], low: float | Decimal | date | time | timedelta | str | None = None,
    high: float | Decimal | date | time | timedelta | str | None = None, *,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """Each number, date, duration, time or ordered category is within inclusive bounds. Other text breaks it.

    >>> r.between("amount", 0, 5000)
    """

def column_count(
    *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of columns.

    >>> r.column_count(expect="= 12")
    """

def compare(
    other_table: str | PathLike[str] | FileRef | TableRef | Any, *, on: str | int | Iterable[Any] = (),
    tolerance: Mapping[str, float | str] | float | str | None = None,
    columns: str | int | Iterable[Any] = (), ignore: str | int | Iterable[Any] = (),
    other_scope: str | None = None, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of rows added, removed or changed against another table. It expects none.

    >>> r.compare("yesterday.parquet", on="order_id", tolerance={"amount": 0.01}, expect="< 1%")
    """

def custom(
    function: Callable[[Any], Any] | str, *,
    returns: Literal['rows', 'number', 'verdict'] | None = None, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """A Python function of the frame returns true for each good row, or one number to judge.

    >>> r.custom(lambda frame: frame["refund"] <= frame["amount"], name="refunds are covered")
    """

@overload
def date_gaps(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of days between the first and the last that have no row, and that `where` asks for.

    >>> r.date_gaps("ordered_at", expect="= 0")
    """
@overload
def date_gaps(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The number of days between the first and the last that have no row, and that `where` asks for.

    >>> r.date_gaps("ordered_at", expect="= 0")
    """
@overload
def date_gaps(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of days between the first and the last that have no row, and that `where` asks for.

    >>> r.date_gaps("ordered_at", expect="= 0")
    """

@overload
def distinct_count(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of different values.

    >>> r.distinct_count("country", expect=">= 5")
    """
@overload
def distinct_count(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The number of different values.

    >>> r.distinct_count("country", expect=">= 5")
    """
@overload
def distinct_count(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of different values.

    >>> r.distinct_count("country", expect=">= 5")
    """

@overload
def distinct_rate(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Different values divided by rows.

    >>> r.distinct_rate("email", expect="> 90%")
    """
@overload
def distinct_rate(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """Different values divided by rows.

    >>> r.distinct_rate("email", expect="> 90%")
    """
@overload
def distinct_rate(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Different values divided by rows.

    >>> r.distinct_rate("email", expect="> 90%")
    """

@overload
def drift(
    col: str, reference: str | PathLike[str] | FileRef | TableRef | Any, *, bins: int = 10,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The population stability index against a reference table: under 0.1 is steady, over 0.25 has moved.

    Missing and new values count, and a move that chance explains is 0.

    >>> r.drift("amount", "last_month.parquet", expect="< 0.25")
    """
@overload
def drift(
    col: Iterable[str], reference: str | PathLike[str] | FileRef | TableRef | Any, *, bins: int = 10,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The population stability index against a reference table: under 0.1 is steady, over 0.25 has moved.

    Missing and new values count, and a move that chance explains is 0.

    >>> r.drift("amount", "last_month.parquet", expect="< 0.25")
    """

def duplicate_rate(
    *cols: str | int | Iterable[Any], expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The share of rows that are surplus copies of a key.

    >>> r.duplicate_rate("email", expect="< 2%")
    """

@overload
def freshness(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The time from the newest value to the run, in seconds. Later values are passed over.

    >>> r.freshness("ordered_at", expect="< 6h")
    """
@overload
def freshness(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The time from the newest value to the run, in seconds. Later values are passed over.

    >>> r.freshness("ordered_at", expect="< 6h")
    """
@overload
def freshness(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The time from the newest value to the run, in seconds. Later values are passed over.

    >>> r.freshness("ordered_at", expect="< 6h")
    """

@overload
def group_count(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of groups that the column makes, the missing values being one.

    >>> r.group_count("channel", expect="= 3")
    """
@overload
def group_count(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The number of groups that the column makes, the missing values being one.

    >>> r.group_count("channel", expect="= 3")
    """
@overload
def group_count(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of groups that the column makes, the missing values being one.

    >>> r.group_count("channel", expect="= 3")
    """

@overload
def has_format(
    col: str,
    format: Literal['email', 'url', 'uuid', 'ipv4', 'ipv6', 'phone', 'cn_id_card', 'cn_mobile', 'cn_landline', 'decimal', 'date', 'yyyymmdd', 'mm/dd/yy', 'cn_date', 'iso8601', 'datetime', 'datetime_ms', 'time', 'money', 'money_cny', 'money_usd', 'money_gbp', 'money_eur', 'money_jpy'],
    *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Each value has a named format, such as email, uuid or date.

    >>> r.has_format("email", "email")
    """
@overload
def has_format(
    col: Iterable[str],
    format: Literal['email', 'url', 'uuid', 'ipv4', 'ipv6', 'phone', 'cn_id_card', 'cn_mobile', 'cn_landline', 'decimal', 'date', 'yyyymmdd', 'mm/dd/yy', 'cn_date', 'iso8601', 'datetime', 'datetime_ms', 'time', 'money', 'money_cny', 'money_usd', 'money_gbp', 'money_eur', 'money_jpy'],
    *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """Each value has a named format, such as email, uuid or date.

    >>> r.has_format("email", "email")
    """

@overload
def in_set(
    col: str, values: Iterable[Any], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Each value is one of a list.

    >>> r.in_set("status", ["open", "paid", "refunded"])
    """
@overload
def in_set(
    col: Iterable[str], values: Iterable[Any], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """Each value is one of a list.

    >>> r.in_set("status", ["open", "paid", "refunded"])
    """

@overload
def increasing(
    col: str, *, order_by: str | int | Iterable[Any], strictly: bool = False,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """No value is below the one before it, within each `by` group. Tied rows may come in any order.

    >>> r.increasing("odometer", order_by="read_at", by="car_id")
    """
@overload
def increasing(
    col: Iterable[str], *, order_by: str | int | Iterable[Any], strictly: bool = False,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """No value is below the one before it, within each `by` group. Tied rows may come in any order.

    >>> r.increasing("odometer", order_by="read_at", by="car_id")
    """

@overload
def length(
    col: str, low: int | None = None, high: int | None = None, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Each value's number of characters, or each list's number of elements, is within inclusive bounds.

    >>> r.length("country", 2, 2)
    """
@overload
def length(
    col: Iterable[str], low: int | None = None, high: int | None = None, *,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """Each value's number of characters, or each list's number of elements, is within inclusive bounds.

    >>> r.length("country", 2, 2)
    """

def match_rate(
    condition: str | Expr, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The share of rows on which a SQL condition or polars expression holds.

    >>> r.match_rate("status = 'paid'", expect="> 80%")
    """

@overload
def matches(
    col: str, regex: str, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Each whole value matches a regular expression, in RE2's syntax.

    >>> r.matches("sku", "[A-Z]{2}-[0-9]+")
    """
@overload
def matches(
    col: Iterable[str], regex: str, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """Each whole value matches a regular expression, in RE2's syntax.

    >>> r.matches("sku", "[A-Z]{2}-[0-9]+")
    """

@overload
def max(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The largest value.

    >>> r.max("amount", expect="< 5000")
    """
@overload
def max(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The largest value.

    >>> r.max("amount", expect="< 5000")
    """
@overload
def max(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The largest value.

    >>> r.max("amount", expect="< 5000")
    """

@overload
def mean(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The average.

    >>> r.mean("amount", by="country", expect="between 20 and 200")
    """
@overload
def mean(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The average.

    >>> r.mean("amount", by="country", expect="between 20 and 200")
    """
@overload
def mean(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The average.

    >>> r.mean("amount", by="country", expect="between 20 and 200")
    """

@overload
def median(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The middle value.

    >>> r.median("amount", expect="between 20 and 80")
    """
@overload
def median(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The middle value.

    >>> r.median("amount", expect="between 20 and 80")
    """
@overload
def median(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The middle value.

    >>> r.median("amount", expect="between 20 and 80")
    """

@overload
def min(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The smallest value.

    >>> r.min("amount", expect=">= 0")
    """
@overload
def min(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The smallest value.

    >>> r.min("amount", expect=">= 0")
    """
@overload
def min(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The smallest value.

    >>> r.min("amount", expect=">= 0")
    """

@overload
def not_blank(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """No value is missing, empty or only white space.

    >>> r.not_blank("email")
    """
@overload
def not_blank(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """No value is missing, empty or only white space.

    >>> r.not_blank("email")
    """

@overload
def not_in_set(
    col: str, values: Iterable[Any], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """No value is one of a list.

    >>> r.not_in_set("country", ["", "N/A"])
    """
@overload
def not_in_set(
    col: Iterable[str], values: Iterable[Any], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """No value is one of a list.

    >>> r.not_in_set("country", ["", "N/A"])
    """

@overload
def not_null(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """No value is missing.

    >>> r.not_null("customer_id", expect="< 1%")
    """
@overload
def not_null(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """No value is missing.

    >>> r.not_null("customer_id", expect="< 1%")
    """

@overload
def null_rate(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The share of rows in which the value is missing.

    >>> r.null_rate("email", expect="< 5%")
    """
@overload
def null_rate(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The share of rows in which the value is missing.

    >>> r.null_rate("email", expect="< 5%")
    """
@overload
def null_rate(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The share of rows in which the value is missing.

    >>> r.null_rate("email", expect="< 5%")
    """

@overload
def quantile(
    col: str, q: float, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The value that a share of the others is below, interpolated linearly.

    >>> r.quantile("amount", 0.95, expect="< 400")
    """
@overload
def quantile(
    col: Iterable[str], q: float, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The value that a share of the others is below, interpolated linearly.

    >>> r.quantile("amount", 0.95, expect="< 400")
    """
@overload
def quantile(
    *, expr: str, q: float, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The value that a share of the others is below, interpolated linearly.

    >>> r.quantile("amount", 0.95, expect="< 400")
    """

def reconcile(
    metric: Rule, other_table: str | PathLike[str] | FileRef | TableRef | Any, *,
    other_scope: str | None = None, relative: bool = False, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """How far a metric is from the same metric on another table. It expects no difference.

    >>> r.reconcile(r.sum("amount"), "ledger.parquet", expect="< 0.1%")
    """

def references(
    col: str | int | Iterable[Any], other_table: str | PathLike[str] | FileRef | TableRef | Any,
    other_col: str | int | Iterable[Any] | None = None, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """Each value, or each key of several columns, is found in another table. A key with a gap is skipped.

    >>> r.references("customer_id", "customers.parquet", "id")
    >>> r.references(["order_id", "line"], "lines.parquet")
    """

def row_count(
    *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of rows.

    >>> r.row_count(expect="> 0")
    """

def satisfies(
    condition: str | Expr, *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """A SQL condition or polars expression holds on each row. A row on which it is NULL is skipped.

    >>> r.satisfies("shipped_at >= ordered_at")
    """

def schema(
    columns: Mapping[Any, Any] | Iterable[Any], *, exact: bool = False, ordered: bool = False,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of columns that are absent or of another type. It expects none.

    >>> r.schema({"order_id": "integer", "amount": "number", "email": "text"})
    """

def schema_change(
    *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of columns and fields added, removed or of another type since the last run. It expects none.

    >>> r.schema_change(severity="weak")
    """

def sql(
    query: str, *, flags: str | None = None, rows: str | None = None,
    expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The one number that a query returns.

    >>> r.sql("select max(amount) - min(amount) from ${tableName}", expect="< 5000")
    """

def sql_rows(
    query: str, *, flags: str | None = None, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """A query returns no rows. Those that it does return are the bad rows.

    >>> r.sql_rows("select * from ${tableName} where amount < 0")
    """

@overload
def stddev(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The sample standard deviation.

    >>> r.stddev("amount", expect="> 0")
    """
@overload
def stddev(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The sample standard deviation.

    >>> r.stddev("amount", expect="> 0")
    """
@overload
def stddev(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The sample standard deviation.

    >>> r.stddev("amount", expect="> 0")
    """

@overload
def sum(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The exact total, which is 0 for no values.

    >>> r.sum("amount", expect=dq.Dynamic())
    >>> r.sum(expr="quantity * price", expect="> 0")
    """
@overload
def sum(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The exact total, which is 0 for no values.

    >>> r.sum("amount", expect=dq.Dynamic())
    >>> r.sum(expr="quantity * price", expect="> 0")
    """
@overload
def sum(
    *, expr: str, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The exact total, which is 0 for no values.

    >>> r.sum("amount", expect=dq.Dynamic())
    >>> r.sum(expr="quantity * price", expect="> 0")
    """

def table_size(
    *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The bytes that the table, or the scope's partition of it, takes up.

    >>> r.table_size(expect=dq.Fluctuation("1d"))
    """

@overload
def undated_rows(
    col: str, *, expect: str | Threshold | None = None, severity: Literal['strong', 'weak'] = 'strong',
    where: str | Expr | None = None, by: str | int | Iterable[Any] = (), name: str | None = None,
    description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of rows in the whole table that have no time, and so are in no period. It expects none.

    >>> r.undated_rows("ordered_at")
    """
@overload
def undated_rows(
    col: Iterable[str], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The number of rows in the whole table that have no time, and so are in no period. It expects none.

    >>> r.undated_rows("ordered_at")
    """

@overload
def unexpected_values(
    col: str, values: Iterable[Any], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """The number of different values that are not in a list.

    >>> r.unexpected_values("status", ["open", "paid"], expect="<= 1")
    """
@overload
def unexpected_values(
    col: Iterable[str], values: Iterable[Any], *, expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> list[Rule]:
    """The number of different values that are not in a list.

    >>> r.unexpected_values("status", ["open", "paid"], expect="<= 1")
    """

def unique(
    *cols: str | int | Iterable[Any], expect: str | Threshold | None = None,
    severity: Literal['strong', 'weak'] = 'strong', where: str | Expr | None = None,
    by: str | int | Iterable[Any] = (), name: str | None = None, description: str | None = None,
    dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] | None = None,
    enabled: bool = True, retain: bool = False
) -> Rule:
    """No two rows have the same key. The value counts the surplus rows.

    >>> r.unique("order_id", "line")
    """
