"""What `report.explain` returns."""

from typing import TYPE_CHECKING

import polars as pl

from dqkit.checks.explain.ranking import Ranking
from dqkit.checks.explain.views import as_figure, as_html, as_text

if TYPE_CHECKING:
    import pandas as pd

    from dqkit.render.figures import Figure


class Explanation(Ranking):
    """The segments behind a result, the most telling first."""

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
