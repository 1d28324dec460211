from typing import ClassVar

import ipywidgets as w
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

import dqkit as dq
from dqkit import rules as r
from dqkit.core.schema import NUMERIC
from dqkit.rules.base import Rule, ValueRule
from dqkit.rules.fields import Role
from dqkit.sources.open import open_source
from dqkit.thresholds import Threshold
from dqkit.widgets.forms.choosing import control_for
from dqkit.widgets.forms.controls import as_literal, spell
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import discard
from dqkit.widgets.rules.form import RuleForm
from dqkit.widgets.rules.gallery import all_templates
from dqkit.widgets.rules.nested import Nested, own_fields
from tests.widgets.driving import fill, labelled, shown

SHARED = {"severity": "weak", "name": "n", "description": "d", "dimension": "accuracy", "enabled": False}
BY_ROLE = {
    Role.COLUMN: "net price",
    Role.COLUMNS: ["a", "b"],
    Role.CONDITION: "a > 1",
    Role.QUERY: "select 1",
    Role.PATTERN: "x+",
    Role.BOUND: 1,
    Role.MEMBERS: ["x", 2],
    Role.TABLE: "other.csv",
    Role.METRIC: r.sum("a"),
}


def example_of(kind):
    """Each field gets its first example, or else a value that fits its role, or else its default."""
    values = {}
    for name in own_fields(kind):
        field = kind.model_fields[name]
        if fitting := field.examples or [BY_ROLE[role] for role in Role if role in field.metadata]:
            values[name] = fitting[0]
        else:
            assert not field.is_required(), f"Give {kind.__name__}.{name} examples=[...], which forms show."
    return kind(**values)


LISTED = [
    r.not_null("a", where="b > 1", by=["c", "d"], retain=True, expect="< 1%", **SHARED),
    r.row_count(by="a"),
    r.table_size(),
    r.satisfies("a > 1\nand b < 2"),
    r.match_rate("a > 1"),
    r.sql("select 1\nfrom ${tableName}", flags="SET threads=1", rows="select 2"),
    r.sql_rows("select * from ${tableName}"),
    r.matches("a", r" \d+ "),
    r.has_format("a", "uuid"),
    r.between("a", 0, 1.5),
    r.between("a", "0.10", "5"),
    r.between("a", None, "2026-03-01"),
    r.between("a", -1e-7, 9007199254740993),
    r.length("a", 0, 3),
    r.references("a", "other.csv", "b"),
    r.references("a", dq.file("other.csv", separator=";", null_values=["-"])),
    r.references("a", dq.table("shop.duckdb", "customers")),
    r.reconcile(r.sum("a", where="b = 1"), "other.csv", other_scope="ds=1", expect="< 1%"),
    r.in_set("a", [1, "1", 2.5, "007", True, "true", None, "null", "", " x", "a, b", '"q"', "金额"]),
    r.not_in_set("a", [0]),
    r.unexpected_values("a", ["x"]),
    r.quantile("a", 0),
    r.quantile("a", 0.95),
    r.schema({"a": "integer", "b: c": "any", "1": "text"}, exact=True),
    r.schema_change(),
    r.unique(),
    r.unique("a", "b"),
    r.duplicate_rate("a"),
    r.drift("a", "last_month.parquet", bins=20),
    r.increasing("a", order_by=["b", "c"], strictly=True),
]
UNLISTED = [kind for kind in Rule.kinds.values() if kind not in map(type, LISTED)]
RULES = [*LISTED, *map(example_of, UNLISTED)]
THRESHOLDS = [
    dq.Fixed("between 1 and 5"),
    dq.Fixed("< 10", critical="> 50"),
    dq.Difference(["previous", "14d"], ">= 0", critical="< -100"),
    dq.Fluctuation(["1d", "7d"], warn="10%", critical="50%", direction="drop"),
    dq.Fluctuation("avg_7d", warn="2 sigma"),
    dq.Dynamic(),
    dq.Dynamic(sensitivity="high", direction="rise", holidays="US"),
    dq.Dynamic(holidays=["2026-12-24", "2026-12-25"]),
]


def retype(source, target):
    """Put what each input of one form shows into the same input of another, as a person would."""
    for name, control in source.controls.items():
        mine, theirs = control.widget, target.controls[name].widget
        if isinstance(mine, Nested):
            theirs.choose(mine.kind)
            if mine.kind:
                retype(mine.forms[mine.kind], theirs.forms[mine.kind])
        else:
            theirs.value = mine.value


