from datetime import date

from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import values


def test_sets(load):
    rules = [
        r.in_set("city", ["Oslo"]),
        r.in_set("city", ["Oslo", "Rome", "a", "b", "c", "d"]),
        r.not_in_set("id", [4, 6, 7.5]),
        r.in_set("amount", [10, 20, 1, 2, 3, 4]),
        r.in_set("day", [date(2026, 3, 1), "2026-03-02"]),
        r.unexpected_values("city", ["Oslo"]),
    ]
    assert values(load(SHOP), *rules) == [3, 1, 3, 3, 3, 2]
