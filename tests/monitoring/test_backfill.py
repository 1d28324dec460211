"""Backfills and backtests, which must say what running each period in order says."""

import tempfile
from datetime import UTC, date, datetime, timedelta
from random import Random
from threading import Event

import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from dqkit.engine.frames import PolarsRunner
from tests import sql_sources
from tests.monitors.tables import baselines, daily, watch

FIRST = date(2026, 2, 24)
MOVING = dq.Fluctuation(["1d", "previous", "avg_7d", "month_start"], warn="20%", critical="60%")
RULES = [
    r.row_count(expect=MOVING),
    r.row_count(expect=dq.Dynamic()),
    r.row_count(by="g", expect=dq.Difference("previous", ">= 0")),
    r.row_count(by="g", expect="> 0"),
    r.mean("x", by="g", expect=MOVING),
    r.sum("x", where="g = 'a'", expect=dq.Fluctuation("avg_7d", warn="1 sigma", critical="2 sigma")),
    r.max("x", by="g"),
    r.unique("x"),
    r.not_null("g", expect="< 30%"),
    r.sum("t", expect=MOVING),
    r.satisfies("cast(t as integer) > 0"),
    r.increasing("x", order_by="t"),
    r.not_null("absent"),
]
ROW = st.tuples(
    st.sampled_from(["a", "b", None]),
    st.none() | st.integers(-3, 9),
    st.sampled_from(["1"] * 20 + ["y", "z"]),
)
SPELLINGS = [lambda day: day, lambda day: f"{day:%Y%m%d}", lambda day: int(f"{day:%Y%m%d}")]


def verdict(result, lag):
    groups = None if result.groups is None else result.groups.rows()
    compared = [(c.status, c.value, c.period and c.period - timedelta(lag)) for c in result.comparisons]
    return result.status, result.value, result.rows, result.low, result.high, compared, groups


PICKINGS = [({"scope": "ds=$[yyyymmdd]"}, 0), ({"scope": "ds=$[yyyymmdd-1]"}, 1), ({"over": "ds"}, 1)]


def agree(table, rules, dates, picking, lag, closed=None):
    """A backfill, runs in order and a backtest of these days, which are run `lag` days later."""
    ats, zone = [day + timedelta(lag) for day in dates], "Europe/Berlin"
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as another:
        filling, running = dq.Workspace(folder), dq.Workspace(another)
        for ws in (filling, running):
            ws.save(dq.Monitor("m", timezone=zone, rules=rules, closed=closed, **picking))
        filled = filling.backfill("m", ats[0], ats[-1], data=table, progress=False).runs
        for run in filled:
            assert running.run("m", run.at, data=table).results == run.results
        stored, other = (ws.history("m").to_polars().drop("run_id", "kind") for ws in (filling, running))
    past = dq.backtest(table, rules, over="ds", start=dates[0], end=dates[-1], timezone=zone, closed=closed)
    for position, line in enumerate(past.lines):
        assert [verdict(each, 0) for each in line.results] == [verdict(run[position], lag) for run in filled]
    assert stored.rows() == other.rows()
    assert past.to_polars().drop("period").rows() == stored.drop("period", "partition", "incident").rows()


@settings(max_examples=6, phases=[Phase.generate])
@given(
    st.lists(st.lists(ROW, max_size=5), min_size=8, max_size=11).filter(any),
    st.sampled_from(SPELLINGS),
    st.sampled_from(PICKINGS),
)
def test_a_backfill_runs_in_order_and_a_backtest_agree(days, spelled, picking):
    dates = [FIRST + timedelta(offset) for offset in range(len(days))]
    records = [(spelled(day), *row) for day, rows in zip(dates, days, strict=True) for row in rows]
    types = {"g": pl.String, "x": pl.Int64, "t": pl.String}
    agree(pl.DataFrame(records, ["ds", *types], schema_overrides=types, orient="row"), RULES, dates, *picking)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))])
def test_they_agree_through_outages_holidays_and_closed_days(seed):
    random = Random(seed)
    dates = [date(2025, 11, 1) + timedelta(offset + seed) for offset in range(75 if seed else 45)]
    shut, level, records = random.choice([(), (6,), (5, 6)]), 40, []
    shift_at, outage_at, lost_at = (random.randrange(8, 28) for _ in range(3))
    for number, day in enumerate(dates):
        level = 12 if number == shift_at else level
        count = round(level * random.choice([1] * 12 + [0, 0.55, 2]) * random.uniform(0.95, 1.05))
        if day.weekday() in shut or outage_at <= number < outage_at + seed % 4:
            count = random.choice([0] * 9 + [1])
        groups = "ab" if number < lost_at else "a"
        records += [(day, random.choice(groups), random.choice([None, 1, 2, 3])) for _ in range(count)]
    learned = dq.Dynamic(holidays="US")
    rules = [
        r.row_count(expect=learned),
        r.row_count(expect=dq.Fluctuation(["7d", "month_start", "avg_7d"]), severity="weak"),
        r.row_count(by="g", expect="> 0", severity="weak"),
        r.sum("x", by="g", expect=dq.Fluctuation("1d"), severity=random.choice(["weak", "strong"])),
        r.null_rate("x", expect=learned),
    ]
    table = pl.DataFrame(records, ["ds", "g", "x"], orient="row")
    agree(table, rules, dates, *PICKINGS[(seed + 1) % 3], closed=["sun", "US"] if seed % 4 == 3 else None)


