import math
import statistics
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dqkit as dq
from dqkit.core.numbers import Unit
from dqkit.core.periods import instant
from dqkit.thresholds import Past
from tests.thresholds.histories import MONDAY, judge, past_of, periods

BERLIN = ZoneInfo("Europe/Berlin")
FLOATS = st.floats(allow_nan=False)


def baseline_value(name, count, **when):
    """Each period's value is its position, so the value says which period was used."""
    threshold, past = dq.Fluctuation(name), past_of(list(range(count)), **when)
    first = past.index(threshold.earliest_needed(past.period, past.every))
    loaded = slice(min(first, count - 1), None)
    trimmed = Past(past.period, past.every, past.times[loaded], past.values[loaded])
    return threshold.judge(1, Unit.COUNT, past=trimmed).comparisons[0].value


@pytest.mark.parametrize(
    ("before", "value", "direction", "status"),
    [
        (100, 105, "absolute", "passed"),
        (100, 110, "absolute", "warning"),
        (100, 111, "absolute", "critical"),
        (100, 95, "absolute", "passed"),
        (100, 89, "absolute", "critical"),
        (100, 0, "rise", "passed"),
        (100, 106, "rise", "warning"),
        (100, 900, "drop", "passed"),
        (100, 90, "drop", "warning"),
        (-100, -89, "rise", "critical"),
        (-100, -111, "rise", "passed"),
        (1.0, 1.05, "absolute", "passed"),
        (Decimal("0.30"), 0.33, "absolute", "warning"),
        (20 * 10**18, 21 * 10**18 + 1, "absolute", "warning"),
        (0, 0, "absolute", "passed"),
        (0, 1e-9, "absolute", "critical"),
        (0, 1, "drop", "passed"),
        (0, -1, "drop", "critical"),
        (100, math.inf, "absolute", "critical"),
    ],
)
def test_fluctuation_is_strict_and_exact(before, value, direction, status):
    threshold = dq.Fluctuation("1d", warn="5%", critical="10%", direction=direction)
    assert judge(threshold, [before], value).status == status


def test_one_limit_alone_gives_only_its_status():
    assert judge(dq.Fluctuation("1d", warn="60%"), [100], 900).status == "warning"
    assert judge(dq.Fluctuation("1d", critical="5%"), [100], 106).status == "critical"
    assert dq.Fluctuation("1d") == dq.Fluctuation(["1d"], warn="10%", critical="50%")


def test_the_worst_baseline_decides_and_each_is_shown():
    verdict = judge(dq.Fluctuation(["1d", "7d", "30d"]), [100, *[0] * 5, 120], 126)
    assert [(each.baseline, each.status, each.value, each.change) for each in verdict.comparisons] == [
        ("1d", "passed", 120, 0.05),
        ("7d", "warning", 100, 0.26),
        ("30d", "learning", None, None),
    ]
    assert verdict.comparisons[1].period == MONDAY
    assert (verdict.status, verdict.low, verdict.high) == ("warning", 108, 110)
    assert verdict.reason == (
        "up 5% from 1 day earlier (120), up 26% from 7 days earlier (100); "
        "expected a change within 10% (critical past 50%); no history for 30 days earlier"
    )


def test_baselines_far_apart_leave_no_passing_range():
    verdict = judge(dq.Fluctuation(["1d", "2d"]), [100, 200], 200)
    assert (verdict.status, verdict.low, verdict.expected, verdict.high) == ("critical", None, 100, None)


@pytest.mark.parametrize("values", [[], [math.inf], [math.nan]])
def test_without_a_baseline_it_is_learning(values):
    verdict = judge(dq.Fluctuation(["1d", "7d"]), values, 5)
    assert verdict.status == "learning"
    assert verdict.reason == "with no history for 1 day earlier or 7 days earlier yet"


def test_previous_and_averages_use_what_is_on_record():
    verdict = judge(dq.Fluctuation(["previous", "avg_4d"]), [999, 10, None, 21, None], 20)
    assert [each.value for each in verdict.comparisons] == [21, 15.5]


def test_a_period_is_not_its_own_baseline_and_nor_is_a_later_one():
    times = periods(5, datetime(2026, 2, 27, tzinfo=BERLIN))
    past = Past(times[2], "1d", times, [1, 2, 3, 4, 5])
    verdict = dq.Fluctuation(["previous", "avg_7d", "month_start"]).judge(2, Unit.COUNT, past=past)
    assert [each.value for each in verdict.comparisons] == [2, 1.5, None]


