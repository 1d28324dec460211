"""PostgreSQL, which is also the dialect of AnalyticDB for PostgreSQL."""

import re
from collections.abc import Sequence
from typing import Any

from dqkit.core.schema import Column
from dqkit.sources.sql.database import REFUSED
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.forms import COMMON

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    single_floats = ("real",)
    sample = "WHERE RANDOM() < {share:.12f}"
    forms = COMMON | {
        "clean_float": "NULLIF({0}, 'NaN')",
        "clean_decimal": "NULLIF({0}, 'NaN')",
        "clean_text": '(CAST({0} AS TEXT) COLLATE "C")',
        "clean_zoned": "({0} AT TIME ZONE 'UTC')",
        "clean_other": '(CAST({0} AS TEXT) COLLATE "C")',
        "double_literal": "CAST('{0}' AS FLOAT8)",
        "instant_literal": "TIMESTAMPTZ '{0}+00'",
        "infinity": "CAST('Infinity' AS FLOAT8)",
        "nan": "CAST('NaN' AS FLOAT8)",
        "count_if": "COUNT(*) FILTER (WHERE {0})",
        "sum_float": "SUM(CAST({0} AS FLOAT8))",
        "stddev": "STDDEV_SAMP(CAST({0} AS FLOAT8))",
        "quantile": "PERCENTILE_CONT({1}) WITHIN GROUP (ORDER BY CAST({0} AS FLOAT8))",
        "to_double": "CAST({0} AS FLOAT8)",
        "to_text": '(CAST({0} AS TEXT) COLLATE "C")',
        "substring": "SUBSTR({0}, CAST({1} AS INT), CAST({2} AS INT))",
        "lower": '(LOWER({0} COLLATE "default") COLLATE "C")',
        "upper": '(UPPER({0} COLLATE "default") COLLATE "C")',
        "position": "STRPOS({0}, {1})",
        "matches": "({0} ~ {1})",
        "divide_integers": "({0} / {1})",
        "local": "({0} AT TIME ZONE 'UTC' AT TIME ZONE {zone})",
        "epoch": "FLOOR(DATE_PART('epoch', {0}))",
        "date_part": "CAST(FLOOR(EXTRACT({1} FROM {0})) AS BIGINT)",
        "add_seconds": "({0} + ({1}) * INTERVAL '1 second')",
        "add_months": "({0} + ({1}) * INTERVAL '1 month')",
        "seconds_between": "CAST(EXTRACT(EPOCH FROM {1} - {0}) AS FLOAT8)",
        # It compares intervals as if a year had 360 days, but EPOCH gives one 365.25.
        "clean_duration": "CAST(EXTRACT(EPOCH FROM {0}) - EXTRACT(YEAR FROM {0}) * 453600 AS FLOAT8)",
        "clean_time": "CAST(EXTRACT(EPOCH FROM {0}) AS FLOAT8)",
        "clean_json": "CAST({0} AS JSONB)",
        "microseconds": "ROUND({0} * 1e6)",
        "list_length": "CARDINALITY({0})",
        "unnest": "UNNEST({0})",
        "some": "EXISTS (SELECT FROM UNNEST({0}) AS q({1}) WHERE {2})",
        "json_field": "(CAST({0} AS JSONB) -> {1})",
        "json_text": "({0} #>> '{{}}')",
        "json_as_text": "{0}",
        "json_as_integer": "CAST({0} AS BIGINT)",
        "json_as_float": "CAST({0} AS FLOAT8)",
        "json_as_boolean": "CAST({0} AS BOOLEAN)",
        "json_as_list": "CASE WHEN CAST({0} AS JSONB) <> 'null' "
        "THEN ARRAY(SELECT JSONB_ARRAY_ELEMENTS(CAST({0} AS JSONB))) END",
        "json_as_struct": "NULLIF({0}, 'null')",
        "fail": f"CAST('{REFUSED}' || CAST({{0}} AS TEXT) AS INTEGER) > 0",
    }

    def clean(self, stored: str, column: Column) -> str:
        return f"CAST({stored} AS NUMERIC)" if column.native == "money" else super().clean(stored, column)

    def shows_stored(self, column: Column) -> bool:
        return column.native in ("real", "double precision")

    def hint(self, stored: str, column: Column, sign: str, constants: Sequence[Any]) -> str | None:
        # Text that is no value of the column's type would be an error, where it should match no row.
        is_uuid = sign == "=" and all(_UUID.fullmatch(str(each)) for each in constants)
        if column.native == "enum" or (column.native == "uuid" and not is_uuid):
            return None
        return super().hint(stored, column, sign, constants)

    def pattern(self, pattern: str) -> str:
        anchored = super().pattern(pattern).replace(r"\z", r"\Z")
        return re.sub(r"\\x\{(\w+)\}", lambda code: rf"\U{code[1]:0>8}", anchored)
