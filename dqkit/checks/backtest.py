"""`dq.backtest`: history from the table's own date column, so thresholds can be judged on the first day."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dqkit.checks.history import History, Line, columns_of
from dqkit.checks.history.measured_periods import MeasuredPeriods
from dqkit.checks.history.scans import TIMELESS, spells_time
from dqkit.checks.history.timeline import Timeline, looks_back
from dqkit.checks.progress import Progress
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError
from dqkit.core.partitions import depends_on_time
from dqkit.core.periods import Moment, moment, parse_cycle, period_of, zone
from dqkit.engine.scoped_table import Opener, ScopedTable
from dqkit.rules.base import Rule
from dqkit.rules.files import Rules, rules_to_run
from dqkit.sources.open import open_source
from dqkit.thresholds.days_off import parse_closed

_WHOLE_PARTITIONS = "It is measured on a partition as a whole. For its past, backfill a monitor."


def backtest(
    data: Any,
    rules: Rules,
    *,
    over: str,
    every: str = "1d",
    scope: str | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    timezone: str | None = None,
    closed: Any = None,
    progress: Progress = None,
    opener: Opener = open_source,
) -> "Backtest":
    """Judge each period of the date column `over` as a run at that period's end would have.

    The periods go from `start` to `end`, both included, or else from the column's first to its last.
    Earlier rows are still learned from. `closed` names the days without rows, which are otherwise learned.
    """
    chosen, cycle, local = rules_to_run(rules), parse_cycle(every), zone(timezone)
    if scope and depends_on_time(scope):
        raise DefinitionError(
            f"over= picks each period's rows, so leave the date out of the scope {scope!r}."
        )
    first, last = (at if at is None else period_of(moment(at, local), cycle) for at in (start, end))
    with ScopedTable(open_source(data), moment(None, local), scope, opener=opener) as scoped:
        measured = MeasuredPeriods(scoped, over, cycle, first, last, parse_closed(closed))
    return Backtest(measured, chosen, progress)


class Backtest(History):
    """`undated` rows have no date in the column, and so are in no period. The last may be `unfinished`."""

    def __init__(self, measured: MeasuredPeriods, rules: Sequence[Rule], progress: Progress = False) -> None:
        measured.take([rule for rule in rules if not _why_left_out(rule)], progress)
        self.measured, self.undated, self.unfinished = measured, measured.undated, measured.unfinished
        title = f"Backtest of {measured.scoped.source.label}"
        super().__init__(title, measured.every, [_line(measured, rule) for rule in rules])

    def rejudge(self, rules: Rules) -> "Backtest":
        """The same periods under other rules. Only a metric that was not measured yet costs a scan."""
        return Backtest(self.measured, rules_to_run(rules))

    def about(self) -> str:
        return super().about() + (f", without {self.undated:,} undated rows" if self.undated else "")

    def notes(self) -> dict[int, str]:
        return {i: f"Left out. {why}" for i, rule in enumerate(self.rules) if (why := _why_left_out(rule))}


def _why_left_out(rule: Rule) -> str | None:
    if not rule.enabled:
        return "The rule is disabled."
    if not rule.scoped:
        return None if spells_time(rule) else TIMELESS
    return None if rule.splittable or rule.reads_clock else _WHOLE_PARTITIONS


def _line(measured: MeasuredPeriods, rule: Rule) -> Line:
    results: list[Result] = []
    timeline, remembers = Timeline(measured.every), looks_back(rule)
    for period, circumstances, measurements in () if _why_left_out(rule) else measured.of(rule):
        result, point = circumstances.judge(timeline, rule, measurements, period)
        results.append(result)
        if remembers:
            timeline.add(period, result, point)
    shown = results[-len(measured.shown) :]
    return Line(rule, pl.DataFrame([measured.shown.head(len(shown)), *columns_of(shown)]), lambda: shown)
