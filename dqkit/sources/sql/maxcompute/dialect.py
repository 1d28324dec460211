"""MaxCompute, written from its documentation. Its jobs run in UTC, with 2.0 types and as Hive would."""

from dqkit.sources.sql.forms import without
from dqkit.sources.sql.hive.dialect import Hive

_UNITS = {"second": "ss", "hour": "hh", "day": "dd", "week": "week", "month": "mm"}


class MaxCompute(Hive):
    title = "MaxCompute"
    # TOLOWER and TOUPPER know English letters alone.
    forms = (
        without(Hive.forms, "nan", "lower", "upper")
        | {f"start_of_{unit}": f"DATETRUNC({{0}}, '{part}')" for unit, part in _UNITS.items()}
        | {
            "clean_timestamp": "CAST({0} AS TIMESTAMP)",
            "infinity": "1e300",
            "add_seconds": "DATEADD({0}, {1}, 'ss')",
            "add_months": "DATEADD({0}, {1}, 'mm')",
        }
    )