@pytest.mark.parametrize(
    ("name", "every", "start", "count", "position"),
    [
        ("30d", "1d", "2026-01-05", 40, 10),
        ("month_start", "1d", "2026-01-05", 40, 27),
        ("avg_7d", "1d", "2026-01-05", 40, 36),
        ("7d", "1w", "2026-01-05", 6, 5),
        ("month_start", "1w", "2026-01-05", 6, 3),
        ("previous", "1mo", "2026-01-01", 3, 2),
        ("month_start", "1h", "2026-02-01", 54, 6),
        # 29 March has 23 hours, and 25 October 25.
        ("1d", "1d", "2026-03-27", 3, 2),
        ("24h", "1d", "2026-03-27", 3, 2),
        ("1d", "1h", "2026-03-28", 35, 12),
        ("24h", "1h", "2026-03-28", 35, 11),
        ("1d", "1h", "2026-10-24", 37, 12),
        ("1h", "1h", "2026-10-25", 3, 2),
        ("1h", "1h", "2026-10-25", 4, 3),
        ("previous", "1h", "2026-10-25", 3, 2),
    ],
)
def test_days_go_by_the_calendar_and_hours_as_they_elapse(name, every, start, count, position):
    start = datetime.fromisoformat(start).replace(tzinfo=BERLIN)
    assert baseline_value(name, count, start=start, every=every) == position


def test_history_is_needed_back_to_the_furthest_baseline():
    period = datetime(2026, 4, 10, tzinfo=BERLIN)
    earliest = dq.Fluctuation(["1d", "avg_30d", "month_start"]).earliest_needed(period, "1d")
    assert instant(earliest).isoformat() == "2026-03-10T23:00:00+00:00"


@pytest.mark.parametrize(
    ("value", "status"), [(14, "passed"), (16, "warning"), (16.01, "critical"), (5, "warning")]
)
def test_sigma_is_the_z_score_against_the_window(value, status):
    verdict = judge(dq.Fluctuation("avg_3d", warn="2 sigma", critical="3 sigma"), [999, 8, 10, 12], value)
    assert (verdict.status, verdict.low, verdict.expected, verdict.high) == (status, 6, 10, 14)
    assert verdict.comparisons[0].change == pytest.approx((value - 10) / 2)


def test_sigma_on_a_flat_or_short_window():
    threshold = dq.Fluctuation("avg_7d", critical="3 sigma")
    assert judge(threshold, [0.1] * 7, 0.1).status == "passed"
    assert judge(threshold, [0.1] * 7, 0.11).status == "critical"
    assert judge(threshold, [0.1], 0.11).status == "learning"


@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=7, unique=True), st.integers(-2000, 2000))
def test_sigma_agrees_with_the_standard_library(values, value):
    verdict = judge(dq.Fluctuation("avg_7d", warn="2 sigma"), values, value)
    score = (value - statistics.mean(values)) / statistics.stdev(values)
    assert verdict.comparisons[0].change == pytest.approx(score)
    assert (verdict.status == "passed") == (verdict.low <= value <= verdict.high)


def test_a_difference_keeps_its_sign():
    verdict = judge(dq.Difference("1d", ">= 0"), [7], 5)
    assert (verdict.status, verdict.comparisons[0].change, verdict.low, verdict.high) == (
        "critical",
        -2,
        7,
        None,
    )
    assert verdict.reason == "2 less than 1 day earlier (7); expected a difference >= 0"


@pytest.mark.parametrize(("value", "status"), [(0.4, "passed"), (0.41, "warning"), (0.51, "critical")])
def test_a_difference_of_shares_is_in_exact_points(value, status):
    threshold = dq.Difference("previous", "<= 10%", critical="> 20%")
    threshold.check_unit(Unit.SHARE)
    assert judge(threshold, [0.3, None], value, Unit.SHARE).status == status


def test_a_difference_of_counts_is_not_a_percentage():
    with pytest.raises(ValueError, match="use dq.Fluctuation"):
        dq.Difference("1d", "< 5%").check_unit(Unit.VIOLATIONS)
    with pytest.raises(ValueError, match="unit of time"):
        dq.Difference("1d", "< 5").check_unit(Unit.SECONDS)


@pytest.mark.parametrize(
    ("baselines", "options", "message"),
    [
        *[(name, {}, "is not a baseline") for name in ("0d", "-1d", "avg_3h", "yesterday", 7, [1])],
        ([], {}, "from 1 to 20"),
        ("99999d", {}, "100 years"),
        ("1d", {"warn": 0.1}, "like '10%'"),
        ("1d", {"warn": "-5%"}, "like '10%'"),
        ("1d", {"warn": "50%", "critical": "10%"}, "larger than critical"),
        ("1d", {"warn": "2 sigma"}, "needs a window"),
        ("avg_7d", {"warn": "2 sigma", "critical": "50%"}, "both in percent"),
        ("1d", {"direction": "up"}, "'rise'"),
    ],
)
def test_a_wrong_definition_is_refused(baselines, options, message):
    with pytest.raises(dq.DefinitionError, match=message):
        dq.Fluctuation(baselines, **options)


@given(st.lists(FLOATS, min_size=1, max_size=4), FLOATS, st.sampled_from([Unit.NUMBER, Unit.SHARE]))
def test_any_floats_get_a_verdict_with_a_reason(values, value, unit):
    for threshold in (
        dq.Fluctuation("1d"),
        dq.Fluctuation("avg_7d", warn="2σ"),
        dq.Difference("avg_7d", "> 0"),
    ):
        assert judge(threshold, values, value, unit).reason
