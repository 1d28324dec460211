import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.rules.files import parse_rules
from dqkit.widgets import ExploreScreen, RulesScreen
from tests.widgets.driving import click, click_row, fill, labelled, shown

RULES = [r.unique("id"), r.between("age", 0, 120), r.not_null("active")]


@pytest.fixture
def screen(people):
    return RulesScreen(people, RULES)


def test_the_list_shows_what_each_rule_makes_of_the_data(screen):
    assert "3 rules 2 critical · 1 passed" in shown(screen)
    assert "age is between 0 and 120 2 40%" in shown(screen)


def test_the_preview_follows_each_edit_and_the_list_waits_for_apply(screen):
    click_row(screen.listing.table, "age is")
    preview = screen.editor.preview
    assert preview.rows.frame["age"].to_list() == [-3, 140]
    fill(screen, "At most", "150")
    assert (preview.result.value, preview.rows.frame["age"].to_list()) == (1, [-3])
    fill(screen, "At least", "-5")
    assert (preview.result.status, preview.rows.frame.height) == ("passed", 0)
    assert screen.rules == RULES and screen.session.unapplied
    click(screen, "Apply")
    assert screen.rules == [RULES[0], r.between("age", -5, 150), RULES[2]]


def test_an_invalid_edit_saves_nothing(screen):
    click_row(screen.listing.table, "age is")
    fill(screen, "At most", "old")
    click(screen, "Apply")
    assert "'old' is not a number" in shown(screen)
    click(screen, "Cancel")
    assert screen.rules == RULES and not screen.session.unapplied


def test_a_column_that_is_not_there_is_an_error_in_the_preview(screen):
    click_row(screen.listing.table, "age is")
    fill(screen, "Column", "agee")
    assert "There is no column 'agee'. Did you mean 'age'" in shown(screen)


def test_a_rule_from_a_searched_template_is_offered_the_columns_values(screen):
    click(screen, "Add rule")
    screen.gallery.search.value = "outside list"
    assert "No rows outside a list" in shown(screen) and "Within bounds" not in shown(screen)
    screen.gallery.act("pick", "'enum_rows_zero'")
    fill(screen, "Column", "name")
    assert {name for name, _ in labelled(screen, "Values").options} == {"a", "b", "d", "e"}
    fill(screen, "Values", ["a", "b"])
    assert screen.editor.preview.result.value == 2
    click(screen, "Add rule")
    assert screen.rules == [*RULES, r.in_set("name", ["a", "b"])]


def test_duplicate_disable_delete_undo_and_redo(screen):
    table = screen.listing.table
    click_row(table, "age is", "duplicate")
    fill(screen, "At most", "99")
    click(screen, "Add rule")
    assert screen.rules == [*RULES, r.between("age", 0, 99)]
    click_row(table, "id is", "tick")
    click(screen, "Disable")
    assert "disabled id is unique" in shown(screen)
    click_row(table, "active", "delete")
    assert len(screen.rules) == 3
    screen.notice.take("Undo")
    assert screen.rules[2] == RULES[2]
    click(screen, "Undo"), click(screen, "Undo")
    assert screen.rules == RULES
    click(screen, "Redo")
    assert len(screen.rules) == 4


def test_the_code_rebuilds_the_rules(screen):
    code, names = screen.listing.code, {}
    exec(code.text, names)
    code.tabs.choose("YAML")
    assert names["rules"] == parse_rules(code.text) == RULES


def test_import_takes_yaml_or_a_file_and_adds_nothing_twice(screen, here):
    dq.save_rules([r.unique("id"), r.not_null("name")], "rules.yaml")
    for text in ("- {kind: nope}", "rules.yaml", "- {kind: mean, col: age}"):
        if screen.pages.current is screen.listing:
            click(screen, "Import")
        fill(screen, "A file's path, or its YAML", text)
        click(screen, "Import")
        assert ("no rule kind 'nope'" in screen.notice.text) == ("nope" in text)
    assert screen.rules == [*RULES, r.not_null("name"), r.mean("age")]


