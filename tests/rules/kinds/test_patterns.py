from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import values


def test_patterns_match_the_whole_value_in_ascii(load):
    rules = [
        r.matches("code", r"[A-Z]{2}-\d+"),
        r.matches("code", r"(?i)ab-\w|none"),
        r.matches("id", "[1-3]"),
    ]
    assert values(load(SHOP), *rules) == [3, 3, 3]


def test_formats(load):
    data = load(e=["a.b@example.com", "a@b", "a@example.com\n"], d=["2024-02-29", "2026-02-30", "soon"])
    assert values(data, r.has_format("e", "email"), r.has_format("d", "date")) == [2, 2]
