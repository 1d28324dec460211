"""Spark SQL, in a session or behind HiveServer2."""

from dqkit.core.schema import Column, Type
from dqkit.sources.sql.database import REFUSED
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.forms import COMMON

# DATE_TRUNC would pass through the session's zone, and move a time that its clocks skip.
_DAY = "CAST(CAST({0} AS DATE) AS TIMESTAMP_NTZ)"


class Spark(Dialect):
    title = "Spark"
    by_position = True
    counts_distinct_in_scan = True
    sample = "WHERE RAND(1) < {share:.12f}"
    forms = COMMON | {
        "clean_float": "CASE WHEN NOT ISNAN({0}) THEN {0} END",
        "clean_zoned": "(TIMESTAMP_NTZ '1970-01-01' + UNIX_MICROS({0}) * INTERVAL '0.000001' SECOND)",
        "timestamp_literal": "TIMESTAMP_NTZ '{0}'",
        "instant_literal": "TIMESTAMP '{0}Z'",
        "place": "MONOTONICALLY_INCREASING_ID()",
        "sum_integer": "SUM(CAST({0} AS DECIMAL(28, 0)))",
        "quantile": "PERCENTILE(CAST({0} AS DOUBLE), {1})",
        "tuple": "STRUCT({0})",
        "to_timestamp": "CAST({0} AS TIMESTAMP_NTZ)",
        "to_text": "CAST({0} AS STRING)",
        "matches": "({0} RLIKE {1})",
        "divide_integers": "({0} DIV {1})",
        "local": "CONVERT_TIMEZONE('UTC', {zone}, {0})",
        "start_of_second": f"({_DAY} + MAKE_DT_INTERVAL(0, HOUR({{0}}), MINUTE({{0}}), SECOND({{0}})))",
        "start_of_hour": f"({_DAY} + MAKE_DT_INTERVAL(0, HOUR({{0}})))",
        "start_of_day": _DAY,
        "start_of_week": "CAST(TRUNC(CAST({0} AS DATE), 'week') AS TIMESTAMP_NTZ)",
        "start_of_month": "CAST(TRUNC(CAST({0} AS DATE), 'month') AS TIMESTAMP_NTZ)",
        "add_seconds": "({0} + MAKE_DT_INTERVAL(0, 0, 0, {1}))",
        "add_months": "({0} + MAKE_YM_INTERVAL(0, CAST({1} AS INT)))",
        "seconds_between": "(TIMESTAMPDIFF(MICROSECOND, {0}, {1}) / 1e6)",
        "clean_duration": "CAST(CAST(CAST({0} AS INTERVAL SECOND) AS DECIMAL(20, 6)) AS DOUBLE)",
        "microseconds": "ROUND({0} * 1e6)",
        "field": "({0}).{2}",
        "list_length": "ARRAY_SIZE({0})",
        "unnest": "EXPLODE({0})",
        "some": "COALESCE(EXISTS({0}, {1} -> {2}), FALSE)",
        "fail": f"RAISE_ERROR(CONCAT('{REFUSED}', CAST({{0}} AS STRING))) IS NULL",
    }

    def clean(self, stored: str, column: Column) -> str:
        if column.native == "void":
            return f"CAST({stored} AS STRING)"
        if column.type is Type.TEXT and "collate" in column.native:
            return f"CAST({stored} AS STRING COLLATE UTF8_BINARY)"
        if "map<" in column.native or column.native == "variant":  # these cannot be grouped
            return f"TO_JSON({stored})"
        return super().clean(stored, column)

    def shows_stored(self, column: Column) -> bool:
        return not column.zoned and column.native != "variant"
