"""The files of a workspace."""

import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.documents import write_document
from dqkit.definitions.files import _parsed
from dqkit.monitors import DataSource
from dqkit.workspace import ChangedOnDisk, StorageError
from tests import servers
from tests.monitors.tables import rows, watch

MONITOR = dq.Monitor("orders", timezone="UTC", rules=[r.not_null("id")])


def test_a_monitor_reads_well_and_comes_back_the_same(ws):
    ws.add_source("shop", "postgresql://dq:${SHOP_PASSWORD}@db/shop")
    monitor = MONITOR.replace(
        source="shop", table="public.orders", scope="ds=$[yyyymmdd-1]", owner="data-team"
    )
    assert ws.save(monitor) == ws.monitor("orders") == monitor == eval(repr(monitor))
    assert Path("quality/monitors/orders.yaml").read_text() == (
        "version: 1\nname: orders\nsource: shop\ntable: public.orders\nscope: ds=$[yyyymmdd-1]\n"
        "timezone: UTC\nowner: data-team\nrules:\n  - kind: not_null\n    col: id\n"
    )


def test_comments_stay_and_every_change_is_on_record(either_ws):
    ws, path = either_ws, Path("quality/monitors/orders.yaml")
    ws.save(MONITOR), ws.save(MONITOR)
    path.write_text(path.read_text().replace("col: id", "col: id  # Finance joins on this"))
    ws.save(MONITOR.replace(owner="finance"))
    assert "# Finance joins on this" in path.read_text()
    ws.delete(MONITOR)
    changes = ws.changes(dq.Monitor, "orders")
    assert [change.action for change in changes] == ["created", "edited", "changed", "deleted"]
    assert "+owner: finance" in changes[2].diff
    assert ws.monitors() == []


def test_a_newer_file_is_not_replaced_unasked(ws):
    ws.save(MONITOR, revision="")
    loaded = ws.revision(dq.Monitor, "orders")
    dq.Workspace("quality").save(MONITOR.replace(owner="finance"))
    with pytest.raises(ChangedOnDisk):
        ws.save(MONITOR, revision=loaded)
    assert ws.monitor("orders").owner == "finance"


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "/etc/x", ".hidden", "NUL", "金额 100%", "a%2Fb", "a\\b:*?", "..", "a\0b"]
)
def test_any_name_is_one_file_in_its_folder(ws, name):
    ws.save(MONITOR.replace(name=name))
    assert [monitor.name for monitor in ws.monitors()] == [name]
    assert [path.parent for path in Path().rglob("*.yaml") if path.name != "workspace.yaml"] == [
        Path("quality/monitors")
    ]


def test_relative_paths_mean_the_same_from_anywhere(monkeypatch):
    Path("project/lake").mkdir(parents=True)
    monkeypatch.chdir("project")
    rows(3).write_parquet("lake/orders.parquet"), rows(2).write_csv("known.csv")
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.execute("create table orders as select 5 as id")
    ws, rules = dq.Workspace("quality"), [r.references("id", "known.csv")]
    ws.add_source("shop", "sqlite:///shop.db"), ws.add_source("lake", "lake")
    tables = [
        {"table": "lake/*.parquet"}, {"table": dq.file("lake", format="parquet")},
        {"table": dq.table("shop.db", "orders")}, {"source": "shop", "table": "orders"},
        {"source": "lake", "table": "orders.parquet"},
    ]  # fmt: skip
    for number, table in enumerate(tables):
        ws.save(dq.Monitor(f"m{number}", rules=rules, **table))
    Path("quality/monitors/by hand.yaml").write_text(
        "table: known.csv\nrules: [{kind: min, col: id, where: id > 0}]"
    )
    monkeypatch.chdir("..")
    shutil.move("project", "moved [2]")
    moved = dq.Workspace("moved [2]/quality")
    for monitor in moved.monitors():
        moved.save(monitor.replace(owner="finance"))
    assert [moved.run(monitor.name)[0].value for monitor in moved.monitors()] == [1] * 6


def test_the_zone_is_stored_once(ws, monkeypatch):
    monkeypatch.setattr("dqkit.core.periods.machine_zone", lambda: "Asia/Tokyo")
    assert ws.save(dq.Monitor("m")).timezone == "Asia/Tokyo"
    monkeypatch.setattr("dqkit.core.periods.machine_zone", lambda: "America/Lima")
    assert ws.save(dq.Monitor("m", owner="finance")).timezone == "Asia/Tokyo"


def test_a_literal_secret_is_never_stored_or_shown(ws):
    url = "postgresql://dq:hunter2@127.0.0.1:1/shop"
    for call in (
        lambda: ws.add_source("shop", url),
        lambda: ws.add_source("shop", "host=127.0.0.1 password=hunter2"),
        lambda: dq.Workspace("quality", history=url),
        lambda: ws.save(MONITOR.replace(table=url)),
        lambda: ws.save(MONITOR.replace(table=dq.table(url, "orders"))),
        lambda: ws.save(MONITOR.replace(rules=[r.references("id", url)])),
    ):
        with pytest.raises(dq.DefinitionError, match="environment variable") as raised:
            call()
        assert "hunter2" not in str(raised.value)
    ws.add_source("shop", "shop.db")
    (by_hand := Path("quality/sources/shop.yaml")).write_text(f"connection: {url}")
    ws.changes(DataSource, "shop")
    assert [p for p in Path().rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()] == [by_hand]


