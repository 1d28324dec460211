"""Every rule kind, on every kind of source, against values worked out by hand."""

from datetime import UTC, date, datetime

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.support import column, only, values

SHOP = pl.DataFrame(
    {
        "id": [1, 2, 3, 4, 4, 6],
        "city": ["Oslo", "Oslo", "Rome", None, "Rome", "Bonn"],
        "amount": [10.0, 20.0, None, 40.0, -5.0, 35.0],
        "code": ["AB-1", "AB-22", "ab-3", "AB-٣", None, "xAB-1"],
        "day": [date(2026, 3, day) for day in (1, 1, 2, 5, 5, 5)],
        "at": [
            datetime(2026, 3, day, hour) for day, hour in ((1, 9), (1, 23), (2, 0), (5, 6), (5, 7), (5, 8))
        ],
    }
)


def test_completeness(load):
    data = load(id=[1, 2, 3, 4], s=["a", None, " \t", "　"])
    rules = [
        r.row_count(),
        r.not_null("id"),
        r.not_blank("s"),
        r.not_blank("id"),
        r.null_rate("s", where="id < 3"),
    ]
    assert values(data, *rules) == [4, 0, 3, 0, 0.5]


def test_uniqueness(load):
    rules = [r.unique("id"), r.unique("city"), r.unique("id", "city"), r.unique("city", "day"), r.unique()]
    rates = [
        r.duplicate_rate("city"),
        r.distinct_count("city"),
        r.distinct_rate("city"),
        r.group_count("city"),
    ]
    assert values(load(SHOP), *rules, *rates) == [1, 2, 0, 1, 0, 2 / 6, 3, 0.5, 4]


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


def test_conditions(load):
    rules = [r.satisfies("amount > id"), r.match_rate("city like 'R%'"), r.satisfies("id / 4 <> 0.5")]
    satisfied, rate, divided = dq.check(load(SHOP), rules).results
    assert (satisfied.value, satisfied.skipped, rate.value, divided.value) == (1, 1, 2 / 6, 1)


def test_statistics(load):
    kinds = [r.sum, r.mean, r.min, r.max, r.stddev, r.median]
    measured = values(
        load(SHOP), *(kind("amount") for kind in kinds), r.quantile("amount", 0.9), r.median("id")
    )
    assert measured == pytest.approx([100, 20, -5, 40, (1350 / 4) ** 0.5, 20, 38, 3.5])
    assert all(type(value) in (int, float) for value in measured)


def test_timeliness(load):
    rules = [r.freshness("at", expect="< 6h"), r.freshness("day"), r.date_gaps("day"), r.date_gaps("at")]
    assert values(load(SHOP), *rules, at="2026-03-05 12:30", timezone="UTC") == [
        4.5 * 3600,
        12.5 * 3600,
        2,
        2,
    ]


def test_instants_fall_on_the_days_of_the_given_zone(load, kind):
    if kind == "sqlite":
        pytest.skip("SQLite has no type for an instant")
    data = load(id=[1, 2], at=[datetime(2026, 3, 1, hour, tzinfo=UTC) for hour in (14, 16)])
    options = {"scope": "at=20260302", "at": "2026-03-02 02:00", "timezone": "Asia/Tokyo"}
    assert values(data, r.sum("id"), r.freshness("at"), **options) == [2, 3600]


def test_references(load):
    cities, ids = load(name=["Oslo", "rome", None], n=[1, 2, 3]), pl.DataFrame({"id": [1.0, 2.0, 3.5]})
    report = dq.check(load(SHOP), [r.references("city", cities, "name"), r.references("id", ids)])
    assert [(result.value, result.skipped) for result in report.results] == [(3, 1), (4, 0)]
    assert column(report.bad_rows(0), "id") == [3, 4, 6]


def test_reconcile(load):
    copy = SHOP.head(4)
    rules = [
        r.reconcile(r.row_count(), copy),
        r.reconcile(r.sum("amount"), copy, expect="< 50%"),
        r.reconcile(r.row_count(), copy, by="city"),
    ]
    rows, amounts, cities = dq.check(load(SHOP), rules).results
    assert (rows.value, rows.status) == (2, "critical")
    assert "6 here and 4 there" in rows.message
    assert (amounts.value, amounts.status) == (pytest.approx(30 / 70), "passed")
    assert cities.groups.filter(status="critical")["city"].to_list() == ["Bonn", "Rome"]


def test_schema(load):
    wanted = {"id": int, "city": "text", "amount": "number", "day": "date"}
    rules = [r.schema(wanted), r.schema({"city": "integer", "zip": "any"}), r.schema(wanted, exact=True)]
    same, different, exact = dq.check(load(SHOP), rules).results
    assert (same.status, different.value, exact.value) == ("passed", 2, 2)
    assert "city is text, not integer, zip is absent" in different.message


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


def test_bad_rows_and_split(load):
    report = dq.check(
        load(SHOP), [r.unique("day", name="once"), r.not_null("city", name="city"), r.mean("id")]
    )
    bad = report.bad_rows()
    assert sorted(zip(bad["id"], map(list, bad["broken_rules"]), strict=True)) == [
        (1, ["once"]),
        (2, ["once"]),
        (4, ["once"]),
        (4, ["once", "city"]),
        (6, ["once"]),
    ]
    good, bad = dq.check(load(SHOP), [r.unique("city"), r.between("id", 0, 5)]).split()
    assert (column(good, "city"), column(bad, "city")) == (["Oslo", "Rome", None], ["Bonn", "Oslo", "Rome"])


def test_a_peek_shows_duplicates_beside_their_twins(load):
    report = dq.check(load(id=[1, 2, 3, 1, 2, 3, 4]), [r.unique("id")])
    with report.live() as scoped:
        first, twin, second, other = scoped.some_problem_rows(report.results[0].rule, 4)["id"]
    assert first == twin != second == other
