import pytest

import dqkit as dq
from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import only


def test_where_and_by(load):
    rules = [
        r.between("amount", 15, None, by="city", where="id < 6", expect="< 60%"),
        r.unique("city", by="day"),
        r.mean("amount", by=["city", "day"], expect="> 0"),
    ]
    shares, keys, means = dq.check(load(SHOP), rules).results
    assert shares.groups.rows() == [
        ("Oslo", 1, 2, "passed"),
        ("Rome", 1, 2, "passed"),
        (None, 0, 1, "passed"),
    ]
    assert (shares.value, shares.rows, keys.value) == (2, 5, 1)
    assert means.groups["status"].to_list() == ["critical", "error", "passed", "passed", "passed"]


@pytest.mark.parametrize(
    ("scope", "ids"),
    [
        ("day=$[yyyymmdd-1]", 3),
        ("at=20260301", 3),
        ("city=Rome/id=4", 4),
        ("id > 3 and city is not null", 10),
    ],
)
def test_scopes(load, scope, ids):
    assert only(load(SHOP), r.sum("id"), scope=scope, at="2026-03-02 06:00").value == ids
