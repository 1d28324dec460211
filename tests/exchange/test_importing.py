import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from dqkit.exchange.drafts import containing
from dqkit.exchange.importing import import_text
from tests.exchange.shop import ORDERS

SODA = """
filter orders [late]: {where: id > 5}
configurations for orders: {missing values for status: [N/A]}
checks for orders [late]:
  - missing_count(status) = 3
  - duplicate_count(gappy) = 0
  - invalid_count(code) = 3: {valid regex: '[A-Z]-\\d$'}
  - invalid_percent(amount): {valid min: 0, warn: when > 10%, fail: when > 20%}
"""


def test_imported_rules_run_on_every_source(load):
    rules = import_text(SODA).rules_of()[1:]
    report = dq.check(load(ORDERS), rules)
    assert [(each.value, each.status) for each in report.results] == [
        (0, "passed"),
        (2, "critical"),
        (1, "warning"),
    ]


def test_sodas_history_checks_and_sections():
    imported = import_text("""
for each dataset T:
  datasets: [a, include b]
  checks:
    - change percent for row_count between -5 and 5
    - change for avg(x): {warn: when > 1, fail: when > 2}
    - anomaly detection for row_count
    - change avg last 7 for row_count < 5
    - row_count > ${LEAST}
automated monitoring: {}
""")
    assert imported.tables["a"] == imported.tables["b"]
    assert imported.tables["a"] == [
        r.row_count(expect=dq.Fluctuation(["previous"], critical="5%")),
        r.mean("x", expect=dq.Difference(["previous"], "<= 1", critical="> 2")),
        r.row_count(expect=dq.Dynamic()),
    ]
    assert (
        len(imported.skipped) == 5
        and [each.check for each in imported.notes] == ["anomaly detection for row_count"] * 2
    )


def test_dataworks():
    imported = import_text("""
datasets: [{type: Table, tables: [orders], filter: "dt=$[yyyymmdd-1]/hh=$[hh24-1/24]"}]
rules:
  - {assertion: row_count > 0, severity: High, filter: id > 0}
  - {assertion: "invalid_percent(status) < 5%", valid: {values: [new]}, collectFailedRows: true}
  - {templateId: "SYSTEM:field:null_value:fixed", fields: [id], pass: when = 0, fail: when > 9}
  - {templateId: "SYSTEM:field:avg:flux:1_7_1m_bizdate", fields: [amount], warn: when > 1%, fail: when > 10%}
  - {assertion: change avg last 7 days percent for row_count, fail: when not between -5% and 5%}
  - {assertion: late = 0, late: {query: "select count(*) from ${table} where dt = '$[yyyymmdd]'"}}
  - {assertion: change var last 7 days percent for row_count < 5%}
  - {templateId: 1760d075}
""")
    day = "dt = '$[yyyymmdd-1]' and hh = '$[hh24-1/24]'"
    weak = {"where": day, "severity": "weak"}
    assert imported.tables["orders"] == [
        r.row_count(expect="> 0", where=f"({day}) and (id > 0)"),
        r.in_set("status", ["new"], expect="< 5%", retain=True, **weak),
        r.not_null("id", expect=dq.Fixed("= 0", critical="> 9"), **weak),
        r.mean(
            "amount",
            expect=dq.Fluctuation(["1d", "7d", "30d"], warn="1%", critical="10%", direction="rise"),
            **weak,
        ),
        r.row_count(expect=dq.Fluctuation(["avg_7d"], critical="5%"), **weak),
        r.sql(
            "select count(*) from ${tableName} where dt = '$[yyyymmdd]'",
            expect="= 0",
            name="late",
            severity="weak",
        ),
    ]
    assert len(imported.skipped) == 2


def test_an_older_suite_and_schema_are_read(tmp_path):
    suite = '{"expectation_suite_name": "s",\n\t"expectations": [{"expectation_type": "%s", "kwargs": %s}]}'
    text = suite % ("expect_column_values_to_not_be_null", '{"column": "id", "mostly": 0.95}')
    assert import_text(text).tables == {"s": [r.not_null("id", expect="<= 5%")]}
    (path := tmp_path / "orders.yml").write_text(
        "\ufeffcolumns:\r\n  id: {pandas_dtype: int, checks: {less_than_or_equal_to: 0, mine: 1}}\r\n"
    )
    imported = dq.import_rules(path)
    assert imported.tables["orders"][1:] == [
        r.schema({"id": "integer"}, name="type of id is integer"),
        r.not_null("id"),
        r.between("id", None, 0),
    ]
    assert imported.skipped == [("orders", "mine on id", "The check 'mine' has no counterpart.")]