def test_the_folder_remembers_its_postgresql_history(history_url, monkeypatch):
    watch(dq.Workspace("quality", history_url), r.row_count())(1, 1)
    assert dq.Workspace("quality").count_runs() == 1
    assert not Path("quality/history.sqlite").exists()
    assert servers.PASSWORD not in Path("quality/workspace.yaml").read_text()
    monkeypatch.setenv("HISTORY_PASSWORD", "not-the-password")
    with pytest.raises(StorageError, match="cannot be used") as raised:
        dq.Workspace("quality")
    assert "not-the-password" not in str(raised.value)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda ws: ws.run("order"), "Did you mean 'orders'"),
        (lambda ws: ws.save(MONITOR.replace(name="Orders")), "only in case"),
        (lambda ws: ws.save(MONITOR.replace(name="/" * 100)), "too long"),
        (lambda ws: ws.save(MONITOR.replace(source="shoq", table="t")), "Did you mean 'shop'"),
        (lambda ws: ws.save(r.not_null("id")), "A workspace holds"),
        (lambda ws: ws.delete(DataSource, "shop"), "in use by orders"),
        (lambda ws: ws.add_source("live", object()), "live connection"),
        (lambda ws: MONITOR.replace(table=rows(1)), "data=frame"),
        (lambda ws: MONITOR.replace(source="shop"), "Name one of the tables"),
        (lambda ws: MONITOR.replace(scope="ds=$[yyyymmdd"), "no closing"),
        (lambda ws: MONITOR.replace(every="2d"), "not a cycle"),
        (lambda ws: dq.Workspace("elsewhere", create=False), "no workspace"),
        (lambda ws: dq.Workspace("quality", history="mysql://127.0.0.1/x"), "postgresql://"),
    ],
)
def test_mistakes_are_named(ws, call, said):
    ws.add_source("shop", "shop.db")
    ws.save(MONITOR.replace(source="shop", table="orders"))
    with pytest.raises(dq.DefinitionError, match=said):
        call(ws)
    assert (ws.names(dq.Monitor), Path("elsewhere").exists()) == (["orders"], False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version: 2", "Upgrade dqkit"),
        ("owner: x\nevery: often", "line 2"),
        ("rules:\n  - {kind: unique}\n  - {kind: not_nul, col: a}", "line 3.*Did you mean 'not_null'"),
        ("name: copied", "has the name 'copied'"),
        ("rules: /etc/hostname", "list of rules"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place(ws, text, said):
    ws.save(MONITOR)
    Path("quality/monitors/orders.yaml").write_text(text)
    with pytest.raises(dq.DefinitionError, match=f"orders.yaml.*{said}"):
        ws.monitor("orders")


def test_a_history_that_is_newer_or_damaged_is_left_alone(ws):
    with closing(sqlite3.connect("quality/history.sqlite")) as connection, connection:
        assert connection.execute("pragma journal_mode").fetchone() == ("delete",)
        connection.execute("update dq_format set version = 99")
    with pytest.raises(StorageError, match="Upgrade dqkit"):
        dq.Workspace("quality")
    Path("quality/history.sqlite").write_text("not a database" * 100)
    with pytest.raises(StorageError, match="history.sqlite cannot be used"):
        dq.Workspace("quality")


@pytest.mark.parametrize(
    "table", [dq.table("host=db password=hunter2", "t"), dq.file("https://dq:hunter2@example.com/t.csv")]
)
def test_no_kind_of_table_may_spell_out_a_secret(table):
    for fields in ({"table": table}, {"rules": [r.references("id", table, "id")]}):
        with pytest.raises(dq.DefinitionError, match="spells out a secret") as refused:
            dq.Monitor("m", **fields)
        assert "hunter2" not in str(refused.value)


def test_settings_are_known_ones_and_hold_no_secret(ws):
    with pytest.raises(dq.DefinitionError, match="spells out a secret"):
        ws.configure(history="postgresql://dq:hunter2@db/quality")
    assert Path("quality/workspace.yaml").read_text() == "version: 1\n"


@pytest.mark.parametrize("history", ["sqlite:///history.db", "postgresql://dq@127.0.0.1:port/quality"])
def test_a_wrong_history_leaves_no_folder(history):
    with pytest.raises(dq.DefinitionError, match="must be a URL like"):
        dq.Workspace("quality", history)
    assert not Path("quality").exists()


def test_a_file_with_no_zone_keeps_its_history_where_the_machines_zone_differs(ws, monkeypatch):
    Path("t.csv").write_text("a\n1\n")
    monitor = dq.Monitor("m", table="t.csv", rules=[r.row_count(expect=dq.Fluctuation("1d"))])
    write_document(ws.path_of(dq.Monitor, "m"), monitor.to_data())
    monkeypatch.setattr("dqkit.core.periods.machine_zone", lambda: "Asia/Tokyo")
    ws.run("m", "2026-03-01")
    monkeypatch.setattr("dqkit.core.periods.machine_zone", lambda: "UTC")
    _parsed.cache_clear()  # As in another process.
    Path("t.csv").write_text("a\n1\n2\n")
    assert ws.run("m", "2026-03-02").status == "critical"


def test_a_workspace_can_be_handed_to_another_process(ws):
    ws.save(dq.Monitor("m"))
    assert [each.action for each in pickle.loads(pickle.dumps(ws)).changes(dq.Monitor, "m")] == ["created"]
