"""A failed run says why, in its record and its alert."""

import sqlite3
import threading
import time
from contextlib import closing

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.checks.explain import diagnosis
from tests.incidents.depot import empty, twice, with_gaps, without_lga


@pytest.mark.parametrize(
    ("fault", "cause", "rows"),
    [
        (without_lga, "origin = LGA accounts for all of the drop", 30),
        (twice, "90 repeated rows account for all of the added rows", 180),
    ],
)
def test_the_stored_run_the_alert_and_the_incident_have_the_cause(depot, fault, cause, rows):
    depot.watch("flights")
    run = depot.run("flights", 0, fault)
    stored = depot.ws.report(run)
    assert run[0].cause == stored[0].cause == run.explain(0).headline == depot.ws.incident(1).cause == cause
    assert all(
        cause in text for text in (depot.heard[0].text, repr(stored), stored.to_html(), stored.to_json())
    )
    assert depot.ws.incident_rows(1).height == rows


@pytest.mark.parametrize(
    ("fault", "cause", "measured", "rows"),
    [
        (without_lga, "origin = LGA is gone (usually 33% of rows)", "origin = LGA accounts for all", 30),
        (twice, "half of the rows are exact repeats", "90 of 180 rows", 180),
        (with_gaps, "amount is missing in 50% of rows", "45 of 90 rows", 45),
    ],
)
def test_anomalies_bring_their_own_cause_and_can_be_explained(
    depot, monkeypatch, fault, cause, measured, rows
):
    depot.watch("flights", rules=[r.anomalies(segments={"origin": ["EWR", "JFK", "LGA"]})], past=20)
    monkeypatch.setattr(diagnosis, "_within_the_limit", None)
    why = depot.run("flights", 0, fault).explain(0)
    assert why.headline.startswith(cause) and measured in why.about
    assert depot.ws.incident(1).cause == why.headline and depot.heard[0].text.count(cause) == 1
    assert depot.ws.incident_rows(1).height == rows


def test_an_empty_period_reads_as_one_thing(depot):
    rules = [r.row_count(expect="> 0"), r.not_null("amount"), r.unique("id"), r.mean("amount", expect="> 0")]
    depot.watch("flights", rules=rules)
    run = depot.run("flights", 0, empty)
    assert len(run.failures) == 4
    for shown in (repr(run), run._repr_html_(), repr(depot.ws.report(run))):
        assert shown.count("Cause: ") == shown.count("Cause: No rows arrived") == 1
    title, _, said = depot.heard[0].text.splitlines()
    assert title == "Blocked: flights (day during 2026-03-01) has no rows"
    assert said == f"{depot.ws.incident(1).cause}." == "No rows arrived (day during 2026-03-01)."


def test_a_whole_table_that_is_loaded_twice_is_recognised(desk):
    desk.monitor(r.row_count(expect="<= 10"))
    assert desk.run(a=[*range(10)] * 2)[0].cause == "10 repeated rows account for all of the rise"


def test_a_segment_of_a_few_rows_is_not_named(desk):
    desk.monitor(r.not_null("a"))
    run = desk.run(who=["ana"] * 4 + ["bo", "cy"] * 50, a=[None] * 4 + [1] * 100)
    assert "ana" in run.explain(0).headline and "ana" not in desk.heard[0].text


def test_a_slow_explanation_of_a_frame_is_left_behind(desk, monkeypatch):
    monkeypatch.setattr(diagnosis, "SECONDS", 0.05)
    monkeypatch.setattr(diagnosis, "explain_on", lambda *_: over.wait(30) and pl.DataFrame().item())
    over = threading.Event()
    desk.monitor(r.not_null("a"))
    run = desk.run(a=[1, None])
    over.set()
    assert (run.blocked, run[0].cause, len(desk.heard)) == (True, None, 1)


def test_a_slow_explanation_is_cancelled_in_the_database(desk, monkeypatch):
    def endless(scoped, *_):
        scoped.source.database.rows(
            "with recursive n as (select 1 union all select 1 from n) select count(*) from n"
        )

    with closing(sqlite3.connect("shop.sqlite")) as connection:
        connection.executescript("create table t (a int); insert into t values (1), (null)")
    monkeypatch.setattr(diagnosis, "SECONDS", 0.05)
    monkeypatch.setattr(diagnosis, "explain_on", endless)
    desk.monitor(r.not_null("a"), table=dq.table("shop.sqlite", "t"))
    began, run = time.monotonic(), desk.ws.run("orders")
    assert (run[0].value, run[0].cause, len(run.bad_rows())) == (1, None, 1) and time.monotonic() - began < 30


def test_a_change_that_did_not_make_it_fail_is_not_its_cause(depot):
    depot.watch("flights", rules=[r.row_count(expect="< 10"), r.row_count(expect="> 1000")])
    assert [result.cause for result in depot.run("flights", 0, without_lga)] == [None, None]
