from math import log

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.support import values

REFERENCE = pl.DataFrame({"n": [i / 80 for i in range(1, 401)], "s": ["a", "b"] * 200})


def test_the_stability_index(load):
    data = load(id=range(400), n=[1, 3, 4, 9] * 100, s=["a", "b", "b", "b"] * 100)
    # Halves of 50% and 50% became 25% and 75%.
    moved = (0.25 - 0.5) * log(0.25 / 0.5) + (0.75 - 0.5) * log(0.75 / 0.5)
    rules = [
        r.drift("n", REFERENCE, bins=2),
        r.drift("s", REFERENCE, bins=2),
        r.drift("n", data),
        r.drift("s", data),
    ]
    assert values(data, *rules) == pytest.approx([moved, moved, 0, 0])


def test_missing_values_count_and_a_move_that_chance_explains_does_not():
    few, gappy = pl.DataFrame({"s": ["a"] * 4}), pl.DataFrame({"s": ["a", "b", None] * 100})
    assert values(few, r.drift("s", REFERENCE)) == [0] and values(gappy, r.drift("s", REFERENCE))[0] > 2


def test_a_reference_that_cannot_serve_is_an_error():
    rules = [
        r.drift("n", REFERENCE.clear()),
        r.drift("n", REFERENCE.cast(pl.String)),
        r.drift("n", "absent.csv"),
    ]
    empty, text, absent = values(REFERENCE, *rules)
    assert empty == "The reference table has no rows."
    assert "only one of the two tables" in text
    assert "absent.csv" in absent


def test_it_round_trips_through_yaml(tmp_path):
    dq.save_rules(rules := [r.drift("n", "training.parquet", expect="< 0.1")], tmp_path / "rules.yaml")
    assert dq.load_rules(tmp_path / "rules.yaml") == rules


def test_it_judges_by_its_usual_limits():
    reference = pl.DataFrame({"x": ["a"] * 50 + ["b"] * 50})
    moved = [pl.DataFrame({"x": ["a"] * many + ["b"] * (100 - many)}) for many in (55, 70, 90)]
    assert [dq.check(each, [r.drift("x", reference)]).status for each in moved] == [
        "passed",
        "warning",
        "critical",
    ]
