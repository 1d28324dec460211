import os
import subprocess
import sys

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.engine.frames import PolarsRunner
from dqkit.sources.files import columnar, delimited, records
from dqkit.sources.files.columns import TextColumns
from dqkit.sources.open import open_source

WRITERS = {"parquet": "write_parquet", "arrow": "write_ipc", "csv": "write_csv", "jsonl": "write_ndjson"}


@pytest.fixture(params=WRITERS)
def save(request, tmp_path, monkeypatch):
    """Text is read as a large file is, more than once."""
    monkeypatch.setattr(delimited, "LARGE", 0)
    monkeypatch.setattr(records, "LARGE", 0)

    def saved(name="a", **columns):
        getattr(pl.DataFrame(columns), WRITERS[request.param])(tmp_path / "_next")
        os.replace(tmp_path / "_next", path := tmp_path / f"{name}.{request.param}")
        return path

    return saved


def change_before_each_read(monkeypatch, change):
    for owner, name in [(PolarsRunner, "measure"), (TextColumns, "typed")]:
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, read=original: (change(), read(*given))[1])


def test_a_check_sees_one_version(save, monkeypatch):
    path, reads = save(id=[1, 1, 2], x=[1, 2, 3]), iter(range(99))
    change_before_each_read(monkeypatch, lambda: next(reads) == 1 and save(id=[1, 2], x=[-1, 2]))
    found = [(each.value, each.rows) for each in dq.check(path, [r.unique("id"), r.min("x", by="id")])]
    assert found in ([(1, 3), (1, 3)], [(0, 2), (-1, 2)])


def test_a_file_that_never_rests_is_an_error(save, monkeypatch):
    path = save(id=[1, 2])
    change_before_each_read(monkeypatch, lambda: save(id=[1, 2]))
    (result,) = dq.check(path, [r.unique("id")])
    assert result.status == "error" and "changed while it was being read" in result.message


def test_rows_are_the_present_ones(save):
    report = dq.check(save(id=[1, 2, 3], x=[1, -1, 2]), [r.between("x", 0, None), r.not_null("id")])
    save(x=[5, -5, 5, 5], id=[7, 8, None, 10])
    assert report.bad_rows()["x", "id"].rows() == [(-5, 8), (5, None)]
    assert report.split()[0]["id"].to_list() == [7, 10]


def test_rows_include_a_file_that_joined_the_folder(save, monkeypatch):
    monkeypatch.chdir(save(x=[1, -1]).parent)
    report = dq.check(".", [r.between("x", 0, None)])
    monkeypatch.chdir("..")
    save("b", x=[-2, 2])
    assert report.bad_rows()["x"].to_list() == [-1, -2]


@pytest.mark.slow
def test_a_file_that_is_rewritten_in_place_does_not_end_the_process(save):
    path = save(id=range(200_000), x=range(200_000))
    code = """
import contextlib, pathlib, sys, threading, time, dqkit as dq
path, end = pathlib.Path(sys.argv[1]), time.time() + 3
def rewrite(content=path.read_bytes()):
    while time.time() < end:
        path.write_bytes(content)
        time.sleep(0.02)
threading.Thread(target=rewrite).start()
while time.time() < end:
    with contextlib.suppress(dq.DqError):
        dq.check(path, [dq.rules.unique("id"), dq.rules.between("x", 0, None)])
"""
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 0


@pytest.mark.parametrize("name", ["a.parquet", "a%20[b]*.parquet"])
def test_a_file_at_rest_that_is_cut_short_later_gives_an_error(tmp_path, monkeypatch, name):
    monkeypatch.setattr(columnar, "_SECONDS_AT_REST", -1)
    with (path := tmp_path / name).open("wb") as file:
        pl.DataFrame({"x": range(50_000)}).write_parquet(file)
    source = open_source(path)
    assert dq.check(source, [r.sum("x")]).results[0].value == 49_999 * 25_000
    os.truncate(path, 100)
    with pytest.raises(dq.SourceError, match="changed while"), source.unchanged():
        source.scan([]).collect()
