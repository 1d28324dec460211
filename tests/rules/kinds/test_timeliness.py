from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import only, values

AT = {"at": "2026-03-29 06:00", "timezone": "UTC"}


def test_times_after_the_run_do_not_make_a_table_fresh(load):
    times = [datetime(2026, 3, 27, 6), datetime(2026, 3, 29, 7), datetime(2062, 1, 1)]
    days = [date(2026, 3, 28), date(2026, 3, 30), date.max]
    data = load(id=[1, 2, 3], t=times, day=days, ds=[20260329, 20260330, 99991231])
    rules = [r.freshness("t"), r.freshness("day"), r.freshness("ds"), r.freshness("t", where="id > 1")]
    *ages, refusal = values(data, *rules, **AT)
    assert ages == [48 * 3600, 30 * 3600, 6 * 3600]
    assert "after the run" in refusal


def test_a_clock_that_is_a_little_ahead_is_not_the_future():
    assert only(pl.DataFrame({"t": [datetime(2026, 3, 29, 6, 2)]}), r.freshness("t"), **AT).value == 0


def test_rows_loaded_between_the_scheduled_time_and_the_start_are_fresh():
    now, hour = datetime.now(UTC), timedelta(hours=1)
    frame = pl.DataFrame({"loaded": [now - hour, now], "wrong": [now - 9 * hour, now + hour]})
    assert values(frame, r.freshness("loaded"), r.freshness("wrong"), at=now - 2 * hour) == [0, 7 * 3600]


def test_timeliness(load):
    rules = [r.freshness("at", expect="< 6h"), r.freshness("day"), r.date_gaps("day"), r.date_gaps("at")]
    assert values(load(SHOP), *rules, at="2026-03-05 12:30", timezone="UTC") == [
        4.5 * 3600,
        12.5 * 3600,
        2,
        2,
    ]


def test_instants_fall_on_the_days_of_the_given_zone(load, kind):
    if kind == "sqlite":
        pytest.skip("SQLite has no type for an instant")
    data = load(id=[1, 2], at=[datetime(2026, 3, 1, hour, tzinfo=UTC) for hour in (14, 16)])
    options = {"scope": "at=20260302", "at": "2026-03-02 02:00", "timezone": "Asia/Tokyo"}
    assert values(data, r.sum("id"), r.freshness("at"), **options) == [2, 3600]


@pytest.mark.parametrize("spelled", [lambda day: date(2026, 3, day), lambda day: datetime(2026, 3, day, 10)])
def test_days_that_where_leaves_out_are_no_gaps(load, spelled):
    table = load(pl.DataFrame({"d": list(map(spelled, [5, 6, 7, 9, 11])), "x": 1}))
    wheres = [None, "isodow(d) <= 5", "x = 1 and isodow(d) <= 5", "x = 1"]
    report = dq.check(table, [r.date_gaps("d", where=where) for where in wheres])
    assert [each.value for each in report] == [2, 1, 1, 2]


def test_undated_rows_are_counted_whatever_the_scope(load):
    data = load(id=[1, 2, 3], t=[datetime(2026, 3, 1, tzinfo=UTC), None, None])
    assert dq.check(data, [r.undated_rows("t")], scope="id=1").results[0].value == 2
