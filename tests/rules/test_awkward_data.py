"""Types, sizes and queries on which a library's own casts or row order would decide the verdict."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from math import inf
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.support import only, values

MARCH = 1_772_323_200
DAYS = [f"2026-03-0{day}" for day in range(1, 7)]


def times(unit, *offsets):
    first = MARCH * {"ms": 10**3, "ns": 10**9}[unit]
    return pl.DataFrame({"t": [first + each for each in offsets]}).cast(pl.Datetime(unit))


def test_nanoseconds_are_not_rounded_to_the_bound():
    rules = [
        r.between("t", None, "2026-03-01 00:00:00"),
        r.between("t", "2026-03-01 00:00:00", None),
        r.between("t", "0001-01-01", "9999-12-31"),
        r.in_set("t", DAYS[:1]),
        r.in_set("t", DAYS),
        r.references("t", times("ms", 0)),
    ]
    assert values(times("ns", 0, 1, 999, -1), *rules) == [2, 1, 0, 3, 3, 3]


def test_a_bound_is_not_rounded_to_milliseconds():
    later = "2026-03-01 00:00:00.0005"
    rules = [r.between("t", later, None), r.in_set("t", [later]), r.references("t", times("ns", 1))]
    assert values(times("ms", 0), *rules) == [1, 1, 1]


def test_the_repeated_hour_is_two_bounds():
    data = pl.DataFrame({"t": [datetime(2025, 11, 2, hour, 30, tzinfo=UTC) for hour in (5, 6, 7)]})
    first, second = "2025-11-02T01:30-04:00", "2025-11-02T01:30-05:00"
    rules = [
        r.between("t", None, first),
        r.between("t", None, second),
        r.in_set("t", [first, second]),
        r.between("t", "0001-01-01", "9999-12-31"),
        r.reconcile(r.row_count(), data[:1], by="t"),
    ]
    assert values(data, *rules, timezone=ZoneInfo("America/New_York")) == [2, 1, 1, 0, 1]


def test_constants_that_a_decimal_cannot_hold():
    data = pl.DataFrame({"d": [Decimal("1.10"), Decimal("2.25"), None]})
    rules = [
        r.between("d", -1e40, 1e40),
        r.between("d", 1e-50, 2.249),
        r.between("d", 1.101, None),
        r.in_set("d", [1.1, 2.251, 1e30, 1e-20, 1e300]),
    ]
    assert values(data, *rules) == [0, 1, 1, 1]


def test_conditions_read_types_that_arrow_lacks():
    data = pl.DataFrame({"i": [1, 2**100], "h": [0.5, 2.0]}, {"i": pl.Int128, "h": pl.Float16})
    report = dq.check(data, [r.satisfies("i > 1"), r.satisfies("h < 1"), r.max("i")])
    assert report.to_pandas()["value"].tolist() == [1, 1, 2**100]


def test_an_empty_column_fits_any_condition_and_type(tmp_path):
    (path := tmp_path / "orders.csv").write_text("amount,refund\n1,\n2,NA\n")
    rules = [r.satisfies("refund <= amount"), r.satisfies("refund like 'a%'"), r.schema({"refund": "float"})]
    for data in (path, pd.DataFrame({"amount": [1, 2], "refund": None})):
        assert values(data, *rules, r.not_null("refund")) == [0, 0, 0, 2]


@pytest.mark.parametrize(
    "query",
    [
        lambda rows: rows.group_by("k").len(),
        lambda rows: rows.unique("k"),
        lambda rows: rows.join(rows.unique("k"), on="k"),
        lambda rows: rows.select(pl.col("k").shuffle()),
    ],
)
def test_a_lazy_query_in_no_fixed_order(query):
    rows = query(pl.LazyFrame({"k": np.arange(120_000) % 60_000}))
    report = dq.check(rows, [r.max("k", where="k < 10"), r.satisfies("k > 2")])
    assert report.results[0].value == 9
    assert set(report.bad_rows()["k"]) == {0, 1, 2}


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table])
@pytest.mark.parametrize("scope", [None, "ds=1"])
def test_a_column_that_only_a_condition_reads(convert, scope):
    ids = np.arange(60_000)
    data = convert({"id": ids // 2, "n": ids, "ds": np.ones_like(ids)})
    assert values(data, r.unique("id", where="n < 10"), scope=scope) == [5]


def test_a_zone_that_is_only_an_offset(tmp_path):
    frame = pd.DataFrame({"t": pd.to_datetime(["2026-01-01T05:00+05:30", "2026-01-01T06:00+05:30"])})
    for data in (frame, frame.astype(object), pa.table(frame)):
        assert values(data, r.between("t", "2026-01-01", None), timezone="UTC") == [1]
    frame.to_parquet(tmp_path / "times.parquet")
    assert values(tmp_path / "times.parquet", r.between("t", "2026-01-01", None), timezone="UTC") == [1]


def test_pandas_objects_keep_their_nanoseconds_and_clocks():
    fine = pd.DataFrame({"t": pd.Series([pd.Timestamp(0), pd.Timestamp(1), None], dtype=object)})
    assert values(fine, r.unique("t")) == [0]
    noon = datetime(2026, 1, 1, 12)
    mixed = pd.DataFrame({"t": [noon.replace(tzinfo=timezone(timedelta(hours=9))), noon]})
    assert values(mixed, r.between("t", noon, noon), timezone="Asia/Tokyo") == [0]


def test_what_cannot_be_read_stops_no_other_rule():
    index = pd.MultiIndex.from_tuples([(1, 2, 3)], names=["i", "i", 0])
    frame = pd.DataFrame({"s": pd.Series(["\ud800"], index, object)})
    said, total = values(frame, r.not_null("s"), r.sum("0"))
    assert said.startswith("'s' cannot be read") and total == 3
    assert values(pd.DataFrame(), r.unique(), r.row_count()) == ["The table has no columns.", 0]
    far = pl.DataFrame({"d": [5_000_000]}).cast(pl.Date)
    report = dq.check(far, [r.freshness("d"), r.between("d", None, "2030-01-01")])
    assert "after the run" in report.to_html() and report.results[1].value == 1


def test_reconcile_sees_groups_that_one_side_lacks_entirely(load):
    full = pl.DataFrame({"city": ["Oslo", "Oslo", "Rome"], "n": [1, 2, 3]})
    assert values(load(full), r.reconcile(r.row_count(), full.clear(), by="city")) == [2]
    rule = r.reconcile(r.sum("n"), full.with_columns(pl.col("n") * 100), by="city", where="n > 250")
    assert values(load(full), rule) == [300]


def test_reconcile_pairs_groups_across_types():
    mine = pl.DataFrame({"day": [date(2026, 3, 1)], "shop": [7], "tags": [["a"]], "x": [1.0]})
    theirs = pl.DataFrame({"day": [datetime(2026, 3, 1)], "shop": ["7"], "tags": [["a"]], "x": [inf]})
    rules = [r.reconcile(r.row_count(), theirs, by=name) for name in ("day", "shop", "tags")]
    assert values(mine, *rules, r.reconcile(r.sum("x"), theirs, expect="< 1%")) == [0, 0, 0, inf]
    apart = only(mine, r.reconcile(r.row_count(), theirs.with_columns(shop=pl.lit("x")), by="shop"))
    assert apart.groups["shop"].to_list() == ["7", "x"]


def test_drift_below_a_constant_and_beside_infinity():
    steady, endless = pl.DataFrame({"x": [100] * 20}), pl.DataFrame({"x": [0.0, 1.0, inf, inf]})
    assert only(pl.DataFrame({"x": [1] * 20}), r.drift("x", steady)).value > 1
    assert values(steady, r.drift("x", steady)) == values(endless, r.drift("x", endless)) == [0]


def test_the_worst_group_is_the_one_furthest_out():
    data = pl.DataFrame({"city": ["Oslo", "Oslo", "Rome"], "x": [11, 11, 900]})
    assert values(data, r.mean("x", by="city", expect="< 10")) == [900]


def test_results_are_equal_whatever_order_their_groups_came_in():
    data, rule = pl.DataFrame({"g": [*range(50), None], "x": range(51)}), r.sum("x", by="g")
    assert only(data, rule) == only(data.reverse(), rule)
    assert only(data, rule).by_group != only(data.with_columns(pl.col("x").reverse()), rule).by_group


def test_a_value_never_reads_as_the_limit_that_it_missed():
    result = only(pl.DataFrame({"x": [100.0000001]}), r.mean("x", expect="<= 100"))
    assert result.message == "100.0000001, expected <= 100"


def test_bad_rows_of_thousands_of_rules():
    rows = dq.check(pl.DataFrame({"a": [1]}), [r.between("a", low, None) for low in range(3000)]).bad_rows()
    assert rows["broken_rules"].list.len().to_list() == [2998]


def test_arguments_as_pandas_and_numpy_give_them():
    assert r.unique(pd.Index(["a", "b"])) == r.unique("a", "b")
    assert r.in_set("a", [pd.NA, np.float32(0.1)]) == r.in_set("a", [None, 0.1])


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda data: r.between("a", np.nan, 5), "not a bound"),
        (lambda data: r.between("a", pd.Timestamp(1), None), "finer than a microsecond"),
        (lambda data: r.reconcile(r.reconcile(r.row_count(), data), data), "not another reconcile"),
        (lambda data: r.in_set("a", data), "one column of the frame"),
        (lambda data: dq.check(data, r.row_count(), scope={"a": 1}), "A scope is text"),
        (lambda data: dq.check(data, r.row_count(), policy=["strong:error"]), "dq.Policy"),
        (lambda data: dq.check(data, r.row_count(), at=pd.NaT), "not a time"),
        (lambda data: dq.check(data, r.not_null("a"))[None], "no rule 'None'"),
        (lambda data: dq.check(data, r.not_null("a")).bad_rows(limit=-1), "cannot be negative"),
    ],
)
def test_wrong_calls(call, said):
    with pytest.raises(dq.DefinitionError, match=said):
        call(pd.DataFrame({"a": [1]}))
