import csv
import stat
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.engine.scoped_table import ScopedTable
from dqkit.monitoring.problem_rows import expire_problem_rows, problem_row_counts
from tests.monitors.tables import watch

TABLE = pl.DataFrame({"row": range(5), "id": [1, 1, 2, None, None], "x": [5, -1, -2, 5, 5]})
NEGATIVE = r.between("x", 0, None, retain=True)


def kept_files():
    return sorted(Path("quality/problem_rows").rglob("*.parquet"))


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        (NEGATIVE, [1, 2]),
        (NEGATIVE.replace(where="id = 2", severity="weak"), [2]),
        (r.null_rate("id", expect="< 1%"), [3, 4]),
        (r.unique("id"), [0, 1]),
        (r.duplicate_rate("id", expect="< 1%"), [0, 1]),
        (r.distinct_count("id", expect="> 4"), [0, 1]),
        (r.sql_rows("select * from ${tableName} where x = -1"), [1]),
        (r.sql("select 1", expect="= 0", rows="select row from ${tableName} where x < 0"), [1, 2]),
    ],
)
def test_each_kind_keeps_its_rows(ws, rule, kept):
    watch(ws, rule.replace(retain=True))
    found = ws.problem_rows(ws.run("m", data=TABLE).run_id)
    assert sorted(found["row"]) == kept
    assert found["broken_rules"].to_list() == [[rule.label]] * len(kept)


def test_nothing_is_kept_unasked_or_for_a_pass(ws):
    watch(
        ws, NEGATIVE.replace(retain=False), NEGATIVE.replace(expect="< 3"), r.not_null("absent", retain=True)
    )
    with pytest.raises(dq.DqError, match="retain=True"):
        ws.problem_rows(ws.run("m", data=TABLE))
    assert kept_files() == []


def test_rows_lie_in_dataworks_layout_for_their_owner_alone(either_ws):
    TABLE.write_parquet("orders.parquet")
    watch(either_ws, r.row_count(), NEGATIVE, r.not_null("id", retain=True), table="orders.parquet")
    run = either_ws.run("m", "2026-03-02 06:00")
    folder = f"orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260302/dqc_task_id={run.run_id}"
    assert kept_files() == [Path(f"quality/problem_rows/{folder}/rule-{n}.parquet") for n in (1, 2)]
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (kept_files()[0], *kept_files()[0].parents[:4])]
    assert modes == [0o600, *[0o700] * 4]
    assert problem_row_counts(either_ws, run) == {1: 2, 2: 2}
    assert either_ws.problem_rows(run, offset=1, limit=2)["row"].to_list() == [2, 3]
    assert either_ws.problem_rows(run, "id is not null")["row"].to_list() == [3, 4]
    assert "Collecting the problem rows of x is at least 0:\n" in run.log
    with pytest.raises(dq.DefinitionError, match="no rows for 'row count'"):
        either_ws.problem_rows(run, "row count")


def test_expiry_deletes_only_what_dqkit_wrote():
    now = datetime(2026, 3, 1, tzinfo=UTC)
    ws = dq.Workspace("quality", clock=lambda: now)
    watch(ws, NEGATIVE)
    first, second = ws.run("m", data=TABLE), ws.run("m", "2026-02-01", data=TABLE)
    (notes := kept_files()[0].with_name("mine.parquet")).write_text("mine")
    now += timedelta(days=15, seconds=-1)
    assert (expire_problem_rows(ws), ws.problem_rows(second).height) == (0, 2)
    now += timedelta(seconds=1)
    assert problem_row_counts(ws, first) == {}
    ws.run("m", data=TABLE.head(1))
    assert kept_files() == [notes]
    assert not Path("quality/problem_rows/m_dirtydata_dw_system_dqc/dqc_task_run_dt=20260301").exists()


def test_a_teammates_run_leaves_the_expiry_to_the_folder_that_has_the_rows(history_url):
    watch(dq.Workspace("quality", history_url, clock=lambda: "2026-03-01"), NEGATIVE)(1, TABLE)
    for folder, expired in {"teammate": 0, "quality": 1}.items():
        assert expire_problem_rows(dq.Workspace(folder, history_url, clock=lambda: "2026-04-01")) == expired
    assert kept_files() == []


def test_a_failure_to_collect_is_logged_and_changes_no_verdict(ws, monkeypatch):
    watch(ws, r.sql("select 1", expect="= 0", rows="select absent from ${tableName}", retain=True))
    run = ws.run("m", data=TABLE)
    assert (run.status, "could not be kept" in run.log, kept_files()) == ("critical", True, [])

    def cut_short(*asked):
        yield TABLE
        raise dq.SourceError("The connection was lost.")

    monkeypatch.setattr(ScopedTable, "problem_rows", cut_short)
    assert "could not be kept: The connection was lost." in ws.run("m", data=TABLE).log
    assert kept_files() == []


def test_an_export_is_safe_to_open_in_a_spreadsheet(ws):
    cells = ["=1+1", " @SUM(A1)", "-2+3", "-5", "\tx", "金额"]
    table = pl.DataFrame({"=a": cells, "n": -1, "*": [[1, 2]] * 6, "b": b"=", "broken_rules": "mine"})
    watch(ws, r.between("n", 0, 1, name="+rule", retain=True))
    run = ws.run("m", data=table)
    with ws.export_problem_rows(run, "bad.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=a", "n", "*", "b", "broken_rules", "broken_rules_"]
    assert [row[0] for row in rows] == ["'=1+1", "' @SUM(A1)", "'-2+3", "-5", "'\tx", "金额"]
    assert rows[0][1:] == ["-1", "[1, 2]", "b'='", "mine", "'+rule"]
    assert pl.read_parquet(ws.export_problem_rows(run, "bad.parquet"))["=a"].to_list() == cells
    for path, said in [("bad.xls", "csv or .parquet"), ("absent/bad.csv", "cannot be written")]:
        with pytest.raises(dq.DqError, match=said):
            ws.export_problem_rows(run, path)


def test_watching_deletes_the_rows_of_a_monitor_that_no_longer_runs(ws):
    watch(ws, r.not_null("id", retain=True))(1, TABLE)
    assert len(list(ws.folder.rglob("*.parquet"))) == 1
    ws.clock = lambda: datetime.now(UTC) + timedelta(days=16)
    ws.watch(once=True)
    assert list(ws.folder.rglob("*.parquet")) == []
