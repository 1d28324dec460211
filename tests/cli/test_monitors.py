import json
from pathlib import Path

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.cli import main
from tests.monitors.tables import daily, watch

RULES = [
    r.row_count(expect="> 1"),
    r.unique("ds", severity="weak"),
    r.not_null("ds"),
    r.max("ds", enabled=False),
]


@pytest.fixture
def ws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DQKIT_WORKSPACE", raising=False)
    return dq.Workspace("quality")


@pytest.fixture
def dqkit(ws, capsys):
    daily(d1=2, d2=1).write_parquet("t.parquet")
    watch(ws, *RULES, table="t.parquet", scope="ds=$[yyyymmdd]")

    def called(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        return ended.value.code, "".join(capsys.readouterr())

    return called


def test_run_exits_1_when_blocked(dqkit, ws, monkeypatch):
    assert dqkit("run", "m", "--at", "2026-03-01", "-w", "quality")[0] == 0
    monkeypatch.setenv("DQKIT_WORKSPACE", "quality")
    status, said = dqkit("run", "m", "--at", "2026-03-02", "--json")
    assert (status, json.loads(said)["partition"]) == (1, "ds=20260302")
    assert dqkit("run", "m", "--at", "2026-03-02", "--test", "--html", "run.html")[0] == 1
    assert "Blocked" in Path("run.html").read_text()
    assert ws.runs()["kind"].to_list() == ["test", "run", "run"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "m", "-w", "qualty"], "no workspace"),
        (["run", "m"], "no workspace"),
        (["run", "x", "-w", "quality"], "no 'x'"),
        (["run", "m", "-w", "quality", "--at", "soon"], "not a time"),
        (["report", "--run", "x", "-w", "quality"], "no run 'x'"),
    ],
)
def test_a_wrong_call_exits_2_and_creates_nothing(dqkit, arguments, said):
    status, output = dqkit(*arguments)
    assert (status, said in output) == (2, True)
    assert sorted(path.name for path in Path().iterdir()) == ["quality", "t.parquet"]


def test_backfill_and_report(dqkit):
    done = dqkit("backfill", "m", "2026-03-01", "2026-03-02", "-w", "quality")
    assert done == (0, "Backfilled 2 periods of m: 2 critical\n")
    assert dqkit("report", "-w", "quality", "-o", "all.html") == (0, "Wrote all.html\n")
    assert "ds=20260302" in Path("all.html").read_text()


def test_run_all_writes_junit_and_exits_by_the_worst(dqkit, ws):
    status, said = dqkit("run", "--all", "--at", "2026-03-02", "--junit", "out.xml", "-w", "quality")
    assert (status, said.split("\n")[0]) == (1, "Ran 1 monitor: 1 blocked.")
    assert 'tests="4" failures="1"' in Path("out.xml").read_text()
    assert dqkit("run", "m*", "--at", "2026-03-02", "--json", "-w", "quality") == (0, "[]\n")
    Path("quality/monitors/torn.yaml").write_text("rules: [")
    assert dqkit("run", "--all", "--at", "2026-03-01", "-w", "quality")[0] == 2
    assert dqkit("run", "-w", "quality") == (2, "Error: Name a monitor, or give --all.\n")
    assert dqkit("prune", "2026-03-02", "m", "--dry-run", "-w", "quality") == (
        0,
        "Would delete 1 run of 1 monitor.\n",
    )
    assert dqkit("prune", "2026-03-02", "m", "-w", "quality")[0] == 0 and ws.count_runs() == 1


def test_init_takes_a_folder_of_unlike_files_as_a_source(dqkit, ws):
    for path, text in {"lake/a": "x", "lake/b": "y", "parts/1": "x", "parts/2": "x"}.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(f"{path}.csv").write_text(f"{text}\n1\n")
    assert dqkit("init", "lake", "--tag", "t", "-w", "quality")[1].startswith(
        "Watching 2 tables of 'lake': 2 added"
    )
    assert dqkit("init", "parts", "-w", "quality")[0] == 0
    assert {each.name: each.tags for each in ws.monitors()} == {
        "a": ("t",),
        "b": ("t",),
        "m": (),
        "parts": (),
    }


@pytest.mark.parametrize("given", [["lake/a.csv"], ["lake", "--tables", "*"]])
def test_init_takes_a_time_zone(dqkit, ws, given):
    Path("lake").mkdir()
    Path("lake/a.csv").write_text("x\n1\n")
    assert dqkit("init", *given, "--timezone", "Asia/Tokyo", "-w", "quality")[0] == 0
    assert ws.monitor("a").timezone == "Asia/Tokyo"


def test_a_stored_run_keeps_what_was_left_out_of_its_file(tmp_path):
    (path := tmp_path / "sales.csv").write_text("shop,sold\na,2\nb,3\nc,4\nTotal,9\n")
    ws = dq.Workspace(tmp_path / "own")
    ws.save(dq.Monitor("sales", table=path, rules=[r.not_null("shop")]))
    stored = ws.report(ws.run("sales").run_id)
    assert stored.notes == dq.check(path, [r.not_null("shop")]).notes and "'Total'" in repr(stored)
