"""One call that puts a table under watch: find its time column, suggest, save, and fill in the past."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

import polars as pl

from dqkit.alerts import Subscription
from dqkit.checks.history import History
from dqkit.checks.progress import Progress
from dqkit.core.errors import DefinitionError
from dqkit.core.locations import Location
from dqkit.core.periods import (
    PERIOD_NAMES,
    moments_between,
    name_period,
    parse_cycle,
    period_of,
    shift,
    stamp,
    zone,
)
from dqkit.core.tables import FileRef, TableRef
from dqkit.definitions import Context, load_monitor, names_of, save
from dqkit.explore.profile import profile
from dqkit.explore.suggest import Suggestions, for_monitor
from dqkit.explore.suggest_view import SuggestionsView
from dqkit.explore.timing import Timing, find_timing, timing_of
from dqkit.monitoring.backfill import PERIODS_TO_FILL, fill
from dqkit.monitoring.history import history
from dqkit.monitoring.measuring import Known
from dqkit.monitoring.running import run_monitor
from dqkit.monitoring.sources import table_of, table_or
from dqkit.monitors import Monitor, Run
from dqkit.rules.kinds.completeness import RowCount
from dqkit.rules.plan import Measurements


@dataclass(frozen=True)
class AutoMonitor:
    """A saved `monitor`, which may be an earlier one, and in `history` what it would have said."""

    monitor: Monitor
    history: History
    suggestions: Suggestions
    created: bool
    advice: str

    @property
    def name(self) -> str:
        return self.monitor.name

    @property
    def findings(self) -> list[str]:
        """A sentence for each kind of dirt that the table has, which raises no alarm unless it grows."""
        return list(self.suggestions.findings)

    def failures(self) -> pl.DataFrame:
        """The past runs that would have alerted, and why."""
        return self.history.failures()

    def __repr__(self) -> str:
        return f"{self._view().as_text()}\n{self.advice}"

    def _repr_html_(self) -> str:
        return self._view().as_html()

    def _view(self) -> SuggestionsView:
        monitor, found = self.monitor, self.suggestions
        watched = (
            f"each {PERIOD_NAMES[monitor.every]} of {monitor.over}" if monitor.over else "the whole table"
        )
        title = f"{'Now' if self.created else 'Already'} watching {watched} as {monitor.name!r}"
        past = self.history if monitor.over else None
        lag = int(bool(monitor.over))
        return SuggestionsView(title, monitor.rules, found.report, found.findings, past, self.advice, lag)


def auto_monitor(
    ws: Context,
    table: Any,
    over: str | Literal[False] | None = None,
    *,
    name: str | None = None,
    source: str | None = None,
    every: str | None = None,
    scope: str | None = None,
    timezone: str | None = None,
    owner: str | None = None,
    tags: str | Iterable[str] = (),
    delay: str | None = None,
    subscriptions: Subscription | Iterable[Subscription] = (),
    progress: Progress = None,
) -> AutoMonitor:
    """Put a table under watch, and show what the monitor would have said about its past.

    >>> ws.auto_monitor("orders.parquet")

    `over` is the time column, which is otherwise found. With none, or False, the whole table is watched from
    run to run. A monitor of this name and table that is already saved is kept as it is.
    """
    storable = isinstance(table, str | os.PathLike | FileRef) or (
        isinstance(table, TableRef) and isinstance(table.connection, str)
    )
    given: dict[str, Any] = {"source": source, "scope": scope, "owner": owner, "subscriptions": subscriptions}
    given |= {"tags": tags, "delay": delay}
    blank = Monitor.from_data(
        {"name": name or name_for(table), "table": table if storable else None, **given}
    )
    saved = load_monitor(ws, blank.name) if blank.name in names_of(ws, Monitor) else None
    if saved and not _is_the_same(ws, saved, blank, over):
        raise DefinitionError(f"A monitor called {saved.name!r} watches something else. Give another name.")
    data = None if storable else table
    local = saved.zone if saved else zone(timezone)
    profiled = profile(
        table_of(ws, blank) if storable else table, scope=scope, at=ws.now(), timezone=local.key
    )
    cycle = saved.every if saved else parse_cycle(every) if every else None
    if over := (saved.over or False) if saved else over:
        timing: Timing | None = timing_of(profiled, over, cycle)
    else:
        timing = None if over is False else find_timing(profiled, cycle)
    suggested = for_monitor(profiled, timing)
    fields = {"over": timing.column, "every": timing.every} if timing else {"every": cycle or "1d"}
    monitor = saved or save(ws, blank.replace(rules=suggested, timezone=local.key, **fields))
    known = history(ws, monitor).periods
    if timing:
        fill_in(ws, monitor, past_of(timing, suggested, reuse=not saved), known, data, progress)
    elif not known:
        run_monitor(ws, monitor.name, data=data)
    return AutoMonitor(monitor, history(ws, monitor), suggested, not saved, _advice(ws, monitor, timing))


class Past(NamedTuple):
    """The runs that check a table's first and last whole periods, and what is `known` of them."""

    start: datetime
    end: datetime
    known: Known


