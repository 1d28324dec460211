import random
from dataclasses import replace

import polars as pl

import dqkit as dq
from dqkit import rules as r
from dqkit.checks.history import lines
from dqkit.store.runs import Recorder
from dqkit.store.tables import queries, slots
from tests.monitors.tables import rows, watch


def test_queries_that_differ_in_their_digits_are_stored_once_and_read_back_exactly(either_ws):
    ws, pick = either_ws, random.Random(0).choice
    monitor = ws.save(dq.Monitor("m", rules=r.not_null("id")))
    first, digits = ws.run("m", data=rows(1)), ["0", "00", "7", "2026", "1" * 30]
    for n in range(20):
        text = f'{pick(digits)} é\0"{pick(digits)}" ٣ {pick(digits)}'
        run = replace(first, run_id=f"r{n}", results=[replace(first[0], query=text)])
        Recorder(ws.database, monitor).write([(run, [None])])
        assert ws.report(f"r{n}")[0].query == text
    assert [len(ws.database.rows(table.select())) for table in (queries, slots)] == [2, 1]


def test_a_new_monitor_does_not_take_up_the_records_of_one_that_had_its_name(ws):
    watch(ws, r.row_count(expect="> 0"))(1, 3)
    ws.rename(dq.Monitor, "m", "old")
    watch(ws, r.row_count(expect="> 0"))(1, 4)
    assert [ws.history(name).to_polars()["value"].to_list() for name in ("old", "m")] == [[3], [4]]


def test_the_recent_part_of_a_line_is_shorter_for_more_groups(ws, monkeypatch):
    monkeypatch.setattr(lines, "_MOST_RECENT_GROUPS", 150)
    run = watch(ws, r.max("x", by="shop", expect=dq.Fluctuation("1d", warn="90%", critical="99%")))
    for day in range(1, 6):
        run(day, pl.DataFrame({"shop": range(50), "x": range(100 * day, 100 * day + 50)}))
    line = ws.history("m").lines[0]
    assert line.groups["shop = 7"].frame["value"].to_list() == [107, 207, 307, 407, 507]
    assert line.recent.groups["shop = 7"].frame["value"].to_list() == [307, 407, 507]


def test_a_report_of_many_monitors_has_strips_in_place_of_charts(ws, monkeypatch):
    monkeypatch.setattr("dqkit.monitoring.report_page._MOST_CHARTED", 0)
    run = watch(ws, r.row_count(expect="> 1", name="<enough>"), r.not_null("id"))
    for day, count in [(1, 1), (1, 2), (2, 1), (3, 1), (4, 2)]:
        run(day, count)
    page = ws.to_html()
    assert "<script" not in page and "<enough>" not in page
    assert (page.count('d="M1 0h2"'), page.count('d="M0 0h1M3 0h1"')) == (2, 1)


def test_a_backfill_of_many_groups_gives_the_same_history_in_stretches(ws, monkeypatch):
    days = pl.DataFrame(
        {"ds": [f"202603{day:02}" for day in range(1, 10)], "x": [9, 9, 9, 1, 1, 9, 9, 20, 9]}
    )
    table, rule = days.join(rows(5), how="cross"), r.max("x", by="id", expect=dq.Fluctuation("1d"))
    for name, most in {"whole": 1_000, "parts": 10}.items():
        monkeypatch.setattr("dqkit.monitoring.backfill._MOST_GROUPS", most)
        ws.save(dq.Monitor(name, scope="ds=$[yyyymmdd]", rules=rule))
        made = ws.backfill(name, "2026-03-01", "2026-03-09", data=table)
    assert [run[0].by_group is not None for run in made.runs] == [True] * 2 + [False] * 7
    whole, parts = (ws.history(name).to_polars(groups=True).drop("run_id") for name in ("whole", "parts"))
    assert whole.equals(parts) and whole.height == 45 and "critical" in whole["status"]
