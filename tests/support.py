"""What tests of every package share."""

import os

import polars as pl
import pytest

import dqkit as dq


def require(present, why):
    """Skip a test whose server, browser or optional stack is missing. CI lets none skip."""
    if os.environ.get("DQKIT_TEST_LEAN") == "1":
        pytest.skip("A lean run uses no server, browser or optional stack.")
    if not present:
        (pytest.fail if os.environ.get("DQKIT_REQUIRE_ALL") == "1" else pytest.skip)(why)


def values(data, *rules, **options):
    """Each rule's value or, in its place, the message of its error."""
    report = dq.check(data, rules, **options)
    return [result.message if result.value is None else result.value for result in report.results]


def only(data, rule, **options):
    return dq.check(data, [rule], **options).results[0]


def column(rows, name):
    """A column of returned rows, pandas or polars, in order of value with the missing last."""
    cells = pl.Series(rows[name]).to_list()
    return sorted(cells, key=lambda cell: (cell is None, cell))