@given(
    st.lists(st.sampled_from(["a", "b*", "^", "$", "|", ".", "(a|b)", r"\$", "[|$]", "(?:^b)"]), max_size=5),
    st.text("ab$|", max_size=4),
)
def test_a_pattern_that_is_looked_for_becomes_one_for_the_whole_value(parts, text):
    pattern = "".join(parts)
    assert bool(re.fullmatch(containing("x", pattern).plain["regex"], text)) == bool(re.search(pattern, text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: shop", "holds no checks of dqkit, ODCS"),
        ("models: [5]", "is not laid out as dbt expects"),
        ("columns: {id: !!python/object/apply:os.getcwd []}", "tags are not read"),
        ("{kind: DataContract, apiVersion: v2.2.0}", "Only version 3"),
    ],
)
def test_a_wrong_file_is_refused(text, message):
    with pytest.raises(dq.DefinitionError, match=message):
        import_text(text)


def test_names_stay_text_in_the_notebook():
    html = import_text("checks for <b>:\n- <i>x\n- row_count > 0: {name: <u>}")._repr_html_()
    assert "1 of 2 checks converted from Soda" in html and not re.search("<[biu]>", html)


def test_a_file_reaches_only_the_tables_that_the_user_gives(tmp_path):
    ORDERS.write_parquet(path := tmp_path / "private.parquet")
    text = f"checks for orders: [row_count same as {path}]"
    assert dq.check(ORDERS, import_text(text).rules_of()).status == "error"
    assert dq.check(ORDERS, import_text(text, others={str(path): path}).rules_of()).ok


def test_loading_another_tools_file_points_to_the_import(tmp_path):
    (path := tmp_path / "schema.yml").write_text("version: 2\nmodels: []")
    with pytest.raises(dq.DefinitionError, match="dq.import_rules"):
        dq.load_rules(path)


def test_sodas_key_of_two_columns_is_a_reference_and_may_not_be_half_missing():
    found, whole = import_text("checks for t:\n  - values in (a, b) must exist in u (x, y)").tables["t"]
    assert found == r.references(["a", "b"], "u", ["x", "y"])
    assert dq.check(pl.DataFrame({"a": [1, None, None], "b": [1, 2, None]}), [whole])[0].value == 1


@pytest.mark.parametrize(
    "text",
    [
        "columns: {id: {nullable: NO, unique: NO, required: YES, regex: NO}}\nordered: NO\nstrict: NO",
        "kind: DataContract\napiVersion: v3.1.0\n"
        "schema: [{name: t, properties: [{name: id, required: YES, unique: NO, primaryKey: NO}]}]",
    ],
)
@pytest.mark.parametrize(
    ("yes", "no"), [("true", "false"), ("yes", "no"), ("On", "Off"), ("'true'", "'false'")]
)
def test_true_and_false_may_be_spelled_as_in_yaml_1_1(text, yes, no):
    imported = import_text(text.replace("YES", yes).replace("NO", no))
    assert imported.rules_of() == [r.schema(["id"]), r.not_null("id")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("models: [{name: t, tests: [not_null: {column_name: a, severity: warning}]}]", "severity 'warning'"),
        ("models: [{name: t, tests: [not_null: {column_name: a, enabled: ture}]}]", "neither true nor false"),
        (
            "expectations: [{type: expect_column_to_exist, kwargs: {column: a}, severity: low}]",
            "severity 'low'",
        ),
    ],
)
def test_a_mistyped_word_is_not_guessed_at(text, reason):
    (skipped,) = import_text(text).skipped
    assert reason in skipped.reason


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("suite.json", '{\n// ours\n"expectations": []}', "not valid JSON.*line 2"),
        ("schema.yml", "version:\xa02\nmodels: []", "line 1 has a no-break space"),
        ("schema.yml", "", "holds no checks"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(name, text, cause):
    with pytest.raises(dq.DefinitionError, match=cause):
        import_text(text, name)
