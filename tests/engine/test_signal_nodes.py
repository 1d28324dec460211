"""The nodes behind r.anomalies, on every source and on the fast path."""

from datetime import UTC, date, datetime
from math import log
from statistics import stdev
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from dqkit.engine.frames.fast import routing
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.sources.open import open_source


def measured(data, asked, by=None, zone="UTC"):
    with ScopedTable(open_source(data), datetime(2026, 1, 1, tzinfo=ZoneInfo(zone))) as table:
        measures = asked(table.schema.find)
        found = table.runner.measure([n.ROWS, *measures], (table.schema.find(by),) if by else ())
    rows = list(zip(*(found.values[each] for each in measures), strict=True))
    return dict(zip(found.keys[0], rows, strict=True)) if by else rows[0]


def on_numbers(column):
    x = column("x")
    size = n.Magnitude(x)
    return [
        n.Commonest(x),
        *(n.Aggregate(function, size) for function in ("sum", "max", "stddev")),
        n.Count(n.Compare(n.Fraction(x, 1.0), ">", 0.6)),
    ]


NUMBERS = pl.DataFrame({"g": [1, 1, 1, 1, 1, 2, 2], "x": [2.5, 2.5, -8.25, 0.0, None, None, None]})
SIZES = [log(2.5), log(2.5), log(8.25)]
BY_HAND = {1: pytest.approx((2, sum(SIZES), log(8.25), stdev(SIZES), 1)), 2: (0, None, None, None, 0)}


def test_numbers(load):
    assert measured(load(NUMBERS), on_numbers, by="g") == BY_HAND


def test_numbers_on_the_fast_path(monkeypatch):
    monkeypatch.setattr(routing, "FEWEST_ROWS", 0)
    assert measured(NUMBERS, on_numbers, by="g") == BY_HAND
    assert measured(NUMBERS, on_numbers) == BY_HAND[1]


def test_seconds_are_on_the_local_clock(load):
    instant = datetime(1970, 7, 1, 4, 0, 30, tzinfo=UTC)
    data = load(d=[date(1971, 1, 1)], t=[datetime(1970, 1, 2, 1, 0, 5, 900_000)], z=[instant])

    def latest(column):
        found = [column(name) for name in "dtz"]
        return [n.Aggregate("max", n.Seconds(n.AsTime(c) if c.type == "text" else c)) for c in found]

    by_hand = (365 * 86_400, 86_400 + 3_605, 181 * 86_400 + 30)
    assert measured(data, latest, zone="America/New_York") == by_hand
