import dqkit as dq
from dqkit import rules as r
from tests.rules.shop import SHOP


def test_schema(load):
    wanted = {"id": int, "city": "text", "amount": "number", "day": "date"}
    rules = [r.schema(wanted), r.schema({"city": "integer", "zip": "any"}), r.schema(wanted, exact=True)]
    same, different, exact = dq.check(load(SHOP), rules).results
    assert (same.status, different.value, exact.value) == ("passed", 2, 2)
    assert "city is text instead of integer, zip is absent" in different.message
