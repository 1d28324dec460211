"""A monitor keeps outages out of its baselines, and its past out of today's reach."""

from datetime import UTC, date, datetime, timedelta

import holidays
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.checks.history.timeline import Timeline
from tests.monitors.tables import rows, watch

FIRST = datetime(2026, 3, 1)


def run_days(ws, counts, first=FIRST):
    return [ws.run("m", first + timedelta(day), data=rows(count)) for day, count in enumerate(counts)]


def initials(runs):
    return "".join(run.status[0] for run in runs)


def listening(ws, rule):
    heard = []
    watch(ws, rule, subscriptions=[dq.Subscription("callback", callback=heard.append)])
    return heard


@pytest.mark.parametrize(
    ("expect", "level"), [(dq.Fluctuation("1d"), 0), (dq.Dynamic(), 10), (dq.Dynamic(), 0)]
)
def test_an_outage_keeps_failing_and_the_good_day_after_it_passes(ws, expect, level):
    heard = listening(ws, r.row_count(expect=expect))
    runs = run_days(ws, [1_000 + day % 3 for day in range(10)] + [level] * 16 + [1_000])
    assert initials(runs[9:]) == "p" + "c" * 16 + "p"
    assert [notice.title.split(":")[0] for notice in heard] == ["Blocked"] * 16 + ["Recovered"]


def test_the_message_names_the_stand_in_and_the_call_that_accepts_the_level(either_ws):
    ws, run = either_ws, watch(either_ws, r.row_count(expect=dq.Fluctuation("1d")))
    run(1, 100), run(2, 10)
    said = run(3, 10).message
    assert "down 90% from 2026-03-01 (100, standing in for 1 day earlier)" in said
    assert said.endswith(
        """ws.accept_level('m', since='2026-03-02', rule='row count') or press "Accept as new level"."""
    )
    ws.accept_level("m", since="2026-03-02", rule="row count")
    assert [run(4, 10).status, run(5, 100).status, run(6, 10).status] == ["passed", "critical", "passed"]


def test_a_weak_rule_says_that_it_took_a_new_level(ws):
    heard = listening(ws, r.row_count(expect=dq.Fluctuation("1d"), severity="weak"))
    runs = run_days(ws, [100] + [10] * 16)
    assert initials(runs) == "l" + "c" * 14 + "pp"
    assert (heard[-1].title, "did not recover" in heard[-1].text) == ("Took a new level: m", True)
    assert ws.report(runs[15].run_id)[0].new_levels == ((),)


def test_rules_on_one_metric_each_have_their_own_baselines(ws):
    strong = r.row_count(expect=dq.Fluctuation("1d"))
    watch(ws, strong, strong.replace(severity="weak"))
    assert [each.status for each in run_days(ws, [100] + [10] * 16)[-1]] == ["critical", "passed"]


def test_a_new_threshold_judges_the_record_again_once(ws, monkeypatch):
    watch(ws, r.row_count())
    run_days(ws, [100] * 3 + [10] * 40)
    run = watch(ws, r.row_count(expect=dq.Fluctuation("1d")))
    assert run("2026-04-13", 10).status == "critical"
    monkeypatch.delattr(Timeline, "_replay")
    assert run("2026-04-14", 100).status == "passed"


def test_a_period_that_is_fixed_and_run_again_is_a_baseline(ws):
    run = watch(ws, r.row_count(expect=dq.Fluctuation("1d", critical="50%")))
    assert [run(1, 100).status, run(2, 10).status, run(3, 200).status] == ["learning", "critical", "critical"]
    assert [run(2, 140).status, run(4, 280).status] == ["passed", "passed"]


def test_a_weekday_monitor_judges_mondays(ws):
    run = watch(ws, r.row_count(expect=dq.Fluctuation("1d")))
    assert [run(day, 100).status for day in (5, 6, 9)] == ["learning", "passed", "passed"]
    monday = run(16, 0)
    assert (monday.status, "2026-03-09" in monday.message) == ("critical", True)


def test_holidays_follow_the_datas_day(ws):
    days, off = [date(2025, 8, 1) + timedelta(day) for day in range(170)], holidays.country_holidays("US")
    table = pl.DataFrame({"d": [day for day in days for _ in range(10 if day in off else 50)]})
    rule = r.row_count(expect=dq.Dynamic(holidays="US"))
    watch(ws, rule, scope="d=$[yyyymmdd-1]")
    runs = ws.backfill("m", days[1], days[-1] + timedelta(1), data=table).runs
    assert initials(runs) == "l" * 7 + "p" * 163
    assert [run[0].low for run in runs] == dq.backtest(table, rule, over="d").to_polars()["low"].to_list()


def test_the_past_of_a_whole_table_cannot_be_run_again(ws):
    rows(1_000).write_parquet("a.parquet")
    rules = [r.row_count(expect=dq.Fluctuation("1d")), r.schema_change()]
    ws.save(dq.Monitor("m", table="a.parquet", rules=rules))
    ws.run("m", "2026-03-01"), ws.run("m", "2026-03-02")
    rows(10).rename({"id": "b"}).write_parquet("a.parquet")
    assert ws.run("m", "2026-03-03").blocked
    with pytest.raises(dq.DefinitionError, match="today's table as the past"):
        ws.run("m", "2026-03-02")
    assert ws.run("m", "2026-03-03").counts == {"critical": 2}
    assert ws.history("m", "row count").to_polars()["value"].to_list() == [1_000, 1_000, 10]
    ws.run("m", "2026-02-28")
    assert ws.test_run("m", "2026-03-01").status == "learning"


def test_running_the_past_again_skips_the_rules_that_have_none(ws):
    pl.DataFrame({"ds": [20260301, 20260302]}).write_parquet("a.parquet")
    ws.save(
        dq.Monitor("m", table="a.parquet", scope="ds=$[yyyymmdd]", rules=[r.unique("ds"), r.schema_change()])
    )
    ws.run("m", "2026-03-01"), ws.run("m", "2026-03-02")
    assert [each.status for each in ws.run("m", "2026-03-01")] == ["passed", "skipped"]


def test_a_backfill_refuses_the_future(ws):
    watch(ws, r.row_count(), scope="id=$[yyyymmdd]")
    with pytest.raises(dq.DefinitionError, match="in the future"):
        ws.backfill("m", ws.now(), ws.now() + timedelta(1), data=rows(1))
    assert ws.count_runs() == 0


@pytest.mark.parametrize("picking", [{"scope": "t=$[yyyymmddhh24-1/24]"}, {"over": "t"}])
def test_the_repeated_hour_raises_no_alarm(ws, picking):
    start = datetime(2025, 10, 25, 22, tzinfo=UTC)
    zoned = pl.DataFrame({"t": pl.datetime_range(start, start + timedelta(hours=6), "1m", eager=True)})
    naive = zoned.select(pl.col("t").dt.convert_time_zone("Europe/Berlin").dt.replace_time_zone(None))
    watch(ws, r.row_count(expect="= 60"), every="1h", timezone="Europe/Berlin", **picking)
    for table, expected in ((zoned, "ppppp"), (naive, "ppllp")):
        assert initials(ws.run("m", start + timedelta(hours=h), data=table) for h in range(1, 6)) == expected
        filled = ws.backfill("m", start + timedelta(hours=1), start + timedelta(hours=5), data=table)
        assert initials(filled.runs) == expected
