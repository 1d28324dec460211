import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

FRAME = pl.DataFrame({"x": [1, None]})
OFF, BARE = r.not_null("x", enabled=False), r.null_rate("x")


@pytest.mark.parametrize(
    ("rules", "why"),
    [([OFF], "Every rule is disabled"), ([BARE], "has a threshold"), ([OFF, BARE], "expect=")],
)
def test_a_gate_that_judged_nothing_blocks(rules, why):
    report = dq.check(FRAME, rules)
    assert (report.ok, report.blocked, bool(report)) == (False, True, False)
    assert repr(report).startswith("Nothing was judged") and why in report.to_html()
    with pytest.raises(dq.Blocked, match=why):
        report.raise_if_blocked()


def test_one_verdict_or_a_policy_that_lets_errors_through_opens_it():
    assert dq.check(FRAME, [OFF, BARE, r.row_count(expect="> 0")])
    assert dq.check(FRAME, [BARE], policy=dq.Policy(block_on=["strong:critical"]))


def test_a_disabled_monitor_blocks_when_run_and_is_no_gate_of_a_task(tmp_path):
    FRAME.write_parquet(path := tmp_path / "a.parquet")
    ws = dq.Workspace(tmp_path / "q")
    ws.save(dq.Pipeline("p", [dq.Task("load")]))
    ws.save(dq.Monitor("m", table=path, rules=[r.not_null("x")], enabled=False, after="p/load"))
    with ws.track("p", "load"):
        pass
    with pytest.raises(dq.Blocked, match="The monitor is disabled"):
        ws.run("m", raise_if_blocked=True)


def test_results_are_found_as_in_a_history():
    low, high = r.row_count(expect="> 1"), r.row_count(expect="> 5")
    report = dq.check(FRAME, [low, high, r.not_null("x", name="filled")])
    assert [report[each].rule for each in (high, "row count (> 5)", -2)] == [high] * 3
    assert report[r.not_null("x")].rule.name == "filled"
    with pytest.raises(dq.DefinitionError, match="no rule 3 among 3"):
        report[3]
