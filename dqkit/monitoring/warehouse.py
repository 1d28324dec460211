"""One call that puts a source's tables under watch, and keeps up with them when it is made again."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from dqkit import store
from dqkit.alerts import Subscription
from dqkit.checks.history.scans import Progress, reporting
from dqkit.core.documents import parse_document
from dqkit.core.errors import DefinitionError, DqError, SourceError
from dqkit.core.numbers import plural
from dqkit.core.periods import PERIOD_NAMES, name_period, periods_apart, zone
from dqkit.core.status import Status
from dqkit.definitions import Context, last_good, load_monitor, names_of, save, several
from dqkit.explore.profile import profile
from dqkit.explore.timing import Timing, find_timing
from dqkit.monitoring.automatic import auto_monitor, name_for
from dqkit.monitoring.browsing import matching
from dqkit.monitoring.sources import list_tables, schemas_of, source_named, table_of
from dqkit.monitors import Monitor
from dqkit.monitors.places import dated_path

T = TypeVar("T")
_AT_ONCE = 4
_SILENT_PERIODS = {"1h": 8 * 24, "1d": 14, "1w": 8, "1mo": 4}
"""A table whose newest rows are older than this gets no more."""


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
            (Status.PASSED, "added", self.notes),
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
    with reporting(progress, 2 * len(new), f"Watching {name}", "steps") as report:
        timings = _each(new, lambda t: _timing(ws, name, t, model, every, done), done, report)
        timings = {t: timing for t, timing in timings.items() if t not in done.skipped}
        present = _present(ws, timings, done)
        names = _names(ws, name, timings)

        def add(table: str) -> Monitor:
            monitor, done.notes[table] = _add(ws, names[table], name, table, model, timings[table], present)
            return monitor

        done.added = _each(
            list(timings), add, done, lambda count: report(2 * len(new) - len(timings) + count)
        )
    _each(_unfinished(ws, done.kept), lambda t: _fill_in(ws, done.kept[t]), done, lambda count: None)
    done.advice += _schedule(ws, done.monitors)
    return done


def _short(table: str) -> str:
    """PostgreSQL lists its tables with their schema, and people leave the usual one out."""
    return table.removeprefix("public.")


def _each(
    tables: list[str], work: Callable[[str], T], done: AutoMonitors, report: Callable[[int], object]
) -> dict[str, T]:
    """A few at a time. A table that cannot be read stops no other."""
    pool, found = ThreadPoolExecutor(_AT_ONCE, "dqkit-table"), {}
    try:
        for count, (table, future) in enumerate([(t, pool.submit(work, t)) for t in tables], 1):
            try:
                found[table] = future.result()
            except DqError as error:
                done.failed[table] = str(error)
            report(count)
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def _watched(ws: Context, source: str) -> dict[str, Monitor]:
    """By table, whatever the monitor is called by now. A broken file counts as what it last said."""
    found: dict[str, Monitor] = {}
    for name in names_of(ws, Monitor):
        try:
            monitor = load_monitor(ws, name)
        except DefinitionError:
            if (monitor := last_good(ws, Monitor, name)) is None:  # type: ignore[assignment]
                continue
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


def _timing(
    ws: Context, source: str, table: str, model: Monitor, every: str | None, done: AutoMonitors
) -> Timing | None:
    opened = table_of(ws, model.replace(source=source, table=table))
    profiled = profile(opened, at=ws.now(), timezone=model.timezone)
    if not profiled.rows:
        done.skipped[table] = "It has no rows to learn from yet."
        return None
    return find_timing(profiled, model.every if every else None)


def _present(ws: Context, timings: dict[str, Timing | None], done: AutoMonitors) -> datetime:
    """The time by which a table counts as archived: now, unless all the source is behind, as a copy is."""
    dated = [each for each in timings.values() if each]
    if (
        not dated
        or any(each.over for each in done.kept.values())
        or not all(_is_still(t, ws.now()) for t in dated)
    ):
        return ws.now()
    newest = max(dated, key=lambda each: each.last)
    day = name_period(newest.last, newest.every)
    done.advice.append(
        f"The newest rows in any of these tables are of {day}, so a run today will find none. "
        "The rules on periods are therefore weak: they alert, and do not block."
    )
    return newest.last


def _is_still(timing: Timing, present: datetime) -> bool:
    silent = periods_apart(timing.last, present.astimezone(timing.last.tzinfo), timing.every)
    return silent > _SILENT_PERIODS[timing.every]


def _names(ws: Context, source: str, tables: Iterable[str]) -> dict[str, str]:
    """The table's own, or else with the source's before it."""
    taken, names = {name.casefold() for name in names_of(ws, Monitor)}, {}
    for table in tables:
        tried = [
            name_for(_short(table)),
            f"{source}.{table}",
            *(f"{source}.{table}.{n}" for n in range(2, 100)),
        ]
        names[table] = next(name for name in tried if name.casefold() not in taken)
        taken.add(names[table].casefold())
    return names


def _add(
    ws: Context, name: str, source: str, table: str, model: Monitor, timing: Timing | None, present: datetime
) -> tuple[Monitor, str]:
    dated = timing if timing and not _is_still(timing, present) else None
    made = auto_monitor(
        ws,
        table,
        dated.column if dated else False,
        name=name,
        source=source,
        every=dated.every if dated else model.every,
        timezone=model.timezone,
        owner=model.owner,
        tags=model.tags,
        delay=model.delay,
        subscriptions=model.subscriptions,
        progress=False,
    )
    monitor = made.monitor
    if dated and _is_still(dated, ws.now()):
        weak = [rule if rule.kind == "schema" else rule.replace(severity="weak") for rule in monitor.rules]
        monitor = save(ws, monitor.replace(rules=weak))
    if dated:
        periods, unit = len(made.history.periods), PERIOD_NAMES[dated.every]
        said = f"Each {unit} of {dated.column}. "
        said += f"{made.history.failing_periods:,} of the last {periods:,} would have alerted."
    elif timing:
        said = f"The whole table, as it has had no new rows since {name_period(timing.last, timing.every)}."
    else:
        said = "The whole table, as no column dates its rows."
    dirt = made.suggestions.dirt
    return monitor, said + f" It already has {plural(len(dirt), 'kind')} of dirt." * bool(dirt)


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
