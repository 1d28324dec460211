"""StarRocks, written from its documentation. It compares text by bytes, and its patterns are RE2's."""

from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.forms import COMMON, without


class StarRocks(Dialect):
    title = "StarRocks"
    sample = "WHERE RAND() < {share:.12f}"
    # Its LOWER and UPPER know ASCII alone, unless a session says otherwise.
    forms = without(COMMON, "nan", "lower", "upper") | {
        "double_literal": "CAST('{0}' AS DOUBLE)",
        "timestamp_literal": "CAST('{0}' AS DATETIME)",
        "infinity": "1e300",
        "sum_integer": "SUM(CAST({0} AS LARGEINT))",
        "quantile": "PERCENTILE_CONT(CAST({0} AS DOUBLE), {2})",
        "to_timestamp": "CAST({0} AS DATETIME)",
        "to_text": "CAST({0} AS VARCHAR)",
        "length": "CHAR_LENGTH({0})",
        "concat": "CONCAT({0}, {1})",
        "matches": "REGEXP({0}, {1})",
        "divide_integers": "({0} DIV {1})",
        "local": "CONVERT_TZ({0}, 'UTC', {zone})",
        "add_seconds": "SECONDS_ADD({0}, {1})",
        "add_months": "MONTHS_ADD({0}, {1})",
    }

    def pattern(self, pattern: str) -> str:
        anchored = super().pattern(pattern)
        if "(?<" in anchored or "(?!" in anchored:
            raise self.cannot(r"\b and (?m) in a pattern")
        return anchored
