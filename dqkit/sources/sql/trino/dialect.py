"""Trino. Its NaN is neither above nor equal to anything, so conditions keep track of NaN themselves."""

import re

from dqkit.core.schema import Column
from dqkit.expr import nodes as n
from dqkit.sources.sql.database import REFUSED
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.forms import COMMON, without
from dqkit.sources.sql.patterns import with_plain_characters

# DATE_DIFF stops at milliseconds.
_MICROSECOND = "CAST(SUBSTR(CAST(CAST({} AS TIMESTAMP(6)) AS VARCHAR), -6) AS BIGINT)"
_SECONDS = "DATE_DIFF('second', DATE_TRUNC('second', {0}), DATE_TRUNC('second', {1}))"


class Trino(Dialect):
    title = "Trino"
    single_floats = ("real",)
    by_position = True
    sample = "WHERE RAND() < {share:.12f}"
    forms = without(COMMON, "nan") | {
        "clean_float": "CASE WHEN NOT IS_NAN({0}) THEN {0} END",
        "clean_zoned": "CAST(AT_TIMEZONE({0}, 'UTC') AS TIMESTAMP(6))",
        "instant_literal": "TIMESTAMP '{0} UTC'",
        "infinity": "INFINITY()",
        "count_if": "COUNT_IF({0})",
        "sum_integer": "SUM(CAST({0} AS DECIMAL(38, 0)))",
        "sum_float": "SUM(CAST({0} AS DOUBLE))",
        "stddev": "STDDEV_SAMP(CAST({0} AS DOUBLE))",
        "to_timestamp": "CAST({0} AS TIMESTAMP(6))",
        "to_text": "CAST({0} AS VARCHAR)",
        "position": "STRPOS({0}, {1})",
        "matches": "REGEXP_LIKE({0}, {1})",
        "divide_integers": "({0} / {1})",
        "local": "CAST(AT_TIMEZONE(WITH_TIMEZONE({0}, 'UTC'), {zone}) AS TIMESTAMP(6))",
        "epoch": "DATE_DIFF('second', TIMESTAMP '1970-01-01 00:00:00', DATE_TRUNC('second', {0}))",
        "add_seconds": "DATE_ADD('second', {1}, {0})",
        "add_months": "DATE_ADD('month', {1}, {0})",
        "seconds_between": f"(({_SECONDS} * 1000000 + {_MICROSECOND.format('{1}')} "
        f"- {_MICROSECOND.format('{0}')}) / 1e6)",
        "fail": f"CAST('{REFUSED}' || CAST({{0}} AS VARCHAR) AS INTEGER) > 0",
    }

    def clean(self, stored: str, column: Column) -> str:
        if column.native.startswith("char"):
            return f"RTRIM({self.form('to_text', stored)}, ' ')"
        if re.fullmatch("uuid|ipaddress|unknown", column.native):
            return self.form("to_text", stored)
        return super().clean(stored, column)

    def constant(self, value: n.Constant) -> str:
        if isinstance(value, int) and abs(value) >= 2**63:
            return f"DECIMAL '{value}'"
        return super().constant(value)

    def pattern(self, pattern: str) -> str:
        return with_plain_characters(super().pattern(pattern))
