"""One broken definition stops only itself, and a file's spelling never hides one."""

from pathlib import Path

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.workspace.kinds import KINDS
from tests.monitors.tables import rows, watch


@pytest.mark.parametrize(
    "text", [b"<<<<<<< HEAD\n", b"version: 1\nwrong: 1\n", b"version: 99\n", b"\xff\xfe", b""]
)
def test_every_call_that_lists_definitions_goes_on(ws, text, caplog):
    Path("lake").mkdir()
    rows(2).write_parquet("lake/t.parquet")
    ws.add_source("lake", "lake"), ws.add_source("spare", "lake")
    ws.save(pipeline := dq.Pipeline("p", [dq.Task("load", run=lambda: None, writes="t.parquet")]))
    watch(ws, r.row_count(expect="> 0"), source="lake", table="t.parquet", after="p/load")(1, None)
    for kind in KINDS.values():
        (ws.folder / kind.folder).mkdir(exist_ok=True)
        (ws.folder / kind.folder / "bad.yaml").write_bytes(text)
    ws.save(dq.Baseline("b", tasks="load", due="23:59"))

    listed = (ws.monitors(), ws.pipelines(), ws.baselines(), ws.contacts(), ws.shift_schedules())
    assert [[each.name for each in found] for found in listed] == [["m"], ["p"], ["b"], [], []]
    assert "bad.yaml" in caplog.text and len(ws.templates()) == len(dq.templates)
    assert "row count" in ws.to_html() and "does not load" in ws.to_html()
    assert len(ws.find_rules()) == len(ws.recommend_trigger("m")) == 1
    assert len(ws.apply_template("null_count_zero", source="lake")) == 1
    assert [outcome.status for outcome in ws.run_pipeline(pipeline).outcomes.values()] == ["succeeded"]
    assert len(ws.watch(once=True).problems) == 1
    ws.delete(ws.rename(type(ws.sources()[0]), "spare", "other"))
    for by_name in (
        ws.monitor,
        ws.run,
        lambda name: ws.to_html(None, name),
        lambda n: ws.find_rules(monitor=n),
    ):
        with pytest.raises(dq.DefinitionError, match=r"bad\.yaml"):
            by_name("bad")
    ws.delete(dq.Monitor, "bad")


def test_a_batch_skips_the_table_of_a_broken_monitor(ws):
    for name in "tu":
        rows(2).write_parquet(f"{name}.parquet")
    ws.apply_template("null_count_zero", tables=["t.parquet", "u.parquet"])
    ws.path_of(dq.Monitor, "t").write_text("<<<<<<< HEAD\n")
    batch = ws.apply_template("null_count_zero", tables=["t.parquet", "u.parquet"], where="id > 0")
    assert (list(batch.skipped), len(batch), ws.names(dq.Monitor)) == (["t.parquet"], 1, ["t", "u"])


def test_a_yml_file_is_a_definition_like_any_other(ws):
    rows(0).write_parquet("t.parquet")
    ws.save(dq.Pipeline("p", [dq.Task("load")]))
    (path := ws.folder / "monitors/m.yml").parent.mkdir()
    path.write_text(
        "version: 1\ntable: t.parquet\nafter: p/load\nrules: [{kind: row_count, expect: '> 0'}]\n"
    )
    with pytest.raises(dq.Blocked), ws.track("p", "load"):
        pass
    ws.save(ws.monitor("m").replace(enabled=False))
    assert list(path.parent.iterdir()) == [path]
    with ws.track("p", "load"):  # A disabled monitor is no gate.
        pass
    path.with_suffix(".yaml").write_text(path.read_text())
    with pytest.raises(dq.DefinitionError, match="both define"):
        ws.monitor("m")
