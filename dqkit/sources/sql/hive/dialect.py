"""Apache Hive 3 and later."""

from dqkit.sources.sql.dialect import Dialect
from dqkit.sources.sql.forms import COMMON

_DAY = "CAST(CAST({0} AS DATE) AS TIMESTAMP)"


class Hive(Dialect):
    title = "Hive"
    sample = "WHERE RAND(1) < {share:.12f}"
    forms = COMMON | {
        "clean_float": "CASE WHEN CAST({0} AS STRING) <> 'NaN' THEN {0} END",
        "clean_text": "CAST({0} AS STRING)",
        "clean_zoned": "CAST({0} AS TIMESTAMP)",  # the session is then in UTC
        "place": "0",
        "sum_integer": "SUM(CAST({0} AS DECIMAL(28, 0)))",
        "to_text": "CAST({0} AS STRING)",
        "concat": "CONCAT({0}, {1})",
        "substring": "SUBSTR({0}, CAST({1} AS INT), CAST({2} AS INT))",
        "matches": "({0} RLIKE {1})",
        "divide_integers": "({0} DIV {1})",
        "local": "FROM_UTC_TIMESTAMP({0}, {zone})",
        "start_of_second": "CAST(SUBSTR(CAST({0} AS STRING), 1, 19) AS TIMESTAMP)",
        "start_of_hour": "CAST(CONCAT(SUBSTR(CAST({0} AS STRING), 1, 13), ':00:00') AS TIMESTAMP)",
        "start_of_day": _DAY,
        "start_of_week": "CAST(DATE_SUB({0}, PMOD(DATEDIFF({0}, '1900-01-01'), 7)) AS TIMESTAMP)",
        "start_of_month": "CAST(DATE_SUB(CAST({0} AS DATE), DAY({0}) - 1) AS TIMESTAMP)",
        "add_seconds": "({0} + INTERVAL (CAST({1} AS INT)) SECOND)",
    }
