from dqkit import rules as r
from dqkit.widgets.rules.screen import RulesScreen
from tests.exchange.shop import ORDERS
from tests.widgets.driving import click, fill, shown


def importing(text):
    screen = RulesScreen(ORDERS)
    click(screen, "Import")
    fill(screen, "A file's path, or its YAML", text)
    click(screen.importer, "Import")
    return screen


def test_a_file_that_converts_whole_is_added_at_once(tmp_path):
    (path := tmp_path / "suite.json").write_text(
        '{"expectations": [{"type": "expect_column_values_to_be_unique", "kwargs": {"column": "id"}}]}'
    )
    assert importing(str(path)).rules == [r.unique("id")]


def test_skipped_checks_are_shown_and_a_table_is_chosen():
    screen = importing("checks for a: [row_count > 0, odd(id) = 0]\nchecks for b: [missing_count(id) = 0]")
    assert "The metric 'odd' has no counterpart" in shown(screen) and screen.rules == []
    click(screen, "Add 1 rule of b")
    assert screen.rules == [r.not_null("id")]
