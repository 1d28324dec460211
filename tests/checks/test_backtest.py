"""What a backtest takes as a baseline, and which of its periods it does not judge."""

from datetime import UTC, date, datetime, timedelta

import holidays
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

MONDAY = date(2026, 3, 2)


def table_of(counts, first=MONDAY):
    days = [first + timedelta(day) for day, count in enumerate(counts) for _ in range(count)]
    return pl.DataFrame({"d": days}).with_row_index("id")


def results(counts, rule, first=MONDAY, **options):
    span = {"start": first, "end": first + timedelta(len(counts) - 1)}
    return (
        dq.backtest(table_of(counts, first), rule, over="d", timezone="UTC", **span | options)
        .lines[0]
        .results
    )


def initials(found):
    return "".join(result.status[0] for result in found)


@pytest.mark.parametrize("level", [0, 10, 60])
@pytest.mark.parametrize(
    "expect", [dq.Fluctuation("1d", critical="20%"), dq.Fluctuation("avg_7d", critical="20%"), dq.Dynamic()]
)
def test_a_strong_rule_never_accepts_an_outage(expect, level):
    found = results([100] * 20 + [level] * 60 + [100] * 2, r.row_count(expect=expect))
    assert initials(found[19:]) == "p" + "c" * 60 + "pp"
    assert "accept_level" in found[20].message


def test_the_stand_in_is_named_and_is_the_same_weekday_for_whole_weeks():
    counts = ([100] * 5 + [20] * 2) * 3
    counts[7] = 10
    found = results(counts, r.row_count(expect=dq.Fluctuation("7d")))
    assert initials(found[7:]) == "c" + "p" * 13
    assert "the same as 2026-03-02 (100, standing in for 7 days earlier)" in found[14].message


@pytest.mark.parametrize("expect", [dq.Fluctuation("1d"), dq.Dynamic()])
def test_a_weak_rule_takes_a_new_level_after_14_periods_but_never_an_empty_one(expect):
    rule = r.row_count(expect=expect, severity="weak")
    found = results([100] * 20 + [30] * 18 + [3], rule)
    assert initials(found[20:]) == "c" * 14 + "ppppc"
    assert ["Took a new level" in each.message for each in found[33:36]] == [False, True, False]
    assert initials(results([100] * 20 + [0] * 30, rule)[20:]) == "c" * 30


def test_an_all_missing_column_is_never_accepted():
    table = table_of([50] * 50).with_columns(x=pl.when(pl.col("id") < 1_000, pl.col("id") % 5 > 0).then(1))
    rules = [kind("x", expect=dq.Dynamic(), severity="weak") for kind in (r.null_rate, r.not_null, r.sum)]
    assert {initials(line.results[20:]) for line in dq.backtest(table, rules, over="d").lines} == {"c" * 30}


def test_an_empty_load_is_no_baseline_even_as_a_warning_or_while_learning():
    assert initials(results([100, 0, 0, 100], r.row_count(expect=dq.Fluctuation("1d", warn="5%")))) == "lwwp"
    assert initials(results([100, 0, 100], r.row_count(expect=dq.Dynamic()))) == "lcl"
    assert initials(results([0, 100, 100], r.row_count(expect=dq.Fluctuation("1d")))) == "llp"


def test_the_way_back_from_a_warning_does_not_block():
    assert initials(results([100, 100, 55, 100, 100], r.row_count(expect=dq.Fluctuation("1d")))) == "lpwwp"
    loose = r.row_count(expect=dq.Fluctuation("1d", critical="50%"))
    assert initials(results([100, 100, 55, 100, 100], loose)) == "lppwp"


@pytest.mark.parametrize("expect", [dq.Fluctuation("1d"), "> 0"])
def test_a_group_that_vanished_stays_critical_until_a_weak_rule_lets_it_go(expect):
    table = (
        table_of([2] * 30).with_columns(g=pl.col("id") % 2).filter((pl.col("g") == 0) | (pl.col("id") < 6))
    )
    rule = r.row_count(by="g", expect=expect)
    strong, weak = dq.backtest(table, [rule, rule.replace(severity="weak")], over="d").lines
    assert initials(strong.results[3:]) == "c" * 27
    assert initials(weak.results[3:]) == "c" * 14 + "p" * 13
    assert "1 group took a new level" in weak.results[17].message


def test_a_group_with_a_history_of_means_stays_an_error_while_it_is_gone():
    table = table_of([2] * 30).with_columns(g=pl.col("id") % 2, x=1)
    rule = r.mean("x", by="g", expect=dq.Dynamic())
    for days, strong, weak in ((10, "e" * 20, "e" * 14 + "p" * 6), (6, "e" + "p" * 23, "e" + "p" * 23)):
        kept = table.filter((pl.col("g") == 0) | (pl.col("id") < 2 * days))
        lines = dq.backtest(kept, [rule, rule.replace(severity="weak")], over="d").lines
        assert [initials(line.results[days:]) for line in lines] == [strong, weak]


