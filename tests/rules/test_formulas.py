"""`expr=` on metrics gives one answer on every source."""

from datetime import date
from decimal import Decimal

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.support import column, only, values

LINES = pl.DataFrame(
    {
        "quantity": [2, 3, None, 0, 5],
        "price": [1.5, 2.0, 9.0, 4.0, 0.5],
        "fee": [Decimal(each) for each in ("0.10", "0.20", "0.30", "0.40", "0.55")],
        "code": ["a", "A", "b", "7", None],
        "shop": ["x", "x", "y", "y", "y"],
        "day": [date(2026, 3, day) for day in (1, 1, 2, 2, 5)],
    }
)


def test_statistics(load):
    total = {"expr": "quantity * price"}  # 3, 6, missing, 0, 2.5
    rules = [kind(**total) for kind in (r.sum, r.mean, r.min, r.max, r.median, r.stddev, r.null_rate)]
    found = values(load(LINES), *rules, r.quantile(q=0.25, **total))
    assert found == pytest.approx([11.5, 2.875, 0, 6, 2.75, (18.1875 / 3) ** 0.5, 0.2, 1.875])


def test_integers_decimals_booleans_text_and_dates(load):
    found = values(
        load(LINES),
        r.sum(expr="quantity + 9007199254740993"),
        r.sum(expr="fee * 2"),
        r.mean(expr="price > 1.9"),
        r.distinct_count(expr="lower(code)"),
        r.distinct_count(expr="code || shop"),
        r.group_count(expr="quantity % 2"),
        r.date_gaps(expr="day + interval 1 day"),
        r.freshness(expr="coalesce(day, date '2020-01-01')"),
        at="2026-03-05 01:00",
        timezone="UTC",
    )
    assert found[0] == 4 * 9007199254740993 + 10
    assert list(map(float, found[1:])) == pytest.approx([3.1, 0.6, 3, 4, 3, 2, 3600])


def test_small_integers_do_not_overflow(load):
    data = pl.DataFrame({"a": [100], "b": [2_000_000_000]}, schema={"a": pl.Int8, "b": pl.Int32})
    assert values(load(data), r.sum(expr="a * a"), r.sum(expr="a * b")) == [10_000, 200_000_000_000]


def test_division_by_zero_is_missing(load):
    result = only(load(LINES), r.max(expr="price / quantity"))
    assert (result.value, result.skipped) == (0.75, 2)


def test_where_by_scope_and_windows(load):
    data = load(LINES)
    assert values(data, r.sum(expr="cast(code as integer) * 2", where="code = '7'")) == [14]
    groups = only(data, r.sum(expr="quantity * price", by="shop")).groups
    assert dict(groups.select("shop", "value").rows()) == {"x": 9, "y": 2.5}
    assert values(data, r.max(expr="price - min(price) over ()"), scope="shop=x") == [0.5]


def test_bad_rows_and_reconcile(load):
    data, rule = load(LINES), r.null_rate(expr="quantity * price", expect="= 0")
    assert column(dq.check(data, rule).bad_rows(rule), "price") == [9.0]
    assert values(data, r.reconcile(r.sum(expr="quantity * price"), LINES.head(2))) == [2.5]


def test_a_wrong_expression_fails_alone(load):
    lacking, broken, fine = values(
        load(LINES), r.sum(expr="qty * 2"), r.sum(expr="day * shop"), r.row_count()
    )
    assert "no column 'qty'" in lacking
    assert isinstance(broken, str)
    assert fine == 5


@pytest.mark.parametrize("expr", ["quantity * price", "price - min(price) over ()"])
def test_a_backtest_is_a_check_of_each_day(expr):
    rule = r.sum(expr=expr)
    past = dq.backtest(LINES, [rule], over="day", end="2026-03-02").to_polars()["value"].to_list()
    assert past == [only(LINES, rule, scope=f"day=2026-03-0{day}").value for day in (1, 2)]


@pytest.mark.parametrize("suffix", [None, "parquet"])
def test_the_fast_paths_agree(suffix, tmp_path):
    data = pl.select(n=pl.int_range(60_000)).with_columns(text=(pl.col("n") % 7).cast(pl.String))
    if suffix:
        data.write_parquet(data := tmp_path / "t.parquet")
    rules = [
        r.distinct_count(expr="n // 2"),
        r.null_rate(expr="nullif(text, '0')"),
        r.sum(expr="text || '0'"),
    ]
    for scope in (None, "n < 59000"):
        assert values(data, *rules, scope=scope) == values(data, *rules, scope=scope, fast_paths=False)
    assert values(data, *rules)[0] == 30_000


def test_definitions():
    assert r.sum(expr="a * b").label == "sum of a * b"
    assert eval(repr(rule := r.quantile(expr="a * b", q=0.5))) == rule
    assert r.sum(expr="a * b").to_data() == {"kind": "sum", "expr": "a * b"}
    for mistake, message in [({}, "col: This is required"), ({"col": "a", "expr": "a"}, "not both")]:
        with pytest.raises(dq.DefinitionError, match=message):
            r.sum(**mistake)
    with pytest.raises(dq.DefinitionError, match="not a SQL expression of one row"):
        r.sum(expr="sum(a)")


def test_a_column_keeps_the_history_key_of_the_release():
    assert [rule.metric_key for rule in (r.sum("a"), r.quantile("a", 0.5, where="b > 0"))] == [
        "8d13b3e91c30d6643de5c7fc",
        "19e5ca8ea6676341fbdc4e5a",
    ]
