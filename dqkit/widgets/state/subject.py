"""The table that rules are being tried on, and what has been measured of it so far."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import polars as pl

from dqkit.checks import judging
from dqkit.checks.backtest import Backtest, backtest
from dqkit.checks.explain import explain
from dqkit.checks.explain.explanation import Explanation
from dqkit.checks.policy import Policy
from dqkit.checks.presenting import as_html
from dqkit.checks.report import Report
from dqkit.checks.result import Result
from dqkit.core.errors import DqError
from dqkit.core.numbers import format_value
from dqkit.core.partitions import depends_on_time, resolve
from dqkit.core.schema import Schema
from dqkit.core.status import Status
from dqkit.core.tables import FileRef
from dqkit.engine.scoped_table import Opener, ScopedTable
from dqkit.explore.columns import ColumnProfile
from dqkit.explore.profile import profile
from dqkit.explore.suggest import Suggestions, suggest
from dqkit.expr import nodes as n
from dqkit.expr.build import columns_in
from dqkit.monitors.monitor import Monitor, other_tables
from dqkit.rules.base import Rule
from dqkit.rules.casts import as_time
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.rules.plan import Measurements
from dqkit.sources.base import PolarsSource
from dqkit.sources.open import open_source
from dqkit.widgets.state.days import daily_scopes
from dqkit.widgets.state.threads import Home

T = TypeVar("T")
MOST_BAD_ROWS = 200
_MOST_REMEMBERED = 20_000
_TYPING_PAUSE = 0.4
_Key = tuple[object, ...]


@dataclass(frozen=True)
class BadRows:
    frame: pl.DataFrame
    checked: list[str]
    share_a_key: bool = False
    """Such rows are more than the rule counts, since the first with each key is among them."""


class Subject:
    """Every method may be slow, and may be called from any thread. `table` gives what dq.check takes."""

    def __init__(
        self, table: Callable[[], Any], at: datetime, scope: str | None, opener: Opener, home: Home
    ) -> None:
        self._table, self.at, self.scope, self._opener, self._home = table, at, scope, opener, home
        self._lock = RLock()
        # Not cached_property, which on Python 3.11 would let one slow table hold up all others.
        self._scoped: ScopedTable | None = None
        self._names: list[str] | None = None
        self._schema: Schema | None = None
        self._measurements: dict[_Key, Measurements] = {}
        self._backtests: dict[object, Backtest] = {}
        self.profiles: dict[int, ColumnProfile] = {}
        self._scopes: dict[str, str] | None = None
        self.doubts: list[str] = []
        """The columns that no rule can name. They are found with `daily_scopes`."""
        self._files: tuple[Any, object] | None = None
        self.is_cheap, self.read_at = False, datetime.now()

    @property
    def typing_pause(self) -> float:
        """Seconds to wait for another keystroke before the table is read."""
        return 0 if self.is_cheap else _TYPING_PAUSE

    @property
    def is_outdated(self) -> bool:
        """Whether the table is in files that have changed since they were opened."""
        return self._files is not None and _file_stamps(self._files[0]) != self._files[1]

    @property
    def names(self) -> list[str]:
        if self._names is None:
            self._names = self._read(lambda scoped: scoped.schema.names)
        return self._names

    @property
    def schema(self) -> Schema:
        """With every column's type, which on some sources takes reading them."""
        if self._schema is None:
            self._schema = self._read(lambda scoped: scoped.schema.settled())
        return self._schema

    @property
    def daily_scopes(self) -> dict[str, str]:
        """For each column of dates, the scope that picks the day before a run."""
        if self._scopes is None:
            self.doubts, self._scopes = self._read(
                lambda scoped: (_doubts(scoped.schema), daily_scopes(scoped))
            )
        return self._scopes

    @property
    def time_columns(self) -> list[str]:
        """Those that may tell periods apart, the likeliest first."""
        in_scope = [
            name for name in self.names if (self.scope or "").startswith((f"{name}=$", f"{name} during"))
        ]
        return list(dict.fromkeys([*in_scope, *self.daily_scopes]))

    @property
    def partition(self) -> str | None:
        return self.scope and resolve(self.scope, self.at)

    def profile(self, positions: Sequence[int]) -> list[ColumnProfile]:
        if wanted := [position for position in positions if position not in self.profiles]:
            found = self._read(lambda scoped: profile(scoped.source, columns=wanted, **self._when(scoped)))
            self.profiles |= {position: found[place] for place, position in enumerate(wanted)}
        return [self.profiles[position] for position in positions]

    def suggest(self, most_columns: int | None, over: str | None) -> Suggestions:
        columns = list(range(len(self.names)))[:most_columns]
        return self._read(
            lambda scoped: suggest(scoped.source, columns=columns, over=over, **self._when(scoped))
        )

    def check(self, rules: Sequence[Rule]) -> list[Result]:
        """Even a disabled rule is measured. A new threshold on a known metric costs no scan."""
        known = self._measurements if len(self._measurements) < _MOST_REMEMBERED else {}
        wanted = {_key(rule): rule for rule in rules if _key(rule) not in known}
        fresh = dict(zip(wanted, self._read(lambda scoped: scoped.read(list(wanted.values()))), strict=True))
        # An error may pass, so it is not remembered.
        self._measurements = known | {
            k: read for k, read in fresh.items() if not isinstance(read.values[0], Exception)
        }
        return [_judged(rule, fresh.get(_key(rule)) or known[_key(rule)]) for rule in rules]

    def bad_rows(self, rule: Rule) -> BadRows:
        def read(scoped: ScopedTable) -> BadRows:
            picked = rule.problems(scoped)
            checked = [] if isinstance(picked, n.Query) else [column.name for column in columns_in(picked)]
            frame = scoped.some_problem_rows(rule, MOST_BAD_ROWS)
            return BadRows(
                frame, checked if len(checked) < frame.width else [], isinstance(picked, n.Repeated)
            )

        return self._read(read)

    def export_bad_rows(self, rule: Rule, path: Path) -> None:
        from dqkit.monitoring.exporting import export

        rows = self._read(lambda scoped: pl.concat(scoped.problem_rows(rule)))
        export(rows.lazy(), path)

    def report(self, rules: Iterable[Rule], policy: Policy) -> str:
        """The HTML of a run that has no history, and leaves no record."""
        results = self.check([rule for rule in rules if rule.enabled])

        def read(scoped: ScopedTable) -> str:
            report = Report(results, scoped.source.label, self.at, scoped.partition, policy, scoped=scoped)
            return as_html(report, peek=True, most_passing=10)

        return self._read(read)

    def explain(self, report: Report, result: Result) -> Explanation:
        """For a stored report, which has no open table of its own."""
        return self._read(lambda scoped: explain(replace(report, scoped=scoped), result))

    def backtest(self, rule: Rule, over: str, monitor: Monitor) -> Backtest:
        """Typing a rule's name or description does not judge its past again."""
        rule = rule.replace(name=None, description=None)

        def read(scoped: ScopedTable) -> Backtest:
            known = self._backtests.get(key := (over, monitor.every, monitor.closed))
            if known is None:
                scope = None if depends_on_time(monitor.scope or "") else monitor.scope
                known = backtest(
                    scoped.source, rule, over=over, every=monitor.every, scope=scope, closed=monitor.closed,
                    timezone=scoped.zone.key, progress=False, opener=self._opener,
                )  # fmt: skip
            elif list(known.rules) != [rule]:
                known = known.rejudge(rule)
            self._backtests[key] = known
            return known

        return self._read(read)

    def day_after_last(self, column: str) -> str | None:
        """The run that would check a column's last day, if that is past and no database must be asked."""

        def read(scoped: ScopedTable) -> Any:
            if not isinstance(scoped.source, PolarsSource):
                return None
            return scoped.moved(self.at, None).runner.distinct(as_time(scoped.schema.find(column))).max()

        last = self._read(read)
        is_past = isinstance(last, date) and last.toordinal() < self.at.toordinal()
        return f"{last + timedelta(days=1):%Y-%m-%d}" if is_past else None

    def _when(self, scoped: ScopedTable) -> dict[str, Any]:
        return {"scope": self.scope, "at": self.at, "timezone": scoped.zone.key}

    def _opened(self) -> ScopedTable:
        if self._scoped is None:
            table = self._table()
            stamps = _file_stamps(table)
            source, self._files = open_source(table), (table, stamps) if stamps else None
            self._scoped = ScopedTable(source, self.at, self.scope, opener=self._opener)
            self.is_cheap = getattr(source, "in_memory", False)
        return self._scoped

    def _read(self, work: Callable[[ScopedTable], T]) -> T:
        """A connection serves one thread at a time, and is let go after each use. A frame serves all."""

        def in_turn() -> T:
            with self._lock, self._opened() as scoped:
                return work(scoped)

        if self.is_cheap:
            with self._opened().moved(self.at, self.scope) as scoped:
                return work(scoped)
        return self._home.do(in_turn)


