"""Nothing that finished is lost: not to other processes, a kill or a full disk."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.monitoring.problem_rows import expire_problem_rows
from tests.monitors.tables import baselines, rows, watch

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="The workers fork.")
RULES = [r.row_count(expect=dq.Fluctuation("previous")), r.between("id", 1, 9, retain=True), r.max("id")]


def start(job, ws):
    rows(3).write_parquet("t.parquet")
    watch(ws, *RULES, table="t.parquet")
    command = [sys.executable, Path(__file__).with_name("workers.py"), job, "quality"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def ended(process):
    """The runs that finished, and what was said of errors."""
    finished, said = process.communicate(timeout=300)
    assert process.returncode == 0, said
    return finished.split(), said


def assert_whole(finished):
    """A workspace opened afresh has these runs, no half of any other, and goes on working."""
    ws = dq.Workspace("quality", create=False)
    stored = ws.runs("m")["run_id"].to_list()
    assert set(finished) <= set(stored)
    assert {tuple(result.value for result in ws.report(each)) for each in stored} == {(3, 1, 2)}
    assert ws.history("m").to_polars().height == 3 * len(stored)
    assert ws.problem_rows(finished[-1]).height == 1
    assert baselines(ws.run("m", "2030-01-01")[0]) == [3]
    return ws


def test_eight_processes_run_while_a_notebook_holds_the_workspace_open(either_ws):
    either_ws.save(dq.Monitor("notes", description="+"))
    process = start("together", either_ws)
    while True:
        either_ws.mark_incident("m", "2020-01-01")
        assert either_ws.history("m").to_polars().height <= 3 * either_ws.count_runs()
        try:
            process.wait(0.2)
            break
        except subprocess.TimeoutExpired:
            continue
    finished, _ = ended(process)
    assert len(set(finished)) == either_ws.count_runs() == 40
    assert assert_whole(finished).monitor("notes").description == "+" * 41


def test_threads_share_one_workspace(ws):
    run = watch(ws, *RULES)
    with ThreadPoolExecutor(4) as pool:
        assert [result.value for result in pool.map(run, range(1, 9), range(1, 9))] == list(range(1, 9))
    assert ws.count_runs() == 8


def test_a_process_killed_at_any_step_loses_no_finished_run(ws):
    finished, _ = ended(start("killed", ws))
    steps = int(assert_whole(finished).monitor("m").description.split()[-1])
    assert steps > 12 and len(finished) > 1
    later = dq.Workspace("quality", clock=lambda: "2999-01-01")
    expire_problem_rows(later)
    assert list(Path("quality/problem_rows").iterdir()) == []


def test_a_full_disk_is_an_error_that_loses_nothing(ws):
    finished, said = ended(start("full", ws))
    assert "history.sqlite cannot be used" in said and "m.yaml cannot be written" in said
    assert ws.count_runs() == len(finished) > 0
    assert assert_whole(finished).monitor("m").description is None
