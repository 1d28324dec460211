"""Deleting old history on request, without changing any verdict to come."""

import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import polars as pl

from dqkit import store
from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, moment, period_of, stamp, zone
from dqkit.definitions import Context, load_monitor, names_of
from dqkit.monitoring.browsing import matching
from dqkit.monitoring.problem_rows import tidy
from dqkit.monitoring.timelines import timelines_of
from dqkit.monitors import Monitor

_ALWAYS = -(2**62)


def prune(
    ws: Context,
    before: Moment | timedelta,
    monitors: str | Iterable[str] | None = None,
    *,
    dry_run: bool = False,
) -> pl.DataFrame:
    """Delete the runs of the periods before a date, or older than an age such as "400d", and count them.

    `monitors` are names or globs. A saved monitor keeps its latest period and the values that it judges by.
    """
    given: Any = before
    is_age = isinstance(before, timedelta) or (isinstance(before, str) and re.search(r"[smhdw]$", before))
    cutoff = ws.now() - parse_duration(given) if is_age else given
    if moment(cutoff, zone()) > ws.now():
        raise DefinitionError(f"{before} is in the future. Give a past date, or an age such as '400d'.")
    saved = names_of(ws, Monitor)
    names = matching(sorted({*saved, *store.pruning.monitors_on_record(ws.database)}), monitors, "monitor")
    # A file that does not load stops this before anything is deleted, as its needs are not known.
    loaded = {name: load_monitor(ws, name) for name in names if name in saved}
    counts = {}
    for name in names:
        first, needed = _kept_from(ws, loaded.get(name), cutoff)
        counts[name] = store.pruning.count_runs(ws.database, name, first)
        if not dry_run:
            store.pruning.delete(ws.database, name, first, needed, ws.now())
    if not dry_run:
        tidy(ws)
        store.pruning.delete_unused(ws.database)
    return pl.DataFrame(list(counts.items()), {"monitor": pl.String, "runs": pl.Int64}, orient="row")


def _kept_from(ws: Context, monitor: Monitor | None, cutoff: Moment) -> tuple[int, dict[str, int]]:
    """The first period whose runs stay, and for each series the first value that a next run would load."""
    if monitor is None:
        return stamp(moment(cutoff, zone())), {}
    latest: Any = store.runs.latest(ws.database, [monitor.name], ws.now())["period"].first() or ws.now()
    again = latest.astimezone(monitor.zone) - parse_duration(monitor.lookback or timedelta())
    first = min(stamp(period_of(each, monitor.every)) for each in (moment(cutoff, monitor.zone), again))
    everything = monitor.replace(rules=[rule.replace(enabled=True) for rule in monitor.rules])
    timelines = timelines_of(ws, everything, again, again)
    needed = {monitor.subject + metric: each.stamps[0] for metric, each in timelines.items() if each.stamps}
    return first, needed | {store.points.sizes_of(monitor.subject): _ALWAYS}
