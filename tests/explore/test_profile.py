import json
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit.explore import evidence


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(evidence, "_SAMPLE", 400)


def test_a_small_table_is_exact_on_every_source(load):
    days = [date(2026, 3, day) for day in (1, 1, 2, 3, 9)]
    profile = dq.profile(
        load(size=["12 oz", "n/a", "16", "16", None], price=[1.5, None, 2.5, 4.0, 12.0], day=days)
    )
    size, price, day = profile
    assert (profile.rows, profile.sample_rows) == (5, None)
    assert (size.type, size.missing, size.distinct, size.lengths) == ("text", 1, 3, (2, 5))
    assert size.top == (("16", 2, 0.4), ("12 oz", 1, 0.2), ("n/a", 1, 0.2))
    assert size.patterns == (("99", 2, 0.4), ("99 aa", 1, 0.2), ("a/a", 1, 0.2))
    assert size.placeholders == (("n/a", 1, 0.2),)
    assert (price.min, price.max, price.mean, price.missing_share) == (1.5, 12, 5, 0.2)
    assert (price.quantiles[0.25], price.quantiles[0.5]) == (2.25, 3.25)
    assert price.stddev == pytest.approx((68.5 / 3) ** 0.5)
    assert (str(day.min)[:10], str(day.quantiles[0.5])[:10], day.distinct) == ("2026-03-01", "2026-03-02", 4)


def test_a_large_table_is_sampled_and_still_verified_in_full_on_every_source(load, small_samples):
    rows = 1_500
    kinds = ["retial", *(["retail", "trade"] * rows)][:rows]
    table = load(id=range(rows), kind=kinds, amount=[-999.0, *(100 + at / 8 for at in range(1, rows))])
    profile = dq.profile(table)
    _, kind, amount = profile
    assert 300 < profile.sample_rows < 500
    assert (kind.approximate, [each[:2] for each in kind.top]) == (
        (),
        [("retail", 750), ("trade", 749), ("retial", 1)],
    )
    assert (amount.missing, amount.distinct, amount.min, amount.max) == (0, rows, -999, 287.375)
    assert {"mean", "quantiles", "histogram"} <= set(amount.approximate)
    assert amount.quantiles[0.5] == pytest.approx(193.7, abs=25)
    broken = {(each.rule.kind, each.rule.col): each.value for each in dq.suggest(profile).report.failures}
    assert broken == {("in_set", "kind"): 1, ("between", "amount"): 1}


def test_every_view_marks_estimates_and_only_estimates(small_samples):
    frame = pl.DataFrame({"many": np.arange(3_000) / 2, "few": np.arange(3_000) % 7 * 10**9})
    profile = dq.profile(frame)
    many, few = (line for line in repr(profile).split("\n") if line.startswith(("  many", "  few")))
    assert "median ≈" in many and "≈" not in few
    assert "≈ marks an estimate" in profile._repr_html_()
    assert [bool(each) for each in profile.to_polars()["approximate"].to_list()] == [True, False]
    assert "≈" not in dq.profile(frame.head(800))._repr_html_()


def test_sampling_does_not_fall_in_step_with_repeating_data(small_samples):
    frame = pl.DataFrame({"x": np.arange(4_000) % 10 + np.arange(4_000) / 1e6})
    assert dq.profile(frame)["x"].mean == pytest.approx(4.5, abs=0.6)


@settings(max_examples=60)
@given(st.lists(st.integers(-(10**6), 10**6) | st.floats(-1e9, 1e9), min_size=2, max_size=40), st.booleans())
def test_figures_agree_with_numpy(numbers, whole):
    values = np.array(numbers).astype(np.int64 if whole else float)
    column = dq.profile(pl.DataFrame({"x": values}))["x"]
    assert list(column.quantiles.values()) == pytest.approx(
        np.quantile(values, list(column.quantiles)), abs=1e-4
    )
    assert (column.mean, column.stddev) == pytest.approx((values.mean(), values.std(ddof=1)), abs=1e-4)
    assert column.distinct == len(set(values.tolist()))
    edges, counts, below, above = column.histogram
    assert (below, below + sum(counts) + above) == ((values < edges[0]).sum(), len(values))
    assert list(counts[:-1]) == [((values >= a) & (values < b)).sum() for a, b in pairwise(edges[:-1])]


