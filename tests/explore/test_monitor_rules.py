"""`dq.suggest(over=)`, and finding the column that dates a table's rows."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import dqkit as dq
from dqkit.explore.timing import find_timing

START = date(2026, 3, 2)


def feed(days=range(70), rows=100):
    frame = pl.DataFrame({"d": [START + timedelta(n) for n in days for _ in range(rows)]}).with_row_index(
        "id"
    )
    return frame.with_columns(amount=np.random.RandomState(0).lognormal(3, 0.4, frame.height))


def test_the_demo_shop_gets_few_rules_that_find_its_incidents_and_no_others():
    rules = dq.suggest(dq.demo.orders(), over="order_date")
    assert [rule.kind for rule in rules] == [
        "schema",
        "row_count",
        "unique",
        "not_null",
        "undated_rows",
        "anomalies",
    ]
    failures = dq.backtest(dq.demo.orders(), rules, over="order_date").failures()
    assert set(failures["period"].dt.date()) == {each.day for each in dq.demo.INCIDENTS}
    assert "rows arrived" in failures["message"][0]
    assert "rows arrived" in repr(rules) and "rows arrived" in rules._repr_html_()


def test_a_weekday_feed_passes_its_weekends():
    frame = feed(n for n in range(70) if n % 7 < 5)
    rules = dq.suggest(frame, over="d")
    assert "row_count" in {rule.kind for rule in rules}
    assert dq.backtest(frame, rules, over="d").failures().is_empty()


def test_a_table_that_is_often_empty_gets_no_rule_that_needs_rows():
    frame = feed([n for n in range(120) if np.random.RandomState(n).rand() < 0.7], rows=3)
    rules = dq.suggest(frame, over="d")
    assert [rule.kind for rule in rules] == ["schema", "undated_rows", "anomalies"]
    assert len(rules.past.failures()) <= 2


def test_dirt_that_is_always_there_is_a_finding_and_only_its_rise_is_an_alarm():
    def dirty(one_in):
        email = pl.when(pl.col("id") % one_in > 0).then(pl.format("u{}@example.com", "id"))
        return feed().with_columns(
            pl.col("id") - (pl.col("id") % 50 == 1), email=email.otherwise(pl.lit("x"))
        )

    rules = dq.suggest(usual := dirty(20), over="d")
    assert rules.findings[0] == "email is written unlike the rest in 350 rows (5%), such as 'x'."
    assert rules.findings[1].startswith("id is a repeat in 140 rows (2%)") and len(rules.findings) == 2
    assert not rules.report.blocked and "'x'" in repr(rules)
    assert [rule.expect.describe() for rule in rules if rule.kind == "unique"] == ["<= 4%"]
    worse = pl.concat([usual.head(-100), dirty(2).tail(100)])
    assert dq.backtest(worse, rules, over="d").failures()["period"].dt.date().to_list() == [usual["d"][-1]]


def test_a_column_that_keeps_alarming_is_given_up():
    wild = {25: 1e3, 35: 1e-3, 45: 1e6, 55: 1e-6, 65: 1e9}
    frame = feed().with_columns(
        wild=pl.col("amount") * (pl.col("id") // 100).replace_strict(wild, default=1.0)
    )
    rules = dq.suggest(frame, over="d")
    assert rules[-1].ignore == ("wild",) and rules.past.failures().is_empty()


def test_columns_that_follow_the_calendar_are_not_watched():
    frame = feed().with_columns(month=pl.col("d").dt.month(), ds=pl.col("d").dt.strftime("%Y%m%d").cast(int))
    assert dq.suggest(frame, over="d")[-1].ignore == ("month", "ds")


def test_a_wide_table_is_a_short_file(tmp_path):
    random = np.random.RandomState(1)
    numbers = {f"x{n}": random.lognormal(n, 0.3, 7_000) for n in range(19)}
    labels = {f"s{n}": random.choice(["north", "south", "east", "west"], 7_000) for n in range(8)}
    rules = dq.suggest(feed().with_columns(**numbers, **labels), over="d")
    dq.save_rules(rules, tmp_path / "rules.yaml")
    assert len(rules) == 6 and len((tmp_path / "rules.yaml").read_text().splitlines()) < 75


def test_over_must_hold_dates():
    with pytest.raises(dq.DefinitionError, match="holds float values"):
        dq.suggest(feed(), over="amount")
    with pytest.raises(dq.DefinitionError, match="name the date column"):
        dq.suggest(feed(), every="1w")


d = pl.col("d")
TIMED = {
    "beside a birthday and a due date": (
        feed().with_columns(born=d - timedelta(9_000), due=d + timedelta(9)),
        "d",
        "1d",
    ),
    "by its name": (feed().with_columns(created_at=d), "created_at", "1d"),
    "as text": (feed().with_columns(d.cast(str)), "d", "1d"),
    "as digits": (feed().with_columns(d.dt.strftime("%Y%m%d").cast(int)), "d", "1d"),
    "weekly": (feed(range(0, 70, 7)), "d", "1w"),
}


@pytest.mark.parametrize(("frame", "column", "every"), TIMED.values(), ids=TIMED)
def test_the_time_column_is_found(frame, column, every):
    assert find_timing(dq.profile(frame, at="2026-06-01"))[:2] == (column, every)


def test_stray_times_do_not_stretch_the_span_and_a_time_that_is_updated_dates_nothing():
    strays = pl.DataFrame({"d": [date(1970, 1, 1), date(2062, 1, 1), date(9999, 12, 31)]})
    timing = find_timing(dq.profile(pl.concat([feed().select("d"), strays]), at="2026-06-01"))
    assert [end.replace(tzinfo=None) for end in timing[2:4]] == [datetime(2026, 3, 2), datetime(2026, 5, 10)]
    assert find_timing(dq.profile(feed().rename({"d": "updated_at"}))) is None
