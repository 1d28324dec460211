"""The verdicts here are worked out by hand from the packages' macros."""
# ruff: noqa: E501

import duckdb
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.exchange.importing import import_text
from tests.exchange.shop import CUSTOMERS, ORDERS, verdict_of

U, E = "dbt_utils.", "dbt_expectations.expect_"
PACKAGE_TESTS = [
    ("paid", U + "accepted_range", "min_value: 0, inclusive: yes", "min_value: 0, inclusive: no"),
    ("placed", U + "accepted_range", "max_value: current_date", "max_value: \"'2020-01-10'\""),
    ("paid", U + "expression_is_true", "expression: '>= 0'", "expression: '> 0'"),
    ("status", U + "not_empty_string", "where: id < 8", ""),
    ("status", U + "not_accepted_values", "values: [lost]", "values: [N/A]"),
    ("ref", U + "at_least_one", "", "group_by_columns: [status]"),
    ("ref", U + "not_constant", "where: id > 8", "where: id > 7"),
    ("ref", U + "not_null_proportion", "at_least: 0.8", "at_least: 0.5, at_most: 0.7"),
    ("gappy", U + "sequential_values", "", "where: id <> 3"),
    ("placed", U + "sequential_values", "datepart: day", "datepart: day, interval: 2"),
    ("id", U + "unique_combination_of_columns", "combination_of_columns: [id, ref]", "combination_of_columns: [gappy, status]"),
    ("id", U + "recency", "field: placed, datepart: week, interval: 5000", "field: placed, datepart: day, interval: 1"),
    ("id", U + "equal_rowcount", "compare_model: ref('orders')", "compare_model: ref('customers')"),
    ("id", U + "fewer_rows_than", "compare_model: ref('customers'), where: id < 4", "compare_model: ref('orders')"),
    ("id", U + "equality", "compare_model: ref('orders')", "compare_model: ref('customers'), compare_columns: [id]"),
    ("ref", U + "cardinality_equality", "to: ref('orders'), field: ref", "to: ref('orders'), field: gappy"),
    ("customer", U + "relationships_where", "to: ref('customers'), field: id, from_condition: id < 7", "to: ref('customers'), field: id, from_condition: id < 7, to_condition: id > 1"),
    ("id", U + "mutually_exclusive_ranges", "lower_bound_column: id, upper_bound_column: id + 1", "lower_bound_column: id, upper_bound_column: id + 1, gaps: required"),
    ("ref", E + "column_values_to_be_in_set", "value_set: [1, 2, 3, 4, 5], quote_values: false, row_condition: id < 9", "value_set: [1, 2, 3, 4, 5], quote_values: false"),
    ("paid", E + "column_values_to_be_increasing", "sort_column: id, strictly: false", "sort_column: id"),
    ("code", E + "column_values_to_match_regex", "regex: \"b|[-']\"", "regex: ab, flags: i"),
    ("code", E + "column_values_to_not_match_like_pattern_list", "like_pattern_list: ['A%', 'x%']", "like_pattern_list: ['A%', 'x%'], match_on: all"),
    ("amount", E + "column_max_to_be_between", "min_value: 50", "min_value: 50, group_by: [status]"),
    ("ref", E + "column_distinct_values_to_contain_set", "value_set: [1, 5]", "value_set: [1, 6]"),
    ("id", E + "compound_columns_to_be_unique", "column_list: [gappy, status]", "column_list: [ref, status]"),
    ("id", E + "multicolumn_sum_to_equal", "column_list: [id, gappy], sum_total: 91", "column_list: [id, gappy], sum_total: 2"),
    ("id", E + "table_columns_to_not_contain_set", "column_list: [secret]", "column_list: [CODE]"),
    ("id", E + "table_column_count_to_equal_other_table", "compare_model: ref('orders')", "compare_model: ref('customers')"),
    ("id", E + "table_row_count_to_equal_other_table", "compare_model: ref('customers'), factor: 2.5", "compare_model: ref('customers'), row_condition: id < 4"),
    ("id", E + "table_aggregation_to_equal_other_table", "expression: sum(amount), compare_expression: sum(paid), compare_model: ref('orders'), group_by: [id], tolerance: 4", "expression: sum(amount), compare_expression: sum(paid), compare_model: ref('orders'), tolerance_percent: 0.01"),
    ("placed", E + "row_values_to_have_recent_data", "datepart: week, interval: 5000", "datepart: week, interval: 1"),
]  # fmt: skip


def schema(col, test):
    return f"models:\n- name: orders\n  columns:\n  - name: {col}\n    tests:\n    - {test}\n"


@pytest.fixture(scope="module")
def orders():
    with duckdb.connect() as database:
        for name, frame in {"orders": ORDERS, "customers": CUSTOMERS}.items():
            database.from_arrow(frame.to_arrow()).create(name)
        yield dq.table(database, "orders")


@pytest.mark.parametrize(("col", "test", "passing", "failing"), PACKAGE_TESTS)
def test_the_packages_tests(orders, col, test, passing, failing):
    verdicts = [verdict_of(schema(col, f"{test}: {{{each}}}"), orders) for each in (passing, failing)]
    assert verdicts == ["pass", "fail"]


def test_tables_and_rules_keep_the_files_order():
    imported = import_text("""
version: 2
sources:
  - name: raw
    loaded_at_field: placed
    freshness: {warn_after: {count: 1, period: hour}}
    tables:
      - {name: orders, freshness: {error_after: {count: 1, period: day}}}
      - {name: static, freshness: null}
models:
  - name: orders
    description: '{{ doc("orders") }}'
    columns:
      - name: id
        constraints: [{type: not_null}]
        data_tests: [unique, {relationships: {to: "ref('customers')", field: id, severity: warn}}]
""", others={"customers": "customers.csv"})  # fmt: skip
    assert list(imported.tables.items()) == [
        ("raw.orders", [r.freshness("placed", expect=dq.Fixed("<= 1h", critical="> 1d"))]),
        ("static", []),
        (
            "orders",
            [r.not_null("id"), r.unique("id"), r.references("id", "customers.csv", "id", severity="weak")],
        ),
    ]
    assert (imported.converted, imported.skipped) == (4, [])


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("is_even", "The test 'is_even' has no counterpart"),
        ("not_null: {config: {fail_calc: max(id)}}", "'fail_calc' has no counterpart"),
        ("not_null: {where: \"day = '{{ run_started_at }}'\"}", "holds a template"),
        ("not_null: {where: \"price = '$[yyyy]'\"}", "as a time"),
        ("accepted_values: {}", "It needs 'values'"),
        ("accepted_values: 5", "is not a set of options"),
        ("relationships: {to: \"ref(var('x'))\", field: id}", "not a plain ref()"),
        (U + "not_constant: {error_if: '>5'}", "count the rows of dbt's own query"),
        (E + "column_values_to_match_regex: {regex: '(?=a)'}", "RE2"),
    ],
)
def test_what_has_no_counterpart_is_listed(test, reason):
    imported = import_text(schema("id", test))
    ((table, check, why),) = imported.skipped
    assert (table, check, imported.tables) == ("orders", test.split(":")[0] + " on id", {"orders": []})
    assert reason in why
