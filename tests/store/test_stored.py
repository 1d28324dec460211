"""Workspaces that earlier versions wrote, from made-up data. Never regenerated, they must always open."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import dqkit as dq
from dqkit.store.tables import metadata
from tests.monitors.tables import baselines


@pytest.fixture(
    params=sorted((Path(__file__).parents[1] / "monitors/stored").iterdir()), ids=lambda folder: folder.name
)
def stored(request):
    shutil.copytree(request.param, "project")
    with closing(sqlite3.connect("project/quality/history.sqlite")) as connection:
        connection.executescript(Path("project/history.sql").read_text())
    return dq.Workspace("project/quality", create=False, clock=lambda: "2026-03-05 05:00Z")


def test_every_definition_and_table_reads(stored):
    kinds = [dq.Monitor, dq.SqlTemplate, dq.Pipeline, dq.Baseline, dq.Contact, dq.ShiftSchedule]
    assert [len(stored.load_all(kind)) for kind in kinds] == [1] * 6
    assert [change.action for change in stored.changes(dq.Monitor, "orders")] == ["created"]
    with stored.database.reading() as connection:
        rows = {
            name: len(connection.execute(table.select()).all()) for name, table in metadata.tables.items()
        }
    assert (rows["dq_runs"], rows["dq_results"]) == (4, 16)
    assert stored.outbox().height and stored.events().height


def test_its_runs_and_problem_rows_read(stored):
    assert stored.runs()["kind"].to_list() == ["run", "test", "run", "backfill"]
    blocked = stored.report(stored.runs(blocked=True)["run_id"][0])
    assert [result.value for result in blocked] == [3, 1, 0, 0, 0]
    assert blocked[2].groups.select("shop", "value", "status").rows() == [
        ("b", 0, "critical"),
        ("a", 24, "passed"),
    ]
    assert "Kept 1 row" in blocked.log
    assert stored.problem_rows(blocked.run_id)["amount"].to_list() == [-1]
    assert stored.history("orders", "row count").to_polars()["value"].to_list() == [2, 2, 3]


def test_its_history_and_marks_still_give_the_baselines(stored):
    run = stored.run("orders")
    assert baselines(run[0]) == [2, 2]
    assert run[2].groups["expected"].to_list() == [11, 21]
    assert run.counts == {"passed": 5}
