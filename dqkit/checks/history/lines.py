"""One rule's results over many periods, from a monitor's records or from a backtest."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import compress

import polars as pl

from dqkit.checks.judging import name_group
from dqkit.checks.result import ByGroup, Result, numbers
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey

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
        """All the groups' rows, with each one's name in `group`. Without groups, the whole's rows."""
        if not self:
            return self._whole.frame.select(
                "period", pl.lit(None, pl.String).alias("group"), pl.exclude("period")
            )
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
    elif value is not None and rule.threshold and not rule.needs_history:
        verdict = rule.threshold.judge(value, rule.unit, rows)
    else:
        return Result(rule, groups.statuses[position], "", value, rows)
    ends = (verdict.low, verdict.expected, verdict.high)
    return Result(rule, groups.statuses[position], verdict.reason, value, rows, 0, *ends, verdict.comparisons)
