"""Made-up columns, each with one kind of dirt or one temptation to overfit."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

ROWS = 600
DAY = date(2026, 1, 1)


def drawn(method, *arguments, seed=0):
    return getattr(np.random.RandomState(seed), method)(*arguments, ROWS).tolist()


def suggested(name, values):
    """The rules on one column's values."""
    frame = pl.DataFrame({"other": 0, name: values}, strict=False)
    return dq.suggest(frame, columns=name)


DIRTY = {
    "units among numbers": ("ounces", [str(n) for n in drawn("randint", 8, 33)], ["12 oz", "N/A", "1,5"]),
    "text among ids": ("user_id", [str(n) for n in drawn("randint", 1, 300)], ["n/a", "x1"]),
    "case and spaces": (
        "state",
        drawn("choice", ["open", "closed", "on hold"]),
        ["Open", "open ", "on_hold"],
    ),
    "typos": ("city", drawn("choice", ["Boston", "Chicago", "Denver"]), ["Bostn", "Chicgao", "Denvxr"]),
    "placeholders in a set": ("size", drawn("choice", ["S", "M", "L"]), ["", "?", "NULL", "unknown"]),
    "placeholders in prose": (
        "note",
        [f"call {'me ' * (n % 9)}at gate {n}" for n in range(ROWS)],
        ["N/A", "-"],
    ),
    "variants in a long list": (
        "town",
        [f"Town {chr(97 + n % 26)}{'x' * (n % 5)}" for n in range(ROWS)],
        ["TOWN A"],
    ),
    "low sentinel": ("temperature", drawn("normal", 10, 12), [-999.0] * 60),
    "high sentinel": ("age", drawn("randint", 18, 80), [999] * 5),
    "sentinel near the values": ("children", drawn("randint", 0, 6), [99] * 40),
    "minus one": ("visits", drawn("randint", 0, 40), [-1] * 30),
    "sentinel in an id": ("store_id", drawn("randint", 1, 40), [-999] * 3),
    "negative price": ("price", drawn("lognormal", 3, 0.5), [-12.5]),
    "far outlier": ("height", drawn("normal", 1.7, 0.1), [172.0, 180.0]),
    "the largest double": ("depth", drawn("normal", 40, 5), [1.7e308, -1.7e308] * 20),
    "month 13": ("month", drawn("randint", 1, 13), [13, 0]),
    "emails": ("contact", [f"u{n}@example.com" for n in range(ROWS)], ["u at example.com", "none"]),
    "codes": ("sku", [f"AB-{n:05}" for n in range(ROWS)], ["AB00017", "ab-00018", "AB-019"]),
    "lost zeros": ("zip", [f"{n:05}" for n in drawn("randint", 0, 99_999)], ["2134", "TBD"]),
    "dates as text": ("born", [str(DAY + timedelta(n)) for n in range(ROWS)], ["01/02/2026", "2026-02-30"]),
    "dates as numbers": ("ds", [20260101 + n % 28 for n in range(ROWS)], [20261301]),
    "the epoch": ("seen", [DAY + timedelta(n) for n in range(ROWS)], [date(1970, 1, 1)] * 4),
    "stray nulls": ("score", drawn("normal", 0, 1), [None, None]),
}


@pytest.mark.parametrize(("name", "clean", "dirt"), DIRTY.values(), ids=DIRTY)
def test_flags_the_dirt_and_nothing_else(name, clean, dirt):
    rules = suggested(name, clean[:300] + dirt + clean[300:])
    assert rules.bad_rows()[name].to_list() == dirt
    assert all(rule.description for rule in rules)


