import dqkit as dq
from dqkit import rules as r
from tests.support import column


def test_a_fall_is_a_violation(load):
    data = load(t=[3, 1, 2, 4, 5, 6], n=[5, 10, None, 5, 20, 7], meter=["a", "a", "a", "a", "b", "a"])
    rules = [
        r.increasing("n", order_by="t"),
        r.increasing("n", order_by="t", by="meter"),
        r.increasing("n", order_by="t", by="meter", strictly=True),
        r.increasing("n", order_by="t", where="n < 10"),
    ]
    report = dq.check(data, rules)
    assert [result.value for result in report.results] == [2, 1, 2, 0]
    assert report.results[0].skipped == 1
    assert column(report.bad_rows(0), "t") == [3, 6]


def test_it_round_trips_through_yaml(tmp_path):
    dq.save_rules(rules := [r.increasing("n", order_by=["t", "u"], strictly=True)], tmp_path / "rules.yaml")
    assert dq.load_rules(tmp_path / "rules.yaml") == rules
