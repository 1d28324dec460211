"""DuckDB, the reference that the other dialects are held to. Conditions run here as they are written."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from dqkit.core.schema import Column, Type
from dqkit.expr import nodes as n
from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.forms import COMMON

_NANOSECOND_SPAN = (datetime(1677, 9, 23), datetime(2262, 4, 10))


class DuckDB(Dialect):
    title = "DuckDB"
    counts_distinct_in_scan = True
    by_position = True
    runs_conditions = True
    sample = "USING SAMPLE {percent:.9f} PERCENT (bernoulli, 1)"
    forms = COMMON | {
        # Parquet's statistics leave NaN out, and DuckDB answers ISNAN and = 'NaN' from them.
        "clean_float": "CASE WHEN HASH(CAST({0} AS DOUBLE)) <> HASH(CAST('NaN' AS DOUBLE)) THEN {0} END",
        "clean_text": '(CAST({0} AS VARCHAR) COLLATE "binary")',
        "count_if": "COUNT_IF({0})",
        "sum_float": "SUM(CAST({0} AS DOUBLE))",
        "stddev": "STDDEV_SAMP(CAST({0} AS DOUBLE))",
        "quantile_among": "QUANTILE_CONT(CAST({0} AS DOUBLE), [{1}])[{2}]",
        "tuple": "ROW({0})",
        "to_text": "CAST({0} AS VARCHAR)",
        "matches": "REGEXP_FULL_MATCH({0}, {1})",
        "add_seconds": "({0} + TO_SECONDS({1}))",
        "epoch": "FLOOR(EPOCH({0}))",
        "to_utc": "TIMEZONE('UTC', {0})",
        "from_utc": "TIMEZONE('UTC', {0})",
        "local": "TIMEZONE({zone}, {0})",
        "microseconds": "EPOCH_US({0})",
        "clean_json": "CAST(JSON_NORMALIZE({0}) AS JSON)",
        "field": "STRUCT_EXTRACT({0}, {1})",
        "list_length": "LEN({0})",
        "unnest": "UNNEST({0})",
        "some": "EXISTS (SELECT 1 FROM (SELECT UNNEST({0}) AS {1}) WHERE {2})",
        "json_field": "JSON_EXTRACT({0}, '/' || REPLACE(REPLACE({1}, '~', '~0'), '/', '~1'))",
        "json_text": "JSON_EXTRACT_STRING({0}, '$')",
        "json_as_text": "{0}",
        # A cast alone would round a fraction.
        "json_as_integer": "CAST(CASE WHEN CONTAINS({0}, '.') THEN {0} || ' in JSON' ELSE {0} END AS BIGINT)",
        "json_as_float": "CAST({0} AS DOUBLE)",
        "json_as_boolean": "CAST({0} AS BOOLEAN)",
        "json_as_list": "CAST({0} AS JSON[])",
        "json_as_struct": "CAST(NULLIF(JSON_NORMALIZE({0}), 'null') AS JSON)",
    }

    def shows_stored(self, column: Column) -> bool:
        return True

    def constant(self, value: n.Constant) -> str:
        if isinstance(value, datetime) and value.tzinfo:
            return f"TIMESTAMPTZ '{super().constant(value).split(chr(39))[1]}+00'"
        return super().constant(value)

    def fitted(self, value: n.Constant, column: Column | None) -> str:
        if isinstance(value, datetime) and column and column.native.endswith("_NS"):
            # Nanoseconds span these years alone, and DuckDB refuses to compare them with any other.
            first, last = (each.replace(tzinfo=value.tzinfo) for each in _NANOSECOND_SPAN)
            value = min(max(value, first), last)
        return super().fitted(value, column)

    def hint(self, stored: str, column: Column, sign: str, constants: Sequence[Any]) -> str | None:
        return None

    def one_of(self, value: str, constants: Sequence[str]) -> str:
        if len(constants) > 1000:
            return f"({value} IN (SELECT UNNEST([{', '.join(constants)}])))"
        return super().one_of(value, constants)

    def pattern(self, pattern: str) -> str:
        return pattern

    def local(self, instant: str) -> str:
        return self.form("local", instant)

    def total(self, value: str, kind: Type, native: str) -> str:
        return (
            f"SUM(CAST({value} AS HUGEINT))" if native == "UHUGEINT" else super().total(value, kind, native)
        )
