"""Each template runs in a monitor on a good day and a bad one. The expected values are worked out by hand."""

import math
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from random import Random

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.rules.templates import DATAWORKS

GOOD_DAY, BAD_DAY = date(2026, 3, 4), date(2026, 3, 5)
VALID = {
    "date": "2026-02-28", "email": "a@example.com", "id_card": "11010519491231002X", "mobile": "13800138000",
    "landline": "010-55550123", "currency": "$1,234.50", "numeric": "-1.5",
}  # fmt: skip
INVALID = {
    "date": "2026-02-30", "email": "a at example.com", "id_card": "1101051949", "mobile": "12800138000",
    "landline": "0-1", "currency": "$1,23", "numeric": "1.2.3",
}  # fmt: skip
GOOD = pl.DataFrame(
    {
        "id": range(1, 41),
        "amount": [10, 20, 30, 40, 100] * 8,
        "shop": list("abcdefghij") * 4,
        "side": ["l", "r"] * 20,
        "note": [Random(row).randbytes(400).hex() for row in range(40)],
        **{name: [value] * 40 for name, value in VALID.items()},
    }
)
BAD = pl.DataFrame(
    {
        "id": [1, 1, 1, None],
        "amount": [3, 3, 1, 1],
        "shop": ["y", "y", "z", "z"],
        "side": ["l"] * 4,
        "note": ["x", "x", " ", None],
        **{name: [value] * 4 for name, value in INVALID.items()},
    }
)
SHOPS, SIZE = list("abcdefghij"), "the size of the day's file"
TODAY = "from ${tableName} where ds = $[yyyymmdd]"

# The start of an id: its columns and options, what `expect` it needs if any, and the two days' values.
CASES = {
    "row_count": ((), {}, ">= 40", 40, 4),
    "row_count_positive": ((), {"where": "amount > 5"}, None, 40, 0),
    "match_rate": ((), {"condition": "amount >= 30"}, "> 50%", 0.6, 0),
    "table_size": ((), {}, "> 10000", SIZE, SIZE),
    "null_count": (("id",), {}, None, 0, 1),
    "null_rate": (("id",), {}, None, 0, 0.25),
    "duplicate_count": (("id",), {}, None, 0, 2),
    "duplicate_key": (("id", "shop"), {}, None, 0, 1),
    "duplicate_rate": (("id",), {}, None, 0, 0.5),
    "distinct_count": (("id",), {}, "= 40", 40, 1),
    "distinct_rate": (("id",), {}, "> 90%", 1, 0.25),
    "min": (("amount",), {}, ">= 10", 10, 1),
    "max": (("amount",), {}, ">= 10", 100, 3),
    "sum": (("amount",), {}, "> 1000", 1600, 8),
    "mean": (("amount",), {}, "> 10", 40, 2),
    "format_regex": (("shop",), {"regex": "[a-y]"}, None, 0, 2),
    **{f"format_{name}": ((name,), {}, None, 0, 4) for name in VALID},
    "enum_rows": (("shop",), {"values": SHOPS}, None, 0, 4),
    "enum_values": (("shop",), {"values": SHOPS}, None, 0, 2),
    # Of the two sides, "r" vanishes on the bad day. It is the furthest out, and so is the one shown.
    "group_rows": (("side",), {}, ">= 20", 20, 0),
    "group_count": (("shop",), {}, "= 10", 10, 2),
    "groups": (("shop",), {}, None, 10, 2),
    "not_blank": (("note",), {}, None, 0, 2),
    "duplicate_rows": ((), {}, None, 0, 1),
    "between": (("amount",), {"low": 2, "high": 100}, None, 0, 2),
    "length": (("note",), {"low": 2}, None, 0, 3),
    "format_named": (("date",), {"format": "iso8601"}, None, 0, 4),
    "not_in_set": (("shop",), {"values": ["z"]}, None, 0, 2),
    "satisfies": ((), {"condition": "amount > 1"}, None, 0, 2),
    "stddev": (("amount",), {}, "> 10", math.sqrt(8 * 5000 / 39), math.sqrt(4 / 3)),
    "median": (("amount",), {}, "> 10", 30, 2),
    "quantile": (("amount",), {"q": 0.9}, "> 10", 100, 3),
    "drift": (("date",), {"reference": "good.parquet"}, None, 0, 2 * 0.9999 * math.log(10_000)),
    "compare": ((), {"other_table": "good.parquet", "other_scope": "NOTAPARTITIONTABLE"}, None, 0, 44),
    "increasing": (("id",), {"order_by": "id", "strictly": True}, None, 0, 2),
    "freshness": (("loaded",), {}, None, 0, 5 * 86_400),
    "date_gaps": (("loaded",), {}, None, 0, 2),
    "references": (("shop",), {"other_table": "good.parquet"}, None, 0, 4),
    "reconcile": (
        (), {"metric": r.row_count(), "other_table": "good.parquet", "other_scope": "NOTAPARTITIONTABLE"},
        None, 0, 36,
    ),
    "sql": ((), {"query": f"select max(amount) {TODAY}"}, "> 10", 100, 3),
    "sql_rows": ((), {"query": f"select * {TODAY} and amount < 2"}, None, 0, 2),
}  # fmt: skip
ON_THE_SCHEMA = {"schema": {"columns": {"id": "integer", "shop": "text"}}, "schema_change": {}}
TESTED_WITH_THEIR_KIND = {"column_count", "anomalies", "undated_rows"}
ON_THE_DATA = [id for id in dq.templates if id not in {*ON_THE_SCHEMA, *TESTED_WITH_THEIR_KIND}]


