import os
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

import dqkit as dq
from dqkit import rules as r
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


@pytest.mark.slow
def test_real_builds_are_recorded_followed_and_forecast(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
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


def test_a_folder_without_a_build_is_refused(tmp_path):
    ws = dq.Workspace(tmp_path)
    with pytest.raises(dq.SourceError, match="Give dbt's target folder"):
        ws.record_dbt("shop", tmp_path)
    (tmp_path / "manifest.json").write_text('{"nodes": {')
    with pytest.raises(dq.SourceError, match="not whole JSON"):
        ws.record_dbt("shop", tmp_path)
