"""HiveServer2. Apache Hive's own answers are made up from its documentation."""

from datetime import datetime
from decimal import Decimal
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from dqkit import rules as r
from dqkit.engine.scoped_table import ScopedTable
from dqkit.sources.sql.hive.database import HiveDatabase
from dqkit.sources.sql.source import named_table
from tests import sql_sources
from tests.support import values


@pytest.mark.xdist_group("spark")
def test_custom_sql_may_return_a_decimal(request):
    table = sql_sources.load("hive", pl.DataFrame({"amount": [Decimal("1.25"), Decimal("2.50")]}), request)
    assert values(table, r.sql("select sum(amount) from ${tableName}")) == [3.75]


class ApacheHive:
    """A cursor that keeps what it is sent."""

    description = (("a", "STRING"), ("b", "STRING"), ("c", "STRING"))

    def __init__(self):
        self.sent = []
        self.is_executing = self.execution_failed = self.close = lambda: False

    def execute_async(self, sql):
        if "TIMESTAMP_NTZ" in sql:
            raise ValueError("ParseException")
        self.sent.append(sql)

    def fetchall(self):
        notes = [("", None, None), ("# Partition Information", None, None), ("ds", "string", "")]
        columns = [("at", "timestamp with local time zone", "Paid"), ("ds", "string", "")]
        return columns + notes if self.sent[-1].startswith("DESCRIBE") else []


def test_apache_hive_counts_rows_itself_and_casts_instants_in_utc():
    cursor = ApacheHive()
    database = HiveDatabase(SimpleNamespace(cursor=lambda **_: cursor), 5)
    source = named_table(database, "orders")
    assert [(each.name, each.type, each.zoned) for each in source.schema] == [
        ("at", "timestamp", True),
        ("ds", "text", False),
    ]
    database.close()
    cursor.sent.clear()
    ScopedTable(source, datetime.now(ZoneInfo("UTC"))).read([r.freshness("at")])
    assert cursor.sent[:2] == ["SET hive.compute.query.using.stats=false", "SET hive.local.time.zone=UTC"]
    assert "CAST(s.`at` AS TIMESTAMP)" in cursor.sent[2]
