"""What counts as a baseline."""

from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.monitors.tables import baselines, daily, rows, watch

YESTERDAY = r.row_count(expect=dq.Fluctuation("1d"))
PREVIOUS = r.row_count(expect=dq.Fluctuation("previous"))
MEAN = r.mean("id", expect=dq.Fluctuation("previous"))


def test_five_rows_today_and_seven_yesterday(either_ws):
    run = watch(either_ws, r.row_count(expect=dq.Difference("1d", ">= 0")))
    assert run(1, 7).status == "learning"
    result = run(2, 5)
    assert (result.status, result.comparisons[0].change) == ("critical", -2)


def test_300_every_day_and_then_3(ws):
    watch(ws, r.row_count(expect=dq.Dynamic()), scope="ds=$[yyyymmdd]")
    table = daily(**{f"d{day}": 300 for day in range(1, 11)}, d11=3)
    done = ws.backfill("m", "2026-03-01", "2026-03-11", data=table)
    assert [run.status for run in done.runs] == ["learning"] * 7 + ["passed"] * 3 + ["critical"]


def test_neither_the_period_itself_nor_a_later_one_is_a_baseline(either_ws):
    run = watch(either_ws, r.row_count(expect=dq.Fluctuation(["previous", "avg_7d"])))
    run(5, 50)
    run(3, 30)
    assert run("2026-03-03 18:00", 31).status == "learning"
    assert baselines(run(4, 40)) == [31, 31]
    assert baselines(run(6, 60)) == [50, pytest.approx(121 / 3)]


def test_previous_reaches_over_any_gap(ws):
    run = watch(ws, r.row_count(expect=dq.Fluctuation(["1d", "previous"])))
    run("2019-01-01", 9)
    assert baselines(run(2, 9)) == [9, 9]


def test_a_period_run_again_keeps_both_records_and_the_later_value_unless_it_is_an_error(either_ws):
    run = watch(either_ws, MEAN)
    run(1, 3), run(1, 5)
    assert run(1, 0).status == "error"
    assert baselines(run(2, 5)) == [2]
    assert either_ws.count_runs(until="2026-03-01") == 3
    assert either_ws.history("m").to_polars()["value"].to_list() == [2, 2]


def test_a_test_run_is_shown_but_is_no_baseline(either_ws):
    run = watch(either_ws, YESTERDAY)
    run(1, 10)
    assert either_ws.test_run("m", "2026-03-01", data=rows(99)).kind == "test"
    assert baselines(either_ws.test_run("m", "2026-03-02", data=rows(99))[0]) == [10]
    assert baselines(run(2, 10)) == [10]
    assert either_ws.runs()["kind"].to_list() == ["run", "test", "test", "run"]
    assert either_ws.history("m").to_polars()["value"].to_list() == [10, 10]
    assert either_ws.history("m", test_runs=True).to_polars()["value"].to_list() == [10, 99, 99, 10]


def test_an_incident_that_passed_is_a_baseline_until_it_is_marked(either_ws):
    ws, run = either_ws, watch(either_ws, r.row_count(expect=dq.Fluctuation("previous", critical="900%")))
    run(1, 10), run(2, 1), run(3, 2)
    assert baselines(run(4, 10)) == [2]
    ws.mark_incident("m", "2026-03-02"), ws.mark_incident("m", "2026-03-03 09:00", note="Half a load")
    assert baselines(run(4, 10)) == [10]
    assert ws.history("m").to_polars()["incident"].to_list() == [False, True, True, False]
    assert [mark.note for mark in ws.marks("m")] == [None, "Half a load"]
    ws.unmark_incident("m", "2026-03-02")
    assert baselines(run(4, 10)) == [1]
    with pytest.raises(dq.DefinitionError, match="not marked"):
        ws.unmark_incident("m", "2026-03-02")


def test_an_accepted_level_starts_the_history(either_ws):
    ws, run = either_ws, watch(either_ws, r.row_count(expect=dq.Fluctuation("avg_7d")))
    run(1, 10), run(2, 10), run(3, 100)
    ws.accept_level("m", since="2026-03-03")
    assert baselines(run(4, 100)) == [100]
    assert run(3, 100).status == "learning"
    assert baselines(run(2, 10)) == [10]
    ws.unaccept_level("m", since="2026-03-03")
    assert baselines(run(4, 100)) == [10]


def test_a_mark_may_be_for_one_rule(ws):
    run = watch(ws, PREVIOUS, MEAN)
    run(1, 3), run(2, 4)
    ws.mark_incident("m", "2026-03-02", rule="mean of id")
    assert [baselines(result) for result in ws.run("m", "2026-03-03", data=rows(3))] == [[4], [1]]


def test_labels_and_thresholds_may_change_but_not_what_is_measured(ws):
    watch(ws, r.row_count())(1, 10)
    assert baselines(watch(ws, YESTERDAY.replace(name="Orders", severity="weak"), owner="x")(2, 10)) == [10]
    assert ws.history("m").to_polars()["rule"].to_list() == ["Orders", "Orders"]
    assert watch(ws, YESTERDAY.replace(where="id > 2"))(3, 10).status == "learning"
    assert watch(ws, YESTERDAY, scope="id > 2")(3, 10).status == "learning"
    assert watch(ws, YESTERDAY, every="1h")(3, 10).status == "learning"
    assert watch(ws, YESTERDAY)(3, 10).status == "passed"


