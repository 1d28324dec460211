"""Against a real MinIO."""

import logging
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from io import BytesIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.lakes import stores
from dqkit.sources.open import open_source
from tests.lakes import KEY, SECRET, minio_server, write_delta, write_iceberg
from tests.support import values

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("minio")]
COUNT, TOTAL = r.row_count(expect="> 0"), r.sum("id", expect="> 0")
ROWS = pl.DataFrame({"id": [1, 2, 3]})
DAYS = [date(2026, 1, 1) + timedelta(n) for n in range(365)]
AT = datetime(2026, 7, 2, 6, tzinfo=UTC)


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with minio_server(tmp_path_factory.mktemp("minio")) as relay:
        yield relay


def bucket():
    from obstore.store import S3Store

    return S3Store("lake", client_options={"allow_http": True})


def put(path, frame, write=pl.DataFrame.write_parquet):
    write(frame, content := BytesIO())
    bucket().put(path, content.getvalue())


def everything_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("layout", ["parquet", "delta", "iceberg"])
def test_a_monitor_fetches_little_more_than_yesterday(minio, tmp_path, layout):
    noise, each = np.random.default_rng(0), 10_000
    day = pl.DataFrame({"id": range(each), **{name: noise.random(each) for name in "abc"}})
    url = f"s3://lake/year/{layout}"
    if layout == "parquet":
        for ds in DAYS:
            put(f"year/parquet/ds={ds}/0.parquet", day)
    else:
        rows = pl.concat(day.with_columns(ds=ds) for ds in DAYS)
        login = {"s3.endpoint": minio.url, "s3.access-key-id": KEY, "s3.secret-access-key": SECRET}
        if layout == "delta":
            write_delta(rows, url, by="ds")
        else:
            write_iceberg(rows, url, by="ds", **login, **{"s3.region": "us-east-1"})
    stored = sum(each["size"] for each in bucket().list(f"year/{layout}").collect())
    ws = dq.Workspace(tmp_path)
    rules = [COUNT, TOTAL, r.unique("id"), r.not_null("a"), r.between("a", 0, 1)]
    for name, picked in {"scope": "ds=$[yyyy-mm-dd-1]", "over": "ds"}.items():
        ws.save(dq.Monitor(name, table=url, rules=rules, timezone="UTC", **{name: picked}))
        minio.sizes.clear()
        run = ws.run(name, at=AT)
        assert [each.value for each in run.results] == [10_000, 49_995_000, 0, 0, 0]
        assert sum(minio.sizes) < 0.02 * stored


def test_folders_globs_and_text_are_read_as_on_a_disk(minio):
    put("t/city=New%20York/0.parquet", ROWS.cast(pl.Int32))
    put("t/city=São Paulo/0.parquet", ROWS.with_columns(id=pl.col("id") * 10, late=1))
    bucket().put("t/_SUCCESS", b"")
    put("c/n=1/a.csv", ROWS, pl.DataFrame.write_csv)
    put("cut/0.parquet", ROWS)
    bucket().put("cut/1.parquet", b"")
    with pytest.raises(dq.SourceError, match="not a whole Parquet file"):
        dq.check("s3://lake/cut", [COUNT])
    assert values("s3://lake/t/", TOTAL, r.not_null("late")) == [66, 3]
    assert values("s3://lake/t", TOTAL, scope="city = 'New York'") == [6]
    assert (
        values("s3://lake/t/*Paulo/*.parquet", TOTAL) == values("s3://lake/t/city=São Paulo", TOTAL) == [60]
    )
    assert values("s3://lake/c", r.sum("n", expect="> 0")) == [3]
    assert values("s3://lake/c/n=1/a.csv", TOTAL) == [6]
    with pytest.raises(dq.SourceError, match="There is no file or folder s3://lake/nothing"):
        dq.check("s3://lake/nothing", [COUNT])


@pytest.mark.parametrize(
    "middle",
    [
        pa.table({"id": [4], "late": [1]}),
        pa.table({"id": [4.5]}),
        pa.table({"ID": [4]}),
        pa.table({"id": ["four"]}),
        pa.table({"id": [4], "late": pa.array([Decimal(1)], pa.decimal256(9))}),
    ],
)
def test_every_file_of_a_parquet_folder_gives_its_columns(minio, tmp_path, middle):
    sizes = pa.array(["S", "L", "L"]).dictionary_encode().cast(pa.dictionary(pa.int8(), pa.string(), True))
    usual = pa.table({"id": [1, 2, 3], "size": sizes, "user": pa.array(['{"age": 7}'] * 3, pa.json_())})
    for name, table in zip("abc", (usual, middle, usual), strict=True):
        pq.write_table(table, tmp_path / f"{name}.parquet")
        bucket().put(f"{tmp_path.name}/{name}.parquet", tmp_path / f"{name}.parquet")

    def verdicts(folder):
        rules = [TOTAL, r.not_null("late"), r.column_count(), r.sum("user.age"), r.satisfies("size < 'L'")]
        try:
            return values(folder, *rules)
        except dq.SourceError as error:
            return "no type holds them all" in str(error)

    assert (found := verdicts(f"s3://lake/{tmp_path.name}")) == verdicts(tmp_path)
    assert found is True or found[3:] == [42, 4]


