from datetime import datetime

import numpy as np
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

DAYS = pl.DataFrame(
    [
        *[("20260301", "N", 10), ("20260301", "N", 20), ("20260301", "S", 30), ("20260301", "S", 40)],
        *[("20260302", "N", 10), ("20260302", "N", 20), ("20260302", "S", 130), ("20260302", None, 80)],
        ("20260302", "S", None),
    ],
    ["ds", "zone", "amount"],
    orient="row",
)


def explained(rule, data=DAYS, scope="ds=20260302", at=None, **options):
    return dq.check(data, [rule], scope=scope, at=at).explain(rule, **options)


def shop(rule, scope, **options):
    return explained(rule, dq.demo.orders(), scope, **options)


def by_segment(explanation, figure):
    return dict(explanation.to_polars().select("segment", figure).rows())


def test_changes_and_violations_by_hand_on_every_source(load):
    table = load(DAYS)
    # From 100 to 240.
    assert by_segment(explained(r.sum("amount"), table), "contribution") == {"N": 0, "S": 60, None: 80}
    # From 25 to 60. A segment pulls by its weight times its distance from 25: S from 5 to 26.25.
    assert by_segment(explained(r.mean("amount"), table), "contribution") == {"N": 0, "S": 21.25, None: 13.75}
    # Two of nine rows are over 50, and one of them is the only row with no zone.
    lifts = by_segment(explained(r.between("amount", 0, 50), table, None, by="zone"), "lift")
    assert lifts == pytest.approx({"N": 0, "S": 9 / 8, None: 9 / 2})


def test_a_metric_that_is_no_sum_is_explained_by_leaving_segments_out():
    # The maximum goes from 40 to 130, and without S from 20 to 80.
    explanation = explained(r.max("amount"))
    assert by_segment(explanation, "contribution") == {"N": 0, "S": 30, None: 0}
    assert "left out" in repr(explanation)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "rule", [r.row_count(), r.sum("x"), r.mean("x"), r.null_rate("x"), r.match_rate("x > 1", where="a != 2")]
)
def test_each_columns_contributions_add_up_to_the_change(rule, seed):
    random = np.random.RandomState(seed)

    def frame(rows):
        columns = {name: random.choice([None, 1, 2, 3, 4], rows).tolist() for name in ("a", "b", "x")}
        return pl.DataFrame(columns)

    before, now = frame(40), frame(55)
    change = dq.check(now, rule)[0].value - dq.check(before, rule)[0].value
    totals = explained(rule, now, None, against=before, by=["a", "b"]).segments
    totals = totals.group_by("column").agg(pl.sum("contribution"))
    assert totals["contribution"].to_list() == pytest.approx([change, change])


@pytest.mark.parametrize(
    ("rule", "scope", "headline"),
    [
        (r.mean("amount"), "ds=20260219", "country = DE accounts for all of the rise"),
        (r.median("amount"), "order_date=2026-02-19", "country = DE accounts for all of the rise"),
        (r.null_rate("customer_id"), "ds=20260210", "channel = app accounts for all of the rise"),
        (r.distinct_count("customer_id"), "ds=20260210", "channel = app accounts for all of the drop"),
        (r.row_count(), "ds=20260114", "No single segment accounts for the drop"),
        (r.null_rate("customer_id"), None, "All the bad rows have order_date = 2026-02-10 and channel = app"),
        (r.unique("order_id"), None, "All the bad rows have order_date = 2026-01-27"),
        (r.has_format("email", "email"), "ds=20260301", "All the bad rows have channel = marketplace"),
        (
            r.between("items", 1, 4),
            "ds=20260301",
            "No segment holds clearly more than its part of the bad rows",
        ),
        (r.not_null("order_id"), None, "No row breaks the rule"),
    ],
)
def test_the_shops_incidents(rule, scope, headline):
    explanation = shop(rule, scope)
    assert explanation.headline == headline
    assert headline in explanation._repr_html_()


@pytest.mark.parametrize(
    ("scope", "against", "baseline"),
    [
        ("ds=$[yyyymmdd-1]", None, "ds=20260218"),
        ("ds=$[yyyymmdd-1]", "7d", "ds=20260212"),
        ("ds=$[yyyymmdd-1]", "ds=$[yyyymmdd-3]", "ds=20260217"),
        ("ds=$[yyyymmdd-1]", "avg_7d", "the average of 7 earlier partitions"),
        ("order_date=2026-02", None, "order_date=2026-01"),
        ("ds=20260301/channel=web", None, "ds=20260228/channel=web"),
        ("order_date >= '$[yyyy-mm-dd-1]'", None, "order_date >= '2026-02-18'"),
    ],
)
def test_choosing_the_baseline(scope, against, baseline):
    assert shop(r.row_count(), scope, at="2026-02-20 06:00", against=against).about.endswith(baseline)


