import sqlite3
import subprocess
import sys

import ipywidgets as w
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.widgets.parts.base import descendants
from tests.widgets.driving import answer, click, click_row, fill, labelled, markup, shown

SCREENS = ("Explore", "Rules", "Monitor", "Runs", "Batch", "Deadlines", "Alerts")


def test_a_monitor_on_a_frame_runs_once_saved_and_says_how_to_run_it_later(here, people):
    bench = dq.workbench(people, [r.row_count(expect="> 1000")])
    click(bench, "Save as monitor")
    fill(bench, "Name", "people")
    click(bench, "Save monitor")
    assert "ws.run('people', data=frame)" in shown(bench) and "cron" not in shown(bench)
    bench.screens["Monitor"].notice.take("Run it now")
    assert "people: blocked" in shown(bench) and "Where it comes from" not in shown(bench)

    later = dq.workbench(dq.Workspace("quality"))
    assert "Checks passed" in shown(later)
    later.go_to("Runs")
    click(later, "Run now")
    assert "dq.workbench(frame, workspace=ws, monitor='people')" in shown(later)
    assert later.workspace.count_runs() == 1


def test_from_a_frame_to_a_saved_monitor_that_outlives_the_kernel(here, people):
    bench = dq.workbench(people)
    assert isinstance(bench, w.Widget) and list(here.iterdir()) == []
    click(bench, f"Add {len(dq.suggest(people))} rules")
    assert bench.rules == dq.suggest(people) and "Unsaved" in shown(bench)
    click(bench, "Save as monitor")
    fill(bench, "Name", "people")
    click(bench, "Save monitor")
    assert "Unsaved" not in shown(bench)
    bench.go_to("Runs")
    click(bench, "Run now")
    again = dq.workbench(people, workspace="quality", monitor="people")
    assert again.monitor == bench.monitor and again.workspace.count_runs() == 1


def test_a_path_becomes_the_monitors_table(here, people):
    people.write_csv("people.csv")
    monitor = dq.workbench("people.csv", [r.unique("id")]).monitor
    assert monitor == dq.Monitor("people", table="people.csv", rules=[r.unique("id")])


def test_rules_can_start_from_a_file(here, people):
    dq.save_rules([r.unique("id")], "rules.yaml")
    assert dq.workbench(people, "rules.yaml").rules == [r.unique("id")]


@pytest.mark.parametrize("kind", ["pandas-numpy", "lazy", "csv", "sqlite"])
def test_other_sources_are_explored_and_previewed(load, people):
    bench = dq.workbench(load(people), [r.between("age", 0, 120)])
    rules = bench.screens["Rules"]
    click_row(rules.listing.table, "age")
    assert sorted(rules.editor.preview.rows.frame["age"]) == [-3, 140]
    assert "5 rows · 4 columns" in shown(bench.go_to("Explore"))


def test_a_rule_starts_from_a_column_with_templates_that_fit(people):
    bench = dq.workbench(people)
    click_row(bench.screens["Explore"].columns, "active", "rule")
    assert "For active" in shown(bench) and "Within bounds" not in shown(bench)
    bench.screens["Rules"].gallery.act("pick", "'null_count_zero'")
    click(bench, "Add rule")
    assert bench.rules == [r.not_null("active")]


def test_a_table_that_cannot_be_read_is_explained_in_the_widget(here):
    bench = dq.workbench("missing.csv")
    assert "missing.csv" in bench.screens["Explore"].notice.text
    pl.DataFrame({"a": [1]}).write_csv("missing.csv")
    bench.screens["Explore"].notice.take("Try again")
    assert "1 row · 1 column" in shown(bench)


@pytest.mark.parametrize(
    "frame", [pl.DataFrame(), pl.DataFrame({"a": []}), pl.DataFrame({"a": [[1]], "": [None]})]
)
def test_an_empty_or_odd_frame_opens(frame):
    bench = dq.workbench(frame)
    for name in SCREENS[:3]:
        assert "Error" not in bench.go_to(name).notice.text


