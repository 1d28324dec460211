"""`dq.compare` beside datacompy's polars back end, and `dq.drift` beside Evidently's drift preset.

The peers run in an environment of their own under benchmarks/.cache, with telemetry off. Each tool starts
from loaded frames and is timed warm. The counts, and the drifted columns, must be equal, or the run fails.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import polars as pl

from benchmarks.timing import best_time, format_seconds, markdown_table

Work = Callable[[], Any]


def dqkit_compare(old: pl.DataFrame, new: pl.DataFrame) -> Work:
    import dqkit as dq

    return lambda: dq.compare(old, new, on="order_id", tolerance={"amount": 1e-3}).counts


def datacompy(old: pl.DataFrame, new: pl.DataFrame) -> Work:
    from datacompy import PolarsCompare

    def work() -> dict[str, int]:
        found = PolarsCompare(old, new, "order_id", abs_tol={"amount": 1e-3})
        same = found.count_matching_rows()
        alone = {"added": found.df2_unq_rows.height, "removed": found.df1_unq_rows.height}
        return alone | {"changed": found.intersect_rows.height - same, "same": same}

    return work


def dqkit_drift(reference: pl.DataFrame, current: pl.DataFrame) -> Work:
    import dqkit as dq

    frames = current.to_pandas(), reference.to_pandas()
    return lambda: sorted(dq.drift(*frames).drifted)


def evidently(reference: pl.DataFrame, current: pl.DataFrame) -> Work:
    from evidently import Report
    from evidently.presets import DataDriftPreset

    frames = current.to_pandas(), reference.to_pandas()

    def work() -> list[str]:
        metrics = Report([DataDriftPreset()]).run(*frames).dict()["metrics"]
        columns = [(each["config"], each["value"]) for each in metrics if "column" in each["config"]]
        return sorted(config["column"] for config, distance in columns if distance >= config["threshold"])

    return work


def changed_orders(rows: int, shuffled: bool) -> list[pl.DataFrame]:
    """Made-up orders, of which 1% are removed, 1% added and 2% changed."""
    from benchmarks.datasets import parquet

    whole, some = pl.read_parquet(parquet("orders", rows + rows // 100)), rows // 100
    # Each tool pairs the rows of a duplicated key in a way of its own.
    whole = whole.with_columns(order_id=pl.Series(np.random.default_rng(1).permutation(whole.height)))
    place = pl.int_range(pl.len())
    new = whole[some:].with_columns(
        amount=pl.col("amount") + (place % 100 == 1) + 1e-4 * (place % 100 == 2),
        status=pl.when(place % 100 == 3).then(pl.lit("lost")).otherwise("status"),
    )
    return [whole[:rows], new.sample(fraction=1, shuffle=True, seed=1) if shuffled else new]


def drifted_flights(rows: int) -> list[pl.DataFrame]:
    """Two random halves of the flights, in one of which two columns are changed."""
    from benchmarks.datasets import parquet

    flights = pl.read_parquet(parquet("flights", 2 * rows)).drop("id", "time_hour", strict=False)
    flights = flights[np.random.default_rng(1).permutation(flights.height)]
    origin = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("JFK")).otherwise("origin")
    return [flights[:rows], flights[rows:].with_columns(pl.col("air_time") + 45, origin=origin)]


def timed(python: str, tool: Callable[..., Work], folder: str) -> tuple[Any, float, float]:
    command = [python, "-m", "benchmarks.comparing", "--worker", tool.__name__, folder]
    said = subprocess.check_output(command, env=os.environ | {"DO_NOT_TRACK": "1"}, text=True)
    return tuple(json.loads(said.splitlines()[-1]))


def work_as(tool: str, folder: str) -> None:
    work = globals()[tool](*(pl.read_parquet(Path(folder) / f"{side}.parquet") for side in "ab"))
    answer, started = work(), process_time()
    work()
    print(json.dumps([answer, process_time() - started, best_time(work, at_least=2)]))


def main(scale: float) -> None:
    from benchmarks.peers import environment

    peers, lines = environment("comparing", ["datacompy", "evidently"]), []
    many, fewer = int(3_000_000 * scale), int(500_000 * scale)
    cases = [
        ("compare, in the same order", lambda: changed_orders(many, False), dqkit_compare, datacompy),
        ("compare, shuffled", lambda: changed_orders(many, True), dqkit_compare, datacompy),
        ("drift", lambda: drifted_flights(fewer), dqkit_drift, evidently),
    ]
    for name, make, ours, peer in cases:
        with TemporaryDirectory() as folder:
            for side, frame in zip("ab", make(), strict=True):
                frame.write_parquet(Path(folder) / f"{side}.parquet")
            (answer, cpu, seconds), (theirs, their_cpu, their_seconds) = (
                timed(sys.executable, ours, folder),
                timed(peers, peer, folder),
            )
        assert answer == theirs, f"{name}: dqkit found {answer}, and {peer.__name__} {theirs}"
        times = [format_seconds(seconds), format_seconds(their_seconds)]
        ratios = [f"{their_seconds / seconds:.1f}x", f"{their_cpu / cpu:.1f}x"]
        lines.append([name, f"{frame.height:,} × {frame.width}", peer.__name__, *times, *ratios])
    print(markdown_table(["Job", "Table", "Peer", "dqkit", "The peer", "As fast", "By CPU time"], lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="A share of the usual rows.")
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    work_as(*asked.worker) if asked.worker else main(asked.scale)
