import os
import stat
from pathlib import Path

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.monitors.tables import baselines, watch

RULE = r.row_count(expect=dq.Fluctuation("1d"))


def test_history_goes_along_to_postgresql(ws, history_url):
    then = watch(ws, RULE, r.max("id", by="id", expect="< 5"))(1, 50)
    ws.mark_incident("m", "2026-02-01")
    moved = dq.Workspace("quality", history_url)
    assert (
        moved.database.is_shared and moved.runs().equals(ws_runs := moved.runs("m")) and ws_runs.height == 1
    )
    assert moved.report(ws_runs["run_id"][0])[0] == then and len(moved.marks("m")) == 1
    assert baselines(
        dq.Workspace("quality").run("m", "2026-03-02", data=pl.DataFrame({"id": range(50)}))[0]
    ) == [50]
    assert [path.name for path in Path("quality").glob("history*")] == ["history.sqlite.moved"]


def test_two_histories_are_never_mixed_or_dropped_in_silence(ws, history_url, caplog):
    watch(ws, RULE)(1, 5)
    watch(dq.Workspace("other", history_url), RULE)(2, 7)
    with pytest.raises(dq.DefinitionError, match="already has runs"):
        ws.configure(history=history_url)
    assert not dq.Workspace("quality").database.is_shared
    os.replace("other/workspace.yaml", "quality/workspace.yaml")
    assert dq.Workspace("quality").runs()["period"].dt.day().to_list() == [2]
    assert "history.sqlite cannot be moved" in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes.")
def test_only_the_owner_can_read_values(ws):
    watch(ws, r.between("id", 0, 0, retain=True))(1, 3)
    files = [Path("quality/history.sqlite"), *Path("quality").rglob("*.parquet")]
    assert [stat.S_IMODE(path.stat().st_mode) for path in files] == [0o600, 0o600]
