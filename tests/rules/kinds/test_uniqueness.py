from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import values


def test_uniqueness(load):
    rules = [r.unique("id"), r.unique("city"), r.unique("id", "city"), r.unique("city", "day"), r.unique()]
    rates = [
        r.duplicate_rate("city"),
        r.distinct_count("city"),
        r.distinct_rate("city"),
        r.group_count("city"),
    ]
    assert values(load(SHOP), *rules, *rates) == [1, 2, 0, 1, 0, 2 / 6, 3, 0.5, 4]
