import dqkit as dq
from dqkit import rules as r
from tests.rules.shop import SHOP
from tests.support import column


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