def test_rules_are_copied_from_other_monitors(shop, people):
    screen = RulesScreen(people, workspace=shop)
    click(screen, "Import")
    click_row(screen.importer.others, "order_id is unique", "tick")
    click(screen, "Copy 1 rule")
    assert screen.rules == [r.unique("order_id")]


def test_a_threshold_on_history_shows_the_alerts_that_a_backtest_gives():
    orders, rule = dq.demo.orders(), r.row_count(expect=dq.Fluctuation("7d", warn="40%", critical="90%"))
    screen = RulesScreen(orders, [rule])
    click_row(screen.listing.table, "row count")
    # The half-empty day and the doubled one, and the return from the first, which was only a warning.
    assert "Would have raised 3 alerts Over 120 days" in shown(screen)
    assert "passing range" in screen.editor.preview.figure.figure.spec
    fill(screen, "Warn past", "85%")
    alerts = dq.backtest(orders, screen.editor.form.rules, over="order_date").failures().height
    assert alerts < 3 and f"Would have raised {alerts} alert" in shown(screen)


def test_a_monitors_own_history_is_rejudged_without_its_incidents(shop):
    screen = RulesScreen(shop, monitor="orders")
    click_row(screen.listing.table, "mean of amount")
    # The day in cents, which spoils no later average.
    assert "Would have raised 1 alert Over 30 days" in shown(screen)
    shop.mark_incident("orders", "2026-02-20")
    screen.refresh()
    assert "Would have raised 1 alert Over 30 days" in shown(screen)


def test_with_no_dates_there_is_no_past_to_show(people):
    screen = RulesScreen(people, [r.row_count(expect=dq.Dynamic())])
    click_row(screen.listing.table, "row count")
    assert "The table has no date column" in shown(screen)


def test_a_custom_template_is_saved_and_then_used(shop):
    screen = RulesScreen(shop)
    click(screen, "Add rule"), click(screen, "Custom templates")
    fill(screen, "Name", "above")
    fill(screen, "Query", "select count(*) from ${tableName} where ${column} > ${most}")
    fill(screen, "Parameters", "most: 2000")
    click(screen, "Save template"), click(screen, "Back to templates")
    screen.gallery.act("pick", "'above'")
    fill(screen, "Column", "amount")
    assert screen.editor.preview.result.value == (dq.demo.orders()["amount"] > 2000).sum()


def test_explore_profiles_a_page_at_a_time_and_adds_the_ticked_suggestions():
    screen = ExploreScreen(dq.demo.orders())
    assert "47,177 rows · 12 columns" in shown(screen)
    assert len(screen.session.subject.profiles) == screen.columns.pager.size
    screen.columns.filter.value = "coupon"
    assert "WELCOME10" in shown(screen.columns)
    screen.suggestions.act("tick-all")
    click_row(screen.suggestions, "order_id is unique", "tick")
    click(screen, "Add 1 rule")
    assert [rule.label for rule in screen.rules] == ["order_id is unique"]
    assert "order_id is unique" not in shown(screen.suggestions)


def test_a_double_click_deletes_one_rule_even_among_equal_ones(people):
    screen = RulesScreen(people, [RULES[0], *RULES])
    table = screen.listing.table
    key = table.key_of(table.rows[0])
    table.act("delete", key), table.act("delete", key)
    assert (screen.rules, screen.notice.text) == (RULES, "Deleted 1 rule.")
    screen.notice.take("Undo")
    assert screen.rules == [RULES[0], *RULES]


def test_a_change_to_many_spares_the_ticked_rules_that_the_filter_hides(screen):
    screen.listing.table.act("tick-all")
    screen.listing.table.filter.value = "age"
    assert "1 ticked, without 2 that the filter hides" in shown(screen)
    delete = labelled(screen, "Delete")
    delete.click(), delete.click()
    assert (screen.rules, screen.notice.text) == ([RULES[0], RULES[2]], "Deleted 1 rule.")


def test_a_filter_by_status_outlives_a_look_at_a_rule(screen):
    screen.listing.table.filter.value = "critical"
    click_row(screen.listing.table, "age is"), click(screen, "Cancel")
    assert [each.item for each in screen.listing.table.matching] == RULES[:2]