def case(id):
    return CASES[max((start for start in CASES if id.startswith(start)), key=len)]


def rules_of(id):
    cols, options, expect, *_ = case(id)
    template = dq.templates[id]
    return template.rules(*cols, **options, **({"expect": expect} if "expect" in template.needs else {}))


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """The two runs, after 32 days like the good one, and each day's file."""
    folder, files = tmp_path_factory.mktemp("templates"), {}
    for day in (BAD_DAY - timedelta(back) for back in range(34)):
        loaded = [day - timedelta(back) for back in (5, 5, 8, 8)] if day == BAD_DAY else [day] * 40
        files[day] = folder / f"lake/ds={day:%Y%m%d}/rows.parquet"
        rows = (BAD if day == BAD_DAY else GOOD).with_columns(loaded=pl.Series(loaded))
        rows.write_parquet(files[day], mkdir=True)
    GOOD.write_parquet(folder / "good.parquet")
    ws, rules = dq.Workspace(folder / "ws"), [rule for id in ON_THE_DATA for rule in rules_of(id)]
    ws.save(dq.Monitor("all", table="lake", base="..", scope="ds=$[yyyymmdd]", timezone="UTC", rules=rules))
    ws.backfill("all", min(files), GOOD_DAY - timedelta(1), progress=False)
    return {day: (ws.run("all", day), files[day]) for day in (GOOD_DAY, BAD_DAY)}


@pytest.mark.parametrize("id", ON_THE_DATA)
def test_passes_on_a_good_day_and_fails_on_a_bad_one(days, id):
    for day, value, status in zip(days, case(id)[3:], ("passed", "critical"), strict=True):
        run, file = days[day]
        results = [run.result(rule) for rule in rules_of(id)]
        assert results[0].value == (file.stat().st_size if value == SIZE else pytest.approx(value))
        assert {result.status for result in results} == {status}, results


@pytest.mark.parametrize("id", ON_THE_SCHEMA)
def test_schema_templates(tmp_path, id):
    ws = dq.Workspace(tmp_path)
    ws.save(dq.Monitor("m", rules=dq.templates[id].rules(**ON_THE_SCHEMA[id])))
    tables = [GOOD, GOOD, GOOD.drop("shop").cast({"id": pl.String})]
    _, good, bad = (ws.run("m", f"2026-03-0{day}", data=table)[0] for day, table in enumerate(tables, 1))
    assert [(good.value, good.status), (bad.value, bad.status)] == [(0, "passed"), (2, "critical")]


def test_the_number_of_columns_and_their_order():
    wanted = {"shop": "any", "id": "any", "note": "absent", "secret": "absent"}
    report = dq.check(
        GOOD, [dq.templates["column_count"].rule(expect="= 12"), r.schema(wanted, ordered=True)]
    )
    assert [(each.value, each.status) for each in report.results] == [(12, "passed"), (2, "critical")]


