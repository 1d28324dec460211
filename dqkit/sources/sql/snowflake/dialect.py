"""Snowflake, written from its documentation. No session parameter, such as WEEK_START, decides a value."""

import re

from dqkit.sources.sql.database import REFUSED
from dqkit.sources.sql.dialect import SPACES, Dialect
from dqkit.sources.sql.forms import COMMON
from dqkit.sources.sql.patterns import portable, with_plain_characters

_POSIX = {"(?:": "(", r"\A": "^", r"\z": "$", r"[\x{0}-\x{10FFFF}]": "."}
_LAZY = re.compile(r"([*+?]|(?<!\\x)\{[\d,]+\})\?")


class Snowflake(Dialect):
    title = "Snowflake"
    single_floats = ()
    sample = "SAMPLE BERNOULLI ({percent:.9f})"
    forms = COMMON | {
        "clean_float": "NULLIF({0}, CAST('NaN' AS DOUBLE))",
        "clean_text": "COLLATE({0}, '')",
        "clean_zoned": "CAST(CONVERT_TIMEZONE('UTC', {0}) AS TIMESTAMP_NTZ)",
        "double_literal": "CAST('{0}' AS DOUBLE)",
        "timestamp_literal": "CAST('{0}' AS TIMESTAMP_NTZ)",
        "instant_literal": "CAST('{0} +00:00' AS TIMESTAMP_TZ)",
        "infinity": "CAST('inf' AS DOUBLE)",
        "place": "0",
        "sum_integer": "SUM(CAST({0} AS NUMBER(38, 0)))",
        "stddev": "STDDEV_SAMP(CAST({0} AS DOUBLE))",
        "quantile": "PERCENTILE_CONT({2}) WITHIN GROUP (ORDER BY CAST({0} AS DOUBLE))",
        "to_timestamp": "CAST({0} AS TIMESTAMP_NTZ)",
        "to_text": "CAST({0} AS VARCHAR)",
        "position": "POSITION({1}, {0})",
        "matches": "REGEXP_LIKE({0}, {1}, 's')",
        "divide_integers": "CAST(({0} - {0} % {1}) / {1} AS BIGINT)",
        "local": "CONVERT_TIMEZONE('UTC', {zone}, {0})",
        "start_of_week": "DATEADD(day, 1 - DAYOFWEEKISO({0}), DATE_TRUNC('day', {0}))",
        "epoch": "DATEDIFF(second, CAST('1970-01-01' AS TIMESTAMP_NTZ), {0})",
        "add_seconds": "DATEADD(second, {1}, {0})",
        "add_months": "DATEADD(month, {1}, {0})",
        "seconds_between": "(CAST(DATEDIFF(microsecond, {0}, {1}) AS DOUBLE) / 1000000)",
        "fail": f"CAST('{REFUSED}' || CAST({{0}} AS VARCHAR) AS INTEGER) > 0",
    }

    def pattern(self, pattern: str) -> str:
        """In POSIX's syntax, which REGEXP_LIKE anchors. A lazy repeat matches the same whole texts."""
        spelled = portable(pattern)
        if "(?<" in spelled or "(?!" in spelled:
            raise self.cannot(r"\b and (?m) in a pattern")
        for usual, posix in _POSIX.items():
            spelled = spelled.replace(usual, posix)
        return with_plain_characters(_LAZY.sub(r"\1", f"({spelled})"))

    def trimmed(self, value: str, left: bool, right: bool) -> str:
        for wanted, pattern in ((left, f"^[{SPACES}]+"), (right, f"[{SPACES}]+$")):
            value = self.form("remove", value, self.text(pattern)) if wanted else value
        return value