def test_an_average_leaves_out_partitions_with_no_rows():
    earlier = DAYS.filter(ds="20260301", zone="N").with_columns(ds=pl.lit("20260226"))
    explanation = explained(r.sum("amount"), pl.concat([DAYS, earlier]), against="avg_7d")
    assert by_segment(explanation, "baseline") == {"N": 30, "S": 35, None: 0}


def test_a_partition_that_never_came_is_a_drop_of_every_segment():
    explanation = explained(r.row_count(), scope="ds=20260303")
    assert by_segment(explanation, "contribution") == {"N": -2, "S": -2, None: -1}


def test_a_grouped_rule_explains_its_worst_group():
    rule = r.mean("amount", by="order_date", expect="< 200")
    explanation = shop(rule, None)
    assert "order_date = 2026-02-19 against the 119 other groups" in explanation.about
    assert explanation.leading["segment"].to_list() == ["DE"]


@pytest.mark.parametrize("worst", "ab")
def test_a_grouped_row_rule_explains_the_group_that_it_reports(worst):
    now = pl.DataFrame({"g": ["a", "b", worst, "a", "b"], "x": [None, None, None, 1, 1]})
    explanation = explained(r.not_null("x", by="g"), now, None, against=now.fill_null(1))
    assert f"g = {worst} against" in explanation.about


def test_a_monitors_run_is_compared_with_the_baseline_that_judged_it(tmp_path):
    dq.demo.orders().write_parquet(path := tmp_path / "orders.parquet")
    rules = [r.sum("amount", expect=dq.Fluctuation("7d", warn="30%")), r.mean("amount", expect=dq.Dynamic())]
    workspace = dq.Workspace(tmp_path / "quality")
    workspace.save(dq.Monitor("orders", table=str(path), scope="ds=$[yyyymmdd-1]", rules=rules))
    workspace.backfill("orders", "2026-02-06", "2026-02-19", progress=False)
    run = workspace.run("orders", at="2026-02-20 06:00")
    assert run.explain(0).about.endswith("ds=20260219 against ds=20260212")
    assert run.explain(1).headline == "country = DE accounts for all of the rise"
    # The day after, yesterday's incident is no picture of what was expected.
    assert "against ds=20260219" not in workspace.run("orders", at="2026-02-21 06:00").explain(1).about


def test_a_timestamp_gives_days_as_segments():
    times = [datetime(2026, 3, 1 + at // 20, at % 20) for at in range(200)]
    frame = pl.DataFrame({"at": times, "x": [None if at.day == 4 else 1 for at in times]})
    assert explained(r.not_null("x"), frame, None).headline == "All the bad rows have at = 2026-03-04"


def test_the_figure_has_the_segments_and_keeps_their_text_as_text():
    frame = DAYS.with_columns(pl.col("zone").replace("S", "<b>$x$"))
    explanation = explained(r.sum("amount"), frame)
    figure = explanation.plot()
    assert list(figure.data[0].x) == [80, 60, 0]
    assert list(figure.layout.yaxis.ticktext) == ["(missing)", "&lt;b&gt;&#36;x&#36;", "N"]
    assert "<b>$x$" not in explanation._repr_html_()


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        (r.mean("amount"), {"scope": None}, "no earlier partition"),
        (r.mean("amount"), {"scope": "zone=N", "against": "7d"}, "needs a scope with a date"),
        (r.mean("amount"), {"scope": "ds=20260301"}, "no rows in ds=20260228"),
        (r.row_count(), {"scope": "ds=20260301"}, "no rows in ds=20260228"),
        (r.mean("amount"), {"by": "zon"}, "Did you mean 'zone'"),
        (r.mean("price"), {}, "no column 'price'"),
        (r.max("amount"), {"against": pl.DataFrame({"amount": [float("inf")]})}, "not a finite number"),
        (r.sql("select 1"), {}, "not measured row by row"),
    ],
)
def test_what_cannot_be_explained_says_why(rule, options, message):
    with pytest.raises(dq.DqError, match=message):
        explained(rule, **options)
