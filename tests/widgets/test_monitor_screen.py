from datetime import date

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.widgets import MonitorScreen
from tests.widgets.driving import answer, click, click_row, fill, labelled, shown
from tests.widgets.shop import SCOPE, shop_database


@pytest.fixture
def screen(shop):
    return MonitorScreen(shop, monitor="orders")


def test_the_scope_is_previewed_as_of_the_chosen_time(screen):
    assert "A run as of 2026-03-02 checks order_date=2026-03-01 : 330 rows." in shown(screen)
    fill(screen, "As of", "2026-02-11")
    assert "checks order_date=2026-02-10 : 387 rows." in shown(screen)


def test_a_frame_is_looked_at_as_of_its_last_day():
    screen = MonitorScreen(dq.demo.orders(), [r.row_count(expect="> 40000")])
    assert SCOPE in dict(labelled(screen, "Scope").options)
    fill(screen, "Scope", SCOPE)
    assert "checks order_date=2026-03-01 : 330 rows. 1 rule would fail there: row count." in shown(screen)


def test_edits_are_saved_and_read_back_as_code(screen, shop):
    fill(screen, "Owner", "finance")
    screen.policy.toggle("block_on", "weak:critical")
    screen.policy.toggle("alert_on", "weak:warning")
    screen.subscriptions.change((dq.Subscription("slack", url="${HOOK}"),))
    assert screen.session.changed and shop.monitor("orders").owner == "data-team"
    click(screen, "Save monitor")
    saved, names = shop.monitor("orders"), {}
    exec(screen.code.text, names)
    assert names["monitor"] == screen.monitor == saved and not screen.session.changed
    assert saved.policy.block_on == ("strong:critical", "strong:error", "weak:critical")
    assert "weak:warning" not in saved.policy.alert_on
    assert (saved.owner, saved.subscriptions[0].channel) == ("finance", "slack")
    screen.code.tabs.choose("YAML")
    assert screen.code.text == shop.path_of(dq.Monitor, "orders").read_text()


def test_a_mistake_saves_nothing(screen, shop):
    before = shop.monitor("orders")
    click(screen, "More options"), fill(screen, "Time zone", "Mars")
    click(screen, "Save monitor")
    assert "Mars" in screen.form.messages["timezone"] and "nothing was saved" in screen.notice.text
    assert shop.monitor("orders") == before


@pytest.mark.parametrize(
    ("label", "owner"), [("Save over it", "mine"), ("Load it, and drop my edits", "theirs")]
)
def test_saving_over_a_changed_file_asks_first(screen, shop, label, owner):
    fill(screen, "Owner", "mine")
    shop.save(shop.monitor("orders").replace(owner="theirs"))
    click(screen, "Save monitor")
    assert shop.monitor("orders").owner == "theirs"
    screen.notice.take(label)
    assert shop.monitor("orders").owner == screen.monitor.owner == owner


def test_a_new_monitor_does_not_replace_one_of_the_same_name(shop, people):
    screen = MonitorScreen(people, [r.unique("id")], workspace=shop)
    fill(screen, "Name", "orders")
    click(screen, "Save monitor")
    assert len(shop.monitor("orders").rules) == 6 and "Nothing was saved" in screen.notice.text


def test_a_test_run_tries_the_unsaved_monitor_at_the_chosen_time(screen, shop):
    fill(screen, "As of", "noon")
    click(screen, "Test run")
    assert "'noon' is not a time" in screen.notice.text
    fill(screen, "As of", "2026-02-11 06:00")
    screen.policy.toggle("block_on", "strong:critical")
    click(screen, "Test run")
    assert shop.runs(kind="test").select("partition", "status", "blocked").rows() == [
        ("order_date=2026-02-10", "critical", False)
    ]
    assert "Failed, not blocked" in shown(screen) and "within the learned band" not in shown(screen._report)


def test_a_deleted_monitor_can_be_brought_back(screen, shop):
    before = shop.monitor("orders")
    click(screen, "Delete")
    assert shop.monitors() == [before] and "Delete orders and its 6 rules?" in screen.notice.text
    answer(screen, "Delete it")
    assert shop.monitors() == []
    screen.notice.take("Undo")
    assert shop.monitors() == [before] == [screen.monitor]


def test_attaching_a_task_keeps_unsaved_edits(shop):
    shop.save(dq.Pipeline("nightly", [dq.Task("load", writes=["orders"])]))
    screen = MonitorScreen(shop)
    fill(screen, "Owner", "finance")
    click_row(screen._trigger.children[0].table, "nightly/load", "attach")
    click(screen, "Save monitor")
    assert (shop.monitor("orders").owner, shop.monitor("orders").after) == ("finance", ("nightly/load",))


def test_a_source_is_tested_added_and_its_tables_offered(here):
    ws = dq.Workspace("quality")
    screen = MonitorScreen(ws)
    editor = screen.source_editor
    click(screen, "Add source")
    fill(editor, "Name", "shop")
    fill(editor, "Connection", "shop.duckdb")
    click(editor, "Test connection")
    assert "shop.duckdb" in editor.notice.text and not (here / "shop.duckdb").exists()
    shop_database("shop.duckdb")
    click(editor, "Test connection")
    assert "3 tables" in editor.notice.text
    click(editor, "Save source")
    assert dict(labelled(screen, "Table").options)["refunds"] == "Money paid back"
    fill(screen, "Table", "refunds")
    click(screen, "Save monitor")
    assert [(each.source, each.table) for each in ws.monitors()] == [("shop", "refunds")]


