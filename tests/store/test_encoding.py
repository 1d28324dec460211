import json

import pytest

from dqkit import rules as r
from dqkit.store.tables import rules
from tests.monitors.tables import daily, watch


@pytest.mark.parametrize("change", [{"kind": "since_removed"}, {"gone": 1}, {"expect": {"kind": "gone"}}])
def test_a_run_is_shown_though_its_rule_no_longer_loads(ws, change):
    rule = r.row_count(by="ds", expect="> 1", severity="weak")
    then = watch(ws, rule)(1, daily(d1=1, d2=2))
    ws.database.write(rules.update(), {"definition": json.dumps(rule.to_data() | change)})
    run = ws.report(ws.runs()["run_id"][0])
    assert (run[0].rule.label, run[0].status, run[0].message) == ("row count by ds", "critical", then.message)
    assert run[0].groups.equals(then.groups) and not run.blocked
    assert all(
        "row count by ds" in shown for shown in (repr(run), run._repr_html_(), run.to_json(), ws.to_html())
    )
    assert run.to_polars().height == 1