def past_of(timing: Timing, suggested: Suggestions, reuse: bool = True) -> Past:
    """A run checks the period before its own. `reuse` takes over what the rules' trial measured."""
    every, trial, known = timing.every, suggested.past, dict[int, dict[str, Measurements]]()
    assert trial is not None
    # The count of rows was tried, even if it is not among the rules.
    for rule in [RowCount(), *(rule for rule in suggested if rule.scoped)] if reuse else ():
        for period, circumstances, measurements in trial.measured.of(rule):
            read = known.setdefault(stamp(shift(period, every, 1)), {})
            if not circumstances.empty:
                read[rule.metric_key] = measurements
    start = shift(timing.first, every, 2 if timing.has_clock else 1)
    return Past(start, shift(timing.last, every, int(not trial.unfinished)), known)


def fill_in(
    ws: Context, monitor: Monitor, past: Past, recorded: Sequence[datetime], data: Any, progress: Progress
) -> Sequence[Run]:
    """The periods after those that are `recorded`."""
    every = monitor.every
    end = min(past.end, period_of(ws.now().astimezone(monitor.zone), every))
    after = (shift(period, every, 1) for period in recorded[-1:])
    start = max([past.start, shift(end, every, 1 - PERIODS_TO_FILL[every]), *after])
    if start > end:
        return []
    table, moments = table_or(ws, monitor, data, start), list(moments_between(start, end, every))
    return fill(ws, monitor, table, moments, progress, known=past.known).runs


def name_for(table: Any) -> str:
    if isinstance(table, TableRef):
        return table.name or "query"
    if not isinstance(path := table.path if isinstance(table, FileRef) else table, str | os.PathLike):
        return "data"
    parts = [
        part for part in PurePath(Location(os.fspath(path)).shown).parts if not re.search(r"[*$=]", part)
    ] or ["data"]
    return re.sub(r"\.(csv|tsv|parquet|jsonl?|ndjson|arrow|feather|xlsx)(\.\w+)?$", "", parts[-1], flags=re.I)


def _is_the_same(ws: Context, saved: Monitor, wanted: Monitor, over: str | bool | None) -> bool:
    tables = [each.table and table_of(ws, each) for each in (saved, wanted)]
    same_rows = saved.scope == wanted.scope and (over is None or saved.over == (over or None))
    return same_rows and tables[0] == tables[1]


def _advice(ws: Context, monitor: Monitor, timing: Timing | None) -> str:
    data = ", data=..." * (monitor.table is None)
    advice = (
        f"Check each new load with ws.run({monitor.name!r}{data})" + " or dqkit run --all" * (not data) + "."
    )
    if not timing:
        return f"It has no past to learn from, so it judges from its eighth run on. {advice}"
    if shift(timing.last, timing.every, 8) < ws.now():
        newest = name_period(timing.last, timing.every)
        return f"The newest rows are of {newest}, so a run today will find none. {advice}"
    return advice
