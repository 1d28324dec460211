import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.deadlines.dbt_artifacts import read_results
from dqkit.deadlines.dbt_log import LogFollower, log_and_target
from tests.integrations.pipelines_python import NO_TELEMETRY, program

FILES = {
    "dbt_project.yml": "name: shop\nprofile: shop",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, threads: 2}}}",
    "models/orders.sql": "select unnest([1, {{ env_var('SECOND_ID', '2') }}]) as id",
    "models/customers.sql": "select 1 as id",
    "models/paid.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('orders') }}",
    "models/schema.yml": "models: [{name: orders, columns: [{name: id, data_tests: [unique]}]}]",
    # It waits while the file `hold` exists, so that a test can look at a build that is under way.
    "models/revenue.py": (
        "import os, time\n"
        "def model(dbt, session):\n"
        "    while os.path.exists('hold'):\n"
        "        time.sleep(0.05)\n"
        "    return dbt.ref('orders')\n"
    ),
    "models/report.sql": "select * from {{ ref('revenue') }} union all select * from {{ ref('paid') }}",
}


def write_project(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.slow
def test_real_builds_are_recorded_followed_and_forecast(tmp_path):
    write_project(tmp_path)
    ws, now = dq.Workspace(tmp_path / "quality"), datetime.now(UTC)
    options = {"cwd": tmp_path, "env": os.environ | NO_TELEMETRY, "stdout": subprocess.DEVNULL}
    build = [program("dbt"), "build"]

    subprocess.run(build, check=True, **options)
    assert ws.record_dbt("shop", tmp_path / "target", at=now - timedelta(days=5)) == 4
    assert ws.record_dbt("shop", tmp_path / "target") == 0
    pipeline = ws.pipeline("shop")
    assert pipeline.task("report").after == ("orders", "revenue")
    assert pipeline.task("orders").writes == ("shop.main.orders",)

    subprocess.run([*build, "--log-format-file", "json"], check=True, **options)
    assert (
        ws.record_dbt("shop", tmp_path / "target", at=now - timedelta(days=4), log=tmp_path / "logs/dbt.log")
        == 4
    )
    assert ws.record_dbt("shop", tmp_path / "target") == 0

    assert subprocess.run(build, **options | {"env": options["env"] | {"SECOND_ID": "1"}}).returncode == 1
    ws.record_dbt("shop", tmp_path / "target", at=now - timedelta(days=3))
    failed = ws.task_runs("shop", since=now - timedelta(days=3))
    assert dict(failed["task", "status"].rows()) == {"orders": "blocked", "customers": "succeeded"}
    assert "The dbt test unique_orders_id did not pass." in failed["message"]

    ws.save(dq.Baseline("reports", tasks=pipeline, due="47:00"))
    table = dq.table(tmp_path / "shop.duckdb", "main.revenue")
    ws.save(dq.Monitor("revenue", table=table, rules=[r.row_count(expect="> 2")]))
    ws.save(ws.monitor("revenue").replace(after=f"shop/{ws.recommend_trigger('revenue')[0].task}"))
    (tmp_path / "hold").touch()
    track = [program("dqkit"), "track-dbt", "shop", "-w", ws.folder, "--at", now.isoformat(), "--", *build]
    with subprocess.Popen(track, **options) as tracked:
        try:
            while ("revenue", "running") not in ws.task_runs("shop", since=now)["task", "status"].rows():
                assert tracked.poll() is None and datetime.now(UTC) < now + timedelta(minutes=10)
                time.sleep(0.2)
            during = ws.forecast("reports", cycle=now)
        finally:
            (tmp_path / "hold").unlink()
    assert tracked.returncode == 1
    assert ws.record_dbt("shop", tmp_path / "target") == 0
    assert ws.runs()["status"].to_list() == ["critical"]
    assert ws.task_runs("shop", since=now).filter(status="blocked")["task"].to_list() == ["revenue"]
    assert (during.status, during.done) == ("safe", False)
    assert during.critical_path == ["orders", "revenue", "report"]
    after = ws.forecast("reports", cycle=now)
    assert after.done and during.now < during.finish < after.finish + timedelta(minutes=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variables", "options"),
    [
        # With no results to fall back on, all must come from a log that is rotated on the way.
        ({"LOG_PATH": "elsewhere", "LOG_FORMAT_FILE": "text", "LOG_FILE_MAX_BYTES": "40000"}, None),
        ({"TARGET_PATH": "out"}, ["--log-level-file", "none"]),
    ],
)
def test_a_real_build_is_gated_wherever_and_however_it_logs(tmp_path, monkeypatch, variables, options):
    write_project(tmp_path)
    for name, value in (NO_TELEMETRY | {f"DBT_ENGINE_{k}": v for k, v in variables.items()}).items():
        monkeypatch.setenv(name, value)
    if options is None:
        monkeypatch.setattr("dqkit.pipelines.dbt.read_results", lambda _: read_results(tmp_path / "none"))
    ws, table = dq.Workspace(tmp_path / "quality"), dq.table(tmp_path / "shop.duckdb", "main.report")
    ws.save(dq.Monitor("report", table=table, rules=[r.unique("id")], after="shop/report"))
    assert ws.track_dbt("shop", [program("dbt"), "build", *(options or ())], project=tmp_path) == 1
    assert dict(ws.task_runs("shop")["task", "status"].rows()) == {
        **dict.fromkeys(["orders", "customers", "revenue"], "succeeded"),
        "report": "blocked",
    }
    assert (tmp_path / "elsewhere/dbt.log.1").exists() == (options is None)


def test_a_command_that_builds_nothing_does_not_pass(tmp_path):
    ws = dq.Workspace(tmp_path)
    with pytest.raises(dq.SourceError, match="No dbt build was seen"):
        ws.track_dbt("shop", [sys.executable, "-c", ""], project=tmp_path)
    assert ws.track_dbt("shop", [sys.executable, "-c", "exit(2)"], project=tmp_path) == 2


def test_folders_are_found_in_dbts_own_order(tmp_path, monkeypatch):
    (tmp_path / "dbt_project.yml").write_text("log-path: l\ntarget-path: t")
    below = tmp_path / "models"
    assert log_and_target(below, ["dbt"]) == (tmp_path / "l/dbt.log", tmp_path / "t")
    for name, value in {"DBT_LOG_PATH": "a", "DBT_TARGET_PATH": "b", "DBT_ENGINE_TARGET_PATH": "c"}.items():
        monkeypatch.setenv(name, value)
    assert log_and_target(below, ["dbt"]) == (below / "a/dbt.log", tmp_path / "c")
    assert log_and_target(tmp_path, ["--target-path=d", "--project-dir", "p"])[1] == tmp_path / "p/d"


def event(name, second, invocation="new", **data):
    info = {"name": name, "ts": f"2026-03-02T00:00:{second:02}Z", "invocation_id": invocation}
    return json.dumps({"info": info, "data": data}) + "\n"


def finished(model, second, status="success", **more):
    node = {"unique_id": f"model.shop.{model}", "node_status": status, "node_started_at": ""}
    return event("NodeFinished", second, node_info=node, **more)


def begun(second, **more):
    return event("MainReportArgs", second, args={"invocation_command": "dbt build"}, **more)


def test_the_log_is_read_to_its_end_through_rotations(tmp_path):
    path, old = tmp_path / "dbt.log", begun(0, invocation="old")
    path.write_text(old)
    log = LogFollower(path, from_end=True)
    path.write_text(old + begun(1) + finished("a", 2) + finished("b", 3)[:20])
    assert log.read_on() and not log.read_on()
    (tmp_path / "dbt.log.2").write_text(old + begun(1) + finished("a", 2) + finished("b", 3))
    (tmp_path / "dbt.log.1").write_text(finished("c", 4))
    path.write_text("".join(finished(name, 5) for name in "defg"))
    log.read_on()
    assert list(log.builds) == ["new"]
    assert [key[-1] for key in log.builds["new"].nodes] == list("abcdefg")


def test_only_known_statuses_are_successes(tmp_path):
    statuses = ["success", "reused", "no-op", "skipped", "error", "cancelled", "brand new"]
    nodes = {f"model.shop.{s}": {"name": s, "resource_type": "model", "config": {}} for s in statuses}
    manifest = {"nodes": nodes, "parent_map": {key: [] for key in nodes}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "dbt.log").write_text(begun(0) + "".join(finished(each, 1, each) for each in statuses))
    ws = dq.Workspace(tmp_path / "quality")
    ws.record_dbt("shop", tmp_path, log=tmp_path / "dbt.log")
    assert dict(ws.task_runs("shop")["task", "status"].rows()) == {
        **dict.fromkeys(statuses[:3], "succeeded"),
        **dict.fromkeys(statuses[4:], "failed"),
    }


def test_a_folder_without_a_build_is_refused(tmp_path):
    ws = dq.Workspace(tmp_path)
    with pytest.raises(dq.SourceError, match="Give dbt's target folder"):
        ws.record_dbt("shop", tmp_path)
    (tmp_path / "manifest.json").write_text('{"nodes": {')
    with pytest.raises(dq.SourceError, match="not whole JSON"):
        ws.record_dbt("shop", tmp_path)
