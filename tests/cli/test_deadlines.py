import json
import sys

import polars as pl
import pytest

import dqkit as dq
from dqkit.cli import main
from tests.deadlines.made_up import EXAMPLE, history


@pytest.fixture
def dqkit(tmp_path, monkeypatch, capfd):
    ws = dq.Workspace(tmp_path / "quality")
    ws.save(EXAMPLE.replace(timezone="UTC"))
    ws.save(dq.Baseline("f", tasks="F", due="05:30", margin="30m"))
    monkeypatch.setenv("DQKIT_WORKSPACE", str(ws.folder))

    def call(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return stopped.value.code, "".join(capfd.readouterr())

    return call


def test_record_forecast_and_watch(dqkit, tmp_path):
    pl.DataFrame(history()).write_csv(tmp_path / "runs.csv")
    assert dqkit("record", "nightly", tmp_path / "runs.csv") == (0, "Recorded 50 task runs.\n")
    assert dqkit("record", "nightly", tmp_path / "runs.csv")[0] == 2
    found = json.loads(dqkit("forecast", "f", "--now", "2026-03-02 02:30", "--json")[1])
    assert (found["status"], found["finish"]) == ("at_risk", "2026-03-02T05:30:00+00:00")
    status, said = dqkit("watch", "--once", "--now", "2026-03-02 02:30Z")
    assert status == 0
    assert "Baseline f is at risk: cycle 2026-03-02 00:00, due at 05:30, should finish at 05:30." in said


def test_track_passes_on_the_status_and_holds_back_descendants(dqkit):
    def track(task, code):
        return dqkit("track", "nightly", task, "--at", "2026-03-02", "--", sys.executable, "-c", code)

    assert track("A", "import os; print(os.environ['DQKIT_CYCLE'])") == (0, "2026-03-02T00:00:00+00:00\n")
    assert track("B", "exit(7)") == (7, "")
    status, said = track("F", "print('ran')")
    assert (status, "'F' did not start" in said, "ran\n" in said) == (1, True, False)
    assert dqkit("track", "nightly", "B", "--", "no-such-program")[0] == 2


def test_watching_never_creates_a_workspace(dqkit, tmp_path):
    assert dqkit("watch", "--once", "--workspace", tmp_path / "typo")[0] == 2
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(("amount", "status"), [("1", 0), ("-1", 1)])
def test_recording_a_build_fails_if_its_monitor_blocks(dqkit, tmp_path, amount, status):
    key, began, ended = "model.shop.orders", "2026-03-01T01:00:00Z", "2026-03-01T01:01:00Z"
    about = {"invocation_id": "one", "generated_at": ended, "invocation_started_at": began}
    node = {"name": "orders", "resource_type": "model", "config": {}}
    timing = [{"name": "execute", "started_at": began, "completed_at": ended}]
    results = [{"unique_id": key, "status": "success", "timing": timing, "execution_time": 60}]
    for name, held in {
        "manifest": {"nodes": {key: node}, "parent_map": {key: []}},
        "run_results": {"results": results, "args": {"which": "build"}, "elapsed_time": 60},
    }.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(held | {"metadata": about}))
    (table := tmp_path / "orders.csv").write_text(f"amount\n{amount}\n")
    gate = dq.Monitor("m", table=table, rules=[dq.rules.between("amount", 0)], after="shop/orders")
    dq.Workspace(tmp_path / "quality").save(gate)
    said = "Recorded 1 task run.\n" + "Blocked: orders.\n" * status
    assert dqkit("record", "shop", tmp_path) == (status, said)
    assert dqkit("record", "shop", tmp_path)[0] == status
