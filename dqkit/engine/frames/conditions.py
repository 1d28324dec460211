"""Users' conditions on a frame or file. DuckDB evaluates them over the same memory."""

from collections.abc import Iterable, Sequence
from functools import cache
from zoneinfo import ZoneInfo

import duckdb
import polars as pl

from dqkit.core.errors import MeasureError
from dqkit.engine.frames.expressions import ROW_INDEX
from dqkit.expr.conditions import with_names
from dqkit.expr.nodes import Condition


@cache
def _database() -> duckdb.DuckDBPyConnection:
    sealed = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    return duckdb.connect(config=dict.fromkeys(sealed, False))


def evaluate(
    conditions: Sequence[Condition], batches: Iterable[pl.DataFrame], zone: ZoneInfo
) -> list[pl.Series]:
    """One value for each row and condition. A window needs all rows in one batch."""
    selected = ", ".join(f"({each.sql}) AS v{i}" for i, each in enumerate(conditions))
    windowed = any(each.windowed for each in conditions)
    sql = f"SELECT {selected} FROM batch" + (f' ORDER BY "{ROW_INDEX}"' if windowed else "")
    try:
        with _database().cursor() as cursor:
            cursor.execute("SET TimeZone = ?", [zone.key])
            answers: pl.DataFrame = pl.concat(
                cursor.register(
                    "batch", batch.with_row_index(ROW_INDEX).to_arrow(compat_level=pl.CompatLevel.newest())
                )
                .sql(sql)
                .pl()
                for batch in batches
            )
    except duckdb.Error as error:
        columns = tuple(column for each in conditions for column in each.columns)
        said = with_names(str(error).split("\n")[0], columns)
        raise MeasureError("The condition failed", quoted=said) from None
    return answers.get_columns()


def require_booleans(conditions: Sequence[Condition], answers: list[pl.Series]) -> list[pl.Series]:
    for condition, answer in zip(conditions, answers, strict=True):
        if answer.dtype != pl.Boolean:
            written = with_names(condition.sql, condition.columns)
            raise MeasureError(f"{written!r} is not true or false. Compare it with something, as in x > 0.")
    return answers