CLEAN = {
    "Namibia": ("country", drawn("choice", ["NA", "ZA", "BW", "MZ"])),
    "None as an answer": ("garage", drawn("choice", ["None", "Attached", "Detached"])),
    "near names": ("grade", [*drawn("choice", ["type A", "type B", "level 1"]), "type C", "level 2"]),
    "signs": ("blood", [*drawn("choice", ["A+", "B+", "AB+", "O+"]), "AB-", "AB-"]),
    "sizes": ("size", [*drawn("choice", ["18 OZ", "16 OZ", "LARGE", "PINT", "A B C"]), "1.8 OZ", "1.6 OZ"]),
    "open-ended scale": ("kids", drawn("choice", ["0", "1", "2", "3+"])),
    "heavy tail": ("wealth", drawn("pareto", 1.0)),
    "mostly zeros": ("claim", [0.0] * 2_000 + drawn("lognormal", 6, 1)),
    "99 among percentages": ("score", drawn("randint", 0, 100)),
    "minus one among signed": ("vote", drawn("randint", -1, 2)),
    "names": (
        "name",
        [f"{'Ab' * (1 + n % 4)} {'Cde' * (1 + n % 3)}".title() for n in range(ROWS)] + ["O'Neil"],
    ),
    "genotypes": ("locus", ["AA", "Aa", "aa"] * 200),
    "real 1970": ("born", [date(1970, 1, 1) + timedelta(9 * n) for n in range(ROWS)]),
}


@pytest.mark.parametrize(("name", "values"), CLEAN.values(), ids=CLEAN)
def test_does_not_call_real_values_dirt(name, values):
    assert suggested(name, values).report.failures == []


