import os
import shutil
from pathlib import Path

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.store.tables import metadata
from tests.monitors.tables import baselines, watch


def sizes(ws):
    return {name: len(ws.database.rows(table.select())) for name, table in metadata.tables.items()}


def year(ws, name="m", rules=None):
    days = pl.date_range(pl.date(2026, 1, 1), pl.date(2026, 3, 1), eager=True)
    pl.DataFrame({"day": days}).join(pl.DataFrame({"shop": range(40)}), how="cross").write_parquet(
        "t.parquet"
    )
    rules = rules or [r.row_count(expect=dq.Fluctuation("7d")), r.row_count(by="shop", expect="> 0")]
    ws.save(dq.Monitor(name, table="t.parquet", scope="day=$[yyyy-mm-dd]", timezone="UTC", rules=rules))
    ws.backfill(name, "2026-01-01", "2026-02-28", progress=False)
    ws.clock = lambda: "2026-03-01 06:00Z"


def test_old_runs_go_and_the_next_verdict_is_the_same(either_ws):
    year(ws := either_ws)
    before, expected = sizes(ws), ws.test_run("m").results
    assert ws.prune("3d", dry_run=True).rows() == [("m", 56)] and ws.count_runs() == 60
    assert ws.prune("3d").rows() == [("m", 56)]
    after = sizes(ws)
    assert [after[f"dq_{name}"] for name in ("runs", "results", "logs", "groups")] == [4, 8, 4, 4]
    assert all(after[name] < before[name] for name in ("dq_points", "dq_long_points"))
    run = ws.run("m")
    assert run.results == expected and baselines(run[0]) == [40]
    assert ws.report(ws.runs()["run_id"][-1])[1].groups.height == 40


def test_an_outage_does_not_become_the_baseline(ws):
    run = watch(ws, r.row_count(expect=dq.Fluctuation("previous")))
    assert [run(day, 100 if day < 3 else 5).status for day in range(1, 21)][-1] == "critical"
    ws.clock = lambda: "2026-03-21"
    ws.prune("1d")
    assert run(21, 5).status == "critical"


def test_a_deleted_monitor_leaves_nothing_and_others_are_untouched(ws):
    year(ws, "kept")
    before = sizes(ws)
    year(ws, "gone", [r.between("shop", 0, 5, retain=True), r.max("shop", by="shop", expect="< 99")])
    ws.delete(dq.Monitor, "gone")
    size = os.path.getsize("quality/history.sqlite")
    assert ws.prune("2026-03-01", "g*").rows() == [("gone", 59)]
    assert {name for name, count in sizes(ws).items() if count != before[name]} <= {
        "dq_slots", "dq_rules", "dq_changes", "dq_incidents", "dq_failures",
    }  # fmt: skip
    assert not list(Path("quality").rglob("*.parquet")) and os.path.getsize("quality/history.sqlite") < size


def test_the_latest_period_stays_and_a_slip_deletes_nothing(ws):
    watch(ws, r.row_count(expect="> 0"))(1, 1)
    assert ws.prune("1d").rows() == [("m", 0)]
    shutil.copy("quality/monitors/m.yaml", "quality/monitors/copy.yaml")
    for given, said in [
        (["2999-01-01"], "future"),
        (["1d", "n"], "No monitor matches"),
        (["1d"], "copy.yaml"),
    ]:
        with pytest.raises(dq.DefinitionError, match=said):
            ws.prune(*given)
    assert ws.count_runs() == 1
