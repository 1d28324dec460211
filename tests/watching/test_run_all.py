import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.monitoring import due
from tests.alerts.conftest import serve  # noqa: F401
from tests.workspaces import _in_an_empty_folder, either_ws, history_url  # noqa: F401

SIX = datetime(2026, 3, 2, 6, tzinfo=UTC)


@pytest.fixture
def ws():
    pl.DataFrame({"id": [1, 2, 2]}).write_parquet("t.parquet")
    made = dq.Workspace("quality", clock=lambda: made.time)
    made.time = SIX
    return made


def add(ws, *names, **options):
    for name in names:
        ws.save(
            dq.Monitor(name, **{"table": "t.parquet", "timezone": "UTC", "rules": r.not_null("id")} | options)
        )


def ran(runs):
    return [run.monitor for run in runs]


def test_each_monitor_runs_once_in_each_of_its_periods(ws):
    add(ws, "daily")
    add(ws, "hourly", every="1h")
    add(ws, "late", delay="7h")
    add(ws, "off", enabled=False)
    add(ws, "handed", table=None)
    first = ws.run_all()
    assert ran(first) == ["daily", "hourly"] and not first.blocked
    assert first.left == {"late": "waiting for its delay", "off": "disabled", "handed": "without a table"}
    assert ws.run_all() == []
    ws.time += timedelta(hours=1)
    assert ran(ws.run_all()) == ["hourly", "late"]
    assert ran(ws.run_all("2026-03-03")) == ["daily", "hourly", "late"]


def test_a_delay_of_a_whole_period_is_refused():
    with pytest.raises(dq.DefinitionError, match="less than a period"):
        dq.Monitor("m", every="1h", delay="1h")


def test_a_backfill_or_test_run_leaves_a_period_due(ws):
    pl.DataFrame({"id": [1], "ds": ["20260302"]}).write_parquet("t.parquet")
    add(ws, "m", scope="ds=$[yyyymmdd]")
    ws.backfill("m", "2026-03-02", "2026-03-02")
    ws.test_run("m")
    assert ran(ws.run_all()) == ["m"]


def test_names_globs_and_tags_choose(ws):
    add(ws, "sales_eu", "sales_us", tags=["money", "core"])
    add(ws, "hr[1]", tags="people")
    add(ws, "logs")
    assert ran(ws.run_all(monitors="*_eu", tags="money")) == ["sales_eu"]
    assert ran(ws.run_all(tags=["core"])) == ["sales_us"]
    assert ran(ws.run_all(monitors=["hr[1]", "l*"])) == ["hr[1]", "logs"]
    with pytest.raises(dq.DefinitionError, match="No monitor matches 'log'.*logs"):
        ws.run_all(monitors="log")
    with pytest.raises(dq.DefinitionError, match="tag 'mony'.*money"):
        ws.run_all(tags="mony")


def test_one_that_is_broken_crashes_or_hangs_holds_up_no_other(ws, monkeypatch):
    heard, release, judge = [], threading.Event(), due.judge_period
    add(ws, "crashes", "fine", "hangs", subscriptions=dq.Subscription("callback", callback=heard.append))
    Path("quality/monitors/broken.yaml").write_text("rules: [")

    def misbehave(ws, monitor, blank, **options):
        if monitor.name == "crashes":
            raise MemoryError
        return judged if monitor.name == "fine" or release.wait() else None

    judged = judge(ws, ws.monitor("fine"), due.blank_run(ws.monitor("fine"), "run", SIX))
    monkeypatch.setattr(due, "judge_period", misbehave)
    runs = ws.run_all(timeout="1s")
    release.set()
    assert [(run.monitor, run.status) for run in runs] == [
        ("crashes", "error"),
        ("fine", "passed"),
        ("hangs", "error"),
    ]
    assert runs.blocked and runs.given_up == ["hangs"] and list(runs.problems) == ["broken"]
    assert "had not ended after 1s" in ws.report(runs[2].run_id)[0].message
    assert heard and ws.count_runs() == 3


def test_a_run_that_measured_nothing_is_tried_again_after_a_while(ws):
    add(ws, "away", table="later.parquet")
    add(ws, "typo", rules=[r.not_null("id"), r.not_null("idd")])
    assert [run.status for run in ws.run_all()] == ["error", "error"]
    os.rename("t.parquet", "later.parquet")
    assert ws.run_all() == []
    ws.time += timedelta(minutes=30)
    assert [(run.monitor, run.status) for run in ws.run_all()] == [("away", "passed")]


