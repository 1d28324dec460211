import dqkit as dq
from dqkit import rules as r
from tests.rules.shop import SHOP


def test_conditions(load):
    rules = [r.satisfies("amount > id"), r.match_rate("city like 'R%'"), r.satisfies("id / 4 <> 0.5")]
    satisfied, rate, divided = dq.check(load(SHOP), rules).results
    assert (satisfied.value, satisfied.skipped, rate.value, divided.value) == (1, 1, 2 / 6, 1)
