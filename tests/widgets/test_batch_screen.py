import pytest
import sqlalchemy as sa

import dqkit as dq
from dqkit import rules as r
from dqkit.widgets import BatchScreen
from tests.servers import PASSWORD
from tests.widgets.driving import answer, click, click_row, fill, shown
from tests.widgets.shop import SCOPE


@pytest.fixture
def screen(shop):
    return BatchScreen(shop)


def plan(screen, template="null_count_zero", fields="buyer"):
    screen.gallery.act("pick", ascii(template))
    click(screen, "Next")
    screen.targets.tables.tick(screen.targets.tables.rows)
    screen.targets.fields.filter.value = fields
    screen.targets.fields.tick(screen.targets.fields.matching)
    click(screen, "Next")


def test_fields_are_found_by_their_comments_and_nothing_is_saved_before_the_fourth_step(screen, shop):
    plan(screen)
    fill(screen, "Scope", SCOPE)
    assert "2 new rules and 2 new monitors" in shown(screen) and "orders has it" in shown(screen)
    assert len(shop.monitors()) == 1
    click(screen, "Add the rules")
    assert [(m.name, m.scope, m.rules) for m in shop.monitors()[1:]] == [
        (name, SCOPE, (r.not_null("customer_id"),)) for name in ("refunds", "shipments")
    ]
    names = {}
    exec(screen.results.code.text, names)
    assert names["monitors"] == shop.monitors()
    screen.steps.choose("Template")
    plan(screen)
    assert "0 new rules and 0 new monitors" in shown(screen)


def test_a_step_cannot_be_skipped(screen):
    screen.steps.choose("Monitors")
    assert (screen.steps.chosen, screen.notice.text) == ("Template", "Pick a template first.")
    screen.gallery.act("pick", "'format_regex'")
    screen.steps.choose("Monitors")
    assert screen.steps.chosen == "Properties" and "This is required" in shown(screen)
    fill(screen, "Pattern", "x")
    screen.steps.choose("Test run")
    assert (screen.steps.chosen, screen.notice.text) == ("Tables", "Tick at least one field.")


def test_properties_and_a_suffix_go_to_every_rule_of_a_table_template(screen, shop):
    screen.gallery.act("pick", "'row_count_fixed'")
    fill(screen, "Passes when", "> 10"), fill(screen, "Severity", "weak")
    fill(screen, "Suffix for the rules' names", "(q1)")
    click(screen, "Next")
    click_row(screen.targets.tables, "refunds", "tick")
    click(screen, "Next"), click(screen, "Add the rules")
    assert shop.monitor("refunds").rules == (
        r.row_count(expect="> 10", severity="weak", name="row count (q1)"),
    )


def test_any_selection_is_tested_detached_tied_to_a_task_or_deleted(screen, shop):
    shop.save(dq.Pipeline("nightly", [dq.Task("load")]))
    plan(screen)
    fill(screen, "Scope", SCOPE)
    click(screen, "Add the rules")
    table = screen.results.table
    table.tick(table.rows[1:2])
    fill(screen, "As of", "2026-02-11")
    click(screen, "Test run")
    assert shop.runs(kind="test").select("monitor", "partition").rows() == [
        ("refunds", "order_date=2026-02-10")
    ]
    click(screen, "Detach")
    assert shop.monitor("refunds").rules == () and "refunds detached" in shown(screen)
    click(screen, "Run after this task")
    assert shop.monitor("refunds").after == ("nightly/load",)
    click(screen, "Delete")
    assert shop.names(dq.Monitor) == ["orders", "shipments"]
    screen.notice.take("Undo")
    assert shop.monitor("refunds").rules == (r.not_null("customer_id"),)
    assert shop.monitor("refunds").after == ("nightly/load",)


