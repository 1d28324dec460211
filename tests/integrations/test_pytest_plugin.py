import subprocess
import sys

import pytest

import dqkit as dq
from dqkit import rules as r
from tests.cli.test_monitors import RULES
from tests.monitors.tables import daily, watch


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