@pytest.mark.parametrize("rule", [r.quantile("net price", 0.95), r.in_set("net price", ["x", 2])], ids=repr)
def test_an_example_is_built_from_a_kinds_fields(rule):
    assert example_of(type(rule)) == rule


def test_the_examples_cover_every_kind():
    assert {rule.kind for rule in RULES} == set(Rule.kinds)
    assert {threshold.kind for threshold in THRESHOLDS} == set(Threshold.kinds)


@pytest.mark.parametrize("rule", [*RULES, *(r.sum("a", expect=each) for each in THRESHOLDS)], ids=repr)
def test_a_rule_survives_its_form(rule):
    filled = RuleForm(rule)
    blank = RuleForm(rule)
    blank.form.load(None)
    retype(filled.form, blank.form)
    assert filled.rules == blank.rules == [rule]
    assert repr(blank.rules[0]) == repr(rule)
    discard(filled), discard(blank)


@given(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
def test_any_member_of_a_set_reads_back_as_itself(value):
    read = as_literal(spell(value))
    assert (read, type(read)) == (value, type(value))


def test_a_key_of_several_columns_reads_back(people):
    rule = r.references(["id", "age"], people, ["age", "id"])
    assert RuleForm(rule).rules == [rule]


def test_paths_are_offered_as_columns():
    schema = dq.profile(pl.DataFrame({"user": [{"age": 1}], "sizes": [[1]]})).scoped.schema.settled()
    kind = dq.Rule.kinds["between"]
    picker = control_for("col", kind.model_fields["col"], None, schema, kind.accepts).widget
    assert "user.age" in str(picker.options) and "sizes[]" in str(picker.options)


def test_a_frame_in_another_table_is_kept_through_other_edits(people):
    form = RuleForm(r.references("id", people))
    fill(form, "Its column", "age")
    assert form.rules == [r.references("id", people, "age")]


@pytest.mark.parametrize(
    ("rule", "label", "typed", "field", "words"),
    [
        (r.between("a", 0, 9), "At least", "ten", "low", "'ten' is not a number"),
        (r.matches("a", "x"), "Pattern", "(", "regex", "("),
        (r.satisfies("a > 1"), "Condition", "a >", "condition", "a >"),
        (r.quantile("a", 0.5), "Quantile", "2", "q", "less than or equal to 1"),
        (r.has_format("a", "url"), "Format", "emial", "format", "email"),
        (r.not_null("a"), "Column", [], "col", "required"),
        (r.not_null("a", expect="< 1%"), "Passes when", "< 0.01", "expect", "%"),
    ],
)
def test_a_mistake_is_explained_beside_its_field_and_makes_no_rule(rule, label, typed, field, words):
    form = RuleForm(rule)
    fill(form, label, typed)
    assert words in form.form.messages[field]
    assert words in shown(form.form._boxes[field])
    assert form.submit() == []


def test_a_mistake_in_a_threshold_is_explained_there():
    form = RuleForm(r.sum("a", expect=dq.Fluctuation("1d", warn="10%")))
    fill(form, "Warn past", "lots")
    assert list(form.form.controls["expect"].widget.forms["fluctuation"].messages) == ["warn"]
    assert form.submit() == []
    fill(form, "Warn past", "5%")
    assert form.rules == [r.sum("a", expect=dq.Fluctuation("1d", warn="5%"))]


def test_an_empty_field_is_not_scolded_before_submitting():
    form = RuleForm(dq.templates["format_regex"])
    assert form.form.messages == {}
    assert form.submit() == []
    assert set(form.form.messages) == {"col", "regex"}


def test_only_fitting_columns_are_offered(people):
    form = RuleForm(
        dq.templates["sum_dynamic"], open_source(people.with_columns(day=pl.date(2026, 1, 1))).schema
    )
    offered = dict(labelled(form, "Column").options)
    assert offered["age"] == "integer"
    assert "day" not in offered


def test_every_template_that_needs_nothing_more_makes_its_own_rules():
    for template in dq.templates.values():
        columns = [] if template.level == "table" else ["a"]
        form = RuleForm(template, column="a")
        if not template.needs and template.id not in ("between", "length"):
            assert form.rules == template.rules(*columns), template
        discard(form)


def test_a_custom_template_asks_for_its_parameters():
    query = "select count(*) from ${tableName} where ${column} < ${copy}"
    form = RuleForm(dq.SqlTemplate("low", query, expect="= 0"), column="age")
    assert form.submit() == []
    fill(form, "copy", "18")
    assert form.rules == [
        r.sql("select count(*) from ${tableName} where age < 18", expect="= 0", name="low: age")
    ]


def test_a_new_kind_needs_no_widget_code(monkeypatch):
    monkeypatch.setattr(Rule, "kinds", dict(Rule.kinds))

    class MultipleOf(ValueRule):
        kind = "multiple_of"
        phrase = "{col} is a multiple of {step}"
        usual_dimension = "validity"
        accepts: ClassVar = NUMERIC
        step: int = Field(kw_only=False, title="Step")

    form = RuleForm(all_templates()["multiple_of"], column="a")
    fill(form, "Step", "5")
    assert form.rules == [MultipleOf("a", 5)]


def test_a_dropdown_shows_its_option_for_none():
    dimension = RuleForm(r.not_null("a", dimension="accuracy")).form.controls["dimension"]
    dimension.widget.index = 0
    assert (dimension.widget.label, dimension.read()) == ("Default", None)


def threshold_form(rule, kind):
    form = RuleForm(rule)
    form.form.controls["expect"].widget.choose(kind)
    return form


@pytest.mark.parametrize(
    ("label", "typed", "limits"),
    [("Warn past", "20%", ("20%", "50%")), ("Critical past", "60%", ("10%", "60%"))],
)
def test_the_limit_that_was_not_touched_stays_as_it_is_shown(label, typed, limits):
    form = threshold_form(r.sum("a"), "fluctuation")
    fill(form, label, typed)
    assert (form.rules[0].expect.warn, form.rules[0].expect.critical) == limits


def test_a_warning_beyond_the_critical_limit_on_show_is_refused():
    form = threshold_form(r.sum("a"), "fluctuation")
    fill(form, "Warn past", "80%")
    assert form.submit() == [] and "must not be larger than critical (50%)" in shown(form)


def test_limits_that_come_back_when_both_are_emptied_are_said():
    form = threshold_form(r.sum("a"), "fluctuation")
    fill(form, "Warn past", ""), fill(form, "Critical past", "")
    assert "Left empty, it is 10%." in shown(form) and "Left empty, it is 50%." in shown(form)


def test_a_custom_templates_defaults_can_be_taken_away():
    form = RuleForm(dq.SqlTemplate("all", "select 1", expect="= 0", description="Why"))
    form.form.controls["expect"].widget.choose("")
    form.form.controls["description"].widget.value = ""
    assert form.rules == [r.sql("select 1", name="all")]


def test_an_emptied_list_stays_empty():
    form = Form(dq.Baseline, dq.Baseline("b", tasks=["t"], due="06:00"), fields=["events"])
    fill(form, "Events that alert", [])
    assert form.value.events == ()


@pytest.mark.parametrize(
    ("typed", "held"), [("US", "US"), ("2026-12-24, 2026-12-25", ("2026-12-24", "2026-12-25"))]
)
def test_holidays_are_a_country_or_dates(typed, held):
    form = threshold_form(r.sum("a"), "dynamic")
    fill(form, "Holidays", typed)
    assert form.rules[0].expect.holidays == held


@pytest.mark.parametrize(
    ("typed", "sql"),
    [
        ("2.40", "2.40"),
        ("-3", "(-3)"),
        ("007", "'007'"),
        ('"2.40"', "'2.40'"),
        ("paid, or not", "'paid, or not'"),
        ('[paid, 2.50, "a, b"]', "'paid', 2.50, 'a, b'"),
    ],
)
def test_a_parameter_is_a_number_text_or_a_list(typed, sql):
    form = RuleForm(dq.SqlTemplate("t", "select 1 where a in (${v})"))
    fill(form, "v", typed)
    assert form.rules[0].query == f"select 1 where a in ({sql})"


def test_a_parameter_in_quotes_keeps_its_digits():
    form = RuleForm(dq.SqlTemplate("t", "select 1 where a = '${v}'"))
    fill(form, "v", "2.40")
    assert form.rules[0].query == "select 1 where a = '2.40'"


@pytest.mark.parametrize(
    ("typed", "bound"), [("10.50", 10.5), ("1e3", 1000.0), ("+7", 7), ("0.12345678901234567891",) * 2]
)
def test_a_bound_is_a_number_unless_that_would_round_it(typed, bound):
    form = RuleForm(r.between("a", 0))
    fill(form, "At most", typed)
    assert repr(form.rules[0].high) == repr(bound)


def test_a_pattern_takes_no_line_break():
    form = RuleForm(r.matches("a", "x"))
    fill(form, "Pattern", "[a-z]+\n")
    assert form.rules == [r.matches("a", "[a-z]+")] and isinstance(labelled(form, "Pattern"), w.Text)
