"""One call that puts a source's tables under watch, and keeps up with them when it is made again."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from dqkit import store
from dqkit.alerts import Subscription
from dqkit.checks.progress import Progress, reporting
from dqkit.core.documents import parse_document
from dqkit.core.errors import DefinitionError, DqError, SourceError
from dqkit.core.numbers import Unit, plural
from dqkit.core.periods import PERIOD_NAMES, Cycle, name_period, periods_apart, zone
from dqkit.core.status import Status
from dqkit.definitions import Context, free_name, names_of, save, several, usable
from dqkit.explore.profile import profile
from dqkit.explore.suggest import for_monitor
from dqkit.explore.timing import Timing, find_timing
from dqkit.monitoring.automatic import Past, auto_monitor, fill_in, name_for, past_of
from dqkit.monitoring.browsing import matching
from dqkit.monitoring.running import run_monitor
from dqkit.monitoring.sources import list_tables, schemas_of, source_named, table_of
from dqkit.monitoring.waking import SILENT_PERIODS
from dqkit.monitors import Monitor
from dqkit.monitors.places import dated_path
from dqkit.rules.base import Rule

_AT_ONCE = 4


@dataclass(repr=False)
class AutoMonitors:
    """By table, the monitors `added`, `kept` and `dropped`, and why any `failed` or was `skipped`."""

    source: str
    added: dict[str, Monitor] = field(default_factory=dict)
    kept: dict[str, Monitor] = field(default_factory=dict)
    dropped: dict[str, Monitor] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    """How each added table is watched, and what its past was like."""
    idle: list[str] = field(default_factory=list)
    """The added tables that were taken for archived."""
    advice: list[str] = field(default_factory=list)

    @property
    def monitors(self) -> list[Monitor]:
        return [monitor for _, monitor in sorted((self.added | self.kept).items())]

    @property
    def summary(self) -> str:
        counts = Counter(word for _, word, _, _ in self._rows()) + Counter(kept=len(self.kept))
        tally = ", ".join(f"{count:,} {word}" for word, count in counts.items())
        return f"Watching {plural(len(self.monitors), 'table')} of {self.source!r}: {tally}"

    def __repr__(self) -> str:
        rows = self._rows()
        width = min(max((len(table) for _, _, table, _ in rows), default=0), 40)
        lines = (f"  {word:<7}  {table:<{width}}  {said}" for _, word, table, (said,) in rows)
        return "\n".join([self.summary, *lines, *self.advice])

    def _repr_html_(self) -> str:
        from dqkit.render.html import fragment

        title, _, about = self.summary.rpartition(": ")
        return fragment("listing.html", title=title, about=about, rows=self._rows(), notes=self.advice)

    def _rows(self) -> list[tuple[Status, str, str, list[str]]]:
        gone = "The table is gone, so the monitor {!r} will fail until it is disabled or deleted.".format
        kinds = [
            (Status.ERROR, "failed", self.failed),
            (Status.WARNING, "dropped", {table: gone(each.name) for table, each in self.dropped.items()}),
            (Status.WARNING, "idle", {table: self.notes[table] for table in self.idle}),
            (Status.PASSED, "added", {t: said for t, said in self.notes.items() if t not in self.idle}),
            (Status.SKIPPED, "skipped", self.skipped),
        ]
        return [(status, word, t, [said[t]]) for status, word, said in kinds for t in sorted(said)]


def auto_monitor_all(
    ws: Context,
    source: str | os.PathLike[str],
    tables: str | Iterable[str] = "*",
    *,
    every: str | None = None,
    timezone: str | None = None,
    owner: str | None = None,
    tags: str | Iterable[str] = (),
    delay: str | None = None,
    subscriptions: Subscription | Iterable[Subscription] = (),
    progress: Progress = None,
) -> AutoMonitors:
    """Give each of a source's tables a monitor, as `auto_monitor` does. One that has a monitor is left alone.

    >>> ws.auto_monitor_all("shop", tables=["orders*", "customers"], owner="data-team")

    `source` is a saved source's name, or a URL, database file or folder, which is then saved as one.
    """
    shared = {"owner": owner, "tags": tags, "delay": delay, "subscriptions": subscriptions}
    model = Monitor.from_data(
        {"name": "model", "timezone": zone(timezone).key, "every": every or "1d"} | shared
    )
    name, patterns = source_named(ws, source), several(tables)
    done, listed = AutoMonitors(name), list(list_tables(ws, name))
    spelled = {_short(table).casefold(): table for table in listed} | {table: table for table in listed}

    def as_listed(table: str) -> str:
        return spelled.get(table) or spelled.get(_short(table).casefold(), table)

    watched = {as_listed(table): monitor for table, monitor in _watched(ws, name).items()}
    spellings = {_short(t): t for t in (*listed, *watched)} | {t: t for t in (*listed, *watched)}
    wanted = sorted({spellings[each] for each in matching(list(spellings), patterns, f"table of {name!r}")})
    unlisted = [t for t in wanted if t not in listed and watched[t].enabled]
    unread = schemas_of(ws, name, unlisted) if unlisted else {}
    done.dropped = {t: watched[t] for t in unlisted if isinstance(unread[t], SourceError)}
    done.kept = {t: watched[t] for t in wanted if t in watched and t not in done.dropped}
    deleted = set(map(as_listed, _deleted(ws, name))) - set(map(as_listed, patterns))
    new = [t for t in wanted if t not in watched]
    done.skipped = {
        t: "Its monitor was deleted. Name the table to watch it again." for t in new if t in deleted
    }
    new = [t for t in new if t not in deleted]
    blanks = {t: model.replace(name=own, source=name, table=t) for t, own in _names(ws, name, new).items()}
    still: dict[str, _Draft] = {}

    def start(table: str) -> None:
        if not (draft := _draft(ws, blanks[table], model.every if every else None)):
            done.skipped[table] = "It has no rows to learn from yet."
        elif draft.timing and _is_still(draft.timing, ws.now()):
            still[table] = draft  # What that means depends on the other tables.
        else:
            _add(ws, draft, ws.now(), done)

    with reporting(progress, len(new), f"Watching {name}", "tables") as report:
        _each(new, start, done, report)
    present = _present(ws, [each.timing for each in still.values() if each.timing], done)
    _each(still, lambda table: _add(ws, still[table], present, done), done)
    _each(_unfinished(ws, done.kept), lambda table: _fill_in(ws, done.kept[table]), done)
    done.added = dict(sorted(done.added.items()))
    done.advice += _schedule(ws, done.monitors)
    return done


def _short(table: str) -> str:
    """PostgreSQL lists its tables with their schema, and people leave the usual one out."""
    return table.removeprefix("public.")


def _each(
    tables: Iterable[str],
    work: Callable[[str], None],
    done: AutoMonitors,
    report: Callable[[int], object] = lambda count: None,
) -> None:
    """A few at a time. A table that cannot be read stops no other."""
    pool = ThreadPoolExecutor(_AT_ONCE, "dqkit-table")
    try:
        for count, (table, future) in enumerate([(t, pool.submit(work, t)) for t in tables], 1):
            try:
                future.result()
            except DqError as error:
                done.failed[table] = str(error)
            report(count)
    finally:
        pool.shutdown(cancel_futures=True)


def _watched(ws: Context, source: str) -> dict[str, Monitor]:
    """By table, whatever the monitor is called by now. A broken file counts as what it last said."""
    found: dict[str, Monitor] = {}
    for monitor in usable(ws, Monitor):
        if monitor.source == source and not dated_path(monitor.table):
            found.setdefault(str(getattr(monitor.table, "path", monitor.table)), monitor)
    return found


def _deleted(ws: Context, source: str) -> set[str]:
    """The tables that had a monitor whose file is gone."""
    saved, tables = set(names_of(ws, Monitor)), set()
    for name, text in store.changes.last_texts(ws.database, "monitors").items():
        with suppress(DefinitionError):
            if name not in saved and (fields := parse_document(text, name)).get("source") == source:
                tables.add(str(fields.get("table")))
    return tables


class _Draft(NamedTuple):
    """A monitor that is not yet saved. It holds none of its table's rows, so that many can wait."""

    monitor: Monitor
    dirt: int
    timing: Timing | None = None
    past: Past | None = None
    on_the_whole: Sequence[Rule] = ()


