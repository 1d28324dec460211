import re

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.widgets import RunsScreen
from tests.widgets.driving import click, click_row, fill, markup, shown
from tests.widgets.shop import NOW


@pytest.fixture
def screen(shop):
    return RunsScreen(shop)


def open_run(screen, period):
    screen.runs.filters["since"].write(period), screen.runs.filters["until"].write(period)
    click_row(screen.runs.table, period)


def test_the_heat_map_names_each_period_with_its_partition(screen):
    assert "2026-02-11 (order_date=2026-02-10): critical, 111" in markup(screen.heatmap)
    screen.heatmap.act("rule", "0")
    assert "passing range" in screen.figure.figure.spec


def test_runs_are_filtered(screen):
    fill(screen, "Rule", "customer_id")
    screen.runs.filters["status"].write("critical")
    assert [run["partition"] for run in screen.runs.table.rows] == ["order_date=2026-02-10"]
    fill(screen, "From", "soon")
    assert "'soon'" in shown(screen.runs)


def test_a_run_shows_its_kept_rows_and_exports_them_without_replacing_a_file(screen, here):
    open_run(screen, "2026-02-11")
    assert "orders: blocked" in shown(screen) and "The run kept 111 rows." in shown(screen)
    exported = here / "problem-rows-2026-02-11.csv"
    exported.write_text("mine")
    click(screen, "Export")
    assert exported.read_text() == "mine"
    screen.notice.take("Replace it")
    assert pl.read_csv(exported)["customer_id"].null_count() == 111


def test_rows_that_were_not_kept_are_read_from_the_runs_partition(screen):
    open_run(screen, "2026-03-02")
    click(screen, "Read them from the table")
    emails = screen.detail.rows.rows.frame["email"]
    assert emails.len() == 21 and emails.str.contains(" at ").all()


def test_a_result_shows_its_baselines(screen):
    open_run(screen, "2026-02-20")
    click_row(screen.detail.results, "mean of amount")
    assert "Value 1,043.98 Baseline avg_7d 66.865" in shown(screen)


def test_a_failed_result_is_explained_by_its_segments(screen):
    open_run(screen, "2026-02-20")
    click_row(screen.detail.results, "mean of amount")
    click(screen, "Explain")
    assert "country = " in shown(screen.detail.causes)
    assert "the average of 7 earlier partitions" in shown(screen.detail.causes)
    click_row(screen.detail.results, "amount is between")
    assert "country" not in shown(screen.detail.causes)
    click(screen, "Explain")
    assert "All the bad rows have country = DE" in shown(screen.detail.causes)
    click_row(screen.detail.results, "customer_id")
    assert "Where it comes from" not in shown(screen)


@pytest.mark.parametrize(
    ("kind", "do", "undo"),
    [("incident", "Mark as incident", "Unmark incident"), ("level", "Accept as new level", "Undo new level")],
)
def test_a_mark_is_made_and_taken_back(screen, shop, kind, do, undo):
    open_run(screen, "2026-02-20")
    click(screen, do)
    assert [(mark.kind, mark.period.day) for mark in shop.marks("orders")] == [(kind, 20)]
    click(screen, undo)
    assert shop.marks("orders") == []


def test_a_backfill_adds_its_periods(screen, shop):
    click(screen, "Backfill")
    fill(screen, "First run", "2026-01-29"), fill(screen, "Last run", "2026-01-31")
    click(screen, "Start backfill")
    assert screen.notice.text.startswith("Backfilled 3 periods")
    assert "33 days" in shown(screen)


def test_a_backfill_is_cancelled(screen, shop, monkeypatch):
    click(screen, "Backfill")
    work = screen.backfill.work
    monkeypatch.setattr(work, "progress", lambda done, total: work.stop())
    click(screen, "Start backfill")
    assert screen.notice.text.startswith("Cancelled after")
    assert shop.count_runs() < 30 + 61


def test_run_now_records_a_run_and_opens_it(screen, shop):
    click(screen, "Run now")
    assert shop.runs(kind="run")["run_id"].to_list() == [screen.detail.run.run_id]
    screen.detail.code.tabs.choose("Query")
    assert "SELECT" in screen.detail.code.text


