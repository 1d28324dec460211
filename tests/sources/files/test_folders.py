from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

from dqkit.core.errors import MeasureError, SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files import open_file
from tests.sources.files.reading import read, write

WRITERS = {"parquet": "write_parquet", "csv": "write_csv", "arrow": "write_ipc", "arrows": "write_ipc_stream"}


def save(path, **columns):
    getattr(pl.DataFrame(columns), WRITERS[path.suffix[1:]])(write(path, ""))
    return path


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "env=prod" / "lake [1]"


@pytest.mark.parametrize("suffix", WRITERS)
def test_hive_folders(lake, suffix):
    save(lake / f"ds=20260301/month=01/day=2026-03-01/land=NA/0.{suffix}", a=[1, 2])
    save(lake / f"ds=20260302/month=12/day=__HIVE_DEFAULT_PARTITION__/land=a%2Fb/0.{suffix}", a=[3])
    for litter in ["_SUCCESS", ".0.crc", "README.txt", f"_temporary/0.{suffix}"]:
        write(lake / litter, "x")
    expected = {
        "a": [1, 2, 3],
        "ds": [20260301, 20260301, 20260302],
        "month": ["01", "01", "12"],
        "day": [date(2026, 3, 1), date(2026, 3, 1), None],
        "land": ["NA", "NA", "a/b"],
    }
    assert read(lake) == read(lake / "**" / f"*.{suffix}") == read(lake / "ds=*") == expected


def test_a_filter_on_a_key_reads_no_other_folder(lake):
    save(lake / "ds=1/0.parquet", a=[1])
    others = [save(lake / "ds=2/0.parquet", a=[2]), save(lake / "ds=3/0.parquet", a=[3], b=[4])]
    source = open_file(FileRef(lake))
    for other in others:
        other.write_text("spoiled")
    assert source.scan(source.schema.columns).filter(pl.col("c1") == 1).collect().rows() == [(1, 1, None)]


def test_sizes(lake):
    first, second = (
        save(lake / f"ds=2026-03-0{n}/h={n}/0.parquet", a=range(n * 99)).stat().st_size for n in (1, 2)
    )
    source = open_file(FileRef(lake))
    a, ds, h = source.schema
    assert source.size_in_bytes() == first + second
    assert source.partition_bytes([(ds, "20260302")]) == source.partition_bytes([(h, "02")]) == second
    assert source.partition_bytes([(ds, "2026-03-01"), (h, "2")]) == 0
    with pytest.raises(MeasureError, match="folder keys"):
        source.partition_bytes([(a, "1")])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_files_are_lined_up_by_name(lake, suffix):
    save(lake / f"1.{suffix}", a=[1], b=["x"])
    save(lake / f"2.{suffix}", c=[True], A=[2.5])
    assert read(lake) == {"a": [1.0, 2.5], "b": ["x", None], "c": [None, True]}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pl.Series([1], dtype=pl.Int8), pl.Series([2**60 + 1])),
        (pl.Series([-1]), pl.Series([2**64 - 1], dtype=pl.UInt64)),
        (pl.Series([None]), pl.Series(["x"])),
        (pl.Series(["y"], dtype=pl.Categorical), pl.Series(["x"])),
        (pl.Series([Decimal("1.5")]), pl.Series([Decimal("1.255")])),
        (
            pl.Series([datetime(2026, 3, 1)], dtype=pl.Datetime("ms")),
            pl.Series([datetime(2026, 3, 1, 0, 0, 0, 1)]),
        ),
    ],
)
def test_types_are_widened_without_loss(lake, first, second):
    save(lake / "1.parquet", a=first)
    save(lake / "2.parquet", a=second)
    assert read(lake) == {"a": [first[0], second[0]]}


def test_far_years_are_not_squeezed_into_nanoseconds(lake):
    save(lake / "1.parquet", a=[datetime(9999, 12, 31)])
    save(lake / "2.parquet", a=pl.Series([1], dtype=pl.Datetime("ns")))
    with pytest.raises(SourceError, match="no type holds them all"):
        read(lake)


@pytest.mark.parametrize(("first", "second"), [(1, "x"), (2**53 + 1, 0.5)])
def test_types_that_cannot_be_widened_are_refused(lake, first, second):
    save(lake / "1.parquet", a=[first])
    save(lake / "2.parquet", a=[second])
    with pytest.raises(SourceError, match="'a' is Int64 in .*1.parquet and .* in .*2.parquet"):
        read(lake)


@pytest.mark.parametrize(
    ("files", "path", "cause"),
    [
        (["orders.csv"], "order.csv", "Did you mean 'orders.csv'"),
        (["a.csv"], "*.parquet", "no data files"),
        (["_SUCCESS"], "", "no data files"),
        (["a.csv", "b.json"], "", "several kinds"),
        (["a.dat"], "a.dat", "format="),
        (["ds=1/a.csv", "b.csv"], "", "not under the same key=value folders"),
        (["a.parquet", "_delta_log/0.json"], "*.parquet", "Delta Lake"),
    ],
)
def test_refusals(lake, files, path, cause):
    for name in files:
        write(lake / name, "a\n1\n")
    with pytest.raises(SourceError, match=cause):
        read(lake / path)


def test_format_chooses_among_files_and_names_unknown_ones(lake):
    for name, content in {"a.dat": "a\n1\n", "b.csv": "a\n2\n", "c.json": "[]", "d.csv": ""}.items():
        write(lake / name, content)
    assert read(lake / "a.dat", format="csv") == {"a": [1]}
    assert read(lake, format="csv") == {"a": [1, 2]}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("path", ["../data/a.{}", "../data", "../d*/*.{}", "link/../a.{}", "link/.."])
def test_a_path_may_lead_through_parent_folders(tmp_path, monkeypatch, path, suffix):
    for folder in ("data/inner", "notebooks"):
        (tmp_path / folder).mkdir(parents=True)
    getattr(pl.DataFrame({"id": [1, 2]}), f"write_{suffix}")(tmp_path / "data" / f"a.{suffix}")
    (tmp_path / "notebooks/link").symlink_to(tmp_path / "data/inner")
    monkeypatch.chdir(tmp_path / "notebooks")
    assert read(path.format(suffix)) == {"id": [1, 2]}