@pytest.fixture
def scans(monkeypatch):
    """The scans made so far."""
    made, measure = [], PolarsRunner.measure
    monkeypatch.setattr(PolarsRunner, "measure", lambda *asked: made.append(asked) or measure(*asked))
    return made


HOURS = [datetime(2026, 10, 24, 20, tzinfo=UTC) + timedelta(hours=5 * step) for step in range(50)]


@pytest.mark.parametrize(
    ("scope", "every", "grouped"),
    [
        ("naive=$[yyyymmdd-1]", "1d", True),
        ("zoned=$[yyyy-mm-dd]/g=a", "1d", True),
        ("naive=$[yyyymm]", "1w", True),
        ("naive=$[yyyymmddhh24-1/24]", "1h", True),
        ("zoned=$[yyyymmddhh24]", "1h", False),
        ("naive >= '$[yyyy-mm-dd-2]' and naive < '$[yyyy-mm-dd]'", "1d", False),
    ],
)
def test_any_scope_is_filled_in_as_it_is_run(ws, scans, scope, every, grouped):
    table = pl.DataFrame({"zoned": HOURS, "g": ["a", "b"] * 25, "x": range(50)})
    table = table.with_columns(naive=pl.col("zoned").dt.replace_time_zone(None))
    watch(ws, r.sum("x"), r.row_count(), scope=scope, every=every, closed="never", timezone="Europe/Berlin")
    runs = ws.backfill(
        "m", "2026-10-24 22:00", "2026-10-25 07:00" if every == "1h" else "2026-11-02", data=table
    ).runs
    assert len(scans) == (1 if grouped else len(runs))
    assert [run.results for run in runs] == [ws.test_run("m", run.at, data=table).results for run in runs]
    assert any(run[0].value for run in runs)


@pytest.mark.parametrize("kind", ["duckdb-file", "sqlite", "postgres"])
def test_a_database_gives_the_same_past(ws, kind, request):
    frame = pl.DataFrame({"day": [date(2026, 3, d) for d in (1, 1, 2, 4)], "x": [1, 1, 4, None]})
    table, rules = (
        sql_sources.load(kind, frame, request),
        [r.sum("x", expect=MOVING), r.unique("x", retain=True)],
    )
    expected = [2, 1, 4, 0, None, None, 0, 0]
    assert dq.backtest(table, rules, over="day").to_polars()["value"].to_list() == expected
    watch(ws, *rules, scope="day=$[yyyy-mm-dd]")
    runs = ws.backfill("m", "2026-03-01", "2026-03-04", data=table).runs
    assert [result.value for run in runs for result in run] == expected
    assert ws.problem_rows(runs[0])["x"].to_list() == [1, 1]


def test_a_backfill_builds_on_what_is_recorded_and_marked(either_ws):
    run = watch(either_ws, r.row_count(expect=dq.Fluctuation("previous", warn="10%")), scope="ds=$[yyyymmdd]")
    run(1, daily(d1=1)), run(2, daily(d2=99)), run(9, daily(d9=9))
    either_ws.mark_incident("m", "2026-03-03")
    done = either_ws.backfill("m", "2026-03-02", "2026-03-04", data=daily(d2=2, d3=3, d4=4))
    assert [baselines(run[0]) for run in done.runs] == [[1], [2], [2]]
    assert baselines(run(5, daily(d5=5))) == [4]


def test_todays_table_is_never_recorded_as_the_past(ws):
    timeless = [
        r.row_count(),
        r.freshness("ds"),
        r.sql("select count(*) from ${tableName}"),
        r.schema_change(),
    ]
    watch(ws, r.row_count(where="ds = '$[yyyymmdd]'"), *timeless)
    done = ws.backfill("m", "2026-03-01", "2026-03-02", data=daily(d1=1, d2=2))
    assert (done.skipped, "Skipped 'row count'" in repr(done)) == (timeless, True)
    assert ws.history("m").to_polars()["value"].to_list() == [1, 2]
    watch(ws, *timeless)
    with pytest.raises(dq.DefinitionError, match="today's table as the past"):
        ws.backfill("m", "2026-03-01", "2026-03-02", data=daily(d1=1))


