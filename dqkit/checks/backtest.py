"""`dq.backtest`: history from the table's own date column, so thresholds can be judged on the first day."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

import polars as pl

from dqkit.checks.history import History, Line, columns_of
from dqkit.checks.history.scans import (
    TIMELESS,
    PeriodScan,
    Progress,
    listed_moments,
    reporting,
    spells_time,
)
from dqkit.checks.history.timeline import Timeline, looks_back
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError, DqError, MeasureError
from dqkit.core.partitions import depends_on_time
from dqkit.core.periods import Cycle, Moment, moment, parse_cycle, period_of, shift, zone
from dqkit.core.schema import Type
from dqkit.engine.scoped_table import Opener, ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr.build import all_of, is_zoned, period_start
from dqkit.expr.constants import before, during
from dqkit.rules.base import Rule
from dqkit.rules.casts import TIMELIKE, as_time, require_type
from dqkit.rules.files import Rules, rules_to_run
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.plan import Measurements
from dqkit.sources.open import open_source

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
    progress: Progress = None,
    opener: Opener = open_source,
) -> "Backtest":
    """Judge each period of the date column `over` as a run at that period's end would have.

    The periods go from `start` to `end`, both included, or else from the column's first to its last.
    """
    chosen, cycle, local = rules_to_run(rules), parse_cycle(every), zone(timezone)
    if scope and depends_on_time(scope):
        raise DefinitionError(
            f"over= picks each period's rows, so leave the date out of the scope {scope!r}."
        )
    first, last = (at if at is None else period_of(moment(at, local), cycle) for at in (start, end))
    with ScopedTable(open_source(data), moment(None, local), scope, opener=opener) as scoped:
        measured = _Measured(scoped, over, cycle, first, last)
    return Backtest(measured, chosen, progress)


class Backtest(History):
    """`undated` rows have no date in the column, and so are in no period."""

    def __init__(self, measured: "_Measured", rules: Sequence[Rule], progress: Progress = False) -> None:
        measured.take([rule for rule in rules if not _why_left_out(rule)], progress)
        self._measured, self.undated = measured, measured.undated
        title = f"Backtest of {measured.scoped.source.label}"
        super().__init__(title, measured.every, [measured.line(r) for r in rules])

    def rejudge(self, rules: Rules) -> "Backtest":
        """The same periods under other rules. Only a metric that was not measured yet costs a scan."""
        return Backtest(self._measured, rules_to_run(rules))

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


class _Measured:
    """Each metric's measurements in each period, which outlive any one threshold."""

    def __init__(
        self, scoped: ScopedTable, over: str, every: Cycle, first: datetime | None, last: datetime | None
    ) -> None:
        try:
            column = require_type(scoped.schema.find(over), TIMELIKE, "over=")
        except MeasureError as error:
            raise DefinitionError.of_field("over", str(error)) from None
        if every == "1h" and column.type is Type.DATE:
            raise DefinitionError.of_field("every", f"{over!r} holds dates, which have no hours. Use 1d.")
        self.every, self._over, self._first, self._last = every, column.name, first, last
        self._split = n.Period(as_time(column), every)
        since = n.Not(before(self._split.value, first)) if first else None
        until = before(self._split.value, shift(last, every, 1)) if last else None
        self.scoped = scoped.moved(scoped.at, scoped.scope, all_of(since, until))
        self.periods: list[datetime] = []
        self.undated = 0
        self._measurements: dict[str, list[Measurements]] = {}

    def take(self, rules: Sequence[Rule], progress: Progress) -> None:
        wanted = [rule for rule in rules if rule.metric_key not in self._measurements]
        if self.periods and not wanted:
            return
        with self.scoped as scoped:
            scan = PeriodScan(scoped, [*wanted, _ROWS], (self._split,))
            self.periods = self.periods or self._span(scan)
            found = []
            with reporting(progress, len(self.periods), "Backtest") as report:
                for period in self.periods:
                    named = f"the period of {period:%Y-%m-%d}" + f" {period:%H:%M}" * (self.every == "1h")
                    found.append(scan.read((self._key(period),), named, partial(self._alone, period)))
                    report(len(found))
        self._measurements |= {metric: [each[metric] for each in found] for metric in found[0]}

    def line(self, rule: Rule) -> Line:
        results: list[Result] = []
        timeline, remembers = Timeline(self.every), looks_back(rule)
        measured = [] if _why_left_out(rule) else self._measurements[rule.metric_key]
        for period, measurements in zip(self.periods, measured, strict=False):
            result, point = timeline.judge(rule, measurements, period)
            results.append(result)
            if remembers:
                timeline.add(period, result, point)
        frame = pl.DataFrame([self._period_column.head(len(results)), *columns_of(results)])
        return Line(rule, frame, lambda: results)

    @cached_property
    def _period_column(self) -> pl.Series:
        return pl.Series("period", self.periods, pl.Datetime("us", self.scoped.zone.key))

    def _span(self, scan: PeriodScan) -> list[datetime]:
        # A scan that failed has no keys, and then the count of rows is what says why.
        keys = scan.keys or PeriodScan(self.scoped, [_ROWS], (self._split,)).keys
        if not keys and isinstance(error := self.scoped.read([_ROWS])[0].values[0], DqError):
            raise error
        if (None,) in keys:
            undated = self.scoped.moved(self.scoped.at, self.scoped.scope, n.Missing(self._split.value))
            self.undated = undated.read([_ROWS])[0].rows[0] or 0
        if not (dated := [key for (key,) in keys if key is not None]):
            bounds = " from start to end" if self._first or self._last else ""
            raise DefinitionError.of_field("over", f"{self._over!r} has no dates{bounds} to make periods of.")
        first, last = (period_start(self._split, end(dated), self.scoped.zone) for end in (min, max))
        return listed_moments(self._first or first, self._last or last, self.every)

    def _key(self, period: datetime) -> datetime:
        in_utc = self.every == "1h" and is_zoned(self._split.value)
        return (period.astimezone(UTC) if in_utc else period).replace(tzinfo=None)

    def _alone(self, period: datetime) -> ScopedTable:
        end = shift(period, self.every, 1)
        return self.scoped.moved(end, self.scoped.scope, during(self._split.value, period, end))


_ROWS = RowCount()
