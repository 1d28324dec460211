"""released/ is made-up history that version 0.1.0 wrote, once to SQLite and once to PostgreSQL.

`orders` ran on 1, 2 and 3 March 2026. On the 2nd its second rule's table gained a timeout, which at that
version began another series. `by-hand` was never saved or run, only backfilled.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

import dqkit as dq
from dqkit.core.secrets import expand
from dqkit.store import migrations
from dqkit.store.tables import metadata
from tests.monitors.tables import baselines

RELEASED = Path(__file__).with_name("released")
KILLED = """
import os, signal, sys, sqlalchemy as sa, dqkit as dq
from dqkit.store.migrations import STEPS, latest_version

def reshape_and_die(connection, folder):
    connection.exec_driver_sql("alter table dq_runs rename column monitor to halfway")
    connection.exec_driver_sql("create table dq_halfway (x text)")
    # More than SQLite's cache holds, so that the file itself is half written.
    connection.execute(sa.text("insert into dq_halfway values (:x)"), [{"x": "x" * 100_000}] * 50)
    os.kill(os.getpid(), signal.SIGKILL)

STEPS[latest_version() + 1] = reshape_and_die
dq.Workspace("quality")
"""


def fill(file, script):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript((RELEASED / script).read_text())


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request):
    """The released workspace, not yet opened, and a way into its history that does not migrate it."""
    shutil.copytree(RELEASED / "quality", "quality")
    fill("prod.sqlite", "data.sql")
    if request.param == "sqlite":
        fill("quality/history.sqlite", "sqlite.sql")
        return sa.create_engine("sqlite:///quality/history.sqlite", poolclass=sa.NullPool)
    url = request.getfixturevalue("history_url")
    Path("quality/workspace.yaml").write_text(f"version: 1\nhistory: {url}\n")
    import psycopg

    with psycopg.connect(expand(url)) as connection:
        connection.execute((RELEASED / "postgresql.sql").read_text())
    return sa.create_engine(expand(url).replace("postgresql", "postgresql+psycopg", 1), poolclass=sa.NullPool)


def contents(engine):
    found = sa.MetaData()
    found.reflect(engine)
    with engine.connect() as connection:
        return {name: connection.execute(table.select()).all() for name, table in found.tables.items()}


def opened():
    return dq.Workspace("quality", create=False, clock=lambda: "2026-03-04 05:00Z")


def values(ws, monitor, rule):
    return ws.history(monitor, rule).to_polars()["value"].to_list()


def test_released_history_opens_whole_and_gives_the_baselines(engine):
    before, ws = contents(engine), opened()
    lost = {name: len(rows) - len(contents(engine)[name]) for name, rows in before.items()}
    assert {name: count for name, count in lost.items() if count} == {"dq_points": 1}  # 2 March was in both.
    assert [[result.value for result in ws.report(each)] for each in ws.runs("orders")["run_id"]] == [
        [3, 1, 0, 1]
    ] * 4
    assert (values(ws, "orders", 0), values(ws, "by-hand", 0)) == ([3, 3, 3], [1, 1, 1])
    assert ws.history("orders", 1).to_polars()["incident"].to_list() == [True, False, False]
    assert (ws.outbox().height, ws.events().height, ws.task_runs("nightly").height) == (5, 1, 3)
    assert [change.action for change in ws.changes(dq.Monitor, "orders")] == ["created", "changed"]
    assert baselines(ws.run("orders")[0]) == [3]


def test_migrating_gives_the_tables_of_a_new_database(engine):
    opened()
    found = sa.inspect(engine)
    for name, table in metadata.tables.items():
        columns = {(each["name"], each["nullable"]) for each in found.get_columns(name)}
        assert columns == {(each.name, each.nullable) for each in table.c}
        assert {each.name for each in table.indexes} <= {each["name"] for each in found.get_indexes(name)}


@pytest.mark.skipif(os.name != "posix", reason="It sends SIGKILL.")
def test_a_migration_that_is_killed_changes_nothing_and_runs_again(engine):
    before = contents(engine)
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert contents(engine) == before
    assert values(opened(), "orders", 1) == [1, 1, 1]


def test_a_step_runs_once_however_many_open_the_workspace_together(engine, monkeypatch):
    calls = []
    monkeypatch.setitem(migrations.STEPS, migrations.latest_version() + 1, lambda *given: calls.append(given))
    with ThreadPoolExecutor(4) as pool:
        assert [ws.count_runs() for ws in pool.map(lambda _: opened(), range(4))] == [7] * 4
    assert len(calls) == 1


def test_a_monitor_whose_file_is_broken_meanwhile_keeps_its_history(engine):
    text = (path := Path("quality/monitors/orders.yaml")).read_text()
    path.write_text("<<<<<<< HEAD\n")
    ws = opened()
    path.write_text(text)
    assert values(ws, "orders", 0) == [3, 3, 3]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes.")
@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o664, 0o660)])
def test_those_who_could_only_read_the_history_no_longer_can(before, after):
    shutil.copytree(RELEASED / "quality", "quality")
    fill(file := "quality/history.sqlite", "sqlite.sql")
    os.chmod(file, before)
    opened()
    assert os.stat(file).st_mode & 0o777 == after
