"""The command line and the pytest plugin."""

import json
import subprocess
import sys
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


@pytest.fixture
def project(pytester):
    daily(d1=2, d2=1).write_parquet("t.parquet")
    dq.save_rules(RULES, "rules.yaml")
    watch(dq.Workspace("quality"), *RULES, table="t.parquet", scope="ds=$[yyyymmdd]")
    plugin = ["--disable-plugin-autoload", "-p", "dqkit.integrations.pytest_plugin"]
    return lambda *arguments: pytester.runpytest_inprocess(*plugin, *arguments)


def test_a_rules_file_is_one_test_per_rule(project):
    project("rules.yaml", "--dq-data=t.parquet").assert_outcomes(passed=2, xfailed=1, skipped=1)
    failed = project("rules.yaml", "--dq-data=t.parquet", "--dq-scope=ds=$bizdate", "--dq-at=2026-03-03")
    failed.assert_outcomes(passed=2, failed=1, skipped=1)
    failed.stdout.fnmatch_lines(["critical: 1, expected > 1", "FAILED rules.yaml::row count*"])
    project("rules.yaml", "--dq-data=absent.csv").assert_outcomes(failed=4)
    unaimed = project("rules.yaml")
    assert unaimed.ret != 0 and "--dq-data" in unaimed.stdout.str()


def test_a_monitor_is_one_test_per_rule_and_only_a_test_run(project):
    assert project().ret == pytest.ExitCode.NO_TESTS_COLLECTED
    project("quality", "--dq-at=2026-03-02").assert_outcomes(passed=2, failed=1, skipped=1)
    project("quality/monitors/m.yaml", "--dq-at=2026-03-01", "-k", "null").assert_outcomes(passed=1)
    assert dq.Workspace("quality").runs()["kind"].to_list() == ["test", "test"]


def test_a_disabled_monitor_is_skipped_unless_its_file_is_named(project):
    ws = dq.Workspace("quality")
    ws.save(ws.monitor("m").replace(enabled=False))
    project("quality", "--dq-at=2026-03-02").assert_outcomes(skipped=4)
    project("quality/monitors/m.yaml", "--dq-at=2026-03-02").assert_outcomes(passed=2, failed=1, skipped=1)


def test_a_file_that_judges_nothing_fails(project):
    dq.save_rules([r.null_rate("ds"), r.not_null("ds", enabled=False)], "idle.yaml")
    project("idle.yaml", "--dq-data=t.parquet").assert_outcomes(failed=2)


def test_the_plugin_is_light():
    code = "import sys, dqkit.integrations.pytest_plugin; print({'polars', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
