from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import dqkit as dq
from dqkit.cli import main

START = datetime(2026, 3, 2)


def visits(days=40):
    """Made up: a row every ten minutes, until nine in the morning of the day after the last."""
    at = pl.datetime_range(START, START + timedelta(days, hours=9), "10m", eager=True)
    random = np.random.RandomState(0)
    amount = random.lognormal(3, 0.4, len(at)).round(2)
    return pl.DataFrame({"id": range(len(at)), "at": at, "amount": amount, "born": date(1980, 1, 1)})


def dearer(frame, day):
    on_day = pl.col("at").dt.date() == day
    return frame.with_columns(pl.when(on_day).then(pl.col("amount") * 10).otherwise("amount").alias("amount"))


@pytest.fixture
def ws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return dq.Workspace("quality", clock=lambda: "2026-04-11 09:30Z")


def test_one_call_saves_backfills_and_tells_of_the_past(ws):
    dearer(visits(), date(2026, 4, 1)).write_parquet("visits.parquet")
    made = ws.auto_monitor("visits.parquet", timezone="UTC")
    assert made.monitor == ws.monitor("visits") and (made.monitor.over, made.monitor.every) == ("at", "1d")
    assert ws.count_runs() == 39
    assert made.failures()["message"].to_list() == ["amount is ten times its usual size"]
    for shown in (repr(made), made._repr_html_()):
        assert "2026-04-01" in shown and "39 days of data, 2026-03-03 to 2026-04-10" in shown
    assert ws.run("visits").status == "passed"
    dearer(visits(), date(2026, 4, 10)).write_parquet("visits.parquet")
    assert [each.message for each in ws.run("visits").failures] == ["amount is ten times its usual size"]


def test_what_the_trial_measured_gives_the_past_that_a_backfill_would(ws):
    frame = dearer(visits(130), date(2026, 7, 1)).filter(pl.col("at").dt.date() != date(2026, 6, 17))
    frame.write_parquet("visits.parquet")
    ws.clock = lambda: "2026-07-10 09:30Z"
    made = ws.auto_monitor("visits.parquet", timezone="UTC")
    again = ws.backfill(ws.save(made.monitor.replace(name="again")), "2026-03-04", "2026-07-10").runs
    first = [ws.report(run_id) for run_id in ws.runs("visits")["run_id"].reverse()]
    said = [[[(r.status, r.message, r.rows) for r in run.results] for run in runs] for runs in (first, again)]
    assert said[0] == said[1] and sum(run.status.failed for run in first) == 2


def test_rows_that_lost_their_time_are_noticed(ws):
    visits().write_parquet("visits.parquet")
    ws.auto_monitor("visits.parquet", timezone="UTC")
    visits().with_columns(pl.when(pl.col("id") != 5_700).then("at")).write_parquet("visits.parquet")
    assert [(each.rule.label, each.value) for each in ws.run("visits").failures] == [("rows with no at", 1)]


def test_a_second_call_keeps_edits_and_fills_only_what_is_new(ws):
    visits(30).write_csv("visits.csv")
    edited = ws.save(ws.auto_monitor("visits.csv", timezone="UTC").monitor.replace(owner="data-team"))
    assert ws.count_runs() == 29
    visits().write_csv("visits.csv")
    again = ws.auto_monitor("visits.csv")
    assert (again.created, again.monitor, ws.count_runs(), len(again.failures())) == (False, edited, 39, 0)
    visits().write_parquet("visits.parquet")
    with pytest.raises(dq.DefinitionError, match="watches something else"):
        ws.auto_monitor("visits.parquet")


def test_with_no_time_column_it_watches_the_whole_table_from_run_to_run(ws):
    prices = visits().select("id", "amount")
    assert ws.auto_monitor(prices, name="prices").monitor.over is None

    def run(day, data):
        ws.clock = lambda: f"2026-04-{day} 09:30Z"
        return ws.run("prices", data=data)

    assert [run(day, prices).status for day in range(12, 20)][-2:] == ["passed"] * 2
    assert run(20, prices.head(4_000)).failures[0].message.startswith("4,000 rows arrived")


def test_a_table_of_any_source(ws, load):
    made = ws.auto_monitor(load(visits(12)), name="visits", timezone="UTC")
    assert (made.monitor.over, len(made.history.periods), len(made.failures())) == ("at", 11, 0)
    assert made.history.line("anomalies").results[-1].message == "Nothing unusual in 144 rows and 4 columns"


def test_init_does_the_same(ws, capsys):
    visits().write_parquet("visits.parquet")
    with pytest.raises(SystemExit, match="0"):
        main(["init", "visits.parquet", "-w", "fresh"])
    said = capsys.readouterr().out
    assert "Now watching each day of at as 'visits'" in said and "dqkit run --all -w" in said
    assert dq.Workspace("fresh").monitor("visits").over == "at"
