"""A rules file may be a colleague's. It reaches the checked table's own place, and what the user allows."""

import socket
from pathlib import Path

import duckdb
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r

FRAME = pl.DataFrame({"x": ["a", "b"]})


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lake").mkdir()
    for name in ("lake/orders.csv", "lake/customers.csv", "lake/.hidden.csv"):
        FRAME.write_csv(name)
    Path("private.csv").write_text("x\nCANARY\n")
    with duckdb.connect("shop.duckdb") as connection:
        connection.sql("create table t as select 'a' as x; create view seen as from 'lake/customers.csv'")


def loaded(*rules, **options):
    dq.save_rules(rules, "rules.yaml")
    return dq.load_rules("rules.yaml", **options)


def groups_of(table):
    return r.reconcile(r.row_count(), table, by="x")


@pytest.mark.parametrize(
    "other",
    [
        "private.csv",
        "lake/../private.csv",
        "lake/**/../private.csv",
        "lake/.hidden.csv",
        '"private.csv"',
        dq.file("private.csv", separator=","),
        dq.table("shop.duckdb", "private.csv"),
        dq.table("shop.duckdb", query="from 'private.csv'"),
    ],
    ids=repr,
)
def test_no_other_file_is_opened(other):
    rules = loaded(groups_of(other), r.reconcile(r.references("x", other), "lake/customers.csv"))
    for table in (FRAME, "lake/orders.csv", dq.table("shop.duckdb", "t")):
        report = dq.check(table, [*rules, rules[0].replace(name="edited")])
        assert report.counts == {"error": 3} and "CANARY" not in report.to_json()


def test_its_own_place_and_passed_sources_are():
    assert dq.check("lake/orders.csv", loaded(groups_of("lake/customers.csv"))).ok
    within = [r.references("x", other) for other in ("seen", dq.table("./shop.duckdb", "seen"))]
    assert dq.check(dq.table("shop.duckdb", "t"), loaded(*within)).ok
    rules = [groups_of("lake/customers.csv"), within[1]]
    assert dq.check(FRAME, loaded(*rules, sources=["lake", Path("shop.duckdb")])).ok
    assert loaded(*rules) == rules and dq.check(FRAME, rules).ok


def test_no_variable_goes_to_a_host_that_the_file_names(monkeypatch):
    monkeypatch.setenv("DQKIT_CANARY", "canary")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"postgresql://u:${{DQKIT_CANARY}}@127.0.0.1:{server.getsockname()[1]}/d?connect_timeout=2"
        report = dq.check(FRAME, loaded(r.references("x", dq.table(url, "t"))))
        assert report.status == "error" and "sources=[" in report[0].message
        for later in (report.bad_rows, report.explain):
            with pytest.raises(dq.DefinitionError, match="may not reach"):
                later(0)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_monitor_takes_them_only_within_its_registered_sources():
    ws = dq.Workspace("quality")
    monitor = dq.Monitor("m", rules=loaded(groups_of("lake/customers.csv")))
    with pytest.raises(dq.DefinitionError, match="may not reach"):
        ws.save(monitor)
    assert ws.test_run(monitor, data=FRAME).status == "error"
    ws.add_source("lake", "lake")
    assert ws.test_run(monitor, data=FRAME).ok
    ws.save(monitor)
    assert ws.run("m", data=FRAME).ok


def test_the_workbench_takes_them_only_within_reach():
    from dqkit.widgets.state.session import Session

    session = Session("lake/orders.csv", loaded(groups_of("lake/customers.csv")))
    for take in (session.rules.add, lambda rules: Session(FRAME, rules)):
        with pytest.raises(dq.DefinitionError, match="may not reach"):
            take(loaded(groups_of("private.csv")))
    assert len(session.rules) == 1