def test_a_backfill_that_is_stopped_keeps_what_is_done(ws):
    watch(ws, r.row_count(), scope="ds=$[yyyymmdd]")
    cancel, seen = Event(), []

    def progress(done, total):
        seen.append((done, total))
        if done == 2:
            cancel.set()

    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    done = ws.backfill("m", "2026-03-01", "2026-03-09", data=daily(d1=1), progress=progress, cancel=cancel)
    assert (done.cancelled, ws.count_runs(), seen) == (True, 2, [(0, 9), (1, 9), (2, 9)])
    with pytest.raises(KeyboardInterrupt):
        ws.backfill("m", "2026-03-01", "2026-03-09", data=daily(d1=1), progress=interrupt)
    assert ws.count_runs() == 5


@pytest.mark.parametrize(
    ("start", "said"), [("2026-03-02", "ends before it starts"), ("1026-01-01", "20,000")]
)
def test_a_wrong_range_is_refused(ws, start, said):
    watch(ws, r.row_count(), scope="ds=$[yyyymmdd]")
    with pytest.raises(dq.DefinitionError, match=said):
        ws.backfill("m", start, "2026-03-01", data=daily(d1=1))


def test_a_backtest_is_one_scan_and_judging_again_is_none(scans):
    past = dq.backtest(daily(d1=4, d2=5, d4=5), [r.row_count(expect=MOVING), r.unique("ds")], over="ds")
    assert past.to_polars().columns == ["period", "rule", "value", "status", "low", "expected", "high"]
    assert past.line(0).frame["value"].to_list() == [4, 5, 0, 5]
    again = past.rejudge(r.row_count(expect="> 4"))
    assert (again.line(0).frame["status"].to_list(), len(scans)) == (["critical", "passed"] * 2, 1)
    assert (past.rejudge(r.distinct_count("ds")).line(0).frame["value"].to_list(), len(scans)) == (
        [1, 1, None, 1],
        2,
    )


@pytest.mark.parametrize(
    ("every", "counts"),
    [("1mo", [35, 15]), ("1w", [6, 33, 11]), ("1d", [1, 5, 5, 4, 5, 5, 5, 5, 4, 5, 5, 1])],
)
def test_a_backtests_periods_follow_the_local_calendar(every, counts):
    past = dq.backtest(
        pl.DataFrame({"at": HOURS}), r.row_count(), over="at", every=every, timezone="Europe/Berlin"
    )
    assert past.to_polars()["value"].to_list() == counts


def test_a_backtest_keeps_the_repeated_hour_apart():
    table = pl.DataFrame({"at": [datetime(2026, 10, 25, hour, tzinfo=UTC) for hour in (0, 1, 1)]})
    past = dq.backtest(table, r.row_count(), over="at", every="1h", timezone="Europe/Berlin")
    assert past.to_polars()["value"].to_list() == [1, 2]


def test_a_backtest_says_what_it_leaves_out():
    table = pl.DataFrame({"day": ["2026-03-01", "2026-03-02", None, "soon"], "g": ["a", "b", "a", "a"]})
    yesterday = r.sql("select count(*) from ${tableName} where day <= '$[yyyy-mm-dd-1]'")
    rules = [r.freshness("day"), yesterday, r.table_size(), r.schema(["day"]), r.unique(enabled=False)]
    past = dq.backtest(table, rules, over="day")
    assert past.to_polars()["value"].to_list() == [86_400, 1, 86_400, 2]
    assert (past.undated, list(past.notes())) == (2, [2, 3, 4])
    assert "without 2 undated rows" in repr(past)
    scoped = dq.backtest(table, r.row_count(), over="day", scope="g=a", start="2026-02-28", end="2026-03-02")
    assert scoped.to_polars()["value"].to_list() == [0, 1, 0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"over": "dya"}, "Did you mean 'day'"),
        ({"over": "x"}, "holds float values"),
        ({"over": "word"}, "has no dates"),
        ({"over": "day", "every": "1h"}, "no hours"),
        ({"over": "day"}, "20,000 periods"),
        ({"over": "day", "scope": "day=$bizdate"}, "leave the date out"),
        ({"over": "day", "scope": "absent=1"}, "no column 'absent'"),
    ],
)
def test_a_wrong_backtest_is_refused(options, said):
    table = pl.DataFrame({"day": [date(1900, 1, 1), date(2026, 1, 1)], "x": [0.5, 1.5], "word": ["a", "b"]})
    with pytest.raises(dq.DqError, match=said):
        dq.backtest(table, r.row_count(), **options)
