"""What `report.explain` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from dqkit.checks.explain.views import as_figure, as_html, as_text
from dqkit.core.causes import Cause
from dqkit.rules.base import Rule

if TYPE_CHECKING:
    import pandas as pd

    from dqkit.render.figures import Figure


_LEAST_PART, _LEAST_ROWS = 0.5, 5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The segments behind a result: a row for each value of each column tried, the most telling first.

    `leading` are those of them that stand out, if any do, and all belong to one column.
    """

    rule: Rule
    headline: str
    about: str
    segments: pl.DataFrame
    leading: pl.DataFrame
    note: str = ""
    repeated: Cause | None = None
    """Set if repeated rows account for the result."""
    change: float | None = None

    @property
    def cause(self) -> Cause | None:
        """The headline, if it accounts for most of the result. A segment of a few rows might be a person."""
        leading = self.leading
        if self.repeated or leading.is_empty() or leading["share"].sum() < _LEAST_PART:
            return self.repeated
        if leading.select(pl.max_horizontal("^(baseline_)?rows$").min()).item() < _LEAST_ROWS:
            return None
        return Cause(self.headline, "segment", (leading["column"][0],), tuple(leading["segment"]))

    @property
    def is_change(self) -> bool:
        return "contribution" in self.segments.columns

    @property
    def column(self) -> str | None:
        """The most telling column."""
        return next((each["column"][0] for each in (self.leading, self.segments) if each.height), None)

    def to_polars(self) -> pl.DataFrame:
        return self.segments

    def to_pandas(self) -> "pd.DataFrame":
        return self.segments.to_pandas()

    def plot(self, column: str | None = None) -> "Figure":
        """The segments of one column, by default the most telling."""
        return as_figure(self, column)

    def _repr_html_(self) -> str:
        return as_html(self)

    def __repr__(self) -> str:
        return as_text(self)