def test_a_month_end_that_keeps_coming_is_still_learned():
    days = [date(2026, 1, 5) + timedelta(day) for day in range(150)]
    counts = [300 if (day + timedelta(1)).day == 1 else 100 + day.day % 3 for day in days]
    found = results(counts, r.row_count(expect=dq.Dynamic()), days[0])
    assert [day.month for day, each in zip(days, found, strict=True) if each.status.failed] == [1, 2]


def test_quiet_nights_are_learned_from_the_first_week():
    hours = [datetime(2026, 3, 2, 8) + timedelta(hours=hour) for hour in range(24 * 11)]
    table = pl.DataFrame({"t": [at for at in hours for _ in range(50 if 8 <= at.hour < 20 else 5)]})
    past = dq.backtest(table, r.row_count(expect=dq.Dynamic()), over="t", every="1h", timezone="UTC")
    assert set(initials(past.lines[0].results[24:])) == {"p"}


def test_rows_before_the_start_are_learned_from():
    counts, rule = [100] * 20 + [10] * 10, r.row_count(expect=dq.Dynamic())
    assert results(counts, rule, start=MONDAY + timedelta(25)) == results(counts, rule)[25:]


def test_a_period_that_the_table_holds_only_a_part_of_is_not_judged():
    times = pl.datetime_range(datetime(2026, 3, 1, 20), datetime(2026, 4, 2, 9), "10m", eager=True)
    table, rules = (
        pl.DataFrame({"t": times}),
        [r.row_count(expect=e) for e in (dq.Fluctuation("1d"), "> 100")],
    )
    past = dq.backtest(table, rules, over="t", timezone="UTC")
    assert [initials(line.results) for line in past.lines] == ["ll" + "p" * 30 + "l", "l" + "p" * 31 + "l"]
    assert past.lines[0].results[-1].message == "55; not judged, as the table ends within this period"
    assert dq.backtest(table, rules, over="t", timezone="UTC", end="2026-04-02").failures().height == 2


def test_a_change_of_the_clocks_raises_no_alarm():
    times = pl.datetime_range(
        datetime(2026, 10, 1, tzinfo=UTC), datetime(2026, 10, 28, tzinfo=UTC), "10m", eager=True
    )
    zoned = pl.DataFrame({"t": times.dt.convert_time_zone("Europe/Berlin")})
    for table in (zoned, zoned.select(pl.col("t").dt.replace_time_zone(None))):
        for every, expect in (("1h", "= 6"), ("1d", dq.Dynamic())):
            past = dq.backtest(
                table, r.row_count(expect=expect), over="t", every=every, timezone="Europe/Berlin"
            )
            assert past.failures().is_empty()


WEEKDAYS = ([30] * 5 + [0] * 2) * 5 + [30]
EVERY_KIND = [
    r.row_count(expect="> 0"),
    r.row_count(expect=dq.Fluctuation("1d")),
    r.unique("id"),
    r.mean("id", by="d", expect=">= 0"),
    r.freshness("d", expect="< 2d"),
    r.date_gaps("d", expect="= 0"),
    r.sql("select count(*) from ${tableName} where d = '$[yyyy-mm-dd-1]'", expect="> 0"),
]


def test_closed_weekdays_are_learned_and_an_empty_open_day_fails():
    rules = [rule for rule in EVERY_KIND if not rule.by]
    past = dq.backtest(table_of(WEEKDAYS), rules, over="d")
    assert past.failures().is_empty()
    assert past.lines[2].results[5].message == "No rows, as the table is closed on Saturdays."
    assert "2026-03-06 (30, standing in for 1 day earlier)" in past.lines[1].results[7].message
    gap = dq.backtest(table_of(WEEKDAYS).filter(pl.col("d") != date(2026, 3, 18)), rules, over="d").failures()
    assert gap["period"].dt.day().to_list() == [18] * len(rules)


def failing_days(values, rule):
    """Of 200 rows a day, in which `x` adds up to each value and `y` is missing as often."""
    days = [date(2026, 1, 5) + timedelta(day) for day in range(len(values))]
    table = pl.DataFrame({"d": days, "v": values}, strict=False).join(
        pl.int_range(200, eager=True).to_frame("n"), how="cross"
    )
    table = table.with_columns(
        x=pl.col("v") * (pl.col("n") == 0), y=pl.when(pl.col("n") >= pl.col("v")).then(1)
    )
    return [
        day
        for day, each in enumerate(dq.backtest(table, rule, over="d").lines[0].results)
        if each.status.failed
    ]


BURSTS = [0] * 12 + [3, 0, 0, 0, 2, 4, 0, 0, 0, 0, 3] + [0, 0, 4, 0, 0, 0, 0, 2, 3, 0, 0] * 8


