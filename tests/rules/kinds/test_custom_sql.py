import dqkit as dq
from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import column


def test_custom_sql_ignores_the_scope(load):
    rules = [
        r.sql("select count(*) from ${tableName} where id < $[dd]"),
        r.sql_rows("select * from ${tableName} where amount < 0", expect="< 20%"),
        r.sql("select id, id from ${tableName}"),
    ]
    report = dq.check(load(SHOP), rules, scope="city=Oslo", at="2026-03-05")
    assert [(result.value, result.status) for result in report.results] == [
        (5, "measured"),
        (1, "passed"),
        (None, "error"),
    ]
    assert column(report.bad_rows(), "id") == [4]
