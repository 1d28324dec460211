"""Checks in other processes, and what comes back from them."""

import multiprocessing
import pickle

import duckdb
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources import forks

FRAME = pl.DataFrame({"x": [1, None], "unread": ["kept-here", "kept-here"]})


def copied(thing):
    return pickle.loads(pickle.dumps(thing))


def test_a_report_pickles_without_its_rows(load):
    table = load(FRAME)
    report = dq.check(table, [r.not_null("x"), r.references("x", table), r.row_count(by="x")])
    copy = copied(report)
    assert repr(copy) == repr(report) and copy[0] == report[0]
    assert "Blocked" in copy.to_html() and b"kept-here" not in pickle.dumps(report)
    with pytest.raises(dq.SourceError, match="came through pickle"):
        copy.bad_rows()
    assert len(report.bad_rows()) == 1


def test_all_else_that_calls_return_or_raise_pickles(tmp_path):
    ws = dq.Workspace(tmp_path)
    ws.save(dq.Monitor("m", rules=[r.not_null("x")]))
    with pytest.raises(dq.Blocked) as raised:
        ws.run("m", data=FRAME, raise_if_blocked=True)
    blocked = copied(raised.value)
    assert (str(blocked), blocked.report.run_id) == (str(raised.value), raised.value.report.run_id)
    profile, rules = dq.profile(duckdb.sql("select 1 as x")), dq.suggest(FRAME)
    assert (repr(copied(profile)), copied(profile).to_json()) == (repr(profile), profile.to_json())
    assert copied(rules) == rules and copied(rules).report.ok and "row" in repr(copied(rules))
    with pytest.raises(dq.SourceError, match="came through pickle"):
        dq.suggest(copied(profile))


def _checked(path):
    return dq.check(path, [r.not_null("x")]).ok


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_is_told_why_it_cannot_work(tmp_path, monkeypatch):
    monkeypatch.setattr(forks, "_PATIENCE_SECONDS", 0.2)
    FRAME.write_csv(path := tmp_path / "a.csv")
    assert not _checked(path)
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(dq.DqError, match="spawn"):
        pool.apply_async(_checked, [path]).get(30)
