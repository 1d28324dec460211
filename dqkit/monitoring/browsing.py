"""Looking through the record of runs."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from dqkit import store
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.periods import Moment, moment, shift, zone
from dqkit.core.status import Status
from dqkit.definitions import Context, names_of, refuse_unknown, several, try_load
from dqkit.monitors import Monitor, Run

Several = str | Iterable[str] | None


def list_runs(
    ws: Context,
    monitor: Several = None,
    *,
    status: Several = None,
    blocked: bool | None = None,
    kind: Several = None,
    owner: Several = None,
    task: Several = None,
    table: str | None = None,
    rule: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> pl.DataFrame:
    """The runs, the last to be recorded first.

    `status`, `kind` (run, test or backfill), `owner` and `task` take one value or several, and `table` and
    `rule` a part of the name. `since` and `until` bound `at`, both included.
    """
    among = {"monitor": monitor, "status": status, "kind": kind, "owner": owner, "task": task}
    chosen = _filter(ws, among, blocked, table, rule, since, until)
    return store.runs.listed(ws.database, chosen, limit, offset)


def count_runs(
    ws: Context,
    monitor: Several = None,
    *,
    status: Several = None,
    blocked: bool | None = None,
    kind: Several = None,
    owner: Several = None,
    task: Several = None,
    table: str | None = None,
    rule: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
) -> int:
    """How many runs `runs` would list."""
    among = {"monitor": monitor, "status": status, "kind": kind, "owner": owner, "task": task}
    return store.runs.count(ws.database, _filter(ws, among, blocked, table, rule, since, until))


def overview(ws: Context) -> pl.DataFrame:
    """For each monitor, the last run of its latest period. One that never ran has only its name."""
    monitors = pl.DataFrame({"monitor": names_of(ws, Monitor)}, {"monitor": pl.String})
    last = store.runs.latest(ws.database, monitors["monitor"], ws.now())
    return monitors.join(last, on="monitor", how="left", maintain_order="left")


def stored_report(ws: Context, run_id: str | Run) -> Run:
    """A run as it was, with each rule's value, baselines, query and duration, and its log."""
    return store.runs.read(ws.database, run_id)


def matching(names: list[str], patterns: Several, what: str) -> list[str]:
    """The names that are given or fit a glob, or with None all. A pattern that fits nothing is a slip."""
    if patterns is None:
        return names
    found: set[str] = set()
    for pattern in _listed("", patterns):
        fitting = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
        if not fitting and pattern != "*":
            raise DefinitionError(f"No {what} matches {pattern!r}. {suggest_names(pattern, names)}")
        found.update(fitting)
    return [name for name in names if name in found]


def _filter(
    ws: Context,
    among: dict[str, Several],
    blocked: bool | None,
    table: str | None,
    rule: str | None,
    since: Moment | None,
    until: Moment | None,
) -> store.runs.Filter:
    lists = {name: _listed(name, values) for name, values in among.items() if values is not None}
    one = try_load(ws, Monitor, named) if isinstance(named := among["monitor"], str) else None
    local = one.zone if one else zone()
    first, last = (
        None if since is None else moment(since, local),
        None if until is None else end_of(until, local),
    )
    return store.runs.Filter(lists, blocked, table, rule, first, last)


def end_of(until: Moment, local: ZoneInfo) -> datetime:
    """The last moment of a range. A bare date means all of that day."""
    is_day = ":" not in until if isinstance(until, str) else not isinstance(until, datetime)
    end = moment(until, local)
    return shift(end, "1d", 1) - timedelta(microseconds=1) if is_day else end


def _listed(name: str, values: Any) -> list[str]:
    listed = [each.name if isinstance(each, Monitor) else str(each) for each in several(values)]
    known = {"status": [each.value for each in Status], "kind": ["run", "test", "backfill"]}.get(name, listed)
    refuse_unknown(name, listed, known)
    return listed