def _draft(ws: Context, blank: Monitor, every: Cycle | None) -> _Draft | None:
    profiled = profile(table_of(ws, blank), at=ws.now(), timezone=blank.timezone)
    if not profiled.rows:
        return None
    suggested = for_monitor(profiled, timing := find_timing(profiled, every))
    monitor, dirt = blank.replace(rules=suggested), len(suggested.dirt)
    if not timing:
        return _Draft(monitor, dirt)
    # A key that is sound in each period may repeat across them.
    whole = for_monitor(profiled, None) if _is_still(timing, ws.now()) else []
    rates = {rule.metric_key: rule for rule in whole if rule.expect and rule.unit is Unit.VIOLATIONS}
    on_the_whole = [rule if rule.expect else rates.get(rule.metric_key, rule) for rule in suggested]
    return _Draft(monitor.replace(every=timing.every), dirt, timing, past_of(timing, suggested), on_the_whole)


def _present(ws: Context, still: list[Timing], done: AutoMonitors) -> datetime:
    """The time by which a table counts as archived: now, unless all the source is behind, as a copy is."""
    if not still or any(each.over for each in done.monitors):
        return ws.now()
    newest = max(still, key=lambda each: each.last)
    day = name_period(newest.last, newest.every)
    done.advice.append(
        f"The newest rows in any of these tables are of {day}, so a run today will find none. "
        "The rules on periods are therefore weak: they alert, and do not block."
    )
    return newest.last