def test_what_is_no_table_is_refused():
    with pytest.raises(dq.DefinitionError, match="A dict is not a table"):
        dq.workbench({"a": 1})


def test_leaving_a_monitor_with_edits_asks_first(shop):
    shop.save(dq.Monitor("refunds", source="shop", table="refunds", rules=[r.unique("order_id")]))
    bench = dq.workbench(shop)
    bench.go_to("Monitor")
    fill(bench, "Owner", "finance")
    bench._monitors.write("refunds")
    assert (bench.monitor.name, bench._monitors.read()) == ("orders", "orders")
    bench.notice.take("Drop them")
    assert (bench.monitor.name, labelled(bench, "Table").value) == ("refunds", ["refunds"])


def test_what_is_saved_elsewhere_is_taken_up(shop):
    bench = dq.workbench(shop, monitor="orders")
    shop.save(shop.monitor("orders").replace(rules=[r.unique("order_id")]))
    assert "1 rule" in shown(bench.go_to("Rules"))


def test_saving_takes_in_the_rule_that_is_open(shop):
    bench = dq.workbench(shop)
    click_row(bench.go_to("Rules").listing.table, "amount is")
    fill(bench, "At most", "5")
    click(bench, "Save")
    assert r.between("amount", 0, 5) in shop.monitor("orders").rules and "Unsaved" not in shown(bench)


def test_switching_screens_and_rules_adds_no_widgets(shop):
    bench = dq.workbench(shop)

    def look_around():
        for name in SCREENS:
            assert bench.go_to(name).notice.text == ""
        click_row(bench.go_to("Rules").listing.table, "mean of amount")
        click(bench, "Cancel")
        return len(w.widgets.widget._instances)

    assert look_around() == look_around() == look_around()
    inside = list(descendants(bench.screens["Rules"]))
    bench.close()
    assert sum(each.comm is not None for each in inside) == 1, "only the style sheet, which is shared"


def test_a_saved_notebook_shows_the_rules_or_the_monitors(people, shop):
    assert "&lt;id&gt; is unique" in dq.workbench(people, [r.unique("<id>")])._repr_html_()
    assert "order_date=2026-03-01" in dq.workbench(shop, monitor="orders")._repr_html_()
    assert "No open incidents" in dq.workbench(shop)._repr_html_()


def test_a_password_in_a_tables_url_is_never_shown(here):
    sqlite3.connect("a.sqlite").execute("create table t as select 1 a").connection.close()
    bench = dq.workbench(dq.table("sqlite:///a.sqlite?password=hunter2", "t"))
    for name in SCREENS[:3]:
        assert "hunter2" not in markup(bench.go_to(name))
    assert bench.monitor.table is None


def test_a_frame_never_stands_in_for_another_monitors_data(shop, people):
    shop.save(dq.Monitor("payroll", rules=[r.unique("id")]))
    bench = dq.workbench(people, workspace=shop)
    bench._monitors.write("payroll")
    assert "There is no table to look at" in shown(bench)
    runs = bench.go_to("Runs")
    click(runs, "Run now")
    assert "has no table" in runs.notice.text and shop.count_runs("payroll") == 0


def test_the_rules_given_are_all_kept_even_if_they_check_the_same(people):
    rules = [r.unique("id", enabled=False), r.unique("id")]
    assert dq.workbench(people, rules).rules == rules


def test_a_dated_path_is_previewed_as_of_the_chosen_time(here, people):
    people.write_csv("people_20260301.csv")
    bench = dq.workbench("people_$[yyyymmdd-1].csv")
    fill(bench, "As of", "2026-03-02")
    assert "5 rows" in shown(bench) and bench.screens["Explore"].notice.text == ""


