import subprocess
import sys
from datetime import date

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import SourceError
from dqkit.sources.files.parts import Spool
from tests.sources.files.reading import read, write

TABLE = {
    "*": [1, None],
    "code": ["007", "NA"],
    "x": [0.1234567890123, -1e-12],
    "day": [date(2026, 3, 1), None],
}
WRITERS = {
    "a.parquet": "write_parquet",
    "000000_0": "write_parquet",
    "a.arrow": "write_ipc",
    "a.arrows": "write_ipc_stream",
    "a.json": "write_json",
    "a.jsonl": "write_ndjson",
    "lines.json": "write_ndjson",
    "a[1].CSV": "write_csv",
    "a[1].parquet": "write_parquet",
    "a.txt": "write_csv",
}


@pytest.mark.parametrize("memory", [Spool.MEMORY, 0])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, monkeypatch, name, memory):
    monkeypatch.setattr(Spool, "MEMORY", memory)
    getattr(pl.DataFrame(TABLE), WRITERS[name])(tmp_path / name)
    assert read(tmp_path / name) == TABLE


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.xlsx", "a.json", "a.csv.gz"])
@pytest.mark.parametrize("content", [b"", b"ARROW1 and then nothing"])
def test_damaged_files_are_named(tmp_path, name, content):
    with pytest.raises(SourceError, match=name):
        read(write(tmp_path / name, content))


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.xlsx"])
def test_money_adds_up(tmp_path, name):
    frame = pl.DataFrame({"x": [10.10, 20.20, -30.30], "a": [1.1, 0.1, 0.57], "b": [2.2, 0.2, 0.01]})
    frame = frame.with_columns(c=pl.Series([3.3, 0.3, 0.58]))
    getattr(frame, {"a.csv": "write_csv", "a.xlsx": "write_excel", **WRITERS}[name])(tmp_path / name)
    rules = [
        r.sum("x", expect="= 0"),
        r.sum("x", where="x > 0", expect="= 30.3"),
        r.satisfies("a + b = c"),
        r.sql("select sum(x) from ${tableName}", expect="= 0"),
        r.schema({"x": "float"}),
    ]
    assert [each.status for each in dq.check(tmp_path / name, rules)] == ["passed"] * 5


def test_the_median_of_money_is_not_cut_short(tmp_path):
    path = write(tmp_path / "a.csv", "x\n0.5\n1.0\n")
    assert dq.check(path, [r.sql("select median(x + 1) from ${tableName}")])[0].value == 1.75


def test_a_long_product_does_not_overflow_or_spoil_a_sum_beside_it(tmp_path):
    path = write(tmp_path / "a.csv", "x,a,b\n40.639751,1.1,2.2\n")
    assert dq.check(path, [r.satisfies("x * x * x * x * x * x * x > 0"), r.satisfies("a + b = 3.3")]).ok


def test_a_csv_loads_no_heavy_library(tmp_path):
    code = (
        "import sys, dqkit; from dqkit.sources.files import open_file; open_file(dqkit.file(sys.argv[1]));"
        "print({'duckdb', 'pandas', 'pyarrow', 'fastexcel'} & set(sys.modules))"
    )
    path = write(tmp_path / "a.csv", "a,b\n1,2026-03-01\n")
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "set()\n"
