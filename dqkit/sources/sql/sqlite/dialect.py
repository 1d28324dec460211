"""SQLite. Times are text, brought to one spelling so that they sort and group as times do."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from dqkit.core.schema import Column, Type
from dqkit.sources.sql.database import REFUSED
from dqkit.sources.sql.dialect import SPACES, Dialect
from dqkit.sources.sql.forms import COMMON, without

_FULL = "SUBSTR(REPLACE({0}, 'T', ' ') || SUBSTR('0000-00-00 00:00:00.000000', LENGTH({0}) + 1), 1, 26)"
_SECONDS = "(STRFTIME('%s', SUBSTR({1}, 1, 19)) - STRFTIME('%s', SUBSTR({0}, 1, 19)))"
_STARTS = {"YEAR": 1, "MONTH": 6, "DAY": 9, "HOUR": 12, "MINUTE": 15, "SECOND": 18}


class SQLite(Dialect):
    title = "SQLite"
    single_floats = ()
    sample = "WHERE (RANDOM() & 1099511627775) < {share:.12f} * 1099511627776"
    forms = without(COMMON, "nan", "to_decimal") | {
        "clean_text": "(CAST({0} AS TEXT) COLLATE BINARY)",
        "clean_timestamp": _FULL,
        "date_literal": "'{0}'",
        "timestamp_literal": "'{0}'",
        "infinity": "9e999",
        # SUM refuses to pass 64 bits, so the two halves are added apart.
        "sum_integer": "SUM({0} >> 32) || ' ' || SUM({0} & 4294967295)",
        "sum_float": "CASE WHEN COUNT({0}) THEN COALESCE(TOTAL({0}), 'NaN') END",
        "stddev": "dqkit_stddev({0})",
        "to_date": "SUBSTR({0}, 1, 10)",
        "to_timestamp": _FULL,
        "to_text": "CAST({0} AS TEXT)",
        "exact_decimal": "ROUND({0}, {1})",
        "lower": "dqkit_lower({0})",
        "upper": "dqkit_upper({0})",
        "matches": "dqkit_matches({0}, {1})",
        "divide_integers": "({0} / {1})",
        "local": "dqkit_local({0}, {zone})",
        "start_of_second": "(SUBSTR({0}, 1, 19) || '.000000')",
        "start_of_hour": "(SUBSTR({0}, 1, 13) || ':00:00.000000')",
        "start_of_day": "(SUBSTR({0}, 1, 10) || ' 00:00:00.000000')",
        "start_of_week": "(DATE(SUBSTR({0}, 1, 10), '-6 days', 'weekday 1') || ' 00:00:00.000000')",
        "start_of_month": "(SUBSTR({0}, 1, 7) || '-01 00:00:00.000000')",
        "add_seconds": "(DATETIME(SUBSTR({0}, 1, 19), ({1}) || ' seconds') || SUBSTR({0}, 20))",
        "add_months": "(MIN(DATE(SUBSTR({0}, 1, 10), ({1}) || ' months'), "
        "DATE(SUBSTR({0}, 1, 10), 'start of month', ({1} + 1) || ' months', '-1 day')) || SUBSTR({0}, 11))",
        "epoch": "STRFTIME('%s', SUBSTR({0}, 1, 19))",
        "seconds_between": f"(({_SECONDS} * 1000000 + SUBSTR({{1}}, 21) - SUBSTR({{0}}, 21)) / 1e6)",
        "fail": f"JSON_EXTRACT('[]', '{REFUSED}' || {{0}})",
    }

    def form(self, name: str, *parts: object) -> str:
        if name == "date_part":
            time, unit = parts
            return f"CAST(SUBSTR({time}, {_STARTS[str(unit)]}, {4 if unit == 'YEAR' else 2}) AS INTEGER)"
        return super().form(name, *parts)

    def hint(self, stored: str, column: Column, sign: str, constants: Sequence[Any]) -> str | None:
        if column.native == "mixed":
            return None
        if column.type is not Type.TIMESTAMP:
            return super().hint(stored, column, sign, constants)
        first, after = min(constants).date(), max(constants).date() + timedelta(1)
        return " AND ".join(
            [f"{stored} >= '{first}'"] * ("<" not in sign) + [f"{stored} < '{after}'"] * (">" not in sign)
        )

    def pattern(self, pattern: str) -> str:
        return pattern

    def trimmed(self, value: str, left: bool, right: bool) -> str:
        return f"{'' if left and right else 'L' if left else 'R'}TRIM({value}, {self.text(SPACES)})"

    def read_total(self, total: Any) -> Any:
        if not isinstance(total, str) or total == "NaN":
            return total
        high, low = map(int, total.split())
        return (high << 32) + low