@pytest.fixture
def pair(shop):
    """A workbench at the Monitor screen of orders, beside the monitor refunds."""
    shop.save(dq.Monitor("refunds", source="shop", table="refunds", rules=[r.unique("order_id")]))
    bench = dq.workbench(shop, monitor="orders")
    bench.go_to("Monitor")
    return bench


def test_an_offer_ends_with_the_monitor_that_it_was_for(pair, shop):
    fill(pair, "Owner", "mine")
    shop.save(shop.monitor("orders").replace(owner="theirs"))
    click(pair, "Save monitor")
    assert "Unsaved" in shown(pair) and "Save over it" in shown(pair)
    pair._monitors.write("refunds"), answer(pair, "Drop them")
    assert "Save over it" not in shown(pair)


def test_a_removed_subscription_cannot_be_undone_into_another_monitor(pair, shop):
    editor = pair.screens["Monitor"].subscriptions
    editor.change((dq.Subscription("email"),))
    click_row(editor.table, "Email", "remove")
    pair._monitors.write("refunds")
    editor.notice.take("Undo")
    assert pair.monitor == shop.monitor("refunds") and "Undo" not in shown(pair)


def test_an_open_subscription_outlives_a_save_elsewhere_and_leaving_it_asks(pair, shop):
    click(pair, "Add subscription"), fill(pair, "Recipients", ["ops"])
    assert "There is no contact 'ops'" in shown(pair)
    shop.save(shop.monitor("orders").replace(owner="theirs"))
    shop.save(dq.Contact("ops", email="ops@example.com"))
    pair.go_to("Rules"), pair.go_to("Monitor")
    assert labelled(pair, "Recipients").value == ["ops"] and "There is no contact" not in shown(pair)
    assert "Unsaved, and changed elsewhere" in shown(pair)
    pair._monitors.write("refunds")
    assert pair.monitor.name == "orders" and "unsaved changes" in pair.notice.text


def test_saved_is_not_said_beside_unsaved(pair):
    fill(pair, "Owner", "a"), click(pair, "Save")
    assert "Saved orders" in shown(pair)
    fill(pair, "Owner", "b")
    assert "Saved" not in shown(pair)


def test_the_undo_of_a_deleted_monitor_outlives_the_tab_and_spares_a_newer_one(pair, shop):
    click(pair, "Delete"), answer(pair, "Delete it")
    pair.tabs.choose("Runs")
    newer = shop.save(dq.Monitor("orders", owner="newer"))
    answer(pair, "Undo")
    assert shop.monitor("orders") == newer and "left as it is" in shown(pair)


def test_the_same_cell_finds_its_monitor_again_after_a_restart(here, people):
    people.write_parquet("people.parquet")
    bench = dq.workbench("people.parquet", [r.unique("id")])
    click(bench, "Save as monitor"), click(bench, "Save monitor")
    again = dq.workbench("./people.parquet")
    assert again.monitor == bench.monitor and "Opened the monitor people" in shown(again)
    other = dq.workbench("people.parquet", [r.not_null("name")])
    assert (other.monitor.name, other.rules) == ("people_2", [r.not_null("name")])
    answer(other, "Open the saved one"), answer(other, "Drop them")
    assert other.rules == [r.unique("id")]


@pytest.mark.parametrize("noticing", [lambda bench: bench.catch_up(), lambda bench: bench.go_to("Rules")])
def test_a_file_that_is_fixed_on_disk_is_read_again(here, people, noticing):
    people.write_csv("people.csv")
    bench = dq.workbench("people.csv", [r.between("age", 0, 120)])
    assert "1 critical" in shown(bench) and labelled(bench, "Check again")
    people.filter(pl.col("age").is_between(0, 120)).write_csv("people.csv")
    noticing(bench)
    assert "1 passed" in shown(bench)


