"""Monitors that go by a time column, measure late rows, and know their closed days."""

import time
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.monitors.tables import baselines, rows, watch

MONDAY = date(2026, 3, 2)


def day(number):
    return MONDAY + timedelta(number)


def table_of(counts):
    return pl.DataFrame(
        {"d": [day(n) for n, count in enumerate(counts) for _ in range(count)]}
    ).with_row_index("id")


def initials(runs):
    return "".join(run.status[0] for run in runs)


def test_over_checks_the_last_whole_period_on_every_source(ws, load):
    times = [
        datetime(2026, 3, 1, 23, 59),
        datetime(2026, 3, 2),
        datetime(2026, 3, 2, 23, 59),
        datetime(2026, 3, 3),
    ]
    table = load(pl.DataFrame({"ordered at": times, "x": [1, None, 4, 8], "g": ["a", "b", "a", "a"]}))
    rules = [r.sum("x"), r.not_null("x", retain=True), r.row_count(expect=dq.Fluctuation("1d"))]
    watch(ws, *rules, over="ordered at")
    filled = ws.backfill("m", "2026-03-02", "2026-03-04", data=table).runs
    assert [run[0].value for run in filled] == [1, 4, 8]
    run = ws.run("m", "2026-03-03 06:00", data=table)
    assert (run.partition, run.results) == ('"ordered at" during 2026-03-02', filled[1].results)
    assert ws.problem_rows(run)["g"].to_list() == list(run.bad_rows()["g"]) == ["b"]
    assert '"ordered at" during 2026-03-01' in repr(run.explain("row count"))


@pytest.mark.parametrize(
    ("every", "spelled", "counts"),
    [("1d", "2026-03-10", [1]), ("1w", "2026-W10", [7]), ("1mo", "2026-02", [28])],
)
@pytest.mark.parametrize("spelling", [str, lambda d: d, lambda d: int(f"{d:%Y%m%d}"), lambda d: f"{d} 23:30"])
def test_over_takes_any_cycle_any_spelling_and_a_scope(ws, every, spelled, counts, spelling):
    table = pl.DataFrame(
        [(spelling(day(n)), g) for n in range(-40, 20) for g in "ab"], ["d", "g"], orient="row"
    )
    watch(ws, r.row_count(), over="d", every=every, scope="g=a")
    run = ws.run("m", "2026-03-11 06:00", data=table)
    assert (run.partition, [run[0].value]) == (f"d during {spelled}, g=a", counts)
    assert ws.backfill("m", run.at, run.at, data=table).runs[0].results == run.results


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"over": "d", "scope": "d=$bizdate"}, "leave the date out"),
        ({"lookback": "3d"}, "no earlier periods"),
        ({"over": "d", "lookback": "3h"}, "from 1 to 1,000 periods"),
        ({"closed": "sat, funday"}, "'funday' is not a day"),
    ],
)
def test_a_monitor_that_cannot_work_is_refused(fields, said):
    with pytest.raises(dq.DefinitionError, match=said):
        dq.Monitor("m", **fields)


def test_a_wrong_time_column_blocks_and_is_named(ws):
    result = watch(ws, r.row_count(expect="> 0"), over="dd")(3, table_of([1]))
    assert (result.status, "Did you mean 'd'" in result.message) == ("error", True)


def test_on_postgresql_a_run_reads_only_its_own_period(ws, history_url):
    import psycopg

    from dqkit.core.secrets import expand

    with psycopg.connect(expand(history_url), autocommit=True) as server:
        server.execute(
            "create table orders with (autovacuum_enabled = false) as select i as id, i % 7 as x, "
            "timestamptz '2026-01-01 00:00Z' + i * interval '5 min' as at from generate_series(0, 28799) i;"
            "create index on orders (at); analyze orders; select pg_stat_force_next_flush()"
        )

        def read_so_far():
            others = (
                "select from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
            )
            while server.execute(others).rowcount:  # A session reports its reads as it ends.
                time.sleep(0.02)
            return server.execute("select seq_tup_read, idx_tup_fetch from pg_stat_user_tables").fetchone()

        rules = [
            r.row_count(expect=dq.Dynamic()),
            r.mean("x"),
            r.not_null("id"),
            r.freshness("at", expect="< 2d"),
            r.undated_rows("at"),
        ]
        watch(ws, *rules, table=dq.table(history_url, "orders"), over="at", timezone="Europe/Berlin")
        before = read_so_far()
        assert ws.run("m", "2026-03-02 06:00")[0].value == 288
        assert [now - then for now, then in zip(read_so_far(), before, strict=True)] == [0, 288]


