import json
from uuid import UUID

import polars as pl
import pyarrow as pa
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.open import open_source
from tests.lakes import write_delta, write_iceberg
from tests.support import values

pytestmark = pytest.mark.slow
ROWS = pl.DataFrame({"id": [1, 2, 3], "ds": ["a", "a", "b"]})
COUNT = r.row_count(expect="> 0")


def test_delta_is_read_at_one_version_which_the_run_records(tmp_path):
    write_delta(ROWS, table := tmp_path / "t", by="ds")
    before = open_source(table)
    write_delta(ROWS[:1], table, by="ds", mode="overwrite")
    assert (values(before, COUNT), values(table, COUNT)) == ([3], [1])
    in_b = sum(file.stat().st_size for file in table.glob("ds=b/*"))
    assert values(before, r.table_size(expect="> 0"), scope="ds=b") == [in_b]
    ws = dq.Workspace(tmp_path / "ws")
    ws.save(dq.Monitor("m", table=table, rules=[COUNT]))
    assert ws.report(ws.run("m").run_id).notes == ("Read at Delta Lake version 1.",)
    with pytest.raises(dq.SourceError, match="deleted rows"):
        dq.check(table / "ds=a", [COUNT])


def test_iceberg_is_read_at_one_snapshot(tmp_path):
    table = write_iceberg(ROWS, path := tmp_path / "t", by="ds")
    before, first = open_source(path), table.metadata_location
    table.delete("id = 1")
    assert [values(each, COUNT) for each in (before, first, path)] == [[3], [3], [2]]
    assert dq.check(path, [COUNT]).notes == (
        f"Read at Iceberg snapshot {table.current_snapshot().snapshot_id}.",
    )
    in_b = sum(file.stat().st_size for file in path.glob("data/ds=b/*"))
    assert values(path, r.table_size(expect="> 0"), scope="ds=b") == [in_b]
    with pytest.raises(dq.SourceError, match="deleted rows"):
        dq.check(path / "data", [COUNT])


def test_an_iceberg_catalog_is_a_source(tmp_path, monkeypatch):
    uri = f"sqlite:///{tmp_path}/catalog.db"
    write_iceberg(ROWS, tmp_path / "t", uri=uri)
    from pyiceberg import catalog

    monkeypatch.setenv("PYICEBERG_CATALOG__SHOP__URI", uri)
    monkeypatch.setattr(catalog, "_ENV_CONFIG", catalog.Config())
    ws = dq.Workspace(tmp_path / "ws")
    ws.add_source("shop", "iceberg://shop")
    assert list(ws.tables("shop")) == ["sales.orders"]
    ws.save(dq.Monitor("m", source="shop", table="sales.orders", rules=[COUNT]))
    assert ws.run("m").results[0].value == 3


def test_a_table_cannot_lead_to_a_server(tmp_path):
    table = write_iceberg(ROWS, tmp_path / "t")
    metadata = json.loads(table.metadata.model_dump_json())
    metadata["snapshots"][0]["manifest-list"] = "unheard://bucket/list.avro"
    (forged := tmp_path / "v1.metadata.json").write_text(json.dumps(metadata))
    with pytest.raises(dq.SourceError, match="another store"):
        dq.check(forged, [COUNT])


@pytest.mark.parametrize("write", [write_delta, write_iceberg])
def test_a_period_of_text_reads_only_the_partitions_near_it(tmp_path, write):
    write(ROWS.with_columns(ds=pl.Series(["2026-03-01", "20260301", "2026-04-01"])), tmp_path / "t", by="ds")
    next(tmp_path.glob("t/**/ds=2026-04-01/*.parquet")).write_bytes(b"")
    assert values(tmp_path / "t", r.sum("id"), scope="ds during 2026-03-01") == [3]


def test_an_iceberg_folder_that_shows_a_failed_commit_is_refused(tmp_path, monkeypatch):
    table = write_iceberg(ROWS, path := tmp_path / "t")
    (path / "metadata" / "version-hint.text").write_text(table.metadata_location.rpartition("/")[2])
    write = table.catalog._write_metadata
    monkeypatch.setattr(table.catalog, "_write_metadata", lambda **file: (write(**file), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        table.append(ROWS.to_arrow())
    assert values(table.metadata_location, COUNT) == [3]
    with pytest.raises(dq.SourceError, match=r"Only its catalog knows.*00002-"):
        dq.check(path, [COUNT])
    # A table without a catalog commits by giving a file the next plain number.
    (path / "metadata" / "v3.metadata.json").write_text(table.metadata.model_dump_json())
    assert values(path, COUNT) == [3]


def test_icebergs_uuids_are_text(tmp_path):
    table, key = write_iceberg(ROWS, tmp_path / "t"), UUID(int=10)
    rows = pa.table({"key": pa.array([key.bytes, None], pa.uuid())})
    with table.update_schema() as schema:
        schema.union_by_name(rows.schema)
    table.append(rows)
    rules = [r.has_format("key", "uuid"), r.not_in_set("key", [str(key).upper()]), r.not_null("key")]
    assert values(table.metadata_location, *rules) == [0, 1, 4]
