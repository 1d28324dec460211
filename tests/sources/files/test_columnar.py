from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.sources.files.reading import read, write

KEY = "00000000-0000-4000-8000-00000000000a"
INDIA = timezone(timedelta(hours=5, minutes=30))


def values(data, *rules):
    return [each.value for each in dq.check(data, rules)]


def by_duckdb(path, query):
    duckdb.sql(query).write_parquet(str(path))
    return path


def test_sparks_times_keep_every_year(tmp_path):
    times = [datetime(2026, 1, 1), datetime(9999, 12, 31), datetime(1, 1, 1)]
    table = pa.table({"t": times, "all": [times, None, []]})
    path = write(tmp_path / "ds=1" / "a.parquet", "")
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(tmp_path) == {"t": times, "all": [times, None, []], "ds": [1, 1, 1]}
    assert values(path, r.between("t", "1900-01-01", "2999-12-31"), r.unique("t")) == [2, 0]


def test_json_and_uuids_are_text(tmp_path):
    rows = f"""from (values ('{{"qty":-1}}'::json, '{KEY}'::uuid), ('{{"qty":2}}', null)) t(j, u)"""
    path = by_duckdb(tmp_path / "a.parquet", rows)
    table = pa.table({"j": pa.array(['{"qty":-1}', "{}"], pa.json_()), "u": [UUID(KEY), None]})
    pq.write_table(table, tmp_path / "b.parquet")
    pa.feather.write_feather(table, tmp_path / "b.arrow")
    for data in (path, table, tmp_path / "b.parquet", tmp_path / "b.arrow"):
        rules = [r.references("u", path), r.has_format("u", "uuid"), r.in_set("u", [KEY]), r.not_null("u")]
        assert values(data, r.satisfies("(j->>'qty')::int > 0"), *rules) == [1, 0, 0, 0, 1]


def test_only_a_named_pandas_index_is_a_column(tmp_path):
    frame = pd.DataFrame({"a": [1, 1, 2, 3]}).iloc[[0, 1, 3]]
    frame.to_parquet(tmp_path / "a.parquet")
    frame.rename_axis("id").to_parquet(tmp_path / "b.parquet")
    assert values(tmp_path / "a.parquet", r.unique()) == [1]
    assert read(tmp_path / "b.parquet") == {"a": [1, 1, 3], "id": [0, 1, 3]}


def assert_others_are_unharmed(data, capfd):
    report = dq.check(data, [r.between("id", 2, 3), r.not_null("v"), r.unique()])
    assert [each.value for each in report] == [1, 1, 0]
    assert report.bad_rows()["id"].to_list() == [1, 2] and "Bad rows" in report.to_html()
    assert dq.profile(data)["id"].name == "id"
    assert "panicked" not in capfd.readouterr().err


@pytest.mark.parametrize("value", ["interval 3 day", "{'a': 1}::variant", "'POINT(1 2)'::geometry"])
def test_a_parquet_type_that_polars_lacks(tmp_path, capfd, value):
    assert_others_are_unharmed(
        by_duckdb(tmp_path / "a.parquet", f"from (values (1, {value}), (2, null)) t(id, v)"), capfd
    )


LACKED = {
    "offset": pa.array([datetime(2026, 1, 1, tzinfo=INDIA), None]),
    "nested offset": pa.array([[datetime(2026, 1, 1, tzinfo=INDIA)], None]),
    "wide decimal": pa.array([Decimal(10**45), None], pa.decimal256(50, 0)),
    "list view": pa.array([[1], None], pa.list_view(pa.int8())),
    "interval": pa.array([(1, 1, 1), None], pa.month_day_nano_interval()),
}


@pytest.mark.parametrize("kind", LACKED)
def test_an_arrow_type_that_polars_lacks(tmp_path, capfd, kind):
    table = pa.table({"id": [1, 2], "v": LACKED[kind]})
    pa.feather.write_feather(table, tmp_path / "a.arrow")
    if kind not in ("interval", "list view"):  # which not every pyarrow writes as Parquet
        pq.write_table(table, tmp_path / "a.parquet")
    for data in (table, *tmp_path.iterdir()):
        assert_others_are_unharmed(data, capfd)


def test_an_offset_keeps_its_instant(tmp_path):
    pq.write_table(pa.table({"t": LACKED["offset"]}), write(tmp_path / "k=a%2Fb" / "a.parquet", ""))
    assert read(tmp_path) == {"t": [datetime(2025, 12, 31, 18, 30, tzinfo=UTC), None], "k": ["a/b"] * 2}