def test_late_rows_correct_the_history_and_are_reported(either_ws):
    ws, heard = either_ws, []
    rules = [r.row_count(expect=dq.Fluctuation("1d")), r.schema_change()]
    watch(
        ws,
        *rules,
        over="d",
        lookback="2d",
        subscriptions=[dq.Subscription("callback", callback=heard.append)],
    )
    for number in (1, 2, 3):
        assert ws.run("m", day(number), data=table_of([100, 100, 30])).corrected == ()
    run = ws.run("m", day(4), data=table_of([101, 100, 104, 105]))
    said = "d during 2026-03-04 got 74 late rows (30 to 104). Its status is now passed."
    assert (run.remarks, baselines(run[0]), len(run.corrected)) == ((said,), [104], 1)
    assert all(said in text for text in (repr(run), run.log, run.to_html(), repr(ws.report(run.run_id))))
    assert ws.history("m", 0).to_polars()["value"].to_list() == [100, 100, 104, 105]
    assert [notice.title.split(":")[0] for notice in heard] == ["Blocked", "Recovered"]
    assert run.to_dict()["remarks"] == [said]
    assert "no run since" not in heard[-1].text
    assert ws.run("m", day(4), data=table_of([101, 100, 104, 105])).corrected == ()


def test_periods_of_another_scope_are_not_taken_for_late_rows(ws):
    watch(ws, r.row_count(), over="d", lookback="3d")(f"{day(1)}", table_of([5, 5]))
    watch(ws, r.row_count(), over="d", lookback="3d", scope="id > 2")
    assert ws.run("m", day(2), data=table_of([5, 5])).remarks == ()


def test_late_rows_that_break_a_rule_alert_without_blocking_the_present(ws):
    heard, table = [], table_of([2, 2])
    watch(
        ws,
        r.unique("id"),
        over="d",
        lookback="3d",
        subscriptions=[dq.Subscription("callback", callback=heard.append)],
    )
    ws.run("m", day(1), data=table)
    assert not ws.run("m", day(2), data=pl.concat([table, table.head(1)])).blocked
    assert [notice.title for notice in heard] == ["Blocked: m (d during 2026-03-02) failed 1 of 1 rule"]


RULES = [
    r.row_count(expect="> 0"),
    r.row_count(expect=dq.Fluctuation("1d")),
    r.mean("id"),
    r.schema(["d", "id"]),
]


def test_closed_days_are_learned_from_the_table_and_are_no_recovery(ws):
    heard, table = [], table_of([9] * 4 + [0] * 3 + ([9] * 5 + [0] * 2) * 3 + [9])
    watch(ws, *RULES, over="d", subscriptions=[dq.Subscription("callback", callback=heard.append)])
    runs = [ws.run("m", day(number), data=table) for number in range(1, 8)]
    assert (initials(runs), len(heard)) == ("lpppcpp", 1)
    assert "No rows, as the table is closed on Sundays." in repr(ws.report(runs[-1].run_id))
    assert baselines(ws.run("m", day(8), data=table)[1]) == [9]


def test_closed_days_are_learned_from_the_record_alone(ws):
    watch(ws, *RULES[:3])
    runs = [ws.run("m", day(n), data=rows(0 if n % 7 == 6 or n == 23 else 9)) for n in range(24)]
    assert initials(runs) == "lpppppc" + "ppppppc" + "ppppppp" + "ppc"


def test_an_empty_first_saturday_blocks_if_the_table_had_others(ws):
    assert watch(ws, *RULES, over="d")(f"{day(20)}", table_of([9] * 19)).status == "critical"


def test_outages_in_a_monitors_first_weeks_do_not_close_a_day_that_the_table_had_open(ws):
    table = table_of([9] * 28 + ([9, 0] + [9] * 5) * 4)
    watch(ws, r.row_count(expect="> 0"), over="d")
    assert initials([ws.run("m", day(n), data=table) for n in range(29, 53)][1::7]) == "cccc"


def test_a_file_that_does_not_come_on_closed_days(ws):
    for number in (0, 1, 2, 4):
        rows(3).write_csv(f"{day(number)}.csv")
    watch(ws, r.not_null("id"), table="$[yyyy-mm-dd-1].csv", closed="weekends")
    assert initials(ws.backfill("m", day(1), day(7)).runs) == "pppeppp"
    assert ws.monitor("m").closed == ("sat", "sun")


@pytest.mark.parametrize("closed", [None, ["sat", "sun"]])
def test_freshness_and_gaps_leave_out_closed_days(ws, closed):
    counts = ([1] * 5 + [0] * 2) * 4
    counts[9] = 0
    rules = [
        r.freshness("d", expect="< 2d"),
        r.date_gaps("d"),
        r.date_gaps("d", where="isodow(d) <= 5 and id >= 0"),
    ]
    watch(ws, *rules, closed=closed)
    monday, tuesday = (ws.run("m", f"{day(n)} 06:00", data=table_of(counts)) for n in (28, 29))
    assert [each.value for each in monday] == [30 * 3_600, 1, 1]
    assert (tuesday[0].value, tuesday.blocked) == (54 * 3_600, True)


def test_no_run_is_overdue_on_a_closed_day(ws):
    watch(ws, r.row_count(), closed=["sat", "sun", day(7)])(f"{day(4)} 06:00", 1)
    assert ws.overdue(f"{day(8)} 11:00Z") == {}
    assert ws.overdue(f"{day(8)} 13:00Z") == {"m": datetime(2026, 3, 10, 6, tzinfo=UTC)}
