import json
import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

import dqkit as dq
from dqkit import rules as r
from tests.integrations.pipelines_python import NO_TELEMETRY, program


@pytest.mark.slow
def test_a_real_dag_run_is_gated_and_recorded(tmp_path):
    ws = dq.Workspace(tmp_path / "quality")
    ws.save(dq.Monitor("orders", table=ws.folder / "orders.parquet", rules=[r.unique("id")]))
    tied = ["nightly/stock", "nightly/gated_shard"]
    ws.save(dq.Monitor("stock", table=ws.folder / "none.csv", rules=[r.unique("id")], after=tied))
    (tmp_path / "dags").mkdir()
    dags = shutil.copy(Path(__file__).with_name("airflow_dags.py"), tmp_path / "dags")
    settings = {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    environment = os.environ | NO_TELEMETRY | settings | {"DQKIT_WORKSPACE": str(ws.folder)}
    airflow = program("airflow")
    for command in ([airflow, "db", "migrate"], [airflow, "dags", "reserialize"], [program("python"), dags]):
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "Failed to run task callback" not in done.stdout + done.stderr, done.stdout + done.stderr

    assert json.loads((ws.folder / "states.json").read_text())[0] == {
        **dict.fromkeys(["load", "customers", "choose", "shard"], "success"),
        **dict.fromkeys(["revenue", "report", "reorder"], "upstream_failed"),
        **dict.fromkeys(["rare", "rarer"], "skipped"),
        **dict.fromkeys(["gate", "stock", "gated_shard"], "failed"),
    }
    runs = ws.task_runs("nightly")
    assert sorted(runs["task", "status"].rows()) == [
        ("choose", "succeeded"),
        ("customers", "retrying"),
        ("customers", "succeeded"),
        ("gate", "blocked"),
        ("gated_shard", "failed"),
        ("load", "succeeded"),
        ("rare", "skipped"),
        ("rarer", "skipped"),
        ("shard", "succeeded"),
        ("stock", "blocked"),
    ]
    cycle = datetime(2026, 3, 2, 2, tzinfo=UTC)
    assert set(runs["cycle"]) == set(ws.runs()["at"]) == {cycle}
    load = runs.filter(task="load").row(0, named=True)
    assert load["started"] < load["finished"] < runs.filter(task="gate")["started"].item()
    assert ws.pipeline("nightly").task("load").owner == "data-team"
    assert ws.recommend_trigger("orders")[0].task == "load"
    forecast = ws.forecast(dq.Baseline("report", tasks="report", due="06:00"), cycle=cycle)
    assert forecast.obstacles == ["gate"]
