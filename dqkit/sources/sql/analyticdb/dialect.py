"""AnalyticDB for MySQL. It has no collations to choose from, and tells upper case from lower."""

from dqkit.sources.sql.forms import COMMON, without
from dqkit.sources.sql.mysql.dialect import MySQL


class AnalyticDB(MySQL):
    title = "AnalyticDB for MySQL"
    sample = "WHERE RAND() < {share:.12f}"
    # MySQL's way to fail on purpose is an overflow, which nothing says is an error here.
    forms = without(MySQL.forms, "clean_text", "clean_date", "clean_timestamp", "fail") | {
        "boolean_as_number": COMMON["boolean_as_number"],
        "to_text": "CAST({0} AS CHAR)",
        "matches": "(REGEXP_INSTR({0}, {1}) > 0)",
    }