def test_a_pasted_password_does_not_stay_in_the_widget(screen):
    click(screen, "Add source")
    fill(screen, "Connection", "postgresql://dq:hunter2@localhost/shop")
    assert labelled(screen, "Connection").value == "postgresql://dq:${PASSWORD}@localhost/shop"
    assert "hunter2" not in shown(screen)


def test_a_password_that_is_typed_key_by_key_does_not_stay_either(screen):
    click(screen, "Add source")
    box = labelled(screen, "Connection")
    for key in "postgresql://localhost/shop?password=hunter2":
        box.value += key
    assert box.value == "postgresql://localhost/shop?password=${PASSWORD}"


def test_an_edit_that_would_restart_the_history_says_so(screen):
    fill(screen, "Owner", "finance")
    assert "history starts anew" not in shown(screen)
    fill(screen, "Scope", "order_date=$[yyyy-mm-dd-2]")
    assert "history starts anew" in shown(screen)


def test_a_subscription_that_is_still_open_is_unsaved_and_is_saved_with_the_monitor(screen, shop):
    click(screen, "Add subscription")
    fill(screen, "Recipients", ["ops@example.com"])
    assert screen.session.changed
    click(screen, "Save monitor")
    assert shop.monitor("orders").subscriptions == (dq.Subscription("email", to="ops@example.com"),)


def test_a_subscription_that_is_half_filled_in_stops_the_save(screen, shop):
    fill(screen, "Owner", "finance")
    click(screen, "Add subscription"), fill(screen, "Channel", "slack"), click(screen, "Save monitor")
    assert "Complete or cancel the subscription" in screen.notice.text
    assert shop.monitor("orders").owner == "data-team"


def test_save_over_it_asks_again_if_the_file_has_changed_once_more(screen, shop):
    fill(screen, "Owner", "mine")
    shop.save(shop.monitor("orders").replace(owner="theirs"))
    click(screen, "Save monitor")
    shop.save(shop.monitor("orders").replace(owner="newer"))
    answer(screen, "Save over it")
    assert shop.monitor("orders").owner == "newer" and "Nothing was saved" in screen.notice.text


@pytest.mark.parametrize(
    ("label", "names", "runs"), [("Rename it", ["sales"], 30), ("Save a copy", ["orders", "sales"], 0)]
)
def test_another_name_is_a_rename_with_history_or_a_copy(screen, shop, label, names, runs):
    fill(screen, "Name", "sales"), fill(screen, "Owner", "finance"), click(screen, "Save monitor")
    answer(screen, label)
    assert (shop.names(dq.Monitor), len(shop.history("sales").periods)) == (names, runs)
    assert [each.owner for each in shop.monitors()] == [*["data-team"] * (runs == 0), "finance"]


def test_a_test_run_needs_no_save_and_no_workspace(here, people):
    screen = MonitorScreen(people, [r.between("age", 0, 120)])
    click(screen, "Test run")
    assert "age is between 0 and 120" in shown(screen._report) and "140" in shown(screen._report)
    assert list(here.iterdir()) == []


@pytest.mark.parametrize("spelled", ["%Y-%m-%d", "%Y%m%d", "%Y-%m-%d 09:30:00"])
def test_a_scope_is_offered_for_dates_that_are_text(spelled):
    days = pl.date_range(date(2026, 3, 1), date(2026, 3, 3), eager=True).dt.strftime(spelled)
    screen = MonitorScreen(pl.DataFrame({"the day": [*days, days[2], "unknown"]}))
    ((scope, _),) = labelled(screen, "Scope").options
    fill(screen, "Scope", scope)
    assert "A run as of 2026-03-04" in shown(screen) and ": 2 rows." in shown(screen)


def test_a_time_column_a_look_back_and_closed_days_are_previewed_and_saved(here):
    orders = dq.demo.orders()
    screen = MonitorScreen(orders, [r.row_count()])
    assert {"order_date", "ordered_at", "ds"} == set(dict(labelled(screen, "Time column").options))
    fill(screen, "Time column", "ordered_at"), fill(screen, "Scope", "country=DE")
    german = orders.filter(pl.col("ordered_at").dt.date() == date(2026, 3, 1), country="DE").height
    assert f"ordered_at during 2026-03-01, country=DE : {german} rows." in shown(screen)
    click(screen, "More options"), fill(screen, "Look back", "3d"), fill(screen, "Closed on", "Sun, sat")
    click(screen, "Save monitor")
    (saved,) = dq.Workspace("quality").monitors()
    assert (saved.over, saved.lookback, saved.closed) == ("ordered_at", "3d", ("sat", "sun"))
    assert labelled(screen, "Closed on").value == "sat, sun"


def test_a_test_runs_report_is_dimmed_once_the_rules_have_changed(screen):
    click(screen, "Test run"), screen.refresh()
    assert "dq-stale" not in screen._report._dom_classes
    screen.session.rules.add([r.not_null("email")]), screen.refresh()
    assert "dq-stale" in screen._report._dom_classes