def test_each_baseline_is_the_one_that_the_title_names(days):
    run, _ = days[BAD_DAY]
    result = run.result(rules_of("row_count_fluctuation_1_7_30d_month")[0])
    assert [f"{each.period:%m-%d}" for each in result.comparisons] == ["03-04", "02-26", "02-03", "03-01"]
    assert {each.change for each in result.comparisons} == {-0.9}


def test_the_catalogue_has_dataworks_70_and_every_kind():
    assert Counter(template.category for template in DATAWORKS) == {
        "Row count": 14, "Condition": 1, "Table size": 7, "Nulls": 3, "Duplicates": 4, "Distinct values": 4,
        "Minimum": 5, "Maximum": 5, "Sum": 5, "Mean": 4, "Format": 8, "Enumeration": 4, "Discrete values": 6,
    }  # fmt: skip
    assert list(dq.templates.values())[:70] == list(DATAWORKS)
    assert {template.kind for template in dq.templates.values()} == set(dq.Rule.kinds) - {"custom"}


@pytest.mark.parametrize("id", ON_THE_DATA)
def test_a_template_knows_its_own_rules(id):
    assert all(map(dq.templates[id].made, rules_of(id)))


def test_options_tune_the_threshold():
    made = dq.templates["sum_fluctuation_1d"].rule("amount", warn="5%", direction="drop", severity="weak")
    assert made == r.sum(
        "amount", expect=dq.Fluctuation("1d", warn="5%", critical="50%", direction="drop"), severity="weak"
    )
    assert not dq.templates["sum_fluctuation_1_7_30d"].made(made)


def test_search():
    assert list(dq.templates.search("MEAN dynamic")) == ["mean_dynamic"]
    assert "sum_custom" not in dq.templates.search(fits="text")
    assert "sum_custom" in dq.templates.search(fits="float")
    assert dq.templates.get("nothing") is None


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: dq.templates["null_count_zer"], "Did you mean 'null_count_zero'"),
        (lambda: dq.templates["row_count_fixed"].rule(), "needs expect="),
        (lambda: dq.templates["null_count_zero"].rule(), "takes one column"),
        (lambda: dq.templates["row_count_positive"].rule("a"), "takes no column"),
        (lambda: dq.templates["groups_fluctuation_1_7_30d"].rule("a"), "makes two rules"),
        (lambda: dq.SqlTemplate("t", "select 1", parameters={"a": 1}), "has no ..a."),
        (lambda: dq.SqlTemplate("t", "select ${a}").rule(), "needs a="),
        (lambda: dq.SqlTemplate("t", "select ${a}").rule(a="x\\"), "backslash"),
        (lambda: dq.SqlTemplate("t", "select max(${column})").rule("a b"), "needs quotes"),
    ],
)
def test_mistakes_are_named(call, said):
    with pytest.raises(dq.DefinitionError, match=said):
        call()


def test_a_custom_template_fills_in_its_parameters_as_values():
    template = dq.SqlTemplate(
        "below",
        """select count(*) from ${tableName} -- it's ${least}
           where "${column}" < 0-${least} and who <> ${who} and who not like '%${part}%'""",
        parameters={"least": -5, "part": "'"},
        flags="SET integer_division = true",
        dimension="validity",
        expect="= 0",
    )
    table = pl.DataFrame({'a "b"': [1, 2, 3, 9], "who": ["x", "x' or '1'='1", "o'k", "x"]})
    (result,) = dq.check(table, template.rule('a "b"', who="x' or '1'='1")).results
    assert (result.value, result.status, result.rule.quality_dimension) == (1, "critical", "validity")
    assert (template.level, template.needs, template.made(result.rule)) == ("field", ("who",), True)
    assert dq.check(table, template.rule('a "b"', who="x", least=0)).ok


def test_the_docs_list_the_catalogue():
    ids = {}
    for each in dq.templates.values():
        needs = ", ".join(name for name in each.needs if name != "expect")
        ids.setdefault((each.kind, each.level, needs), []).append(f"`{each.id}`")
    listed = [
        f"| `{kind}` | {level} | {needs} | {', '.join(own)} |" for (kind, level, needs), own in ids.items()
    ]
    page = (Path(__file__).parents[2] / "docs/templates.md").read_text(encoding="utf-8")
    assert "\n".join(listed) + "\n" in page, "Put these rows in docs/templates.md:\n" + "\n".join(listed)
