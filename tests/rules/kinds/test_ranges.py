from datetime import date

from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import values


def test_ranges(load):
    rules = [
        r.between("amount", 0, 35),
        r.between("id", 1.5, 4.5),
        r.between("day", "2026-03-02", date(2026, 3, 4)),
        r.between("at", None, "2026-03-01"),
        r.between("at", "2026-03-01 23:00", "2026-03-05 06:00"),
        r.length("code", 4, 4),
        r.length("id", 1, 1),
    ]
    assert values(load(SHOP), *rules) == [2, 2, 5, 4, 3, 2, 0]


def test_text_is_read_as_numbers_and_dates(load):
    data = load(
        n=["1", " 2.5", "1e1", "12 oz", "inf"],
        d=["2026-01-31", "20260201", "2026-02-01T10:00:00", "2026-02-30", "soon"],
    )
    rules = [
        r.between("n", 0, 5),
        r.sum("n", where="n not in ('12 oz', 'inf')"),
        r.in_set("n", [1, 10]),
        r.between("d", "2026-02-01", "2026-02-01"),
    ]
    assert values(data, *rules) == [3, 13.5, 3, 3]


def test_times_in_text_keep_their_offsets(load):
    texts = ["2026-03-01T23:30Z", "2026-03-02 08:30:00.5+09:00", "2026-03-02T08:30", "2026-03-02 08:30:01.25"]
    data = load(t=[*texts, "2026-03-02 08:30:00", "2026-03-02T08:30:00Z", "soon"])
    assert values(data, r.between("t", "2026-03-02 08:30", "2026-03-02 08:31"), timezone="Asia/Tokyo") == [2]