def test_a_postgres_source_is_added_and_browsed_by_its_comments(postgres_url, here, monkeypatch):
    server = sa.create_engine(postgres_url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with server.connect() as connection:
        connection.exec_driver_sql("create database batch_screen")
    url = postgres_url.replace("/postgres", "/batch_screen")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql(
            "create table t (a int, b int); comment on column t.b is 'Key of the buyer'"
        )
    screen = BatchScreen(dq.Workspace("quality"))
    screen.gallery.act("pick", "'null_count_zero'")
    click(screen, "Next"), click(screen, "Add source")
    fill(screen, "Name", "shop"), fill(screen, "Connection", url)
    monkeypatch.setenv("PASSWORD", "not-the-right-one")
    click(screen, "Test connection")
    assert "password" in shown(screen.targets.source_editor.notice) and "not-the-right-one" not in shown(
        screen
    )
    monkeypatch.setenv("PASSWORD", PASSWORD)
    click(screen, "Test connection")
    assert "Connected to PostgreSQL" in shown(screen)
    click(screen, "Save source")
    screen.targets.tables.act("tick-all")
    screen.targets.fields.filter.value = "buyer"
    assert [field.column.name for field in screen.targets.fields.matching] == ["b"]


@pytest.fixture
def added(screen):
    """Of three rules, orders had its own. refunds and shipments got theirs, and new monitors."""
    plan(screen)
    fill(screen, "Scope", SCOPE), click(screen, "Add the rules")
    return screen


def edit_elsewhere(ws, name, /, **fields):
    monitor = ws.monitor(name)
    return ws.save(monitor.replace(rules=[monitor.rules[0].replace(**fields)]))


EDITS = [{"severity": "weak"}, {"name": "mine", "expect": "< 5"}, {"where": "order_id > 0"}]


@pytest.mark.parametrize("edit", EDITS)
def test_detach_and_attach_keep_an_edit_from_elsewhere(added, shop, edit):
    edited = edit_elsewhere(shop, "refunds", **edit)
    click(added, "Detach")
    assert shop.monitor("refunds").rules == () and added.notice.text.startswith("Detached 2 rules.")
    click(added, "Attach")
    assert (shop.monitor("refunds"), added.notice.text) == (edited, "Attached 2 rules.")


def test_delete_asks_about_edited_rules_and_spares_those_that_it_did_not_add(added, shop):
    before, edited = shop.monitor("orders"), edit_elsewhere(shop, "refunds", **EDITS[1])
    click(added, "Delete")
    assert len(shop.monitors()) == 3
    answer(added, "Delete anyway")
    assert shop.monitors() == [before]
    assert "Deleted 2 rules and 2 monitors" in added.notice.text and "Left 1 rule" in added.notice.text
    answer(added, "Undo")
    assert shop.monitor("refunds") == edited


def test_a_rule_that_is_written_after_a_detach_is_not_the_batchs(added, shop):
    click(added, "Detach")
    theirs = shop.save(shop.monitor("refunds").replace(rules=[r.not_null("customer_id", expect="< 9")]))
    click(added, "Delete")
    assert shop.monitor("refunds") == theirs and "Deleted 0 rules" in added.notice.text


@pytest.mark.parametrize("own", [{"severity": "weak"}, {"enabled": False}])
def test_a_weak_or_disabled_rule_is_not_having_it(screen, shop, own):
    shop.save(shop.monitor("orders").replace(rules=[r.not_null("customer_id", **own)]))
    plan(screen)
    fill(screen, "Scope", SCOPE)
    assert "3 new rules" in shown(screen)
    click(screen, "Add the rules"), click(screen, "Delete")
    assert shop.monitor("orders").rules == (r.not_null("customer_id", **own),)


def test_a_hidden_row_is_spared_and_the_next_batch_starts_clean(added, shop):
    added.results.table.filter.value = "refunds"
    click(added, "Detach")
    assert shop.monitor("shipments").rules and added.notice.text == "Detached 1 rule."
    added.steps.choose("Properties"), fill(added, "Severity", "weak"), added.steps.choose("Test run")
    assert (added.steps.chosen, added.notice.text) == ("Monitors", "Add the rules to their monitors first.")
    click(added, "Add the rules")
    assert len(added.results.table.matching) == 3
    added.steps.choose("Template"), added.gallery.act("pick", "'duplicate_count_zero'")
    assert added.targets.fields.filter.value == ""


def test_a_broken_file_does_not_stop_a_batch_on_other_tables(screen, shop):
    (shop.folder / "monitors" / "broken.yaml").write_text("rules: 7")
    (shop.folder / "templates").mkdir()
    (shop.folder / "templates" / "broken.yaml").write_text("query: [")
    screen.refresh(), plan(screen)
    fill(screen, "Scope", SCOPE), click(screen, "Add the rules")
    assert shop.names(dq.Monitor) == ["broken", "orders", "refunds", "shipments"]


def test_a_whole_source_goes_under_watch(screen, shop):
    fill(screen, "Tables", "orders, ref*")
    fill(screen, "Owner", "ana")
    click(screen, "Watch its tables")
    assert "1 added, 1 kept" in shown(screen) and shop.monitor("refunds").owner == "ana"
