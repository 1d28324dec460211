"""The templates that most dialects share. `{0}` is the first operand, and `{zone}` the check's time zone."""

from collections.abc import Mapping

COMMON = {
    "double_literal": "({0})",
    "date_literal": "DATE '{0}'",
    "timestamp_literal": "TIMESTAMP '{0}'",
    "infinity": "CAST('Infinity' AS DOUBLE)",
    "nan": "CAST('NaN' AS DOUBLE)",
    "place": "ROW_NUMBER() OVER ()",
    "count_if": "COUNT(CASE WHEN {0} THEN 1 END)",
    "sum_integer": "SUM({0})",
    "sum_decimal": "SUM({0})",
    "sum_float": "SUM({0})",
    "stddev": "STDDEV_SAMP({0})",
    "boolean_as_number": "CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END",
    "to_double": "CAST({0} AS DOUBLE)",
    "to_integer": "CAST({0} AS BIGINT)",
    "to_decimal": "CAST({0} AS DECIMAL({1}, {2}))",
    "to_date": "CAST({0} AS DATE)",
    "to_timestamp": "CAST({0} AS TIMESTAMP)",
    "length": "LENGTH({0})",
    "substring": "SUBSTR({0}, {1}, {2})",
    "concat": "({0} || {1})",
    "replace": "REPLACE({0}, {1}, {2})",
    "trim": "TRIM({0})",
    "remove": "REGEXP_REPLACE({0}, {1}, '')",
    "lower": "LOWER({0})",
    "upper": "UPPER({0})",
    "position": "INSTR({0}, {1})",
    "floor": "FLOOR({0})",
    "modulo": "({0} % {1})",
    "sqrt": "SQRT({0})",
    "ln": "LN({0})",
    "exp": "EXP({0})",
    "power": "POWER({0}, {1})",
    "start_of_second": "DATE_TRUNC('second', {0})",
    "start_of_hour": "DATE_TRUNC('hour', {0})",
    "start_of_day": "DATE_TRUNC('day', {0})",
    "start_of_week": "DATE_TRUNC('week', {0})",
    "start_of_month": "DATE_TRUNC('month', {0})",
    "epoch": "(DATEDIFF({0}, '1970-01-01') * 86400e0 + HOUR({0}) * 3600 + MINUTE({0}) * 60 + SECOND({0}))",
    "date_part": "{1}({0})",
}
OPTIONAL = {
    "lower": "`lower`, `upper`",
    "seconds_between": "differences of times, days of the week",
    "add_months": "adding months",
    "to_decimal": "casts to decimal",
    "fail": "casts that can fail, `sqrt`, `ln`, `%` and `//` by a column",
}
"""What a dialect refuses if it lacks one of these forms."""


def without(forms: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: template for name, template in forms.items() if name not in names}
