"""Rules' results over many periods, from a monitor's records or from a backtest."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import polars as pl

from dqkit.checks.judging import name_group
from dqkit.checks.lookup import RuleChoice, distinct_labels, find_rule
from dqkit.checks.result import ByGroup, Result, numbers
from dqkit.core.numbers import plural
from dqkit.core.periods import PERIOD_NAMES, Cycle, name_period
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey

if TYPE_CHECKING:
    import pandas as pd

FAILED = [status.value for status in Status if status.failed]
_MOST_RECENT, _MOST_RECENT_GROUPS = 1_000, 50_000
_ENDS = ("low", "expected", "high")


@dataclass(frozen=True, eq=False)
class Line:
    """One rule's periods, oldest first. `load` gives the whole result behind each row of `frame`."""

    rule: Rule
    frame: pl.DataFrame
    load: Callable[[], Sequence[Result]]
    levels: Collection[datetime] = ()
    """The periods at which a new level was accepted."""
    read: Callable[[Sequence[int]], Iterable[Result]] | None = None
    """Gives some rows' results without loading the others."""

    @cached_property
    def results(self) -> Sequence[Result]:
        return self.load()

    def results_at(self, rows: Sequence[int]) -> Iterable[Result]:
        return self.read(rows) if self.read else (self.results[row] for row in rows)

    def failed(self) -> dict[int, Result]:
        """By row, and without their groups."""
        rows = self.frame["status"].is_in(FAILED).arg_true().to_list()
        return {
            row: replace(each, by_group=None) for row, each in zip(rows, self.results_at(rows), strict=True)
        }

    @cached_property
    def recent(self) -> "Line":
        """As many of the latest periods as are quick to draw, which for many groups are fewer."""
        rows = range(self.frame.height)[-_MOST_RECENT:]
        if self.rule.by:
            sizes = (len(each.by_group.values) for each in self.results_at(rows[::-1]) if each.by_group)
            rows = rows[-max(_MOST_RECENT_GROUPS // max(next(sizes, 1), 1), 2) :]
        return Line(self.rule, self.frame.tail(len(rows)), lambda: list(self.results_at(rows)), self.levels)

    @property
    def counts(self) -> dict[Status, int]:
        counts = Counter(map(Status, self.frame["status"]))
        return dict(sorted(counts.items(), key=lambda each: -each[0].rank))

    @cached_property
    def groups(self) -> "GroupLines":
        return GroupLines(self)


class GroupLines(Mapping[str, Line]):
    """A line for each `by` group, under its name, those that failed most often first.

    The periods' results pass by one at a time, as all of them together may not fit in memory.
    """

    def __init__(self, whole: Line) -> None:
        self._whole, failures = whole, Counter[GroupKey]()
        seen: dict[GroupKey, None] = {}
        for _, _, groups in self._periods():
            keys = groups.group_keys()
            failures.update(compress(keys, map(FAILED.__contains__, groups.statuses)))
            seen |= dict.fromkeys(keys)
        named = {name_group(whole.rule.by, key): key for key in seen}
        self._keys = dict(sorted(named.items(), key=lambda each: (-failures[each[1]], each[0])))

    def __getitem__(self, name: str) -> Line:
        key = self._keys[name]
        return self._line(self._gathered([key])[key])

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def frame(self) -> pl.DataFrame:
        """All the groups' rows, with each one's name in `group`."""
        found = self._gathered(self._keys.values())
        names = [name for name, key in self._keys.items() for _ in found[key]]
        rows = self._line([each for key in self._keys.values() for each in found[key]]).frame
        return rows.insert_column(1, pl.Series("group", names))

    def _periods(self) -> Iterator[tuple[int, Result, ByGroup]]:
        whole = self._whole
        for row, result in enumerate(whole.results_at(range(whole.frame.height)) if whole.rule.by else ()):
            if result.by_group:
                yield row, result, result.by_group

    def _gathered(self, keys: Iterable[GroupKey]) -> dict[GroupKey, list[tuple[int, Result]]]:
        found: dict[GroupKey, list[tuple[int, Result]]] = {key: [] for key in keys}
        for row, result, groups in self._periods():
            for position, key in enumerate(groups.group_keys()):
                if key in found:
                    found[key].append((row, _of_group(result, position)))
        return found

    def _line(self, found: list[tuple[int, Result]]) -> Line:
        whole, results = self._whole, [result for _, result in found]
        frame = whole.frame[[row for row, _ in found]].with_columns(columns_of(results))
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
