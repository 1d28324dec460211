"""One rule given to several columns."""

import pandas as pd
import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.rules.files import parse_rules


@pytest.mark.parametrize("columns", [["a", "b"], ("a", "b", "a"), pd.Index(["a", "b"]), iter("ab")])
def test_several_columns_give_a_rule_for_each(columns):
    made = r.between(columns, 0, 1, severity="weak")
    assert made == [r.between("a", 0, 1, severity="weak"), r.between("b", 0, 1, severity="weak")]


def test_an_argument_that_can_be_read_once_reaches_every_rule():
    assert r.in_set(["a", "b"], iter([1, 2])) == [r.in_set("a", [1, 2]), r.in_set("b", [1, 2])]


def test_a_name_gains_the_column():
    assert [rule.label for rule in r.not_null(["a", "b"], name="keys")] == ["keys: a", "keys: b"]


def test_the_list_may_stand_among_other_rules():
    rules = [r.not_null(["a", "b"]), r.row_count()]
    report = dq.check(pl.DataFrame({"a": [1, None, 3], "b": [None, None, 3]}), rules)
    assert [result.value for result in report] == [1, 2, 3]
    assert len(dq.Monitor("m", rules=rules).rules) == 3


def test_yaml_takes_a_list_too():
    assert parse_rules("- {kind: not_null, col: [a, b]}") == [r.not_null("a"), r.not_null("b")]
    assert dq.Monitor.from_data({"name": "m", "rules": [{"kind": "not_null", "col": ["a", "b"]}]}).rules == (
        r.not_null("a"),
        r.not_null("b"),
    )


@pytest.mark.parametrize("columns", [[], ["a", 5.5], pl.DataFrame({"a": [1]}), range(10**9)])
def test_what_is_not_some_names_is_refused(columns):
    with pytest.raises(dq.DefinitionError, match="col: "):
        r.not_null(columns)
