"""A table cut into the periods of its date column, with each metric's measurements in each."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, partial
from typing import Literal

import polars as pl

from dqkit.checks.history.circumstances import REPEATED_HOUR, Circumstances, closed_at
from dqkit.checks.history.open_time import in_open_time
from dqkit.checks.history.scans import PeriodScan, listed_moments
from dqkit.checks.history.timeline import looks_back
from dqkit.checks.progress import Progress, reporting
from dqkit.core.errors import DefinitionError, DqError, MeasureError
from dqkit.core.periods import Cycle, instant, is_repeated, moment, name_period, shift
from dqkit.core.schema import Column, Type
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr.build import all_of, is_zoned, period_start
from dqkit.expr.constants import before
from dqkit.expr.scopes import between_times, period_span, time_value
from dqkit.rules.base import Rule
from dqkit.rules.casts import as_time
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.kinds.timeliness import OnTime
from dqkit.rules.plan import GroupKey, Measurements, Plan, RuleTable
from dqkit.thresholds import Dynamic
from dqkit.thresholds.closing import DAYS_AROUND, LearnedCalendar

_ROWS = RowCount()
_NEIGHBOURS = 14
_SLACK = 0.1
"""An edge is partial if its rows stop this share of a period shorter than in any of its neighbours."""


class _Edge(OnTime):
    """The time of a period's first or last row, taken in the rules' own scan. It is no kind for users."""

    end: Literal["min", "max"]

    @cached_property
    def metric_key(self) -> str:
        return self.end

    def subject(self, table: RuleTable) -> Column:
        return table.schema.find(self.measured)

    def plan(self, table: RuleTable) -> Plan:
        def seconds(rows: int, time: date | None) -> float:
            return moment(time, table.zone).timestamp() if time else 0.0

        return Plan((n.Aggregate(self.end, as_time(self.subject(table))),), seconds)


class MeasuredPeriods:
    """Measurements outlive any one threshold. Periods before `first` are learned from, but not `shown`."""

    def __init__(
        self,
        table: ScopedTable,
        over: str,
        every: Cycle,
        first: datetime | None,
        last: datetime | None,
        closed: tuple[str, ...] | None,
    ) -> None:
        try:
            self._column = table.schema.find(over)
            self._time = time_value(self._column, every)
        except MeasureError as error:
            raise DefinitionError.of_field(
                "every" if "no hours" in str(error) else "over", str(error)
            ) from None
        self.every, self._first, self._last, self._closed = every, first, last, closed
        self._split = n.Period(self._time, every)
        earliest = first and first.year > 10 and Dynamic().earliest_needed(first, every)
        latest = last and last.year < 9_999 and shift(last, every, 1) + timedelta(DAYS_AROUND)
        since = n.Not(before(self._time, earliest)) if earliest else None
        self.scoped = table.narrowed(all_of(since, before(self._time, latest) if latest else None))
        whole_days = self._column.type in (Type.DATE, Type.INTEGER) and every == "1d"
        self._edges = [] if whole_days else [_Edge(col=over, end=end) for end in ("min", "max")]
        self.undated = 0
        self.shown = pl.Series("period", [], pl.Datetime("us", table.zone.key))
        self._periods: list[datetime] = []
        self._circumstances: list[Circumstances] = []
        self._measurements: dict[str, list[Measurements]] = {}

    def take(self, rules: Sequence[Rule], progress: Progress) -> None:
        wanted = [rule for rule in rules if not self._has(rule)]
        if self._periods and not wanted:
            return
        with self.scoped as scoped:
            scan = PeriodScan(scoped, [*wanted, _ROWS, *self._edges * (not self._periods)], (self._split,))
            if not self._periods:
                self._lay_out(scan)
            periods = self._periods[-max(map(self._depth, [*wanted, _ROWS])) :]
            found = []
            scan.drop(self._edges)
            with reporting(progress, len(periods), "Backtest") as report:
                for period in periods:
                    alone, name = partial(self._alone, period), name_period(period, self.every)
                    read = scan.read(self._key(period), f"the period of {name}", alone)
                    found.append([in_open_time(r, read[r.metric_key], alone, self._closed) for r in wanted])
                    report(len(found))
        self._measurements |= {
            rule.metric_key: [each[at] for each in found] for at, rule in enumerate(wanted)
        }

    def of(self, rule: Rule) -> Iterator[tuple[datetime, Circumstances, Measurements]]:
        depth = self._depth(rule)
        measurements = self._measurements[rule.metric_key]
        return zip(self._periods[-depth:], self._circumstances[-depth:], measurements[-depth:], strict=True)

    @property
    def unfinished(self) -> bool:
        return bool(self._circumstances[-1].uneven)

    def _depth(self, rule: Rule) -> int:
        return len(self._periods if looks_back(rule) else self.shown)

    def _has(self, rule: Rule) -> bool:
        measured = self._measurements.get(rule.metric_key)
        return measured is not None and len(measured) >= self._depth(rule)

    def _lay_out(self, scan: PeriodScan) -> None:
        # A scan that failed has no keys, and then the count of rows is what says why.
        keys = scan.keys or PeriodScan(self.scoped, [_ROWS], (self._split,)).keys
        if not keys and isinstance(error := self.scoped.read([_ROWS])[0].values[0], DqError):
            raise error
        if (None,) in keys:
            undated = self.scoped.moved(self.scoped.at, self.scoped.scope, n.Missing(self._time))
            self.undated = undated.read([_ROWS])[0].rows[0] or 0
        starts = sorted(
            (period_start(self._split, key, self.scoped.zone) for (key,) in keys if key),
            key=datetime.timestamp,
        )
        first, last = self._first, self._last
        if not any((not first or first <= start) and (not last or start <= last) for start in starts):
            bounds = " from start to end" if first or last else ""
            raise DefinitionError.of_field(
                "over", f"{self._column.name!r} has no dates{bounds} to make periods of."
            )
        shown = listed_moments(first or starts[0], last or starts[-1], self.every)
        earlier = listed_moments(starts[0], shown[0], self.every)[:-1] if starts[0] < shown[0] else []
        self._periods, self.shown = earlier + shown, pl.Series("period", shown, self.shown.dtype)
        filled = {period.replace(tzinfo=None): self._key(period) in keys for period in self._periods}

        def around(times: list[datetime]) -> dict[datetime, bool]:
            return {time: self._key(moment(time, self.scoped.zone)) in keys for time in times}

        calendar = LearnedCalendar(filled, around, self.every == "1h")
        uneven = self._partial_edges(scan, starts)
        for period in self._periods:
            empty, why = self._key(period) not in keys, uneven.get(instant(period))
            if instant(shift(period, self.every, 1)) > instant(self.scoped.at) >= instant(period):
                why = "the period is not over"
            elif self.every == "1h" and is_repeated(period) and not is_zoned(self._time):
                why = REPEATED_HOUR
            closed = closed_at(period, self.every, empty, self._closed, lambda: calendar)
            self._circumstances.append(Circumstances(closed, empty, why))

    def _partial_edges(self, scan: PeriodScan, starts: list[datetime]) -> dict[datetime, str]:
        """A table may be cut off within its first and last periods, unless `start` and `end` say not."""
        if len(starts) < 3 or not self._edges:
            return {}

        def stops_short(edge: datetime, neighbours: list[datetime], side: int) -> bool:
            def idle(period: datetime) -> float:
                row = scan.shared(self._key(period))[self._edges[side].metric_key].values[0]
                start, end = period.timestamp(), shift(period, self.every, 1).timestamp()
                return 0 if isinstance(row, DqError) else abs((start, end)[side] - float(row)) / (end - start)

            return idle(edge) > max(map(idle, neighbours)) + _SLACK

        partial_ones = {}
        if not (self._first and self._first <= starts[0]) and stops_short(
            starts[0], starts[1:-1][:_NEIGHBOURS], 0
        ):
            partial_ones[instant(starts[0])] = "the table starts within this period"
        if not self._last and stops_short(starts[-1], starts[1:-1][-_NEIGHBOURS:], 1):
            partial_ones[instant(starts[-1])] = "the table ends within this period"
        return partial_ones

    def _key(self, period: datetime) -> GroupKey:
        in_utc = self.every == "1h" and is_zoned(self._time)
        return ((period.astimezone(UTC) if in_utc else period).replace(tzinfo=None),)

    def _alone(self, period: datetime) -> ScopedTable:
        rows = between_times(self._time, *period_span(self._time, period, self.every))
        return self.scoped.moved(shift(period, self.every, 1), self.scoped.scope, rows)