def test_a_file_that_was_replaced_is_read_again(minio):
    put("new.parquet", ROWS)
    source = open_source("s3://lake/new.parquet")
    put("new.parquet", pl.DataFrame({"id": range(100)}))
    assert values(source, TOTAL) == [4950]


@pytest.mark.parametrize(
    ("fault", "cause"), [("key", "access was refused"), ("bucket", "no such bucket"), ("hang", "in time")]
)
def test_a_fault_is_a_clear_error_without_secrets(minio, tmp_path, monkeypatch, fault, cause):
    put("one/0.parquet", ROWS)
    ws = dq.Workspace(tmp_path)
    ws.save(dq.Monitor("m", table="s3://gone/one" if fault == "bucket" else "s3://lake/one", rules=[TOTAL]))
    if fault == "key":
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET + "x")
    if fault == "hang":
        monkeypatch.setattr(stores, "PATIENCE", 2)
        monkeypatch.setattr(minio, "silent", True)
    [result] = ws.run("m").results
    assert result.status == "error" and cause in result.message
    assert b"made-up" not in everything_in(tmp_path) + result.message.encode()


def test_a_store_that_hangs_during_the_scan(minio, monkeypatch):
    put("one/0.parquet", ROWS)
    monkeypatch.setattr(stores, "PATIENCE", 2)
    source = open_source("s3://lake/one")
    monkeypatch.setattr(minio, "silent", True)
    assert "in time" in values(source, TOTAL)[0]


def test_credentials_come_from_a_profile(minio, tmp_path, monkeypatch):
    put("one/0.parquet", ROWS)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(dq.SourceError, match="no AWS credentials"):
        dq.check("s3://lake/one", [TOTAL])
    (tmp_path / "keys").write_text(f"[default]\naws_access_key_id={KEY}\naws_secret_access_key={SECRET}\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    assert values("s3://lake/one", TOTAL) == [6]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_signed_url_is_read_and_its_signature_kept_nowhere(minio, tmp_path, monkeypatch, caplog, suffix):
    import obstore

    caplog.set_level(logging.INFO)
    put(f"web.{suffix}", ROWS, getattr(pl.DataFrame, f"write_{suffix}"))
    url = obstore.sign(bucket(), "GET", f"web.{suffix}", timedelta(hours=1))
    bare, query = url.split("?")
    report = dq.check(url, [TOTAL, r.references("id", url, "id")])
    assert [each.value for each in report.results] == [6, 0]
    with pytest.raises(dq.DefinitionError, match="never saved"):
        dq.Monitor("m", table=url, rules=[TOTAL])
    ws = dq.Workspace(tmp_path)
    ws.save(dq.Monitor("m", table=bare + "?${SIGNED}", rules=[TOTAL]))
    monkeypatch.setenv("SIGNED", query)
    assert ws.run("m").results[0].value == 6
    monkeypatch.setenv("SIGNED", query + "0")
    assert "access was refused" in ws.run("m").results[0].message
    said = f"{report} {report.to_json()} {report.to_html()} {caplog.text}".encode() + everything_in(tmp_path)
    assert query.rpartition("=")[2].encode() not in said and KEY.encode() not in said


def test_a_bucket_is_a_source_and_gets_monitors(minio, tmp_path):
    from dqkit.cli import main

    put("shop/customers.parquet", ROWS.rename({"id": "customer"}))
    write_delta(ROWS, "s3://lake/shop/orders")
    with pytest.raises(SystemExit, match="0"):
        main(["init", "s3://lake/shop", "--workspace", str(tmp_path)])
    ws = dq.Workspace(tmp_path)
    assert list(ws.tables("shop")) == ["customers.parquet", "orders"]
    assert len(ws.names(dq.Monitor)) == 2
    rule = r.references("id", "customers.parquet", "customer")
    ws.save(dq.Monitor("m", source="shop", table="orders", rules=[rule]))
    assert ws.run("m").results[0].value == 0
    assert ws.auto_monitor("s3://lake/shop/orders", name="whole").monitor.rules


def test_a_rules_file_reaches_only_the_urls_that_its_reader_allows(minio, tmp_path):
    put("open/a.parquet", ROWS)
    dq.save_rules([r.references("id", "s3://lake/open/a.parquet", "id")], path := tmp_path / "rules.yaml")
    minio.sizes.clear()
    for sources in ([], ["s3://lake/op"]):
        assert "may not reach" in values(ROWS, *dq.load_rules(path, sources=sources))[0]
    assert not minio.sizes
    assert dq.check(ROWS, dq.load_rules(path, sources=["s3://lake/open"])).results[0].value == 0


def test_a_rules_file_cannot_leave_a_monitors_source(minio, tmp_path):
    from dqkit.monitoring.sources import vetted_rules

    ws = dq.Workspace(tmp_path)
    ws.add_source("open", "s3://lake/open")
    monitor = dq.Monitor("m", source="open", table="a.parquet")

    def vetted(table):
        dq.save_rules([r.references("id", table, "id")], path := tmp_path / "rules.yaml")
        return vetted_rules(ws, monitor, dq.load_rules(path))

    assert vetted("b.parquet") and vetted("s3://lake/open/b.parquet")
    for table in ("../b.parquet", "b${HOME}", "s3://lake/b.parquet", f"{minio.url}/b.csv", "iceberg://c/a.b"):
        with pytest.raises(dq.DefinitionError, match="may not reach"):
            vetted(table)
