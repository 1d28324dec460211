"""The columns that say which day a row is of, whether they are stored as dates, text or numbers."""

import re

import polars as pl

from dqkit.core.schema import TEMPORAL, Type
from dqkit.engine.scoped_table import ScopedTable

_LOOKED_AT, _MOST_COLUMNS = 200, 500
_DAY = "(19|20)[0-9]{{2}}{0}(0[1-9]|1[0-2]){0}(0[1-9]|[12][0-9]|3[01])"
_SCOPES = {
    _DAY.format("-"): "{0}=$[yyyy-mm-dd-1]",
    _DAY.format(""): "{0}=$[yyyymmdd-1]",
    _DAY.format("-") + "[T ][0-9]{2}:.*": "{0} >= '$[yyyy-mm-dd-1]' and {0} < '$[yyyy-mm-dd]'",
}


def daily_scopes(scoped: ScopedTable) -> dict[str, str]:
    """For each such column, the scope that picks the day before a run. It may have a few bad values."""
    columns = [each for each in scoped.schema if scoped.schema.names.count(each.name) == 1]
    found = {each.name: f"{_quoted(each.name)}=$[yyyy-mm-dd-1]" for each in columns if each.type in TEMPORAL}
    if untyped := [each for each in columns if each.type in (Type.TEXT, Type.INTEGER)][:_MOST_COLUMNS]:
        first_rows = pl.concat(scoped.moved(scoped.at, None).runner.select(untyped, None, _LOOKED_AT))
        for column, values in zip(untyped, first_rows.get_columns(), strict=True):
            text = values.drop_nulls().cast(pl.String, strict=False)
            for pattern, scope in _SCOPES.items():
                if text.str.contains(f"^{pattern}$").sum() > len(text) / 2:
                    found[column.name] = scope.format(_quoted(column.name))
    return found


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'