GROWING = {
    "id": ("id", lambda n: n),
    "unnamed counter": ("n", lambda n: 1_000 + n),
    "foreign key": ("customer_id", lambda n: n // 3),
    "id in one word": ("childid", lambda n: n * 7_919 % 6_007 + 100 * (n // ROWS)),
    "year": ("year", lambda n: 1990 + n // 100),
    "day": ("day", lambda n: DAY + timedelta(n // 5)),
    "partition": ("part", lambda n: f"{DAY + timedelta(n // 100):%Y%m%d}"),
    "month as text": ("cohort", lambda n: f"{2020 + n // 1_200}-{1 + n // 100 % 12:02}"),
    "epoch": ("t", lambda n: 1_700_000_000 + n * 86_400),
    "running total": ("odometer", lambda n: n * 7.5),
    "numbered code": ("ticket", lambda n: f"T-{n}"),
    "batch": ("load", lambda n: f"batch_{n // 100}"),
    "free text": ("comment", lambda n: f"Arrived {'very ' * (n % 7)}late, said guest {n}."),
}


@pytest.mark.parametrize(("name", "value"), GROWING.values(), ids=GROWING)
def test_rules_outlast_values_that_grow(name, value):
    rules = suggested(name, [value(n) for n in range(ROWS)])
    later = pl.DataFrame({name: [value(n) for n in range(20 * ROWS, 21 * ROWS)]})
    assert dq.check(later, rules).failures == []


@pytest.mark.parametrize(
    ("method", "arguments"), [("normal", (0, 1)), ("lognormal", (3, 1)), ("poisson", (2,))]
)
def test_ranges_hold_on_a_fresh_draw(method, arguments):
    for seed in range(15):
        rules = suggested("x", drawn(method, *arguments, seed=seed))
        assert "between" in {rule.kind for rule in rules}
        assert not dq.check(pl.DataFrame({"x": drawn(method, *arguments, seed=100 + seed)}), rules).failures


def test_a_tiny_table_gets_no_range_set_or_pattern():
    tiny = pl.DataFrame({"id": [1, 2, 3], "city": ["Oslo", "Rome", "Oslo"], "score": [4.0, 9.5, 7.0]})
    rules = dq.suggest(tiny)
    assert {rule.kind for rule in rules} == {"schema", "row_count", "unique", "not_null"}
    assert [rule.col for rule in rules if rule.kind == "not_null" and rule.severity == "strong"] == ["id"]


def test_an_empty_table_fails_its_own_suggestions():
    assert dq.suggest(pl.DataFrame(schema={"id": pl.Int64})).report.blocked


def test_the_key_is_found_despite_duplicates_and_a_foreign_key_is_not_one():
    frame = pl.DataFrame({"order_id": [*range(990), *range(10)], "customer_id": [*range(985), *range(15)]})
    rules = dq.suggest(frame)
    assert [(each.rule.cols, each.value) for each in rules.report if each.rule.kind == "unique"] == [
        (("order_id",), 10)
    ]


def test_a_load_that_ran_twice_is_not_blessed():
    once = pl.DataFrame({"order_id": range(100), "paid": [True, False] * 50})
    assert [
        (each.rule.label, each.value) for each in dq.suggest(pl.concat([once, once])).report.failures
    ] == [("rows are unique", 100)]


def test_rows_that_repeat_by_nature_need_not_be_unique():
    survey = pl.DataFrame({"answer": drawn("choice", ["yes", "no"]), "stars": drawn("randint", 1, 6)})
    assert "unique" not in {rule.kind for rule in dq.suggest(survey)}


def test_times_keep_their_order():
    starts = [DAY + timedelta(n) for n in range(200)]
    ends = [DAY - timedelta(1), *(start + timedelta(3) for start in starts[1:])]
    (failure,) = dq.suggest(pl.DataFrame({"start": starts, "end": ends})).report.failures
    assert (failure.rule.condition, failure.value) == ('"end" >= "start"', 1)


def test_it_finds_the_incidents_in_the_demo_shop_and_no_others():
    rules = dq.suggest(dq.demo.orders())
    assert set(rules.bad_rows()["order_date"]) == {each.day for each in dq.demo.INCIDENTS[1:]}


@pytest.mark.parametrize(
    ("seen", "later"),
    [
        ([f"-{n}.5%" for n in range(1, 120)], ["1.5%", "+200%"]),
        ([f"${n:,}.50" for n in range(1_000, 9_000, 40)], ["$999.00", "-$5.25", "$1,200,000.00"]),
        ([f"{n:,}" for n in range(1_000, 9_000, 40)], ["999"]),
        (["tax", "health", "roads"] * 10 + ["NA"] * 100, ["NA", "tax"]),
        ([f"u{n}@example.com" for n in range(90)] + ["n/a"] * 30, ["n/a", "v@example.org"]),
    ],
)
def test_sound_values_pass(seen, later):
    rules = suggested("v", seen)
    assert len(rules) == 2 and rules.report.failures == []
    assert dq.check(pl.DataFrame({"v": later}), rules).failures == []


def test_a_guess_is_weak():
    strong = {rule.kind for rule in dq.suggest(dq.demo.orders()) if rule.severity == "strong"}
    assert strong <= {"schema", "row_count", "unique", "not_null", "has_format"}


def test_there_are_never_more_rules_than_a_check_takes(monkeypatch):
    monkeypatch.setattr("dqkit.explore.suggest.MOST_RULES", 9)
    frame = pl.DataFrame({f"x{n}": drawn("normal", 0, 1, seed=n) for n in range(6)})
    kinds = [rule.kind for rule in dq.suggest(frame)]
    assert len(kinds) == 9 and kinds.count("not_null") == 6


def test_suggestions_read_back_from_code_and_yaml(tmp_path):
    rules = dq.suggest(dq.demo.orders().head(2_000), over="ds")
    namespace = {"dq": dq, "r": r}
    exec(rules.to_python(), namespace)
    dq.save_rules(rules, tmp_path / "rules.yaml")
    assert namespace["rules"] == rules == dq.load_rules(tmp_path / "rules.yaml")


def test_views_show_the_offending_values_and_follow_edits():
    rules = suggested("ounces", [*map(str, drawn("randint", 8, 33)), "12 oz"])
    rules.append(r.unique("ounces"))
    assert "Broken by 1 row (0.17%), such as '12 oz'" in repr(rules)
    assert "12 oz" in rules._repr_html_() and "not checked" in rules._repr_html_()


def test_a_word_among_numbers_is_not_called_out_of_range():
    readings = [f"{10 + at % 900 / 10}" if at % 100 else "nil" for at in range(3_000)]
    days = pl.select(pl.date(2026, 1, 1) + pl.duration(days=pl.int_range(3_000) // 100)).to_series()
    found = dq.suggest(pl.DataFrame({"day": days, "level": readings}), over="day").findings
    assert any(each.startswith("level is unreadable or below") for each in found), found