def test_values_of_many_lengths_share_a_pattern():
    emails = [f"{'x' * (1 + at % 9)}@{'y' * (1 + at % 4)}.org" for at in range(99)]
    patterns = dq.profile(pl.DataFrame({"email": [*emails, "x at y"]}))["email"].patterns
    assert patterns == (("a+@a+.a+", 99, 0.99), ("a+ a+ a+", 1, 0.01))


def test_an_outlier_does_not_squash_the_histogram():
    histogram = dq.profile(pl.DataFrame({"x": [*range(10)] * 30 + [10**6]}))["x"].histogram
    assert histogram == (tuple(range(11)), (30,) * 10, 0, 1)


AWKWARD = {
    "*": [float("nan"), float("inf"), -0.0, 0.0],
    "huge": [1.7e308, -1.7e308, 0.0, None],
    "endless": [float("inf"), float("-inf"), None, None],
    "<b>big</b>": [2**63 - 1, -(2**63), 2**53 + 1, None],
    "金额": [Decimal("1.10"), Decimal("2.25"), None, Decimal("1.10")],
    "nothing": [None] * 4,
    "lists": [[1], [], None, [2]],
    "flag": [True, False, True, None],
    "narrow": pl.Series([0.1, 0.1, 0.3, None], dtype=pl.Float32),
    "category": pl.Series(["<script>", "\x1b[2J", "a\0b", ""], dtype=pl.Categorical),
    "zoned": [datetime(2026, 3, 1, tzinfo=UTC)] * 3 + [None],
    "far": [datetime.min, datetime.max, None, datetime(2026, 3, 1)],
}


@pytest.mark.parametrize("copies", [0, 1, 300])
def test_awkward_columns_profile_suggest_and_display(copies, small_samples):
    frame = pl.concat([pl.DataFrame(AWKWARD)] * max(copies, 1)).head(4 * copies)
    profile = dq.profile(frame, timezone="Asia/Tokyo")
    suggested = dq.suggest(profile)
    for view in (profile, suggested):
        assert "<script>" not in view._repr_html_() and "<b>big" not in view._repr_html_()
        assert "\x1b" not in repr(view)
    assert json.loads(profile.to_json())["rows"] == 4 * copies == profile.rows
    assert profile.to_polars()["missing"].to_list() == [
        copies * n for n in (1, 1, 2, 1, 1, 4, 1, 0, 1, 1, 0, 1, 1)
    ]
    if copies:
        assert (profile["*"].distinct, profile["*"].mean, profile["narrow"].min) == (2, 0, 0.1)
        assert (profile["<b>big</b>"].max, profile["金额"].max) == (2**63 - 1, Decimal("2.25"))
        assert (profile["zoned"].min.hour, profile["lists"].distinct) == (9, None)


def test_columns_and_scope_narrow_the_profile():
    profile = dq.profile(dq.demo.orders(), columns=["AMOUNT", 0], scope="ds=$[yyyymmdd-1]", at="2026-01-15")
    assert ([each.name for each in profile], profile.rows) == (["amount", "order_id"], 189)
    with pytest.raises(dq.DefinitionError, match="Did you mean 'amount'"):
        dq.profile(dq.demo.orders(), columns="amont")


def test_a_column_of_ambiguous_dates_says_so_and_gets_no_rule(tmp_path):
    (path := tmp_path / "days.csv").write_text("n,day\n1,03/04/2026\n2,05/06/2026\n")
    assert "date_format" in dq.profile(path)["day"].note
    assert dq.check(path, dq.suggest(path)).ok
