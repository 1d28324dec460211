"""Frames with the types that people really have."""

import gc
import weakref
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.open import open_source
from tests.support import values


def objects(*cells):
    return pd.DataFrame({"a": pd.Series(cells, dtype=object)})


@pytest.mark.parametrize(
    ("frame", "rule", "value"),
    [
        (objects(3, "n/a", 4.5), r.between("a", 0, 10), 1),
        (objects(*[1] * 5000, 1.4), r.max("a"), 1.4),
        (objects("x", None, np.nan, pd.NA, pd.NaT), r.not_null("a"), 4),
        (objects(2**70, 1), r.not_null("a"), 0),
        (objects(True, 2), r.distinct_count("a"), 2),
        (objects(Decimal("0.1"), Decimal("0.2")), r.sum("a"), Decimal("0.3")),
        (objects(date(2026, 1, 1), datetime(2026, 1, 1, 12)), r.distinct_count("a"), 2),
        (objects([1], [1], None), r.unique("a"), 1),
        (objects(None, None), r.not_null("a"), 2),
        (objects(object(), None), r.not_null("a"), 1),
        (pd.DataFrame({"a": pd.Categorical([3, None, 5])}), r.sum("a"), 8),
        (pd.DataFrame({"a": pd.Categorical(["x", None, "y"])}), r.in_set("a", ["x"]), 1),
        (pd.DataFrame({"a": pd.cut([1, 2, 9], 2)}), r.distinct_count("a"), 2),
        (pd.DataFrame({"a": pd.array([True, None], dtype="boolean")}), r.mean("a"), 1),
        (pd.DataFrame({"a": pd.to_datetime(["2026-01-01", None]).as_unit("s")}), r.not_null("a"), 1),
        (pd.DataFrame({"a": pd.period_range("2026-01", periods=2, freq="M")}), r.unique("a"), 0),
        (pd.DataFrame({"a": np.array([0.1, np.nan], np.float16)}), r.not_null("a"), 1),
        (pd.DataFrame({"a": np.array([2**64 - 1, 1], np.uint64)}), r.between("a", -1, 5), 1),
        (pd.DataFrame({0: [1, 2]}), r.sum("0"), 3),
        (pd.DataFrame({"b": [1, 2]}, index=pd.Index([7, 7], name="a")), r.unique("a"), 1),
        (pl.DataFrame({"a": [timedelta(1), None]}), r.not_null("a"), 1),
        (pl.DataFrame({"a": [{"x": 1}, {"x": -1}]}), r.satisfies("a.x > 0"), 1),
        (pl.DataFrame({"a": pl.Series(["x", "y"], dtype=pl.Enum(["x", "y"]))}), r.in_set("a", ["x", "z"]), 1),
        (pl.DataFrame({"a": [1.0, float("inf")]}), r.between("a", 0, 10), 1),
        (pl.LazyFrame({"a": [1, 2, 3]}).filter(pl.col("a") > 1), r.sum("a"), 5),
        (pa.table({"a": pa.array(["x", "x"]).dictionary_encode()}), r.unique("a"), 1),
        (pa.table({"a": [1, 2]}).to_reader(), r.sum("a"), 3),
    ],
)
def test_column_types(frame, rule, value):
    assert values(frame, rule) == [value]


def test_a_repeated_name_is_an_error_only_for_its_own_rules():
    report = dq.check(pd.DataFrame([[1, 2, None]], columns=["a", "a", "b"]), [r.sum("a"), r.not_null("b")])
    assert [result.status for result in report.results] == ["error", "critical"]
    assert len(report.bad_rows()) == 1


def test_a_wrong_type_says_what_the_rule_takes():
    (message,) = values(pl.DataFrame({"a": [1.5]}), r.matches("a", "x"))
    assert message == "'a' holds float values, but matches takes integer, text or date columns."


@pytest.mark.parametrize(("data", "words"), [([1, 2], "A list is not a table"), ("shop.duckdb", "dq.table")])
def test_what_is_not_a_table_is_refused(data, words):
    with pytest.raises(dq.DefinitionError, match=words):
        dq.check(data, [r.row_count()])


@pytest.mark.parametrize("step", [700, 5_000])
def test_a_pandas_frame_in_many_pieces_keeps_its_rows_together(step):
    numbers = range(21_000)
    whole = pd.DataFrame({"n": numbers, "text": pd.array(list(map(str, numbers)), "string[pyarrow]")})
    frame = pd.concat([whole[at : at + step] for at in range(0, len(whole), step)])
    frame["other"] = pd.concat([whole["text"][:9_001], whole["text"][9_001:]])
    rules = [r.satisfies("n::varchar = text and text = other"), r.satisfies("n < 20000 or text = '20500'")]
    assert [result.value for result in dq.check(frame, rules).results] == [0, 999]


@pytest.mark.parametrize("kind", ["polars", "pandas", "arrow", "csv", "parquet"])
def test_a_table_is_freed_as_soon_as_its_report_is(kind, tmp_path):
    """Python does not see polars' memory, so a loop over large tables would pile them up."""
    frame = pl.DataFrame({"n": [1, 2], "t": ["a", "b"]})
    frame.write_csv(tmp_path / "t.csv")
    frame.write_parquet(tmp_path / "t.parquet")
    held = {"polars": frame, "pandas": frame.to_pandas(), "arrow": frame.to_arrow()}
    source = open_source(held.get(kind, tmp_path / f"t.{kind}"))
    alive = weakref.ref(source)
    gc.disable()
    try:
        assert dq.check(source, [r.unique("n"), r.satisfies("n > 0"), r.matches("t", "[ab]")]).ok
        del source
        assert alive() is None
    finally:
        gc.enable()