def test_monitors_do_not_share_history(ws):
    watch(ws, YESTERDAY)(1, 10)
    ws.save(ws.monitor("m").replace(name="other"))
    assert ws.run("other", "2026-03-02", data=rows(10)).status == "learning"


def test_rules_on_one_metric_each_keep_their_own_statuses(ws):
    run = watch(ws, r.row_count(expect="> 0"), r.row_count(expect="> 5"))
    run(1, 3)
    watch(ws, r.row_count(expect="> 5"), r.row_count(expect="> 0"))(2, 3)
    frame = ws.history("m").to_polars()
    assert (
        frame.select("rule", "status").rows()
        == [("row count (> 5)", "critical"), ("row count (> 0)", "passed")] * 2
    )


def test_the_run_of_2_march_reads_1_march(ws):
    watch(ws, r.row_count(), scope="ds=$[yyyymmdd-1]")("2026-03-02 06:00", daily(d1=2, d2=9))
    (row,) = ws.history("m").to_polars().to_dicts()
    assert (row["period"].date(), row["partition"], row["value"]) == (date(2026, 3, 2), "ds=20260301", 2)
    assert ws.runs()["partition"].to_list() == ["ds=20260301"]


@pytest.mark.parametrize(
    ("every", "at", "period"),
    [("hourly", "2026-03-04 06:59", "03-04 06"), ("daily", "2026-03-04 23:00Z", "03-05 00"),
     ("weekly", "2026-03-08", "03-02 00"), ("monthly", "2026-03-31", "03-01 00")],
)  # fmt: skip
def test_periods_are_cut_in_the_monitors_zone(ws, every, at, period):
    watch(ws, r.row_count(), every=every, timezone="Asia/Shanghai")(at, 1)
    assert f"{ws.history('m').periods[0]:%m-%d %H}" == period


def test_the_repeated_hour_is_two_periods(ws):
    run = watch(ws, PREVIOUS, every="1h", timezone="Europe/Berlin")
    run("2026-10-25 02:30+02:00", 5)
    assert baselines(run("2026-10-25 02:30+01:00", 6)) == [5]
    assert ws.history("m").to_polars()["value"].to_list() == [5, 6]


def test_a_group_that_vanished_counts_0_and_has_no_mean(either_ws):
    both, one = pl.DataFrame({"g": ["a", None], "x": [1, 2]}), pl.DataFrame({"g": ["a"], "x": [1]})
    moving = dq.Fluctuation("1d")
    watch(either_ws, r.sum("x", by="g", expect=moving), r.mean("x", by="g", expect=moving))(1, both)
    total, mean = either_ws.run("m", "2026-03-02", data=one)
    assert total.groups.select("g", "value", "status").rows() == [(None, 0, "critical"), ("a", 1, "passed")]
    assert (mean.status, "g = (missing)" in mean.message) == ("error", True)
    assert [each.status for each in either_ws.run("m", "2026-03-03", data=one)] == ["critical", "passed"]
    assert either_ws.run("m", "2026-03-04", data=both).status == "passed"
    groups = either_ws.history("m", 0).to_polars(groups=True).filter(group="g = (missing)")
    assert groups["value"].to_list() == [2, 0, 0, 2]


@pytest.mark.parametrize(
    "key", [date(2026, 1, 2), datetime(2026, 1, 2, 3), Decimal("1.10"), True, 2**62, 0.1, "$date", b"\0"]
)
def test_a_group_is_found_again_whatever_its_type(ws, key):
    run, table = watch(ws, YESTERDAY.replace(by="g")), pl.DataFrame({"g": [key]})
    run(1, table)
    assert run(2, table).groups.select("g", "status").rows() == [(key, "passed")]


@pytest.mark.parametrize("value", [2**53 + 1, Decimal("12345678901234567.89"), 0.1 + 0.2, -5, 1e300])
def test_values_stay_exact(either_ws, value):
    run = watch(either_ws, r.max("x", expect=dq.Difference("1d", "= 0")))
    run(1, pl.DataFrame({"x": [value]}))
    result = run(2, pl.DataFrame({"x": [value]}))
    assert (result.status, baselines(result), type(baselines(result)[0])) == ("passed", [value], type(value))
    assert either_ws.history("m").line(0).results[0].value == value


def test_a_change_of_schema_is_named(ws):
    run = watch(ws, r.schema_change())
    assert run(1, pl.DataFrame({"a": [1], "b": [1], "c": [1]})).status == "learning"
    changed = pl.DataFrame({"d": [1], "b": ["x"], "c": [1]})
    result = run(2, changed)
    assert (result.value, result.status) == (3, "critical")
    assert "a is gone, d is new, b was integer and is text" in result.message
    assert (run(2, changed).status, run(3, changed).status) == ("critical", "critical")
    ws.accept_level("m", since="2026-03-02")
    assert run(4, changed).status == "passed"
    assert "Save the rule in a monitor" in dq.check(changed, r.schema_change())[0].message
    with pytest.raises(dq.DefinitionError, match="already compares"):
        r.schema_change(expect=dq.Dynamic())


def test_an_incident_given_as_a_day_covers_all_its_hours(ws):
    watch(ws, r.row_count(), every="1h", timezone="Europe/Berlin")
    ws.mark_incident("m", "2026-10-25")  # The clocks go back.
    ws.mark_incident("m", "2026-10-26 03:30")
    assert len(ws.marks("m")) == 25 + 1
    ws.unmark_incident("m", "2026-10-25")
    assert [mark.period.isoformat() for mark in ws.marks("m")] == ["2026-10-26T03:00:00+01:00"]