def _doubts(schema: Schema) -> list[str]:
    found = []
    for name in dict.fromkeys(schema.names):
        try:
            schema.find(name)
        except DqError:
            found.append(name)
    return found


def _file_stamps(table: Any) -> list[tuple[str, int, int]]:
    from dqkit.sources.files.listing import list_files

    if not isinstance(table, str | os.PathLike | FileRef):
        return []
    try:
        files = list_files(table if isinstance(table, FileRef) else FileRef(path=os.fspath(table))).files
        return [(file, (stat := os.stat(file)).st_size, stat.st_mtime_ns) for file in files]
    except (DqError, OSError):
        return []


def _key(rule: Rule) -> _Key:
    """The metric's key does not tell one frame in memory from another."""
    return rule.metric_key, *other_tables(rule).values()


def _judged(rule: Rule, measurements: Measurements) -> Result:
    if not rule.needs_history:
        return judging.judge(rule, measurements)
    if isinstance(rule, Anomalies) and measurements.state:
        return Result(rule, Status.MEASURED, "A monitor compares each period with earlier ones")
    result = judging.judge(rule.model_copy(update={"expect": None}), measurements)
    if result.status is Status.ERROR:
        return replace(result, rule=rule)
    message = f"{format_value(result.value, rule.unit)}, which a monitor compares with earlier periods"
    return replace(result, rule=rule, status=Status.MEASURED, message=message)