@pytest.mark.parametrize(
    ("rule", "scale"),
    [(r.sum("x"), 2.5), (r.sum("x"), -2.5), (r.not_null("y"), 1), (r.null_rate("y"), 1)],
)
def test_a_metric_that_is_often_0_learns_its_bursts_and_still_fails_on_a_large_one(rule, scale):
    failed = failing_days([scale * each for each in [*BURSTS, 60]], rule.replace(expect=dq.Dynamic()))
    assert [day for day in failed if day > 22] == [len(BURSTS)]


@pytest.mark.parametrize(
    "rule", [r.not_null("y", expect=dq.Dynamic()), r.null_rate("y", expect=dq.Dynamic())]
)
def test_many_bad_rows_never_become_a_habit(rule):
    missing = [20 * each for each in BURSTS[:70]]
    assert failing_days(missing, rule) == [day for day, each in enumerate(missing) if each]


def test_a_day_that_was_open_never_closes_by_itself():
    found = results([30] * 21 + ([30] * 6 + [0]) * 20, r.row_count(expect="> 0"))
    assert initials(found[27::7]) == "c" * 20


def test_a_closed_day_opens_after_three_weeks_with_rows():
    counts = ([30] * 6 + [0]) * 8 + [30] * 21 + [30] * 6 + [0]
    assert initials(results(counts, r.row_count(expect=dq.Fluctuation("1d")))[55::7]) == "plllc"


@pytest.mark.parametrize("first_sundays", [[0, 0, 30], [0, 30, 0]])
def test_two_outages_in_a_weekdays_first_weeks_do_not_close_it(first_sundays):
    counts = [count for sunday in [*first_sundays, 0, 30] for count in [30] * 6 + [sunday]]
    assert results(counts, r.row_count(expect="> 0"))[27].status == "critical"


@pytest.mark.parametrize("rule", [r.row_count(expect=dq.Dynamic()), r.anomalies()])
@pytest.mark.parametrize("again", [10, 17])
def test_an_outage_in_the_first_week_does_not_excuse_its_weekday(rule, again):
    counts = [0 if day in (3, again) else 100 + day % 3 for day in range(20)]
    assert results(counts, rule)[again].status == "critical"


def test_an_outage_on_the_first_day_does_not_excuse_its_hour():
    hours = [datetime(2026, 3, 2) + timedelta(hours=hour) for hour in range(40) if hour % 24 != 12]
    past = dq.backtest(
        pl.DataFrame({"t": hours * 50}), r.row_count(expect=dq.Dynamic()), over="t", every="1h"
    )
    assert past.failures()["period"].dt.hour().to_list() == [12, 12]


@pytest.mark.parametrize(("month", "day", "said"), [(6, 10, "ccp"), (12, 24, "cpp")])
def test_an_outage_does_not_close_its_date_a_year_on(month, day, said):
    days = [date(2022, 1, 2) + timedelta(number) for number in range(1_095)]
    counts = [int((each.month, each.day) != (month, day)) for each in days]
    found = results(counts, r.row_count(expect="> 0"), days[0])
    assert initials([each for each in found if not each.value]) == said


def test_holidays_are_told_or_learned():
    days = [date(2025, 1, 2) + timedelta(day) for day in range(430)]
    off = holidays.country_holidays("US")
    counts, rule = [0 if day in off or (day.month, day.day) == (1, 9) else 1 for day in days], r.not_null("d")

    def failing(**options):
        found = results(counts, rule, days[0], **options)
        return [f"{day}" for day, each in zip(days, found, strict=True) if each.status.failed]

    assert failing() == ["2025-01-09", "2025-01-20", "2025-02-17", "2026-01-09"]
    assert failing(closed=["US", "2025-01-09"]) == ["2026-01-09"]
    assert len(failing(closed="never")) == counts.count(0)


@pytest.mark.parametrize(
    ("closed", "said"), [("satruday", "is not a day"), ("2026-13-01", "not a date"), (5, "is not a day")]
)
def test_wrong_closed_days_are_refused(closed, said):
    with pytest.raises(dq.DefinitionError, match=said):
        dq.backtest(table_of([1]), r.row_count(), over="d", closed=closed)


def test_periods_of_a_few_values_that_always_repeat_are_no_double_loads():
    # Each day has 36 lines in one, two or three equal baskets, so its counts are all even.
    baskets = [[3, 3, 2, 3, 1, 3, 3][day % 7] for day in range(28)]
    lines = [
        (date(2026, 3, 1) + timedelta(day), basket)
        for day, count in enumerate(baskets)
        for basket in range(count)
    ]
    table = pl.DataFrame(
        [(day, basket) for day, basket in lines for _ in range(36 // baskets[day.day - 1])],
        ["d", "basket"],
        orient="row",
    )
    assert not dq.backtest(table, r.anomalies(ignore="basket"), over="d").failing_periods
