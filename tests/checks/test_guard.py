"""`@dq.guard`."""

import asyncio
import inspect
import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dqkit as dq
from dqkit import rules as r

GOOD, BAD = pl.DataFrame({"id": [1, 2]}), pl.DataFrame({"id": [1, 1]})
UNIQUE = [r.unique("id")]


@dq.guard(orders=UNIQUE, returns=[r.row_count(expect="> 0")])
def first(orders, rows=1):
    """The first rows."""
    return orders.head(rows)


def test_good_data_passes_through_a_function_that_is_otherwise_the_same():
    assert first(GOOD).equals(GOOD.head(1))
    assert first(orders=pd.DataFrame({"id": [1, 2]}), rows=2)["id"].tolist() == [1, 2]
    assert (first.__name__, first.__doc__) == ("first", "The first rows.")
    assert str(inspect.signature(first)) == "(orders, rows=1)"
    assert pickle.loads(pickle.dumps(first)) is first


def test_a_bad_argument_blocks_before_the_call():
    calls = []
    with pytest.raises(dq.Blocked, match="orders, given to <lambda>, is blocked by 1 of 1 rule") as raised:
        dq.guard(orders=UNIQUE)(lambda orders: calls.append(orders))(BAD)
    assert calls == []
    assert raised.value.report.bad_rows()["id"].to_list() == [1, 1]


def test_a_bad_result_blocks():
    with pytest.raises(dq.Blocked, match="The result of first is blocked"):
        first(GOOD, 0)


def test_a_failure_that_does_not_block_warns_at_the_call():
    lenient = dq.guard(orders=r.unique("id", severity="weak"))(lambda orders: "ran")
    with pytest.warns(dq.DataWarning, match="fails 'id is unique': 1 of 2 rows") as caught:
        assert lenient(BAD) == "ran"
    assert caught[0].filename == __file__
    strict = dq.Policy(block_on=["weak:critical"])
    with pytest.raises(dq.Blocked):
        dq.guard(orders=r.unique("id", severity="weak"), policy=strict)(lambda orders: "ran")(BAD)


def test_several_results_go_by_position_or_key():
    assert dq.guard(returns={0: UNIQUE})(lambda: (GOOD, BAD))()[1] is BAD
    with pytest.raises(dq.Blocked, match="at 'test', is blocked"):
        dq.guard(returns={"train": UNIQUE, "test": UNIQUE})(lambda: {"train": GOOD, "test": BAD})()
    with pytest.raises(dq.DefinitionError, match="no table at 2"):
        dq.guard(returns={2: UNIQUE})(lambda: (GOOD, BAD))()


def test_methods_optional_tables_and_many_tables():
    class Model:
        @dq.guard(extra=UNIQUE, parts=UNIQUE)
        def fit(self, *parts, extra=None):
            return len(parts)

    assert Model().fit(GOOD, GOOD) == 2
    for call in (lambda: Model().fit(GOOD, BAD), lambda: Model().fit(extra=BAD)):
        with pytest.raises(dq.Blocked):
            call()


def test_coroutines_and_generators():
    @dq.guard(returns=UNIQUE)
    async def fetch(frame):
        return frame

    @dq.guard(returns=UNIQUE)
    def batches():
        yield from (GOOD, BAD)

    assert asyncio.run(fetch(GOOD)) is GOOD
    with pytest.raises(dq.Blocked):
        asyncio.run(fetch(BAD))
    each = batches()
    assert next(each) is GOOD
    with pytest.raises(dq.Blocked):
        next(each)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: dq.guard(), "Say what to check"),
        (lambda: dq.guard(orders=[]), "no rules"),
        (lambda: dq.guard(order=UNIQUE)(lambda orders: 0), "no argument 'order'. Did you mean 'orders'"),
        (lambda: dq.guard(returns=UNIQUE)(lambda: None)(), "The result of <lambda> cannot be checked"),
        (lambda: first(pa.table({"id": [1]}).to_reader()), "can be read only once"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(dq.DefinitionError, match=message):
        mistake()
