"""What keeps a history, and what starts another."""

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

SHOP = "postgresql://dq:${PASSWORD}@db/shop"


def keys(table):
    return dq.Monitor("m", table=table).series(r.row_count()), r.references("a", table, "b").metric_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (dq.table("prod.db", "t"), dq.table("prod.db", "t", timeout="1m")),
        (dq.table("prod.db", "t"), dq.table("sqlite:///./prod.db", "t")),
        (dq.table(SHOP, "t"), dq.table("postgres+psycopg://reader:${OTHER}@db/shop?sslmode=require", "t")),
    ],
)
def test_how_a_table_is_reached_may_change(one, other):
    assert keys(one) == keys(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (dq.table("prod.db", "t"), dq.table("staging.db", "t")),
        (dq.table(SHOP, "t"), dq.table(SHOP, "u")),
        (dq.table(SHOP, "t"), dq.table(SHOP.replace("@db", "@staging"), "t")),
        (dq.table(SHOP, "t"), dq.table(SHOP + "?options=-csearch_path%3Dtest", "t")),
        (dq.file("a.xlsx", sheet="north"), dq.file("a.xlsx", sheet="south")),
    ],
)
def test_another_table_is_another_history(one, other):
    assert not set(keys(one)) & set(keys(other))


def test_rules_on_two_frames_are_two_measurements(ws):
    rules = [r.references("a", pl.DataFrame({"b": known}), "b") for known in ([1], [1, 2])]
    run = ws.test_run(dq.Monitor("m", rules=rules), data=pl.DataFrame({"a": [1, 2]}))
    assert [result.value for result in run] == [1, 0]


def test_keys_are_as_they_were_released():
    """Taken from version 0.1.0. A change here needs a migration."""
    other = dq.file("x.csv", separator=";", decimal=",", null_values=["-"], skip_rows=1)
    monitor = dq.Monitor("m", table=dq.file("x.csv", separator=";"), timezone="UTC")
    assert monitor.series(r.references("a", other, "b")) == "535b5f9b513b80a21bfa729dc41fb6c1154f0139"
