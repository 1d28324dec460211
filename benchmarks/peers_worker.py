"""Times one tool, inside that tool's own environment, and prints a line of JSON for each case."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import peers_tools as run
from benchmarks.datasets import SUITES, parquet, text_file
from benchmarks.timing import best_time

INPUTS = ("polars", "parquet", "pandas", "csv")
Way = Callable[[Any, run.Checks], run.Work]


@dataclass(frozen=True)
class Tool:
    """`ways` lists, for each input that the tool takes, the ways to use it. The fastest counts.

    `counts_every_copy` marks a tool that counts all the rows with a repeated key, not just the surplus.
    """

    label: str
    package: str
    ways: dict[str, Sequence[Way]]
    requirements: tuple[str, ...] = ()
    counts_every_copy: bool = False


_POINTBLANK = [run.pointblank, partial(run.pointblank, lazy=True)]
_DATAFRAMELY = [partial(run.dataframely, engine=engine) for engine in (None, "streaming", "in-memory")]
_CUALLEE_ON_DUCKDB = partial(run.cuallee, on_duckdb=True)
_BY_HAND = [partial(run.by_hand, engine=engine) for engine in ("streaming", "in-memory")]

TOOLS = {
    "dqkit": Tool("dqkit", "dqkit", dict.fromkeys(INPUTS, (run.dqkit,))),
    "soda": Tool("Soda", "soda-core", dict.fromkeys(INPUTS, (run.soda,)), ("soda-duckdb", "soda-postgres")),
    "pointblank": Tool(
        "pointblank",
        "pointblank",
        {"polars": _POINTBLANK, "parquet": _POINTBLANK, "csv": _POINTBLANK, "pandas": [run.pointblank]},
        ("pointblank[pl]", "importlib_resources"),
        counts_every_copy=True,
    ),
    "dataframely": Tool(
        "dataframely",
        "dataframely",
        {"polars": _DATAFRAMELY, "parquet": _DATAFRAMELY, "csv": _DATAFRAMELY},
        ("dataframely",),
        counts_every_copy=True,
    ),
    # Its polars back end counts repeated keys in one way, and its other two in another.
    "cuallee": Tool(
        "cuallee on polars",
        "cuallee",
        dict.fromkeys(("polars", "parquet", "csv"), (run.cuallee,)),
        ("cuallee", "duckdb"),
        counts_every_copy=True,
    ),
    "cuallee-duckdb": Tool(
        "cuallee on DuckDB or pandas",
        "cuallee",
        {**dict.fromkeys(INPUTS, (_CUALLEE_ON_DUCKDB,)), "pandas": [_CUALLEE_ON_DUCKDB, run.cuallee]},
        ("cuallee", "duckdb"),
    ),
    "pandera": Tool(
        "pandera",
        "pandera",
        dict.fromkeys(INPUTS, (run.pandera,)),
        ("pandera[polars,pandas]",),
        counts_every_copy=True,
    ),
    "gx": Tool(
        "Great Expectations",
        "great_expectations",
        {"pandas": [run.great_expectations]},
        ("great_expectations",),
        counts_every_copy=True,
    ),
    "hand": Tool("polars by hand", "polars", dict.fromkeys(INPUTS, _BY_HAND)),
}


def _load(path: Path, kind: str) -> Any:
    if kind == "pandas":
        import pandas as pd

        return pd.read_parquet(path)
    return pl.read_parquet(path) if kind == "polars" else path


def measure(tool: Tool, suite: str, rows: int, kind: str) -> dict[str, Any]:
    """Each way has a trial, which also warms it up, and the quickest then runs again."""
    data = text_file(suite, rows) if kind == "csv" else _load(parquet(suite, rows), kind)
    answers: list[list[float]] = []

    def timed(work: run.Work, budget: float) -> float:
        return best_time(lambda: answers.append(work()), budget, at_least=1)

    works = [way(data, SUITES[suite]) for way in tool.ways[kind]]
    trials = [timed(work, budget=0.3) for work in works]
    seconds = min(*trials, timed(works[trials.index(min(trials))], budget=1.0))
    return {"seconds": seconds, "values": list(map(float, answers[-1])), "version": version(tool.package)}


if __name__ == "__main__":
    name, rows, *cases = sys.argv[1:]
    for suite, kind in (case.split(":") for case in cases):
        print(json.dumps(measure(TOOLS[name], suite, int(rows), kind)), flush=True)