def test_each_source_takes_its_own_number_at_a_time(ws, monkeypatch):
    for source in "ab":
        ws.add_source(source, ".")
        add(ws, *(f"{source}{n}" for n in range(4)), source=source)
    now, most, lock, together, judge = (
        Counter(),
        Counter(),
        threading.Lock(),
        threading.Barrier(4),
        due.judge_period,
    )

    def counted(ws, monitor, blank, **options):
        with lock:
            now[monitor.source] += 1
            most[monitor.source] = max(most[monitor.source], now[monitor.source])
        together.wait(60)
        with lock:
            now[monitor.source] -= 1
        return judge(ws, monitor, blank)

    monkeypatch.setattr(due, "judge_period", counted)
    assert [run.status for run in ws.run_all(per_source=2)] == ["passed"] * 8
    assert most == {"a": 2, "b": 2}


def test_a_period_that_is_taken_or_recorded_meanwhile_is_not_recorded_again(ws, monkeypatch):
    add(ws, "m")
    judge, inner = due.judge_period, []

    def meanwhile(ws, monitor, blank, **options):
        inner.append(ws.run_all().left)
        ws.run("m")
        return judge(ws, monitor, blank)

    monkeypatch.setattr(due, "judge_period", meanwhile)
    assert ws.run_all().left == {"m": "already run"}
    assert inner == [{"m": "running elsewhere"}] and ws.count_runs() == 1


def test_it_watches_too(ws):
    add(ws, "handed", table=None)
    ws.time += timedelta(days=2)
    assert ws.run_all().watched == ["Monitor handed is overdue."]


def test_junit_has_a_case_for_each_rule(ws):
    rules = [r.unique("id", name="<a>\x01"), r.not_null("id"), r.not_null("no"), r.max("id", enabled=False)]
    add(ws, "m", rules=rules)
    runs = ws.run_all()
    root = ElementTree.fromstring(runs.to_junit())
    assert root.attrib == {"name": "dqkit", "tests": "4", "failures": "1", "errors": "1", "skipped": "1"}
    cases = root.findall("testsuite[@name='m']/testcase")
    assert [[each.tag for each in case] for case in cases] == [["failure"], [], ["error"], ["skipped"]]
    assert (cases[0].get("name"), cases[0][0].get("type")) == ("<a>\ufffd", "strong:critical")
    assert "m (blocked)" in repr(runs) and "&lt;a&gt;" in runs._repr_html_()


def test_a_junit_suite_has_the_same_name_every_day(ws):
    add(ws, "m", scope="id < $[yyyymmdd]", rules=[r.row_count(expect="= 0")])
    runs = ws.run_all()
    assert [suite.get("name") for suite in ElementTree.fromstring(runs.to_junit())] == ["m"]
    assert "m, id < 20260302" in repr(runs)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="It sends SIGKILL.")
@pytest.mark.parametrize("how", ["together", "killed"])
def test_processes_record_each_period_once_and_send_each_alert_once(either_ws, serve, how):  # noqa: F811
    ws, hook, names = either_ws, serve("webhook"), [f"m{n:02}" for n in range(40)]
    for n, name in enumerate(names):
        pl.DataFrame({f"c{n}": [1, None if n % 10 == 0 else 2]}).write_parquet(f"{name}.parquet")
        add(
            ws,
            name,
            table=f"{name}.parquet",
            rules=r.not_null(f"c{n}"),
            subscriptions=dq.Subscription("webhook", url="${HOOK_URL}"),
        )
    command = [
        sys.executable,
        "-m",
        "dqkit.cli",
        "run",
        "--all",
        "--per-source",
        "1",
        "--at",
        "2026-03-02",
        "-w",
        "quality",
    ]
    first = subprocess.Popen(command)
    if how == "killed":
        while ws.count_runs() < 12:
            time.sleep(0.005)
        first.send_signal(signal.SIGKILL)
        first.wait()
        assert ws.count_runs() < 40
    assert {subprocess.run(command).returncode, first.wait()} <= {0, 1, -signal.SIGKILL}
    assert sorted(ws.runs()["monitor"]) == names
    told = [name for body in hook.accepted for name in names if f"{name}.parquet" in str(body)]
    assert sorted(told) == ["m00", "m10", "m20", "m30"]
