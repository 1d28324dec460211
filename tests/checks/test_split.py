"""The bad half of a split, for quarantine."""

import polars as pl

import dqkit as dq
from dqkit import rules as r


def test_the_bad_half_can_say_which_rules_each_row_breaks(load):
    data = load(pl.DataFrame({"id": [1, 2, 2, 3, 4], "amount": [5, -1, -1, 7, 900]}))
    large = r.sql_rows("select * from ${tableName} where amount > 100", name="large")
    report = dq.check(data, [r.unique("id", name="key"), r.between("amount", 0, name="sign"), large])
    good, bad = map(pl.DataFrame, report.split(broken_rules=True))
    assert good.columns == ["id", "amount"]
    assert sorted(good["id"]) == [1, 3]
    assert sorted(bad.select("id", "broken_rules").rows()) == [
        (2, ["key", "sign"]),
        (2, ["sign"]),
        (4, ["large"]),
    ]
    assert list(report.split()[1].columns) == ["id", "amount"]


def test_an_empty_bad_half_still_has_the_column(load):
    good, bad = dq.check(load(pl.DataFrame({"id": [1, 2]})), r.unique("id")).split(broken_rules=True)
    assert (len(good), len(bad), list(bad.columns)) == (2, 0, ["id", "broken_rules"])
