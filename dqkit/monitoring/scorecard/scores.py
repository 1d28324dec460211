"""What `ws.scorecard` returns."""

import os
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from statistics import median
from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.checks.exports import as_page
from dqkit.core.periods import Cycle
from dqkit.incidents.incident import Incident

if TYPE_CHECKING:
    import pandas as pd

    from dqkit.render.figures import Figure


@dataclass
class PassCount:
    passed: int = 0
    checks: int = 0
    incidents: list[Incident] = field(default_factory=list)

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.checks if self.checks else None

    @property
    def time_to_resolve(self) -> timedelta | None:
        """The median. An incident that was only marked afterwards took no known time."""
        spans = [
            (e.resolved - e.opened).total_seconds() for e in self.incidents if e.resolved and not e.by_hand
        ]
        return timedelta(seconds=median(spans)) if spans else None


@dataclass
class ScoreRow:
    """One table, dimension, owner or tag, with a tally for each period."""

    name: str
    tallies: list[PassCount]
    table_coverage: float | None = None
    column_coverage: float | None = None

    @property
    def whole(self) -> PassCount:
        passed, checks = sum(each.passed for each in self.tallies), sum(each.checks for each in self.tallies)
        return PassCount(passed, checks, [incident for each in self.tallies for incident in each.incidents])


@dataclass(frozen=True, repr=False)
class Scorecard:
    """`lines` have the worst first, and `total` is all of them. `unwatched` tables have no monitor."""

    title: str
    by: str
    every: Cycle
    periods: list[datetime]
    lines: list[ScoreRow]
    total: ScoreRow
    open_incidents: list[Incident]
    tables: int
    unwatched: list[str]
    unread: list[str]

    def to_polars(self) -> pl.DataFrame:
        """A row for each line and period that had a check or an incident. Coverage is today's in all."""
        zone = getattr(self.periods[0].tzinfo, "key", "UTC")
        schema: dict[str, Any] = {
            self.by: pl.String, "period": pl.Datetime("us", zone), "checks": pl.Int64, "passed": pl.Int64,
            "pass_rate": pl.Float64, "table_coverage": pl.Float64, "column_coverage": pl.Float64,
            "incidents": pl.Int64, "time_to_resolve": pl.Duration("us"),
        }  # fmt: skip
        rows = [
            (line.name, period, t.checks, t.passed, t.pass_rate, line.table_coverage, line.column_coverage,
             len(t.incidents), t.time_to_resolve)
            for line in self.lines
            for period, t in zip(self.periods, line.tallies, strict=True)
            if t.checks or t.incidents
        ]  # fmt: skip
        return pl.DataFrame(rows, schema, orient="row")

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_polars().to_pandas()

    def plot(self) -> "Figure":
        """The share of checks passed over time: in all, and for the worst lines."""
        from dqkit.monitoring.scorecard.views import as_figure

        return as_figure(self)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """One page that works offline, written to `path` or else returned."""
        from dqkit.monitoring.scorecard.views import as_html

        return as_page(path, f"Data quality: {self.title}", as_html(self))

    def _repr_html_(self) -> str:
        from dqkit.monitoring.scorecard.views import as_html

        return as_html(self, most=15)

    def __repr__(self) -> str:
        from dqkit.monitoring.scorecard.views import as_text

        return as_text(self)
