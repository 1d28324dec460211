"""Spark and HiveServer2: jobs, catalogue tables, cancelling, and leaving the session as it was."""

import signal
import threading
from datetime import UTC, datetime

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.sql import catalogue, open_table
from dqkit.sources.sql.spark import database as spark_source
from tests.servers import free_port, wait_until
from tests.support import only, values

pytestmark = pytest.mark.xdist_group("spark")
ENDLESS = "select sum(hash(id) % 2) from range(0, 1000000000000, 1, 1)"


@pytest.fixture(scope="module")
def orders(spark):
    spark.sql(
        "CREATE TABLE orders (id int, at timestamp COMMENT 'When it came', ds string) "
        "USING parquet PARTITIONED BY (ds)"
    )
    spark.sql(
        "INSERT INTO orders SELECT id, timestamp '2026-03-01 12:00:00Z', 20260301 + id % 2 "
        "FROM range(0, 5, 1, 1)"
    )
    return "orders"


@pytest.fixture(params=["spark", "spark_connect_url", "hive_url"])
def connection(request):
    return request.getfixturevalue(request.param)


def running_jobs(spark):
    return spark.sparkContext.statusTracker().getActiveJobsIds()


def test_jobs_do_not_grow_with_rules(spark, orders):
    def jobs(copies):
        kinds = [lambda i: r.between("id", i, None), lambda i: r.matches("ds", f".{{{i}}}")]
        kinds += [
            lambda i, kind=kind: kind("id", where=f"id <> {i}")
            for kind in (r.mean, r.median, r.distinct_count)
        ]
        spark.sparkContext.setJobGroup(f"copies-{copies}", "")
        report = dq.check(spark.table(orders), [kind(i) for i in range(copies) for kind in kinds])
        assert "error" not in {result.status for result in report.results}
        return len(spark.sparkContext.statusTracker().getJobIdsForGroup(f"copies-{copies}"))

    assert jobs(1) == jobs(8) == 1


def test_a_catalogue_table(connection, orders, spark):
    browsed = catalogue(connection)
    assert orders in [table.name for table in browsed.tables()]
    at = browsed.columns(orders).find("at")
    assert (at.zoned, at.comment) == (True, "When it came")
    flagged = "select cast(hour(max(at)) as int) from ${tableName}"
    rules = [
        r.table_size(),
        r.between("id", 0, 3),
        r.sql(flagged, flags="SET TIME ZONE 'Asia/Tokyo'"),
        r.sql(flagged),
    ]
    report = dq.check(
        dq.table(connection, orders), [*rules, r.sql("delete from ${tableName}")], scope="ds=20260301"
    )
    (file,) = spark.table(orders).where("ds = '20260301'").select("_metadata.file_size").distinct().collect()
    assert [result.value for result in report.results] == [file[0], 1, 21, 7, None]
    assert report.bad_rows().select("id", "at").rows() == [(4, datetime(2026, 3, 1, 12, tzinfo=UTC))]


def test_failures_name_their_cause(connection, orders):
    assert "Did you mean 'orders'" in only(dq.table(connection, "ordres"), r.row_count()).message
    message = only(dq.table(connection, orders), r.sql("select nothing from ${tableName}")).message
    assert "`nothing` cannot be resolved" in message
    assert len(message) < 400


def test_the_time_limit_and_an_interrupt_cancel_the_job(connection, orders, spark):
    source = open_table(dq.table(connection, orders))
    source.database.timeout = 1.5
    assert "time limit" in only(source, r.sql(ENDLESS)).message
    wait_until(lambda: not running_jobs(spark), seconds=20)

    def interrupt():
        wait_until(lambda: running_jobs(spark))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        dq.check(dq.table(connection, orders), [r.sql(ENDLESS)])
    wait_until(lambda: not running_jobs(spark), seconds=20)


@pytest.mark.parametrize("scheme", ["sc", "hive"])
def test_an_unreachable_server(spark_connect_url, hive_url, scheme):
    assert (
        "Cannot connect" in only(dq.table(f"{scheme}://127.0.0.1:{free_port()}", "t"), r.row_count()).message
    )


def test_a_cached_frame_stays_cached_and_no_view_is_left(spark):
    frame = spark.range(3).cache()
    views = spark.sql("SHOW VIEWS").collect()
    assert values(frame, r.sum("id")) == [3]
    assert (frame.storageLevel.useMemory, spark.sql("SHOW VIEWS").collect()) == (True, views)


@pytest.mark.parametrize("session", ["spark", "spark_connect"])
def test_a_long_result_streams_with_the_same_types(request, session, monkeypatch):
    columns = (
        "timestamp '2026-03-01 12:00:00Z' z, timestamp_ntz '2026-03-08 02:30:00' t, 1.50 m, map('a', id) o"
    )
    frame = request.getfixturevalue(session).sql(
        f"SELECT id, {columns}, 'a' collate utf8_lcase s FROM range(0, 3, 1, 1)"
    )
    report = dq.check(frame, [r.in_set("s", ["A"]), r.unique()])
    whole = report.bad_rows(0)
    monkeypatch.setattr(spark_source, "_ROWS_AT_ONCE", 1)
    assert (whole.height, report.results[1].value) == (3, 0)
    assert report.bad_rows(0).equals(whole)


def test_scopes_prune_partitions(spark, orders):
    spark.sql("CREATE TABLE torn (id int, ds string) USING parquet PARTITIONED BY (ds)")
    spark.sql("INSERT INTO torn VALUES (1, '20260301'), (2, '20260401')")
    (other,) = (path for path in spark.table("torn").inputFiles() if "20260401" in path)
    with open(other.removeprefix("file://"), "wb") as file:
        file.write(b"reading this fails")
    table = dq.table(spark, "torn")
    assert [values(table, r.sum("id"), scope=scope) for scope in ("ds=20260301", "ds like '202603%'")] == [
        [1],
        [1],
    ]
    assert only(table, r.sum("id")).status == "error"
