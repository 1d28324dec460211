import os
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.secrets import expand

TODAY = date(2026, 3, 1)


def flights(last, days=16, seed=0):
    day = pl.Series(np.repeat([np.datetime64(last - timedelta(back)) for back in range(days)][::-1], 90))
    origin = np.random.default_rng(seed).choice(["EWR", "JFK", "LGA"], len(day))
    return pl.DataFrame({"id": range(len(day)), "day": day, "origin": origin})


@pytest.fixture
def ws():
    os.mkdir("lake")
    made = dq.Workspace("quality", clock=lambda: made.time)
    made.time = datetime(2026, 3, 1, 6, tzinfo=UTC)
    return made


def codes(*names):
    for name in names:
        pl.DataFrame({"code": ["a", "b"]}).write_csv(f"lake/{name}.csv")


def test_static_and_archived_tables_stay_quiet_until_they_change(ws):
    flights(TODAY + timedelta(9), 25).write_parquet("lake/flights.parquet")
    flights(date(2024, 1, 1)).write_parquet("lake/archive.parquet")
    flights(TODAY).clear().write_parquet("lake/empty.parquet")
    Path("lake/torn.parquet").write_text("PAR1")
    codes("codes")
    made = ws.auto_monitor_all("lake", owner="ana", tags="core", timezone="UTC")
    assert [(m.name, m.over, m.owner, m.tags, m.source) for m in made.monitors] == [
        (name, over, "ana", ("core",), "lake")
        for name, over in [("archive", None), ("codes", None), ("flights", "day")]
    ]
    assert (list(made.skipped), list(made.failed)) == (["empty.parquet"], ["torn.parquet"])
    assert all("no new rows since 2024-01-01" in shown for shown in (repr(made), made._repr_html_()))
    for _ in range(9):
        ws.time += timedelta(1)
        assert [run.failures for run in ws.run_all()] == [[]] * 3
    flights(date(2024, 1, 1), 8).write_parquet("lake/archive.parquet")
    ws.time += timedelta(1)
    assert [run.monitor for run in ws.run_all() if run.failures] == ["archive"]


@pytest.mark.parametrize("run", [lambda ws: ws.run_all(monitors="stalled")[-1], lambda ws: ws.run("stalled")])
def test_a_table_taken_for_archived_is_watched_by_period_once_its_loads_resume(ws, run):
    flights(TODAY).write_parquet("lake/flights.parquet")
    (before := flights(TODAY - timedelta(20))).write_parquet("lake/stalled.parquet")
    made = ws.auto_monitor_all("lake", timezone="UTC")
    ws.save(ws.monitor("stalled").replace(owner="ana"))
    for days in (1, 2):
        since = flights(TODAY + timedelta(days - 1), days, seed=days).with_columns(pl.col("id") + len(before))
        pl.concat([before, since]).write_parquet("lake/stalled.parquet")
        ws.time += timedelta(1)
        assert not run(ws).failures
    ws.time += timedelta(1)
    assert run(ws).blocked
    awake = ws.monitor("stalled")
    assert (awake.over, awake.wakes_on, awake.owner) == ("day", None, "ana")
    assert len(ws.history("stalled").periods) == 16 + 19 + 3
    assert made.idle == ["stalled.parquet"] and "load is broken" in repr(made)


def test_a_key_that_repeats_across_the_periods_of_an_archive_raises_no_alarm(ws):
    flights(TODAY).write_parquet("lake/flights.parquet")
    flights(date(2024, 1, 1)).with_columns(pl.col("id") % 1_438).write_parquet("lake/archive.parquet")
    ws.auto_monitor_all("lake", timezone="UTC")
    run = ws.run("archive")
    assert "unique" in [each.rule.kind for each in run.results] and not run.failures


def test_a_source_that_is_all_behind_is_watched_by_period_and_does_not_block(ws):
    flights(date(2024, 1, 1)).write_parquet("lake/flights.parquet")
    made = ws.auto_monitor_all("lake")
    assert made.monitors[0].over == "day" and "2024-01-01, so a run today will find none" in repr(made)
    (today,) = ws.run_all()
    assert today.failures and not today.blocked


def test_again_it_adds_new_tables_reports_dropped_ones_and_leaves_edits_alone(ws):
    codes("edited", "renamed", "deleted", "dropped", "broken")
    ws.auto_monitor_all("lake")
    edited = ws.save(ws.monitor("edited").replace(rules=r.not_null("code")))
    ws.rename(dq.Monitor, "renamed", "new")
    ws.delete(dq.Monitor, "deleted")
    ws.path_of(dq.Monitor, "broken").write_text("rules: [")
    os.remove("lake/dropped.csv")
    codes("new")
    again = ws.auto_monitor_all(Path("lake").resolve(), owner="ana")
    assert {table: each.name for table, each in again.added.items()} == {"new.csv": "lake.new.csv"}
    assert (
        sorted(again.kept) == ["broken.csv", "edited.csv", "renamed.csv"] and ws.monitor("edited") == edited
    )
    assert (list(again.dropped), list(again.skipped)) == (["dropped.csv"], ["deleted.csv"])
    assert ws.names(dq.DataSource) == ["lake"]
    assert list(ws.auto_monitor_all("lake", "deleted.csv").added) == ["deleted.csv"]


def test_a_slip_is_named_and_saves_no_monitor(ws):
    codes("codes")
    with pytest.raises(dq.DefinitionError, match="'laek' is no saved source"):
        ws.auto_monitor_all("laek")
    with pytest.raises(dq.DefinitionError, match="No table of 'lake' matches 'code.csv'.*codes.csv"):
        ws.auto_monitor_all("lake", "code.csv")
    assert ws.monitors() == []


@pytest.mark.slow
def test_thirty_tables_on_postgresql_and_a_segment_lost_from_five(ws, history_url):
    import psycopg

    heard, names = [], [f"t{n:02}" for n in range(30)]
    with psycopg.connect(expand(history_url), autocommit=True) as connection:
        for n, name in enumerate(names):
            connection.execute(f"create table {name} (id int, day date, origin text)")
            with connection.cursor().copy(f"copy {name} from stdin") as copy:
                copy.write(
                    flights(TODAY + timedelta(1), 30, n).write_csv(include_header=False, separator="\t")
                )
        told = dq.Subscription("callback", callback=heard.append)
        made = ws.auto_monitor_all(history_url, "t*", subscriptions=told, timezone="UTC")
        assert [monitor.name for monitor in made.monitors] == names
        ws.save(made.monitors[-1].replace(table="t29"))
        assert len(ws.auto_monitor_all(made.source).kept) == 30
        assert len(ws.run_all()) == 30 and heard == []
        for name in names[:5]:
            connection.execute(f"delete from {name} where origin = 'LGA' and day = '{TODAY}'")
    ws.time += timedelta(1)
    assert [run.monitor for run in ws.run_all() if run.failures] == names[:5]
    (alert,) = heard
    assert all(word in repr(alert) for word in [*names[:5], "LGA"])
