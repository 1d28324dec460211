"""Rules' results over many periods, from a monitor's records or from a backtest."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING

import polars as pl

from dqkit.checks.judging import name_group
from dqkit.checks.lookup import RuleChoice, distinct_labels, find_rule
from dqkit.checks.result import Result, numbers
from dqkit.core.numbers import plural
from dqkit.core.periods import PERIOD_NAMES, Cycle, name_period
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey

if TYPE_CHECKING:
    import pandas as pd

FAILED = [status.value for status in Status if status.failed]
_ENDS = ("low", "expected", "high")


@dataclass(frozen=True, eq=False)
class Line:
    """One rule's periods, oldest first. `load` gives the whole result behind each row of `frame`."""

    rule: Rule
    frame: pl.DataFrame
    load: Callable[[], Sequence[Result]]
    levels: Collection[datetime] = ()
    """The periods at which a new level was accepted."""

    @cached_property
    def results(self) -> Sequence[Result]:
        return self.load()

    @property
    def counts(self) -> dict[Status, int]:
        counts = Counter(map(Status, self.frame["status"]))
        return dict(sorted(counts.items(), key=lambda each: -each[0].rank))

    @cached_property
    def groups(self) -> "GroupLines":
        return GroupLines(self)


class GroupLines(Mapping[str, Line]):
    """A line for each `by` group, under its name, those that failed most often first."""

    def __init__(self, whole: Line) -> None:
        places: dict[GroupKey, list[tuple[int, int]]] = {}
        failures = Counter[GroupKey]()
        for row, result in enumerate(whole.results if whole.rule.by else ()):
            if groups := result.by_group:
                keys = groups.group_keys()
                failures.update(compress(keys, map(FAILED.__contains__, groups.statuses)))
                for position, key in enumerate(keys):
                    places.setdefault(key, []).append((row, position))
        ranked = sorted((-failures[key], name_group(whole.rule.by, key), i) for i, key in enumerate(places))
        listed = list(places.values())
        self._whole, self._places = whole, {name: listed[i] for _, name, i in ranked}

    def __getitem__(self, name: str) -> Line:
        return self._line(self._places[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def frame(self) -> pl.DataFrame:
        """All the groups' rows, with each one's name in `group`."""
        names = [name for name, places in self._places.items() for _ in places]
        rows = self._line(list(chain.from_iterable(self._places.values()))).frame
        return rows.insert_column(1, pl.Series("group", names))

    def _line(self, places: list[tuple[int, int]]) -> Line:
        whole = self._whole
        results = [_of_group(whole.results[row], position) for row, position in places]
        frame = whole.frame[[row for row, _ in places]].with_columns(columns_of(results))
        return Line(whole.rule, frame, lambda: results, whole.levels)


class Lines:
    """A line for each rule. `History` adds the pictures."""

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
            frame = line.frame
            if groups:
                unnamed = pl.lit(None, pl.String).alias("group")
                frame = (
                    line.groups.frame()
                    if line.groups
                    else frame.select("period", unnamed, pl.exclude("period"))
                )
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
            (period, label, result.message)
            for label, line in zip(self.labels, self.lines, strict=True)
            if line.frame["status"].is_in(FAILED).any()
            for period, result in zip(line.frame["period"], line.results, strict=True)
            if result.status.failed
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

    def __repr__(self) -> str:
        notes = self.notes()
        lines = [f"{self.title}: {self.about()}"]
        for position, (label, line) in enumerate(zip(self.labels, self.lines, strict=True)):
            tally = ", ".join(f"{count:,} {status}" for status, count in line.counts.items())
            lines.append(f"  {label}: {notes.get(position, tally)}")
        return "\n".join(lines)


def columns_of(results: Sequence[Result]) -> list[pl.Series]:
    """The columns of a line's frame that come from its results."""
    return [
        numbers("value", [result.value for result in results]),
        pl.Series("status", [result.status.value for result in results], pl.String),
        *(pl.Series(end, [getattr(result, end) for result in results], pl.Float64) for end in _ENDS),
    ]


def _of_group(result: Result, position: int) -> Result:
    groups = result.by_group
    assert groups is not None
    rule, value, rows = result.rule, groups.values[position], groups.rows[position]
    if groups.verdicts:
        verdict = groups.verdicts[position]
    elif value is not None and rule.threshold and not rule.threshold.needs_history:
        verdict = rule.threshold.judge(value, rule.unit, rows)
    else:
        return Result(rule, groups.statuses[position], "", value, rows)
    ends = (verdict.low, verdict.expected, verdict.high)
    return Result(rule, groups.statuses[position], verdict.reason, value, rows, 0, *ends, verdict.comparisons)
