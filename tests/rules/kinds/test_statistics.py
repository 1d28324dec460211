from decimal import Decimal

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import only, values

NINES = 10**20 - 1


def test_a_sum_of_long_decimals_is_exact_or_an_error(load, kind):
    data = load(x=pl.Series([Decimal(NINES)] * 4, dtype=pl.Decimal(38, 18)), g=[1] * 4)
    for rule in (r.sum("x", expect="< 1e20"), r.sum("x", by="g", expect="< 1e20")):
        result = only(data, rule)
        if result.status != "error" or kind == "polars":
            assert result.status == "critical" and float(result.value) == 4e20


@settings(max_examples=25)
@given(st.lists(st.integers(-(2**127), 2**127 - 1) | st.just(2**126) | st.none(), min_size=1, max_size=9))
def test_sums_of_128_bits_do_not_wrap(numbers):
    frame = pl.DataFrame({"x": pl.Series(numbers, dtype=pl.Int128), "g": 1})
    assert values(frame, r.sum("x"), r.sum("x", by="g")) == [sum(filter(None, numbers))] * 2


@pytest.mark.parametrize("rows", [3, 60_000])
def test_with_and_without_fast_paths(rows):
    frame = pl.DataFrame({"x": pl.Series([2**128 - 1] * rows, dtype=pl.UInt128), "g": 1})
    rules = [r.sum("x"), r.sum("x", by="g", where="g = 1"), r.unique("g", by="g")]
    assert values(frame, *rules) == [(2**128 - 1) * rows] * 2 + [rows - 1]


@pytest.mark.parametrize("native", ["hugeint", "uhugeint", "decimal(38, 0)"])
def test_duckdb_refuses_a_sum_that_it_cannot_hold(native):
    relation = duckdb.sql(f"select '{9 * 10**37}'::{native} as x, 1 as g from range(3)")
    assert {only(relation, rule).status for rule in (r.sum("x"), r.sum("x", by="g"))} == {"error"}


def test_statistics(load):
    kinds = [r.sum, r.mean, r.min, r.max, r.stddev, r.median]
    measured = values(
        load(SHOP), *(kind("amount") for kind in kinds), r.quantile("amount", 0.9), r.median("id")
    )
    assert measured == pytest.approx([100, 20, -5, 40, (1350 / 4) ** 0.5, 20, 38, 3.5])
    assert all(type(value) in (int, float) for value in measured)
