"""A whole warehouse: `dqkit run --all`, and what a year of history takes to store, open and report.

Run all with `python -m benchmarks.warehouse`, or name some of: fleet, wide, grouped. The data is made up.
A year is made by running a part of it and copying those records, in the order in which runs would come.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import chdir
from datetime import datetime, timedelta
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

import dqkit as dq
from benchmarks.timing import format_seconds, markdown_table
from dqkit import rules as r

MONITORS, DAYS, GROUPS, HOURS = 200, 365, 1_000, 8_760
END = datetime(2026, 1, 1)
Line = tuple[str, str, str]
_TIMED = """
import time, dqkit as dq, dqkit.workspace, dqkit.widgets.bench
began, cpu = time.perf_counter(), time.process_time()
ws = dq.Workspace("quality", clock=lambda: "2026-01-01 06:00Z")
{}
peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
print(time.perf_counter() - began, time.process_time() - cpu, peak)
"""


def orders(days: int, seed: int = 0) -> pl.DataFrame:
    """200 rows a day. Now and then a value is missing or out of range."""
    random, rows = np.random.default_rng(seed), days * 200
    numbers = {f"n{i}": random.normal(100, 12, rows).round(2) for i in range(8)}
    words = {f"w{i}": random.choice(["web", "app", "shop"], rows) for i in range(3)}
    ds = np.repeat([f"{END - timedelta(days - day):%Y%m%d}" for day in range(days)], 200)
    frame = pl.DataFrame({"id": range(rows), "ds": ds, **numbers, **words})
    return frame.with_columns(pl.when(pl.Series(random.random(rows) > 1e-4)).then("w0"))


def thirty_rules() -> list[Any]:
    numbers, words = [f"n{i}" for i in range(8)], [f"w{i}" for i in range(3)]
    return [
        r.row_count(expect=dq.Fluctuation(["1d", "7d"])),
        r.unique("id"),
        *(r.not_null(name) for name in ["id", *numbers, *words]),
        *(r.between(name, 50, 150) for name in numbers),
        *(r.in_set(name, ["web", "app", "shop"]) for name in words),
        *(r.mean(name, expect=dq.Fluctuation("1d")) for name in numbers[:3]),
        *(r.max(name, expect="< 200") for name in numbers[:2]),
    ]


def daily(name: str, table: str = "orders.parquet") -> dq.Monitor:
    return dq.Monitor(name, table=table, scope="ds=$[yyyymmdd-1]", timezone="UTC", rules=thirty_rules())


def fill_one_year() -> dq.Workspace:
    orders(DAYS).write_parquet("orders.parquet")
    ws = dq.Workspace("quality")
    ws.backfill(ws.save(daily("m0")), END - timedelta(DAYS - 1), END, progress=False)
    return ws


def fill_hours(hours: int) -> dq.Workspace:
    labels = np.repeat([int(f"{END - timedelta(hours=i):%Y%m%d%H}") for i in range(hours, 0, -1)], GROUPS)
    x = np.random.default_rng(0).normal(100, 2, len(labels)).round(1)
    pl.DataFrame({"h": labels, "store": np.tile(np.arange(GROUPS), hours), "x": x}).write_parquet("h.parquet")
    rule = r.mean("x", by="store", expect=dq.Fluctuation("1d", warn="30%"))
    scope, ws = "h=$[yyyymmddhh24-1/24]", dq.Workspace("quality")
    ws.save(dq.Monitor("h", table="h.parquet", every="1h", scope=scope, timezone="UTC", rules=[rule]))
    ws.backfill("h", END - timedelta(hours=hours - 1), END, progress=False)
    return ws


def fleet() -> Iterator[Line]:
    """The command, with its start, against a process that only makes the same checks one after another."""
    ws = dq.Workspace("quality")
    for n in range(MONITORS):
        orders(3, n).write_parquet(f"t{n}.parquet")
        ws.save(daily(f"m{n}", f"t{n}.parquet"))
    ws.run_all(END - timedelta(1))
    checks = (
        "import dqkit as dq; from benchmarks.warehouse import thirty_rules\n"
        "rules = [r.replace(expect='> 0') if r.expect else r for r in thirty_rules()]\n"
        f"for n in range({MONITORS}): dq.check(f't{{n}}.parquet', rules, scope='ds=20251231')"
    )
    alone = _process("-c", checks)
    whole = _process("-m", "dqkit.cli", "run", "--all", "-w", "quality", "--at", f"{END:%Y-%m-%d}")
    assert ws.count_runs() == 2 * MONITORS
    wall, cpu = (format_seconds((a - b) / MONITORS) for a, b in zip(whole, alone, strict=True))
    yield f"run --all on {MONITORS} tables, a 30-rule monitor beyond its check", f"{wall}; CPU {cpu}", "60 ms"


def wide() -> Iterator[Line]:
    from dqkit.store.encoding import short_hash

    ws, what = fill_one_year(), f"{MONITORS} monitors of 30 rules for a year"
    first = ws.monitor("m0")
    others = [ws.save(first.replace(name=f"m{n}")) for n in range(1, MONITORS)]
    with ws.database.transaction() as connection:
        sql = connection.exec_driver_sql
        sql("update dq_runs set kind = 'run', started = at")
        sql("create temporary table turns (n, name, subject)")
        sql("insert into turns values (?, ?, ?)", [(n, m.name, m.subject) for n, m in enumerate(others, 1)])
        ends = {"rows", *(rule.metric_key for rule in first.rules)}
        sql("create temporary table keys (old, new)")
        pairs = [(short_hash(first.subject + e), short_hash(m.subject + e)) for m in others for e in ends]
        sql("insert into keys values (?, ?)", pairs)
        run, slot = f"+ n * {DAYS}", "+ n * 30"
        moved = {"id": f"id {run}", "run_id": "lower(hex(randomblob(6)))", "monitor": "name"}
        _copy(sql, "dq_runs", moved | {"layout": f"layout {slot}"}, "turns order by period, n")
        _copy(sql, "dq_logs", {"run": f"run {run}"}, "turns order by n, run")
        moved = {"id": f"id {slot}", "layout": f"layout {slot}", "series": "subject || substr(series, 17)"}
        _copy(sql, "dq_slots", moved, "turns")
        _copy(sql, "dq_results", {"slot": f"slot {slot}", "run": f"run {run}"}, "turns order by run, n")
        _copy(sql, "dq_points", {"series_id": "new"}, "keys where old = series_id order by period")
    assert ws.history("m7").to_polars().height == DAYS * 30
    yield from _year(what, "211 MB")


def grouped() -> Iterator[Line]:
    ws, what = fill_hours(24 + 56), f"An hourly rule over {GROUPS:,} groups for a year"
    with ws.database.transaction() as connection:
        sql = connection.exec_driver_sql
        sql("create temporary table turns (n)")
        sql("insert into turns values (?)", [(n,) for n in range(1, (HOURS - 80) // 56 + 1)])
        # The first day has no baselines, so the 56 hours after it are copied.
        back, since = "(24 + n * 56)", int((END - timedelta(hours=55) - datetime(1970, 1, 1)).total_seconds())
        moved = {"id": f"id - {back}", "run": f"run - {back}", "run_id": "lower(hex(randomblob(6)))"}
        moved |= {"period": f"period - {back} * 3600", "at": f"at - {back} * 3600000000"}
        for table in ("dq_results", "dq_groups", "dq_logs"):
            _copy(sql, table, moved, "turns where run > 24 order by n desc, run")
        for table in ("dq_runs", "dq_points", "dq_long_points"):
            _copy(sql, table, moved, f"turns where period >= {since} order by n desc, period")
    assert len(ws.history("h").periods) == HOURS
    yield from _year(what, "400 MB")


def _copy(sql: Any, table: str, moved: Mapping[str, str], rest: str) -> None:
    listed = ", ".join(moved.get(row[1], f'"{row[1]}"') for row in sql(f"pragma table_info({table})"))
    sql(f"insert into {table} select {listed} from {table}, {rest}")


def _year(what: str, most: str) -> Iterator[Line]:
    yield f"{what}: history", f"{os.path.getsize('quality/history.sqlite') / 1e6:,.0f} MB", most
    yield "…the workbench", "; ".join(_timed("dq.workbench(ws)")), "2 s; 500 MB"
    yield "…its Runs screen alone", "; ".join(_timed("dqkit.widgets.RunsScreen(ws)")), "2 s; 500 MB"
    took, _ = _timed('ws.to_html("report.html")')
    yield "…the HTML report", f"{took}; {os.path.getsize('report.html') / 1e6:.1f} MB", "5 s; 10 MB"


def _timed(code: str) -> tuple[str, str]:
    """In a new process, after its imports."""
    wall, cpu, peak = map(float, subprocess.check_output([sys.executable, "-c", _TIMED.format(code)]).split())
    return f"{format_seconds(wall)}; CPU {format_seconds(cpu)}", f"{peak * 1024 / 1e6:,.0f} MB"


def _process(*arguments: str) -> tuple[float, float]:
    """Its seconds, and its CPU's."""
    began, before = perf_counter(), os.times()
    root = {"PYTHONPATH": str(Path(__file__).parents[1])}
    ended = subprocess.run([sys.executable, *arguments], capture_output=True, env=os.environ | root)
    assert ended.returncode < 2, ended
    return perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])


if __name__ == "__main__":
    parts, lines = {part.__name__: part for part in (fleet, wide, grouped)}, list[Line]()
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            lines += parts[name]()
    print(markdown_table(["Work", "Measured", "At most"], lines))
