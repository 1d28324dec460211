"""The dialects that have no server here, as far as they can be tried without one, and the support table."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import sqlglot

from dqkit import rules as r
from dqkit.engine.scoped_table import ScopedTable
from dqkit.sources.sql import SqlSource, open_table
from dqkit.sources.sql.engines import ENGINES
from dqkit.sources.sql.forms import OPTIONAL
from dqkit.sources.sql.hive.dialect import Hive
from dqkit.sources.sql.maxcompute.database import MaxComputeDatabase
from dqkit.sources.sql.starrocks.database import StarRocksDatabase
from tests import sql_sources
from tests.rules.shop import SHOP
from tests.support import values

NATIVES = {
    "id": "bigint",
    "city": "string",
    "amount": "double",
    "code": "string",
    "day": "date",
    "at": "datetime",
}
RULES = [
    r.not_blank("city"), r.unique("id", "city"), r.distinct_count("city", by="day"), r.between("code", 0, 1),
    r.matches("code", r"(?i)ab-\d+"), r.sum("id"), r.median("amount"), r.stddev("amount"), r.date_gaps("day"),
    r.satisfies("amount / id > 5 or city like 'R%' or id // 2 = 3"),
    r.satisfies("id > lag(id) over (order by at)"),
]  # fmt: skip


@pytest.mark.parametrize("dialect", [engine.database.dialect for engine in ENGINES])
def test_the_docs_say_what_each_dialect_refuses_and_each_can_sample(dialect):
    lacked = [
        what for form, what in OPTIONAL.items() if not (form in dialect.forms or dialect.runs_conditions)
    ]
    lines = (Path(__file__).parents[3] / "docs" / "sql.md").read_text(encoding="utf-8").splitlines()
    row = [line for line in lines if line.startswith(f"| {dialect.title} |")][-1]
    assert row.endswith(f"| {'; '.join(lacked) or '–'} |")
    assert "0.005" in dialect.sample.format(share=0.005, percent=0.005)


@pytest.mark.parametrize(
    ("database", "grammar"),
    [(StarRocksDatabase, "starrocks"), (MaxComputeDatabase, "hive")],
)
def test_every_node_is_written_in_the_dialects_syntax(database, grammar):
    database, sent = database("unconnected", 1), []
    database.rows = lambda sql: sent.append(sql) or []
    columns = [database.column(name, place, native) for place, (name, native) in enumerate(NATIVES.items())]
    source = SqlSource(database, "shop", "shop", columns)
    at = datetime(2026, 3, 2, tzinfo=ZoneInfo("Asia/Shanghai"))
    measurements = ScopedTable(source, at, "at=20260301").read(
        [*RULES, r.freshness("code"), r.date_gaps("at")]
    )
    assert {str(each.values[0]) for each in measurements} == {"There are no rows in at=20260301."}
    assert {sqlglot.parse_one(sql, read=grammar).key for sql in sent} == {"select"}


@pytest.mark.xdist_group("spark")
def test_hives_dialect_gives_the_same_values_on_sparks_hiveserver2(request):
    source = open_table(sql_sources.load("hive", SHOP, request))
    source.database.dialect = Hive
    assert values(source, *RULES) == pytest.approx(values(SHOP, *RULES))


def test_starrocks_gets_a_plain_literal_for_a_quantile():
    database, sent = StarRocksDatabase("unconnected", 1), []
    database.rows = lambda sql: sent.append(sql) or []
    source = SqlSource(database, "shop", "shop", [database.column("amount", 0, "double")])
    ScopedTable(source, datetime.now(ZoneInfo("UTC"))).read([r.median("amount")])
    assert "AS DOUBLE), 0.5)" in sent[-1]
