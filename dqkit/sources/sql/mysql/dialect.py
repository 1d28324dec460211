"""MySQL 8 and MariaDB."""

from bisect import bisect
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from dqkit.core.schema import Column, Type
from dqkit.sources.sql.database import REFUSED
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.forms import COMMON, without

_EPOCH = "TIMESTAMP '1970-01-01 00:00:00'"
_DAY = 86_400


def _forms(collation: str) -> dict[str, str]:
    """The collation is binary and does not pad, so it tells apart case and trailing spaces."""
    exact = f"(CONVERT({{0}} USING utf8mb4) COLLATE {collation})"
    real_date = "CASE WHEN TO_DAYS({0}) IS NOT NULL THEN {0} END"
    return without(COMMON, "nan") | {
        "clean_text": exact,
        "clean_float": "({0} + 0e0)",
        "clean_date": real_date,
        "clean_timestamp": real_date,
        "clean_zoned": f"({_EPOCH} + INTERVAL NULLIF(UNIX_TIMESTAMP({{0}}), 0) SECOND)",
        "clean_duration": f"(TIMESTAMPDIFF(MICROSECOND, {_EPOCH}, TIMESTAMP({_EPOCH}, {{0}})) / 1e6)",
        "microseconds": "ROUND({0} * 1e6)",
        "infinity": "1e300",
        "boolean_as_number": "{0}",  # tinyint(1) holds any small number
        "to_integer": "CAST({0} AS SIGNED)",
        "to_timestamp": "CAST({0} AS DATETIME(6))",
        "to_text": exact,
        "length": "CHAR_LENGTH({0})",
        "concat": "CONCAT({0}, {1})",
        "matches": "({0} REGEXP {1})",
        "like": "({0} LIKE {1} ESCAPE '!')",  # a pattern would pass the server's limits on long text
        "divide_integers": "({0} DIV {1})",
        "start_of_second": "({0} - INTERVAL MICROSECOND({0}) MICROSECOND)",
        "start_of_hour": "(CAST(DATE({0}) AS DATETIME) + INTERVAL HOUR({0}) HOUR)",
        "start_of_day": "CAST(DATE({0}) AS DATETIME)",
        "start_of_week": "CAST(DATE({0}) - INTERVAL WEEKDAY({0}) DAY AS DATETIME)",
        "start_of_month": "CAST(DATE({0}) - INTERVAL (DAYOFMONTH({0}) - 1) DAY AS DATETIME)",
        "add_seconds": "({0} + INTERVAL ({1}) SECOND)",
        "add_months": "({0} + INTERVAL ({1}) MONTH)",
        "seconds_between": "(TIMESTAMPDIFF(MICROSECOND, {0}, {1}) / 1e6)",
        "fail": f"EXP(1000 + LENGTH(CONCAT('{REFUSED}', {{0}}))) > 0",
    }


class MySQL(Dialect):
    title = "MySQL"
    sample = "WHERE RAND(1) < {share:.12f}"
    forms = _forms("utf8mb4_0900_bin")

    def keeps_nulls(self, column: Column) -> bool:
        return column.type is Type.TEXT  # A zero date is missing too.

    def hint(self, stored: str, column: Column, sign: str, constants: Sequence[Any]) -> str | None:
        if not column.zoned:
            return super().hint(stored, column, sign, constants)
        # The server reads a literal in the session's zone, so the bounds allow a day for any zone.
        first = self.constant(min(constants) - timedelta(1))
        last = self.constant(max(constants) + timedelta(1))
        return " AND ".join(
            [f"{stored} >= {first}"] * ("<" not in sign) + [f"{stored} <= {last}"] * (">" not in sign)
        )

    def local(self, instant: str) -> str:
        """Few servers have loaded the tables that CONVERT_TZ needs, so the zone's changes are written out."""
        changes, offsets = _offsets(self.zone)
        seconds = str(offsets[0])
        if changes:
            place = f"INTERVAL(TIMESTAMPDIFF(SECOND, {_EPOCH}, {instant}), {', '.join(map(str, changes))})"
            seconds = f"CAST(ELT({place} + 1, {', '.join(map(str, offsets))}) AS SIGNED)"
        return self.form("add_seconds", instant, seconds)

    def key(self, value: str, kind: Type) -> str:
        # Sorting looks at the first 1,024 bytes alone, and long text cannot be indexed for a join.
        return f"SHA2({value}, 256)" if kind in (Type.TEXT, Type.OTHER) else value


class MariaDB(MySQL):
    title = "MariaDB"
    forms = _forms("utf8mb4_nopad_bin")


@cache
def _offsets(zone: ZoneInfo) -> tuple[list[int], list[int]]:
    """The seconds since 1970 at which the clocks change up to 2100, and the offsets between them."""

    def offset(second: int) -> int:
        return int((datetime.fromtimestamp(second, zone).utcoffset() or timedelta()).total_seconds())

    changes, offsets = [], [offset(0)]
    for week in range(7 * _DAY, 130 * 365 * _DAY, 7 * _DAY):
        if offset(week) != offsets[-1]:
            seconds = range(week - 7 * _DAY, week + 1)
            changes.append(seconds[bisect(seconds, False, key=lambda at: offset(at) != offsets[-1])])
            offsets.append(offset(week))
    return changes, offsets