def test_suggestions_for_each_day_give_the_monitor_that_scope():
    bench = dq.workbench(dq.demo.orders().select("order_date", "amount"))
    explore = bench.screens["Explore"]
    explore._over.write("order_date")
    explore._add.click()
    assert bench.monitor.scope == "order_date=$[yyyy-mm-dd-1]" and "one day of order_date" in shown(bench)
    assert "error" not in shown(bench)


def test_explore_says_why_it_passes_over_a_column(here):
    (here / "a.csv").write_text("day,n,n\n01/02/2026,1,2\n03/04/2026,3,4\n")
    explore = dq.workbench("a.csv").screens["Explore"]
    assert "'day' holds" in shown(explore.columns) and "'n'" in shown(explore.columns)
    assert "Nothing is suggested for day, n." in shown(explore)


def test_a_mistyped_workspace_is_not_made_and_another_can_be_opened(shop, people):
    bench = dq.workbench(people)
    bench.go_to("Runs")
    fill(bench, "Workspace folder", "qualty"), click(bench, "Open workspace")
    assert bench.workspace is None and not (shop.folder.parent / "qualty").exists()
    answer(bench, "Make one there")
    assert "No monitors yet" in shown(bench)
    click(bench, "qualty"), fill(bench, "Workspace folder", "quality"), click(bench, "Open workspace")
    assert bench.workspace.folder == shop.folder and "History of orders" in shown(bench)


@pytest.mark.parametrize(("label", "rules"), [("Save them first", 5), ("Use the saved one", 6)])
def test_a_run_says_that_it_does_not_see_unsaved_edits(shop, label, rules):
    bench = dq.workbench(shop)
    click_row(bench.go_to("Rules").listing.table, "mean of amount", "delete")
    click(bench.go_to("Runs"), "Backfill")
    assert "only what is saved is run" in shown(bench)
    click(bench, "Run now")
    assert shop.count_runs(kind="run") == 0
    answer(bench, label)
    assert shop.runs(kind="run")["rules"].to_list() == [rules]


def test_one_monitors_time_does_not_carry_over_to_a_backfill_or_a_batch(shop):
    bench = dq.workbench(shop)
    fill(bench.go_to("Rules") and bench, "As of", "2026-02-11")
    click(bench.go_to("Runs"), "Backfill")
    assert labelled(bench, "Last run").value == "2026-03-02"
    assert bench.go_to("Batch").results._as_of.at is None


@pytest.mark.parametrize("given", ["frame", "path"])
def test_one_click_watches_a_table_and_opens_its_monitor(here, given):
    orders = (
        dq.demo.orders()
        .filter(pl.col("order_date") >= pl.date(2026, 2, 1))
        .select("order_date", "customer_id")
    )
    orders.write_parquet("orders.parquet")
    bench = dq.workbench(orders if given == "frame" else "orders.parquet")
    fill(bench, "Workspace folder", "mine")
    watch = labelled(bench, "Watch this table")
    watch.click(), watch.click()
    (saved,) = dq.Workspace("mine", create=False).monitors()
    assert bench.monitor == saved and saved.over == "order_date" and "Unsaved" not in shown(bench)
    assert "Now watching each day of order_date" in shown(bench) and "in one click" not in shown(bench)
    click_row(bench.go_to("Rules").listing.table, "anomalies")
    assert "Over 29 days" in shown(bench) and "2026-02-10 customer_id is missing in 29%" in shown(bench)
    assert "critical, customer_id is missing in 29%" in markup(bench.go_to("Runs").heatmap)


def test_watching_is_not_offered_where_it_would_drop_rules(people):
    assert "in one click" not in shown(dq.workbench(people, [r.unique("id")]).go_to("Explore"))


def test_a_first_look_at_a_frame_loads_nothing_for_workspaces():
    code = "import sys, dqkit as dq; dq.workbench(dq.demo.customers()); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "dqkit.widgets.explore" in loaded and not {"sqlalchemy", "plotly", "dqkit.store"} & set(loaded)
