import json
import re
from datetime import date, timedelta
from math import log

import numpy as np
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.thresholds.stability import chance, chi_squared_tail

REFERENCE = pl.DataFrame(
    {
        "steady": [1, 2, 3, 4] * 50,
        "shifted": [i / 8 for i in range(200)],
        "gappy": [1.5, 2.5] * 100,
        "city": ["Oslo", "Rome"] * 100,
        "paid": [True, False] * 100,
        "day": [date(2026, 3, 1) + timedelta(i % 5) for i in range(200)],
    }
)
CURRENT = REFERENCE.with_columns(
    pl.col("shifted") + 6,
    gappy=pl.Series([1.5, 2.5, None, None] * 50),
    city=pl.Series(["Oslo", "Rome", "Oslo", "<u>"] * 50),
)


def test_every_source_ranks_alike(load):
    found = dq.drift(load(CURRENT), load(REFERENCE))
    assert found.drifted == ["gappy", "city", "shifted"] and not found.ok
    table = {row["column"]: row for row in found.to_polars().to_dicts()}
    assert table["city"]["psi"] == pytest.approx(0.25 * log(2) + 0.2499 * log(2500))
    assert [table["city"][name] for name in ("change", "new_values")] == [
        "new values (<u>): 0% → 25%",
        ["<u>"],
    ]
    assert table["gappy"]["change"] == "missing: 0% → 50%" and table["day"]["psi"] == 0


def test_the_rule_agrees():
    found = dq.drift(CURRENT, REFERENCE).to_polars()
    report = dq.check(CURRENT, [r.drift(name, REFERENCE) for name in found["column"]])
    assert [each.value for each in report.results] == pytest.approx(found["psi"].to_list())


def test_the_p_values():
    # From tables of the chi-squared distribution.
    tails = [chi_squared_tail(*each) for each in ((3.841, 1), (9.210, 2), (27.877, 9), (50.892, 30))]
    assert tails == pytest.approx([0.05, 0.01, 0.001, 0.01], rel=1e-3)
    assert chance([30, 20], [20, 30]) == pytest.approx(0.0455, abs=1e-4)


def made_up(rows, seed):
    draw = np.random.default_rng(seed)
    columns = {
        "normal": draw.normal(size=rows),
        "skewed": draw.lognormal(sigma=2, size=rows),
        "rare": draw.random(rows) < 0.02,
        "code": draw.zipf(1.3, rows).astype(str),
        "key": draw.permutation(10**6)[:rows].astype(str),
    }
    return pl.DataFrame(columns)


def test_neither_few_rows_nor_many_cry_wolf():
    assert [dq.drift(made_up(60, seed), made_up(150, seed + 99)).drifted for seed in range(15)] == [[]] * 15
    slight = dq.drift(made_up(60_000, 1).with_columns(pl.col("normal") + 0.1), made_up(60_000, 2))
    assert slight.drifted == [] and slight.to_polars()["p_value"][0] < 1e-9


def test_a_shift_and_a_surge_of_one_value_among_many_are_found():
    current = made_up(1000, 1).with_columns(pl.col("normal") + 0.5)
    assert dq.drift(current, made_up(1000, 2)).drifted == ["normal"]
    usual = pl.DataFrame({"shop": [f"s{i % 500}" for i in range(5000)]})
    assert dq.drift(pl.concat([usual, pl.DataFrame({"shop": ["s499"] * 2000})]), usual).drifted == ["shop"]


def test_missing_values_do_not_hide_a_shift():
    reference = pl.DataFrame({"x": [*range(500), *[None] * 4500]})
    assert dq.drift(reference + 75, reference).drifted == ["x"]


def test_odd_columns():
    current = CURRENT.select(
        pl.col("steady").cast(pl.String), shifted=None, city=None, paid=1, extra=1, day=[1]
    )
    found = dq.drift(current.drop("day"), REFERENCE.with_columns(paid=True))
    assert set(found.drifted) == {"steady", "shifted", "city"}
    assert (found.only_current, found.only_reference) == (["extra"], ["gappy", "day"])
    assert "was integer and is text" in repr(found) and found.to_html()
    odd = pl.DataFrame(
        {"a": [None, None], "b": [[1], None], "c": [float("inf")] * 2, "d": [0.0] * 2, "e": [1e300, -1e300]}
    )
    assert dq.drift(odd, odd).ok and dq.drift(odd, odd).plot()._repr_mimebundle_()
    with pytest.raises(dq.DefinitionError, match="current table has no rows"):
        dq.drift(CURRENT, REFERENCE, scope="steady > 9")


def test_the_figure_and_the_page():
    found = dq.drift(CURRENT, REFERENCE)
    reference, current = found.plot("gappy").data
    assert (reference.name, sum(reference.y), sum(current.y), current.y[-2]) == ("reference", 2, 2, 0.5)
    assert len(found.plot().data) == 6 and "image/svg+xml" in found.plot()._repr_mimebundle_()
    assert not re.search("<u>", found._repr_html_() + found.plot().to_json())
    assert json.loads(found.to_json())["drifted"] == found.drifted


def test_quantiles_that_share_a_sort_are_the_plain_ones():
    table = made_up(50_001, 3).with_columns(
        pl.when("rare").then(float("nan")).otherwise("skewed").alias("gappy"), none=pl.lit(None, pl.Int64)
    )
    rules = [r.quantile(name, q) for name in ("gappy", "code", "none") for q in (0, 0.123, 0.5, 1)]
    fast, plain = (
        [each.value for each in dq.check(table, rules, fast_paths=on).results] for on in (True, False)
    )
    assert fast == plain and None not in fast[:4]
