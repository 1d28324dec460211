from random import Random

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import column, values


def test_the_same_rows_in_another_order_reconcile(load):
    random = Random(1)
    amounts = [random.uniform(0, 1e6) for _ in range(40)]
    ledger = pl.DataFrame({"x": [0.1, 0.2, -0.3, *amounts, *(-each for each in amounts)], "g": "a"})
    other = ledger.sample(fraction=1, shuffle=True, seed=1)
    metrics = [r.sum("x"), r.mean("x"), r.stddev("x")]
    rules = [r.reconcile(metric, other, by=by) for metric in metrics for by in ((), "g")]
    assert values(load(ledger), *rules, r.reconcile(r.sum("x"), other, expect="< 1%")) == [0] * 7


def test_a_cent_is_still_a_gap():
    ledger = pl.DataFrame({"x": [1e6, -1e6, 0.0]})
    assert values(ledger, r.reconcile(r.sum("x"), pl.DataFrame({"x": [1e6, -1e6, 0.01]}))) == [0.01]


def test_32_bit_keys_match_the_doubles_that_they_stand_for(load, kind):
    if kind in ("sqlite", "xlsx"):
        pytest.skip(f"{kind} has no 32-bit floats")
    narrow, wide = (
        pl.DataFrame({"x": pl.Series([0.1, 19.99, last], dtype=dtype), "n": 1})
        for last, dtype in ((3.5, pl.Float32), (4.5, pl.Float64))
    )
    for mine, theirs in ((narrow, wide), (wide, narrow)):
        assert values(load(mine), r.references("x", theirs), r.references("x", load(theirs))) == [1, 1]
        assert values(mine, r.references("x", load(theirs))) == [1]


def test_references(load):
    cities, ids = load(name=["Oslo", "rome", None], n=[1, 2, 3]), pl.DataFrame({"id": [1.0, 2.0, 3.5]})
    report = dq.check(load(SHOP), [r.references("city", cities, "name"), r.references("id", ids)])
    assert [(result.value, result.skipped) for result in report.results] == [(3, 1), (4, 0)]
    assert column(report.bad_rows(0), "id") == [3, 4, 6]


def test_reconcile(load):
    copy = SHOP.head(4)
    rules = [
        r.reconcile(r.row_count(), copy),
        r.reconcile(r.sum("amount"), copy, expect="< 50%"),
        r.reconcile(r.row_count(), copy, by="city"),
    ]
    rows, amounts, cities = dq.check(load(SHOP), rules).results
    assert (rows.value, rows.status) == (2, "critical")
    assert "6 here and 4 there" in rows.message
    assert (amounts.value, amounts.status) == (pytest.approx(30 / 70), "passed")
    assert cities.groups.filter(status="critical")["city"].to_list() == ["Bonn", "Rome"]


def test_a_key_of_several_columns(load):
    child = load(a=[1, 1, 2, None, 2], b=["x", "y", "x", "z", "y"], i=range(5))
    parent = pl.DataFrame({"a": [1, 2, None], "b": ["x", "y", "y"], "f": [1.0, 2.0, 1.5]})
    for other in (parent, load(parent)):
        report = dq.check(
            child, [r.references(["a", "b"], other), r.references(["b", "a"], other, ["b", "f"])]
        )
        assert [(each.value, each.skipped) for each in report.results] == [(2, 1)] * 2
        assert sorted(column(report.bad_rows(), "i")) == [1, 2]
    assert values(child, r.references(["a", "b"], parent.head(1))) == [3]


def test_keys_must_be_equally_wide():
    assert r.references(["a"], "t").metric_key == r.references("a", "t").metric_key
    with pytest.raises(dq.DefinitionError, match="Give 2 columns"):
        r.references(["a", "b"], "t", "a")
