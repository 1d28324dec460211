import json

import pandas as pd
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

TABLE = pl.DataFrame({"id": [1, 2, 2, 4], "amount": [5.0, -1.0, 7.0, None], "status": ["a", "a", "b", "b"]})


def test_statuses_and_blocking():
    rules = [
        r.not_null("amount", expect=dq.Fixed("= 0", critical="> 50%")),
        r.unique("id", severity="weak"),
        r.mean("amount"),
        r.not_null("nowhere", enabled=False),
    ]
    report = dq.check(TABLE, rules)
    assert [result.status for result in report.results] == ["warning", "critical", "measured", "skipped"]
    assert (report.ok, report.blocked) == (False, False)
    assert report.raise_if_blocked() is report
    assert dq.check(TABLE, rules, policy=dq.Policy(block_on=["strong:warning"])).blocked


def test_a_blocked_report_says_why():
    report = dq.check(TABLE, [r.not_null("id"), r.between("amount", 0, None)])
    with pytest.raises(dq.Blocked) as blocked:
        report.raise_if_blocked()
    assert str(blocked.value).splitlines() == [
        "frame is blocked by 1 of 2 rules:",
        "  ✕ critical amount is at least 0",
        "             1 of 4 rows (25%) breaks the rule, expected = 0; 1 skipped as missing",
    ]
    assert blocked.value.report is report
    assert not report


def test_a_gate_never_passes_without_judging():
    with pytest.raises(dq.DefinitionError, match="no rules"):
        dq.check(TABLE, [])
    report = dq.check(TABLE, [r.row_count(expect=dq.Dynamic())])
    assert report.blocked
    assert "backtest" in report.results[0].message


def test_no_row_is_good_while_a_strong_row_rule_is_in_error():
    with pytest.raises(dq.DqError, match="no column 'idd'"):
        dq.check(TABLE, [r.not_null("idd")]).split()


def test_clean_data_has_no_bad_rows():
    report = dq.check(TABLE, [r.not_null("id")])
    assert report.bad_rows().columns == [*TABLE.columns, "broken_rules"]
    assert [len(part) for part in (report.bad_rows(), *report.split())] == [0, 4, 0]


def test_pandas_rows_keep_their_index_and_types():
    frame = TABLE.to_pandas().astype({"status": "category"}).set_index(pd.Index(list("wxyz")))
    report = dq.check(frame, [r.unique("id"), r.between("amount", 6, None)], scope="status=a")
    if int(pd.__version__.split(".")[0]) >= 3:  # Before it, a shallow copy follows its frame's changes.
        frame.loc["w", "amount"] = 100
    assert report.bad_rows().index.tolist() == ["w", "x"]
    good, bad = dq.check(frame, [r.unique("id")]).split()
    pd.testing.assert_frame_equal(bad, frame.loc[["y"]])
    assert good.index.tolist() == ["w", "x", "z"]


def test_rows_of_a_query_join_the_others():
    rules = [
        r.unique("id", name="key"),
        r.sql_rows("select * from ${tableName} where amount < 6", name="low"),
    ]
    report = dq.check(TABLE, rules)
    assert report.bad_rows().select("amount", "broken_rules").rows() == [
        (-1, ["key", "low"]),
        (7, ["key"]),
        (5, ["low"]),
    ]
    assert report.split()[0]["id"].to_list() == [4]
    with pytest.raises(dq.DqError, match="cannot be traced"):
        dq.check(TABLE, [r.sql_rows("select status from ${tableName} where amount < 0")]).split()


def test_a_by_column_may_be_called_status():
    groups = dq.check(TABLE, [r.sum("amount", by="status", expect="> 5")]).results[0].groups
    assert groups.to_dicts() == [
        {"status_": "a", "value": 4, "rows": 2, "status": "critical"},
        {"status_": "b", "value": 7, "rows": 2, "status": "passed"},
    ]


def test_frames_and_json():
    report = dq.check(TABLE, [r.unique("id"), r.max("amount", by="status"), r.mean("status")])
    assert report.to_polars().select("status", "value", "share").rows() == [
        ("critical", 1, 0.25),
        ("measured", 5, None),
        ("error", None, None),
    ]
    assert report.to_pandas()["blocks"].tolist() == [True, False, True]
    document = json.loads(report.to_json())
    assert (document["blocked"], document["results"][0]["code"]) == (True, "r.unique('id')")
    assert [group["value"] for group in document["results"][1]["groups"]] == [5, 7]


def test_users_text_stays_text(tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    frame = pl.DataFrame({markup: [markup, "\x1b[2J"]})
    report = dq.check(frame, [r.in_set(markup, ["ok"], by=markup, description=markup)])
    report.to_html(tmp_path / "report.html")
    for html in (report._repr_html_(), (tmp_path / "report.html").read_text()):
        assert "<img" not in html
        assert "&lt;img src=x" in html
        assert "http" not in html
    assert "\x1b" not in repr(report)


def test_failures_come_first_and_rules_are_found_by_name():
    report = dq.check(TABLE, [r.not_null("id"), r.unique("id", name="key")])
    assert repr(report).splitlines()[1] == "  ✕ critical key"
    assert report["key"] is report.results[1]
    with pytest.raises(dq.DefinitionError, match="Did you mean 'key'"):
        report.bad_rows("keys")


def test_outer_spaces_show_in_a_pages_bad_rows():
    report = dq.check(pl.DataFrame({"code": ["a", "a ", ""]}), [r.in_set("code", ["a"])])
    assert ">&#34;a &#34;<" in report._repr_html_() and ">&#34;&#34;<" in report._repr_html_()