def test_dates_that_are_text_have_a_past_even_with_a_bad_one():
    days = dq.demo.orders()["order_date"].cast(str).scatter(0, "unknown")
    screen = RulesScreen(days.to_frame().to_pandas(), [r.row_count(expect=dq.Dynamic())])
    click_row(screen.listing.table, "row count")
    assert "Over 120 days" in shown(screen) and "passing range" in screen.editor.preview.figure.figure.spec


def test_both_rules_of_a_template_are_previewed_the_worse_first():
    orders, template = dq.demo.orders(), next(each for each in dq.templates.values() if each.also)
    screen = RulesScreen(orders)
    screen._start(template, "country")
    few, many = (
        dq.backtest(orders, rule, over="order_date").failures().height for rule in template.rules("country")
    )
    assert few < many and f"Would have raised {many} alerts" in shown(screen)
    screen.editor.preview.tabs.choose("0")
    assert f"Would have raised {few or 'no'} alert" in shown(screen)


def test_a_mistake_in_a_filter_is_an_error_and_no_alert():
    screen = RulesScreen(dq.demo.orders(), [r.row_count(expect=dq.Dynamic(), where="contry = 'DE'")])
    click_row(screen.listing.table, "row count")
    assert "Did you mean 'country'" in shown(screen) and "Would have raised" not in shown(screen)


def test_duplicates_are_counted_in_words_that_agree(screen):
    click_row(screen.listing.table, "id is unique")
    assert "Extra copies 1" in shown(screen) and "2 rows that share their key" in shown(screen)


def test_a_custom_template_needs_no_workspace_and_is_renamed_in_place(here, screen):
    click(screen, "Add rule"), click(screen, "Custom templates")
    fill(screen, "Name", "one"), fill(screen, "Query", "select 1"), click(screen, "Save template")
    fill(screen, "Name", "uno"), click(screen, "Save template")
    assert dq.Workspace("quality").names(dq.SqlTemplate) == ["uno"]


def test_a_template_that_changed_elsewhere_is_not_replaced_unasked(shop):
    shop.save(dq.SqlTemplate("one", "select 1"))
    screen = RulesScreen(shop)
    click(screen, "Add rule"), click(screen, "Custom templates"), click_row(screen.library.table, "one")
    theirs = shop.save(dq.SqlTemplate("one", "select 2"))
    fill(screen, "Query", "select 3"), click(screen, "Save template")
    assert shop.load(dq.SqlTemplate, "one") == theirs and "changed elsewhere" in screen.notice.text


def test_failures_are_listed_first_and_the_rules_keep_their_order(people):
    rules = [r.not_null("active"), r.unique("id")]
    screen = RulesScreen(people, rules)
    assert [each.item for each in screen.listing.table.rows] == rules[::-1] and screen.rules == rules


def test_nested_data_is_explored_and_previewed():
    frame = pl.DataFrame({"items": [[{"qty": 1}], [{"qty": -1}]], "id": [1, 2]})
    bench = dq.workbench(frame, rules=[r.between("items[].qty", 0, None)])
    assert "list" in shown(bench.go_to("Explore")) and "integer" in shown(bench.go_to("Explore"))
    screen = bench.go_to("Rules")
    click_row(screen.listing.table, "items[].qty")
    assert screen.editor.preview.rows.frame["id"].to_list() == [2]


def test_naming_a_rule_does_not_judge_its_past_again():
    session = RulesScreen(dq.demo.orders()).session
    rule = r.row_count(expect=dq.Difference("1d", ">= 0"))
    first, named, changed = (
        session.subject.backtest(each, "order_date", session.settings)
        for each in (rule, rule.replace(name="volume"), rule.replace(expect=dq.Difference("1d", ">= -9999")))
    )
    assert named is first
    assert "critical" in first.lines[0].counts and "critical" not in changed.lines[0].counts


def test_a_list_may_be_the_default_of_a_templates_parameter(people):
    query = "select count(*) from ${tableName} where name in (${names})"
    template = dq.SqlTemplate("named", query, parameters={"names": ["a", "b, c", "d"]}, expect="= 0")
    assert dq.SqlTemplate.from_data(template.to_data()) == template
    screen = RulesScreen(people)
    screen._start(template)
    assert screen.editor.preview.result.value == 2
