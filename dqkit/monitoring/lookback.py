"""Measuring a monitor's recent periods again, so that rows which came late correct its history."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from dqkit import store
from dqkit.checks.result import Result
from dqkit.core.durations import parse_duration
from dqkit.core.errors import SourceError
from dqkit.core.numbers import Number, plural
from dqkit.core.periods import period_of, stamp
from dqkit.core.status import Status
from dqkit.definitions import Context
from dqkit.monitoring.judge import Judge, Made
from dqkit.monitoring.measuring import measure_each, timed_rules
from dqkit.monitors import Monitor, Run
from dqkit.monitors.run import blank_run


def recent_runs(ws: Context, monitor: Monitor, run: Run) -> list[Run]:
    """The latest record of each period within the monitor's lookback, oldest first."""
    if not monitor.lookback or not timed_rules(monitor):
        return []
    first = period_of(run.period - parse_duration(monitor.lookback), monitor.every)
    rows = store.runs.in_periods(ws.database, monitor.name, stamp(first), stamp(run.period) - 1)
    # A period without a size was run on another table or scope, and cannot be compared.
    sizes = store.points.sizes(ws.database, monitor, stamp(first))
    latest = {row.period: row.run_id for row in rows if row.period in sizes}
    recorded = {period: store.runs.read(ws.database, run_id) for period, run_id in latest.items()}
    return [
        replace(each, at=each.at.astimezone(monitor.zone), size=sizes[at]) for at, each in recorded.items()
    ]


def corrections(
    ws: Context, monitor: Monitor, table: Any, judge: Judge, recorded: Sequence[Run], now: datetime
) -> Iterator[tuple[Run, Made]]:
    """Each recorded run whose data has changed, with the run that replaces it."""
    if not recorded:
        return
    measuring = measure_each(ws, monitor, table, timed_rules(monitor), [each.at for each in recorded])
    # A table that cannot be read now says nothing of its past, and the run itself will report it.
    with suppress(SourceError), closing(measuring):
        for before, measured in zip(recorded, measuring, strict=True):
            if measured.scoped is None or measured.rows is None:
                continue
            run, kept = judge.verdicts(blank_run(monitor, "backfill", now, before.at), measured)
            earlier = {result.rule: result for result in before.results}
            results = [earlier.get(r.rule, r) if r.status is Status.SKIPPED else r for r in run.results]
            pairs = [(earlier[result.rule], result) for result in results if result.rule in earlier]
            if run.size != before.size or any(_differ(*pair) for pair in pairs):
                corrected = replace(
                    run,
                    results=results,
                    remarks=(f"{run.partition or run.table} {_what_changed(before, run)}.",),
                )
                yield before, judge.finish((corrected, kept), measured.began)


def remark_on(before: Run, after: Run) -> str:
    verdict = "" if after.status is before.status else f" Its status is now {after.status}."
    return f"{after.remarks[0]}{verdict}"


def _what_changed(before: Run, after: Run) -> str:
    if before.size is None or after.size is None or not (late := after.size - before.size):
        return "changed after its run"
    change = f"got {plural(late, 'late row')}" if late > 0 else f"lost {plural(-late, 'row')}"
    return f"{change} ({before.size:,} to {after.size:,})"


def _differ(before: Result, after: Result) -> bool:
    def values(result: Result) -> dict[Any, Number | None]:
        if (groups := result.by_group) is None:
            return {(): result.value}
        measured = zip(groups.group_keys(), groups.values, groups.rows, strict=True)
        return {key: value for key, value, rows in measured if rows != 0}

    def same(old: Number | None, new: Number | None) -> bool:
        # Floats add up differently in another order.
        return old == new or (isinstance(old, float) and isinstance(new, float) and math.isclose(old, new))

    old, new = values(before), values(after)
    return old.keys() != new.keys() or not all(same(old[key], new[key]) for key in old)
