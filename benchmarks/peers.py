"""dqkit beside Soda, pointblank, dataframely, cuallee, pandera and Great Expectations, in one run.

Each peer gets an environment of its own under benchmarks/.cache, with its telemetry off. Tools take turns,
start from data that is already loaded (or from the Parquet or CSV file), and are timed warm. Every count and
mean must agree with plain polars, or the run fails.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, mean
from typing import NamedTuple

import polars as pl

from benchmarks.datasets import SUITES, parquet
from benchmarks.peers_tools import by_hand
from benchmarks.peers_worker import INPUTS, TOOLS, Tool
from benchmarks.timing import CACHE, format_seconds, markdown_table

PEERS = [name for name, tool in TOOLS.items() if tool.requirements]
NO_TELEMETRY = {
    "CUALLEE_CLOUD_TOKEN": "",
    "SODA_CORE_TELEMETRY_ENABLED": "false",
    "GX_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
}
_SMALL, _LARGE = 10_000, 1_000_000
_TURNS = 3


class Case(NamedTuple):
    rows: int
    suite: str
    input: str


Times = dict[Case, dict[str, float]]


def python_for(name: str) -> str:
    if name not in PEERS:
        return sys.executable
    return environment(name, [*TOOLS[name].requirements, f"polars=={pl.__version__}"])


def environment(name: str, requirements: list[str]) -> str:
    """The Python of an environment that holds these packages."""
    home = CACHE / "venvs" / name
    python = str(home / ("Scripts" if os.name == "nt" else "bin") / "python")
    if not (home / "ready").exists():
        print(f"Installing {name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        installer = (
            ["uv", "pip", "install", "-p", python] if shutil.which("uv") else [python, "-m", "pip", "install"]
        )
        subprocess.run([*installer, "-q", *requirements, "pandas", "pyarrow"], check=True)
        (home / "ready").touch()
    return python


def expected(suite: str, rows: int) -> dict[bool, list[float]]:
    """Plain polars' answers, by whether every copy of a repeated key is counted."""
    path, checks = parquet(suite, rows), SUITES[suite]
    surplus = by_hand(path, checks)()
    copies = [
        pl.read_parquet(path, columns=[column]).is_duplicated().sum() if kind == "unique" else value
        for (kind, column, _), value in zip(checks, surplus, strict=True)
    ]
    return {False: surplus, True: copies}


def disagreements(tool: Tool, case: Case, found: list[float], wanted: list[float]) -> list[str]:
    return [
        f"{tool.label} on {case}: {check.kind} of {check.column} is {value}, not {right}"
        for check, value, right in zip(SUITES[case.suite], found, wanted, strict=True)
        if not math.isclose(value, right, rel_tol=1e-9 if check.kind == "mean" else 0)
    ]


def run(sizes: list[int], inputs: list[str], names: list[str]) -> tuple[Times, dict[str, str], list[str]]:
    pythons = {name: python_for(name) for name in names}
    times: Times = {Case(rows, suite, kind): {} for rows in sizes for kind in inputs for suite in SUITES}
    versions, faults = {}, []
    for rows in sizes:
        answers = {suite: expected(suite, rows) for suite in SUITES}
        # The machine's speed drifts from minute to minute, so short cases get several turns.
        for name, python in [*pythons.items()] * (_TURNS if rows <= _LARGE else 1):
            tool = TOOLS[name]
            print(f"{rows:,} rows: {tool.label}", file=sys.stderr)
            cases = [case for case in times if case.rows == rows and case.input in tool.ways]
            worker = subprocess.run(
                [
                    python,
                    "-m",
                    "benchmarks.peers_worker",
                    name,
                    str(rows),
                    *(f"{c.suite}:{c.input}" for c in cases),
                ],
                cwd=Path(__file__).parent.parent,
                env=os.environ | NO_TELEMETRY,
                capture_output=True,
                text=True,
            )
            if worker.returncode:
                faults.append(f"{tool.label} failed at {rows:,} rows:\n{worker.stderr[-2_000:]}")
            lines = [line for line in worker.stdout.splitlines() if line.startswith('{"seconds"')]
            for case, result in zip(cases, map(json.loads, lines), strict=False):
                times[case][name] = min(result["seconds"], times[case].get(name, math.inf))
                versions[tool.label] = result["version"]
                faults += disagreements(
                    tool, case, result["values"], answers[case.suite][tool.counts_every_copy]
                )
    return times, versions, faults


def lead(row: dict[str, float], over: list[str]) -> float | None:
    """How many times as fast dqkit is as the fastest of the tools `over`."""
    others = [row[name] for name in over if name in row]
    return min(others) / row["dqkit"] if others and "dqkit" in row else None


def table(times: Times, names: list[str]) -> str:
    header = ["Rows", "Suite", "Input", *(TOOLS[name].label for name in names), "Lead over the fastest peer"]
    rows = [
        [
            f"{case.rows:,}",
            case.suite,
            case.input,
            *(format_seconds(row[name]) if name in row else "" for name in names),
            f"{ratio:.1f}x" if (ratio := lead(row, PEERS)) else "",
        ]
        for case, row in times.items()
    ]
    return markdown_table(header, rows)


def summary(times: Times) -> list[str]:
    large = {case: row for case, row in times.items() if case.rows >= _LARGE and case.input != "csv"}
    small = {case: row for case, row in times.items() if case.rows == _SMALL and case.input != "csv"}
    groups = {
        **{
            f"At {rows:,} rows, polars, Parquet and pandas": [r for c, r in large.items() if c.rows == rows]
            for rows in sorted({case.rows for case in large})
        },
        **{
            f"At {rows:,} rows, CSV": [r for c, r in times.items() if c.rows == rows and c.input == "csv"]
            for rows in sorted({case.rows for case in times if case.rows >= _LARGE})
        },
        "At 10,000 rows": list(small.values()),
    }
    lines = [
        f"{title}: {geometric_mean(leads):.2f}x the fastest peer as a geometric mean, "
        f"{min(leads):.2f}x at worst."
        for title, rows in groups.items()
        if (leads := [ratio for row in rows if (ratio := lead(row, PEERS))])
    ]
    if leads := [ratio for row in large.values() if (ratio := lead(row, ["gx"]))]:
        lines.append(
            f"From 1 million rows, pandas: {mean(leads):.1f}x Great Expectations on average "
            f"({geometric_mean(leads):.1f}x as a geometric mean)."
        )
    row = small.get(Case(_SMALL, "flights", "polars"), {})
    if {"dqkit", "hand"} <= row.keys():
        lines.append(
            f"At 10,000 rows, 30 rules take {format_seconds(row['dqkit'])}; twice one hand-written "
            f"polars select plus 2 ms is {format_seconds(2 * row['hand'] + 0.002)}."
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[_SMALL, _LARGE, 10 * _LARGE])
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    options = parser.parse_args()
    times, versions, faults = run(options.rows, options.inputs, options.tools)
    print(table(times, options.tools), "", *(f"- {line}" for line in summary(times)), sep="\n")
    print(
        f"- {os.cpu_count()} cores; {', '.join(f'{label} {number}' for label, number in versions.items())}."
    )
    if faults:
        sys.exit("\n".join(faults))
    print("- All counts and means agree.")


if __name__ == "__main__":
    main()