def _is_still(timing: Timing, present: datetime) -> bool:
    silent = periods_apart(timing.last, present.astimezone(timing.last.tzinfo), timing.every)
    return silent > SILENT_PERIODS[timing.every]


def _names(ws: Context, source: str, tables: Iterable[str]) -> dict[str, str]:
    """The table's own, or else with the source's before it."""
    taken, names = names_of(ws, Monitor), {}
    for table in tables:
        own = name_for(_short(table))
        names[table] = own if free_name(own, taken) == own else free_name(f"{source}.{table}", taken)
        taken.append(names[table])
    return names


def _add(ws: Context, draft: _Draft, present: datetime, done: AutoMonitors) -> None:
    monitor, timing, table = draft.monitor, draft.timing, str(draft.monitor.table)
    if timing and draft.past and not _is_still(timing, present):
        rules = list(monitor.rules)
        if _is_still(timing, ws.now()):
            rules = [rule if rule.kind == "schema" else rule.replace(severity="weak") for rule in rules]
        monitor = save(ws, monitor.replace(over=timing.column, rules=rules))
        runs = fill_in(ws, monitor, draft.past, [], None, False)
        said = f"Each {PERIOD_NAMES[timing.every]} of {timing.column}. "
        said += f"{sum(run.status.failed for run in runs):,} of the last {len(runs):,} would have alerted."
    else:
        said = "The whole table, as no column dates its rows."
        if timing:
            monitor = monitor.replace(wakes_on=timing.column, rules=draft.on_the_whole)
            said = (
                f"It has had no new rows since {name_period(timing.last, timing.every)}, so it is archived "
                "or its load is broken. It is watched whole, and by period once rows come again."
            )
        run_monitor(ws, monitor := save(ws, monitor))
        done.idle += [table] * bool(timing)
    done.added[table] = monitor
    done.notes[table] = said + f" It already has {plural(draft.dirt, 'kind')} of dirt." * bool(draft.dirt)


def _unfinished(ws: Context, kept: dict[str, Monitor]) -> list[str]:
    """The tables whose monitor has no past here: its making was cut short, or it came from a teammate."""
    ran = set(store.runs.latest(ws.database, [each.name for each in kept.values()], ws.now())["monitor"])
    return [
        t for t, each in kept.items() if each.over and each.enabled and each.rules and each.name not in ran
    ]


def _fill_in(ws: Context, monitor: Monitor) -> None:
    auto_monitor(
        ws, monitor.table, name=monitor.name, source=monitor.source, scope=monitor.scope, progress=False
    )


def _schedule(ws: Context, monitors: list[Monitor]) -> list[str]:
    often = any(each.every == "1h" or each.delay for each in monitors)
    line = f"{'15 * * * *' if often else '0 6 * * *'}  dqkit run --all -w {shlex.quote(str(ws.folder))}"
    return [f"Run them with ws.run_all(), or from cron: {line}"] if monitors else []
