"""What `ws.history` and `dq.backtest` return."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from dqkit.checks.history.lines import FAILED, Line
from dqkit.checks.lookup import RuleChoice, distinct_labels, find_rule
from dqkit.core.numbers import plural
from dqkit.core.periods import PERIOD_NAMES, Cycle, name_period

if TYPE_CHECKING:
    import pandas as pd

    from dqkit.render.figures import Figure


class History:
    """Rules' results over many periods. Wherever a method takes a rule, its name or position will do."""

    def __init__(self, title: str, every: Cycle, lines: Sequence[Line]) -> None:
        self.title, self.every, self.lines = title, every, lines
        self.rules = [line.rule for line in lines]
        self.labels = distinct_labels(self.rules)

    def line(self, rule: RuleChoice) -> Line:
        return self.lines[find_rule(self.rules, rule)]

    def to_polars(self, *, groups: bool = False) -> pl.DataFrame:
        """One row per period and rule. With `groups`, one per `by` group, which a further column names."""
        frames = []
        for label, line in zip(self.labels, self.lines, strict=True):
            frame = line.groups.frame() if groups else line.frame
            frames.append(frame.select("period", pl.lit(label).alias("rule"), pl.exclude("period")))
        types = {frame["value"].dtype for frame in frames if frame["value"].count()}
        shared = types.pop() if len(types) == 1 else pl.Float64()
        return pl.concat(frame.cast({"value": shared}) for frame in frames).sort(
            "period", maintain_order=True
        )

    def to_pandas(self, *, groups: bool = False) -> "pd.DataFrame":
        return self.to_polars(groups=groups).to_pandas()

    def failures(self) -> pl.DataFrame:
        """The warnings, errors and critical results, with their messages: what would alert."""
        said = [
            (line.frame["period"][row], label, result.message)
            for label, line in zip(self.labels, self.lines, strict=True)
            for row, result in line.failed().items()
        ]
        failed = self.to_polars().filter(pl.col("status").is_in(FAILED))
        schema = failed.select("period", "rule", message="rule").schema
        messages = pl.DataFrame(said, schema, orient="row")
        return failed.join(messages, on=["period", "rule"], how="left", maintain_order="left")

    @property
    def failing_periods(self) -> int:
        failed = (line.frame.filter(pl.col("status").is_in(FAILED))["period"] for line in self.lines)
        return pl.concat(failed).n_unique()

    @cached_property
    def periods(self) -> list[datetime]:
        return pl.concat(line.frame["period"] for line in self.lines).unique().sort().to_list()

    def most_failing(self, most: int) -> list[int]:
        """The positions, in order, of the rules that failed most often."""
        failures = [line.frame["status"].is_in(FAILED).sum() for line in self.lines]
        return sorted(sorted(range(len(failures)), key=lambda position: -failures[position])[:most])

    def name_period(self, period: datetime) -> str:
        return name_period(period, self.every)

    def about(self) -> str:
        if not self.periods:
            return "no periods yet"
        count = plural(len(self.periods), PERIOD_NAMES[self.every])
        return f"{count}, {self.name_period(self.periods[0])} to {self.name_period(self.periods[-1])}"

    def notes(self) -> dict[int, str]:
        """Why a rule has no periods, by its position."""
        return {position: "Not run yet." for position, line in enumerate(self.lines) if line.frame.is_empty()}

    def plot(self, rule: RuleChoice | None = None, *, group: Any = None) -> "Figure":
        """A rule's values with its baselines, passing range and statuses; with no rule, a panel for each.

        A rule with `by` shows one group: the one given, by value or name, or else the one that failed most.
        """
        from dqkit.checks.history.figures import plot

        return plot(self, None if rule is None else find_rule(self.rules, rule), group)

    def heatmap(self) -> "Figure":
        """Every rule's status in every period."""
        from dqkit.checks.history.figures import heatmap

        return heatmap(self)

    def _repr_html_(self) -> str:
        from dqkit.checks.history.pages import summary

        return summary(self)

    def __repr__(self) -> str:
        notes = self.notes()
        lines = [f"{self.title}: {self.about()}"]
        for position, (label, line) in enumerate(zip(self.labels, self.lines, strict=True)):
            tally = ", ".join(f"{count:,} {status}" for status, count in line.counts.items())
            lines.append(f"  {label}: {notes.get(position, tally)}")
        return "\n".join(lines)
