"""Templates applied to many tables and fields, and rules cloned between monitors."""

from pathlib import Path

import duckdb
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.monitors.tables import rows


@pytest.fixture
def shop(ws):
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("""
            create table ods_orders as select 1 as order_id, null::int as user_id, 2.5 as amount, 'a' as ds;
            create table ods_users as select 1 as user_id, 'x' as email, 'a' as ds;
            create table other as select 1 as other_id;
            comment on table other is 'Kept by finance';
            comment on column ods_users.email is 'Personal data';
        """)
    ws.add_source("shop", "shop.duckdb")
    return ws


def labels(ws):
    return {monitor.name: [rule.label for rule in monitor.rules] for monitor in ws.monitors()}


def test_rules_go_to_the_tables_monitor_or_a_new_one_and_never_twice(shop):
    shop.save(dq.Monitor("users", source="shop", table="ods_users", scope="ds=a", rules=[r.row_count()]))
    choices = {"source": "shop", "tables": "ODS_*", "fields": "*_id", "scope": "ds=a", "severity": "weak"}
    batch = shop.apply_template("null_count_zero", **choices, suffix="(keys)")
    expected = {
        "ods_orders": ["order_id is not null (keys)", "user_id is not null (keys)"],
        "users": ["row count", "user_id is not null (keys)"],
    }
    assert (labels(shop), batch.to_polars()["new"].to_list()) == (expected, [True] * 3)
    again = shop.apply_template("null_count_zero", **choices, suffix="again")
    assert (labels(shop), again.to_polars()["new"].to_list()) == (expected, [False] * 3)
    assert (shop.monitor("ods_orders").scope, batch[0].rule.severity) == ("ds=a", "weak")
    assert [[result.value for result in run] for run in batch.test_run()] == [[0, 1], [0]]
    shop.apply_template("row_count_positive", source="shop", tables="ods_orders", scope="ds=b")
    assert labels(shop)["ods_orders_2"] == ["row count"]


@pytest.mark.parametrize(
    ("template", "choices", "expected"),
    [
        ("mean_dynamic", {"tables": "ods_orders"}, ["order_id", "user_id", "amount"]),
        ("null_count_zero", {"types": "decimal"}, ["amount"]),
        ("null_count_zero", {"described": "personal"}, ["email"]),
        ("null_count_zero", {"tables": {"ods_users": ["ds"], "other": "*"}}, ["ds", "other_id"]),
        ("duplicate_key_zero", {"fields": ["order_id", "ds"]}, [("order_id", "ds")]),
        ("row_count_positive", {"described": "finance"}, [None]),
    ],
)
def test_fields_are_chosen_by_name_type_and_description(shop, template, choices, expected):
    planned = shop.plan_template(template, source="shop", **choices)
    assert [getattr(rule, "col", getattr(rule, "cols", None)) for rule in planned.rules] == expected
    assert shop.monitors() == []


def test_a_selection_is_detached_attached_to_tasks_or_deleted(shop):
    batch = shop.apply_template("null_count_zero", source="shop", fields="*_id")
    before = labels(shop)
    batch.select([0, 3]).detach()
    assert (labels(shop)["ods_orders"], labels(shop)["other"]) == (["user_id is not null"], [])
    batch[2:].attach_to_tasks("nightly/load").attach_to_tasks("nightly/load")
    assert [monitor.after for monitor in shop.monitors()] == [(), ("nightly/load",), ("nightly/load",)]
    batch.select(lambda placed: placed.monitor.name.startswith("ods")).delete()
    assert labels(shop) == {"other": before["other"]}
    batch[:1].moved_to("other").attach()
    assert labels(shop) == {"other": ["other_id is not null", "order_id is not null"]}


def test_files_are_tables_too(ws):
    Path("lake").mkdir()
    rows(1).write_parquet("lake/a.parquet"), rows(2).write_csv("lake/b.csv")
    Path("lake/broken.parquet").write_text("x"), Path("lake/README.md").write_text("x")
    ws.add_source("lake", "lake")
    batch = ws.apply_template("max_custom", source="lake", expect="= 0")
    assert ([run.blocked for run in batch.test_run()], list(batch.skipped)) == (
        [False, True],
        ["broken.parquet"],
    )
    for _ in range(2):
        ws.apply_template("row_count_positive", tables=["./lake/a.parquet"])
        ws.apply_template("null_count_zero")
    assert labels(ws) == {"a": ["max of id"], "a_2": ["row count", "id is not null"], "b": ["max of id"]}
    with pytest.raises(dq.DefinitionError, match="fits none"):
        ws.apply_template("null_count_zero", source="lake", tables="a*", fields="absent*")


@pytest.mark.parametrize(
    "choice", [{"fields": ["id", "idd"]}, {"tables": ["a.csv", "aa.csv"]}, {"tables": {"a.csv": "idd"}}]
)
def test_a_misspelt_name_is_refused_and_nothing_is_applied(ws, choice):
    Path("lake").mkdir()
    Path("lake/a.csv").write_text("id\n1\n")
    ws.add_source("lake", "lake")
    with pytest.raises(dq.DefinitionError, match="There is no .* Did you mean"):
        ws.apply_template("null_count_zero", source="lake", **choice)
    assert ws.monitors() == []


def test_a_glob_given_as_a_path_is_named_after_its_folder(ws):
    ws.apply_template("row_count_positive", tables=Path("lake/orders/*.csv"))
    assert ws.names(dq.Monitor) == ["orders"]


def test_a_custom_template_is_used_like_a_built_in_one(shop):
    query = "select count(*) from ${tableName} where ${column} < ${least}"
    template = shop.save(dq.SqlTemplate("too small", query, parameters={"least": 0}, expect="= 0"))
    assert dq.Workspace("quality").templates()["too small"] == template
    (run,) = shop.apply_template("too small", source="shop", fields="amount", least=3).test_run()
    assert (run[0].rule.label, run[0].value, run.blocked) == ("too small: amount", 1, True)
    assert len(shop.find_rules(template="too small")) == 1
    with pytest.raises(dq.DefinitionError, match="built-in"):
        shop.save(template.replace(name="sql"))


def test_rules_are_found_and_cloned(ws):
    rules = [r.not_null("id", name="Has a key"), r.unique("id"), r.sum("x", expect=dq.Fluctuation("1d"))]
    ws.save(dq.Monitor("a", rules=rules)), ws.save(dq.Monitor("b", rules=rules[1]))
    assert ws.find_rules("A KEY").rules == ws.find_rules(ws.find_rules()[0].id).rules == rules[:1]
    assert ws.find_rules(template="sum_fluctuation_1d").rules == rules[2:]
    assert ws.find_rules(field="id", monitor="a").rules == rules[:2]
    ws.clone_rules(ws.find_rules(field="id"), to="b")
    assert ws.monitor("b").rules == (rules[1], rules[0])
    assert [placed.is_new for placed in ws.clone_rules("a", to=["b"])] == [False, False, True]


def test_a_cloned_rule_still_finds_its_file(ws, monkeypatch):
    rows(1).write_csv("known.csv")
    ws.save(dq.Monitor("a", rules=[r.references("id", "known.csv")])), ws.save(dq.Monitor("b"))
    monkeypatch.chdir("quality")
    ws.clone_rules("a", to="b")
    assert ws.run("b", data=rows(3))[0].value == 2