def test_a_monitor_whose_file_is_broken_does_not_hide_the_others(shop):
    (shop.folder / "monitors" / "a_broken.yaml").write_text("rules: 7")
    screen = RunsScreen(shop)
    click_row(screen.monitors, "a_broken")
    assert "a_broken.yaml" in screen.notice.text
    click_row(screen.monitors, "orders")
    assert "30 days" in shown(screen)


def test_it_needs_a_workspace(people):
    with pytest.raises(dq.DefinitionError, match="shows a workspace"):
        RunsScreen(people)


def test_an_old_runs_rows_come_from_the_table_that_it_checked(screen, shop):
    shop.save(shop.monitor("orders").replace(table="refunds"))
    open_run(screen, "2026-03-02")
    click(screen, "Read them from the table")
    assert screen.detail.rows.rows.frame["email"].len() == 21


def test_rows_that_were_not_kept_are_exported_whole(here):
    ws = dq.Workspace("quality", clock=lambda: NOW)
    pl.DataFrame({"n": range(500)}).write_parquet("n.parquet")
    ws.save(dq.Monitor("n", table="n.parquet", rules=[r.between("n", 0, 49)]))
    screen = RunsScreen(ws)
    click(screen, "Run now"), click(screen, "Read them from the table"), click(screen, "Export")
    assert pl.read_csv("problem-rows-2026-03-02.csv")["n"].to_list() == list(range(50, 500))


def test_a_run_from_elsewhere_appears_by_itself_and_an_open_run_stays_open(screen, shop):
    open_run(screen, "2026-03-02")
    shop.run("orders")
    screen.catch_up()
    assert screen.pages.current is screen.detail and len(screen.runs.table.rows) == 2


def test_a_disabled_monitor_is_not_passing_and_periods_are_in_their_own_zones(here):
    ws = dq.Workspace("quality", clock=lambda: "2026-03-02 12:00Z")
    for name, zone in {"east": "Asia/Shanghai", "west": "America/New_York"}.items():
        ws.save(dq.Monitor(name, timezone=zone, rules=[r.not_null("a")]))
        ws.run(name, data=pl.DataFrame({"a": [1]}))
    ws.save(ws.monitor("west").replace(enabled=False))
    screen = RunsScreen(ws)
    assert "1 passing · 1 disabled" in shown(screen)
    assert shown(screen.monitors).count("2026-03-02") == 2 and ":00" not in shown(screen.monitors)


def test_the_heat_map_puts_failures_first_links_older_ones_and_shows_days_with_no_run(here):
    ws = dq.Workspace("quality", clock=lambda: NOW)
    rules = [r.between("a", -low, 100) for low in range(13)] + [r.not_null("a")]
    ws.save(dq.Monitor("m", timezone="UTC", rules=rules))
    for day, value in {"2026-01-05": None, "2026-02-27": None, "2026-03-01": 1}.items():
        ws.run("m", day, data=pl.DataFrame({"a": [1, value]}))
    heatmap = RunsScreen(ws).heatmap
    assert re.findall(r'data-row="(\d+)"', heatmap.value)[0] == "13"
    assert "2026-02-28: no run" in heatmap.value and "Also failed on ✕ 2026-01-05" in shown(heatmap)
    heatmap.act(re.search(r'dq-badge[^>]*"(until:\d+)"', heatmap.value)[1])
    assert "2026-01-05: critical" in heatmap.value and "Also failed on ✕ 2026-02-27" in shown(heatmap)


def test_a_learned_rule_shows_its_numbers_and_explain_no_python(screen):
    open_run(screen, "2026-02-20")
    assert re.search(r"row count weak [\d,]+ [\d,]+ to [\d,]+ within the learned band", shown(screen))
    click_row(screen.detail.results, "mean of amount"), click(screen, "Explain")
    assert "to_polars" not in shown(screen)


def test_a_backfill_into_the_future_is_refused(screen, shop):
    click(screen, "Backfill")
    (
        fill(screen, "First run", "2026-03-01"),
        fill(screen, "Last run", "2026-04-01"),
        click(screen, "Start backfill"),
    )
    assert "2026-04-01" in screen.notice.text and shop.count_runs() == 30


def test_all_that_are_due_are_run(shop):
    screen, before = RunsScreen(shop), shop.count_runs()
    shop.save(shop.monitor("orders").replace(name="copy"))
    click(screen, "Run all due")
    assert shop.runs("copy").height == 1 and f"Ran {shop.count_runs() - before} monitor" in shown(screen)
