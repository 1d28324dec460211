"""Putting a year of a table under watch, beside one check of it: `python -m benchmarks.automatic [ROWS]`."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import dqkit as dq
from benchmarks import datasets
from benchmarks.timing import CACHE, best_time, format_seconds, markdown_table


def year_of(name: str, rows: int) -> Path:
    """In time order. The flights' copies would repeat each day's rows, so they get a time of their own."""
    path = CACHE / f"{name}-{rows}-year.parquet"
    if not path.exists():
        frame = pl.read_parquet(datasets.parquet(name, rows))
        if name == "flights":
            seconds = np.random.default_rng(0).integers(0, 86_400, rows)
            frame = frame.with_columns(
                time_hour=pl.datetime("year", "month", "day") + pl.duration(seconds=pl.Series(seconds))
            )
        frame.sort("time_hour" if name == "flights" else "ordered_at").write_parquet(path)
    return path


def watch(path: Path, then_run: bool = False) -> float:
    with TemporaryDirectory() as folder:
        ws = dq.Workspace(folder)
        made = ws.auto_monitor(path, timezone="UTC", progress=False)
        last: datetime = made.history.periods[-1]
        return best_time(partial(ws.run, made.name, at=last)) if then_run else 0


def main(rows: int = 10_000_000) -> None:
    lines = []
    for name in ("flights", "orders"):
        path = year_of(name, rows)
        check = best_time(partial(dq.check, path, datasets.rules(datasets.SUITES[name])), budget=3)
        whole = best_time(partial(watch, path), at_least=1)
        table = f"{name}, {rows:,} x {len(pl.read_parquet_schema(path))}"
        times = map(format_seconds, (check, whole, watch(path, then_run=True)))
        lines.append([table, *times, f"{whole / check:.1f}x"])
    print(markdown_table(["Table", "Check", "auto_monitor", "A daily run", "auto_monitor / check"], lines))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
