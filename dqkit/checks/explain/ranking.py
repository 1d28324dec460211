"""Segments ranked by how much more than their size they account for."""

import polars as pl

from dqkit.core.numbers import Unit
from dqkit.render.columns import roughly

_STANDS_OUT, _MOST_NAMED = 0.15, 3
NO_SEGMENTS = "No column has few enough values to serve as segments"


def named(segments: pl.DataFrame) -> str:
    return f"{segments['column'][0]} = {' or '.join(map(segment_name, segments['segment']))}"


def segment_name(segment: str | None) -> str:
    return "(missing)" if segment is None else segment if segment.strip() == segment != "" else f'"{segment}"'


def _excess(add_up: bool) -> pl.Expr:
    # Where shares that add up pull both ways, each may be many times the net change without causing it.
    pulls = pl.col("share").abs().sum().over("column").clip(1) if add_up else 1
    return pl.col("share") / pulls - pl.col("row_share")


def ranked(segments: pl.DataFrame, add_up: bool = True) -> pl.DataFrame:
    """Ties go to the column that comes first in the table, whatever order the source gave its groups in."""
    place = pl.col("column").rle_id()
    return segments.sort(-_excess(add_up).round(9), place, "segment", nulls_last=True)


def leaders(segments: pl.DataFrame, add_up: bool = True, sure: pl.Expr | bool = True) -> pl.DataFrame:
    standing_out = segments.filter(_excess(add_up) >= _STANDS_OUT, sure)
    same_column = standing_out.filter(pl.col("column") == pl.col("column").first())
    return same_column.filter(pl.col("share").cum_sum() - pl.col("share") < 0.9).head(
        _MOST_NAMED if add_up else 1
    )


def signed(change: float, unit: Unit) -> str:
    """A change of a share is in percentage points."""
    written = roughly(abs(change), unit).replace("%", " points")
    return ("+" if change > 0 else "−" if change < 0 else "") + written
