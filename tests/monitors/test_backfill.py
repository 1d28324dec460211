"""Backfills and backtests, which must say what running each period in order says."""

import tempfile
from datetime import UTC, date, datetime, timedelta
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


def verdict(result):
    groups = None if result.groups is None else result.groups.rows()
    return result.status, result.value, result.rows, result.low, result.high, result.comparisons, groups


@settings(max_examples=8, phases=[Phase.generate])
@given(st.lists(st.lists(ROW, max_size=5), min_size=8, max_size=11).filter(any), st.sampled_from(SPELLINGS))
def test_a_backfill_runs_in_order_and_a_backtest_agree(days, spelled):
    dates = [FIRST + timedelta(offset) for offset in range(len(days))]
    records = [(spelled(day), *row) for day, rows in zip(dates, days, strict=True) for row in rows]
    types = {"g": pl.String, "x": pl.Int64, "t": pl.String}
    table = pl.DataFrame(records, ["ds", *types], schema_overrides=types, orient="row")
    with tempfile.TemporaryDirectory() as folder:
        ws = dq.Workspace(folder)
        for name in ("filled", "run"):
            ws.save(dq.Monitor(name, scope="ds=$[yyyymmdd]", timezone="Europe/Berlin", rules=RULES))
        filled = ws.backfill("filled", dates[0], dates[-1], data=table, progress=False).runs
        for run, day in zip(filled, dates, strict=True):
            in_order = ws.run("run", day, data=table)
            assert (list(map(verdict, run)), run.to_dict()["results"]) == (
                list(map(verdict, in_order)),
                in_order.to_dict()["results"],
            )
        stored, other = (ws.history(name).to_polars().drop("run_id", "kind") for name in ("filled", "run"))
    past = dq.backtest(table, RULES, over="ds", start=dates[0], end=dates[-1], timezone="Europe/Berlin")
    for position, line in enumerate(past.lines):
        assert list(map(verdict, line.results)) == [verdict(run[position]) for run in filled]
    assert stored.rows() == other.rows()
    assert past.to_polars().rows() == stored.drop("partition", "incident").rows()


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
    watch(ws, r.sum("x"), r.row_count(), scope=scope, every=every, timezone="Europe/Berlin")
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
