"""What history costs: a backtest, a run on top of a million results, and keeping millions of bad rows.

Run all with `python -m benchmarks.history`, or name some of: backtest, records, retention.
"""

import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import median
from time import perf_counter

import numpy as np
import polars as pl

import dqkit as dq
from benchmarks import datasets
from benchmarks.timing import best_time, format_seconds, markdown_table, peak_memory
from dqkit import rules as r
from dqkit.monitoring.problem_rows import problem_row_counts
from dqkit.store import tables as stored

ROWS = 10_000_000
_FILLED = 500
Line = tuple[str, str, str]
_RETAIN = """
import dqkit as dq
from dqkit import rules as r
ws = dq.Workspace({folder!r})
ws.save(dq.Monitor("orders", table={table!r}, rules=[r.between("discount", 0.205, 1, retain=True)]))
ws.run("orders")
"""


def backtest() -> Iterator[Line]:
    """The orders suite and a row count, with the four metrics judged against earlier days."""
    path, moving = datasets.parquet("orders", ROWS), dq.Fluctuation(["1d", "7d", "30d"])
    fixed = [*datasets.rules(datasets.SUITES["orders"]), r.row_count(expect="> 0")]
    rules = [rule.replace(expect=moving) if rule.expect else rule for rule in fixed]

    def tables() -> Iterator[tuple[str, object]]:
        yield "Parquet, shuffled", path
        frame = pl.read_parquet(path)
        yield "frame, shuffled", frame
        frame = frame.sort("ordered_at")
        yield "frame, in date order", frame

    for name, table in tables():
        once = best_time(lambda: dq.check(table, fixed))  # noqa: B023
        daily = best_time(lambda: dq.backtest(table, rules, over="ordered_at", progress=False))  # noqa: B023
        measured = f"{daily / once:.1f}x: {format_seconds(daily)} against {format_seconds(once)}"
        yield f"Backtest of 20 rules over 365 days, {name}", measured, "3x one check"


def records() -> Iterator[Line]:
    """All million belong to the one monitor that is timed: 50 rules in each of 20,000 hours."""
    random, first = np.random.default_rng(0), datetime(2026, 1, 1)
    moments = [first + timedelta(hours=hour) for hour in range(_FILLED + 21)]
    columns = {f"m{i}": random.normal(100, 2, len(moments)) for i in range(25)}
    table = pl.DataFrame({"hour": [f"{at:%Y%m%d%H}" for at in moments], **columns})
    moving = [
        dq.Fluctuation(["1d", "7d", "30d"]),
        dq.Fluctuation("avg_7d"),
        dq.Difference("previous", "< 20"),
    ]
    rules = [r.mean(name, expect=moving[i % 3]) for i, name in enumerate(columns)]
    rules += [r.between(name, 0, 200) for name in columns]
    plain = [rule.replace(expect="> 0") if rule.expect else rule for rule in rules]
    monitor = dq.Monitor("wide", scope="hour=$[yyyymmddhh24]", every="1h", timezone="UTC", rules=rules)
    with tempfile.TemporaryDirectory() as folder:
        ws = dq.Workspace(folder)
        ws.save(monitor)
        ws.backfill("wide", first, moments[_FILLED - 1], data=table, progress=False)
        _repeat_backwards(ws, 20_000 // _FILLED)
        added = []
        for at in moments[_FILLED:]:
            check = best_time(lambda: dq.check(table, plain, scope=monitor.scope, at=at), 0)  # noqa: B023
            started = perf_counter()
            ws.run("wide", at, data=table)
            added.append(perf_counter() - started - check)
        count = ws.count_runs() * len(rules)
        loading = best_time(lambda: ws.history("wide", 0).to_polars())
    yield f"A 50-rule run beyond its check, with {count:,} results", format_seconds(median(added)), "100 ms"
    yield f"One rule's history of {count // len(rules):,} periods", format_seconds(loading), "100 ms"


def _repeat_backwards(ws: dq.Workspace, times: int) -> None:
    """Copy the recorded hours to earlier ones, which is quicker than running them all."""
    with ws.database.transaction() as connection:
        for table in (stored.results, stored.points, stored.logs, stored.runs):
            connection.exec_driver_sql(f"create temporary table seed as select * from {table.name}")
            for turn in range(1, times):
                hours = turn * _FILLED
                moved = {"id": f"id - {hours}", "run": f"run - {hours}", "run_id": f"run_id || '-{turn}'"}
                moved |= {"period": f"period - {hours * 3_600}", "at": f"at - {hours * 3_600_000_000}"}
                listed = ", ".join(moved.get(column.name, f'"{column.name}"') for column in table.columns)
                connection.exec_driver_sql(f"insert into {table.name} select {listed} from seed")
            connection.exec_driver_sql("drop table seed")


def retention() -> Iterator[Line]:
    """The time and peak memory of a whole process."""
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = peak_memory(
            _RETAIN.format(folder=folder, table=str(datasets.parquet("orders", ROWS)))
        )
        ws = dq.Workspace(folder)
        rows = problem_row_counts(ws, ws.runs()["run_id"][0])[0]
    yield (
        f"Retaining {rows:,} bad rows from Parquet",
        f"{peak / 1e6:,.0f} MB, in {format_seconds(seconds)}",
        "1 GB",
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (backtest, records, retention)}
    lines = [line for name in sys.argv[1:] or parts for line in parts[name]()]
    print(markdown_table(["Work", "Measured", "At most"], lines))
