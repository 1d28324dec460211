import json
import re
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from tests.support import only

OLD = pl.DataFrame(
    {
        "id": [1, 2, 3, 4, 5, None, 7, 7, 7],
        "price": [1.001, 2.0, None, 4.0, 5.0, 6.5, 7.0, 7.0, 8.0],
        "name": ["a", "b", "c", "d", "gone", "no key", "x", "x", "y"],
        "paid": [True, True, None, False, True, True, True, True, True],
        "day": [date(2026, 3, 1)] * 9,
    }
)
NEW = pl.DataFrame(
    {
        "id": [7, 7, None, 6, 4, 3, 2, 1],
        "price": [7.0, 9.0, 6.5, 6.0, None, None, 2.5, 1.002],
        "name": ["x", "y", "no key", "new", "d", "c", "B", "a"],
        "paid": [True, True, True, False, True, None, True, True],
        "day": [date(2026, 3, 1)] * 8,
    }
)
COUNTS = {"added": 2, "removed": 3, "changed": 2, "same": 4}


def rows(frame):
    return sorted((frame if isinstance(frame, pl.DataFrame) else pl.from_pandas(frame)).rows(), key=repr)


def test_two_tables_of_any_source(load):
    found = dq.compare(load(OLD), load(NEW), on="id", tolerance={"price": 1e-3})
    assert found.counts == COUNTS and found.duplicate_keys == 1 and not found
    assert dict(found.columns.select("column", "changed").rows()) == {
        "price": 2,
        "name": 1,
        "paid": 1,
        "day": 0,
    }
    assert rows(found.changed()) == [
        (2, 2.0, 2.5, "b", "B", True, True),
        (4, 4.0, None, "d", "d", False, True),
    ]
    assert list(found.changed("name").columns) == ["id", "name_old", "name_new"]
    assert [row[:3] for row in rows(found.added())] == [(6, 6.0, "new"), (7, 9.0, "y")]
    assert [row[:3] for row in rows(found.removed())] == [(5, 5.0, "gone"), (7, 7.0, "x"), (7, 8.0, "y")]
    assert rows(found.duplicates()) == [(7, 3, 2)] and len(found.removed(limit=1)) == 1


def test_any_source_against_a_frame(load):
    assert dq.compare(load(OLD), NEW, on="id", tolerance="0.1%").counts == COUNTS


def test_the_rule(load):
    result = only(load(NEW), r.compare(load(OLD), on=["id", "day"], tolerance=1e-3, expect="< 70%"))
    assert (result.value, result.rows, result.status) == (7 / 11, 11, "passed")
    assert "2 added, 3 removed and 2 changed" in result.message


def test_a_report_of_the_rule_shows_and_splits():
    report = dq.check(NEW, [r.compare(OLD, on="id"), r.not_null("id")])
    assert report[0].value == 8 and "3 changed" in report.to_html() and len(report.split()[1]) == 1


def in_duckdb(database, **frames):
    for name, frame in frames.items():
        database.from_arrow(frame.to_arrow()).create(name)
    return [dq.table(database, name) for name in frames]


ROWS = st.lists(st.tuples(st.sampled_from([1, 2, 3, None]), st.sampled_from(["a", "A", None])), max_size=6)


@settings(max_examples=25)
@given(ROWS, ROWS, st.sampled_from(["k", None]))
def test_the_database_and_memory_agree_with_plain_python(old, new, on):
    same, changed = (Counter(old) & Counter(new)).total(), 0
    for key in (1, 2, 3, None) if on else ():
        a, b = ([row for row in side if row[0] == key] for side in (old, new))
        changed += len(a) == len(b) == 1 and a != b
    expected = {"added": len(new) - same - changed, "removed": len(old) - same - changed}
    expected |= {"changed": changed, "same": same}
    frames = [pl.DataFrame(side, {"k": pl.Int64, "v": pl.String}, orient="row") for side in (old, new)]
    with duckdb.connect() as database:
        inside, outside = (
            dq.compare(*in_duckdb(database, a=frames[0], b=frames[1]), on),
            dq.compare(*frames, on),
        )
        assert inside.counts == outside.counts == expected
        assert "inside the database" in repr(inside) and "inside" not in repr(outside)
        assert rows(inside.added()) == rows(outside.added()) and rows(inside.changed()) == rows(
            outside.changed()
        )


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ([2**53, 2**53 + 1], pl.Series([2**53, 2**53], dtype=pl.UInt64), 1),
        ([0.1, float("nan")], pl.Series([0.1, None], dtype=pl.Float32), 0),
        ([1, 2], [Decimal("1.00"), Decimal("2.01")], 1),
        ([1.5, 2.0, None], ["1.50", "n/a", "n/a"], 2),
        (["007", "8"], [7, 8], 1),
        ([True, False], [1, 1], 1),
        ([date(2026, 3, 1)] * 2, [datetime(2026, 3, 1), datetime(2026, 3, 1, 6)], 1),
        ([date(2026, 3, 1)] * 2, ["2026-03-01", "2026-03-02"], 1),
        ([datetime(2026, 3, 1, 1)], [datetime(2026, 3, 1, tzinfo=UTC)], 0),
        (pl.Series(["a", "b"], dtype=pl.Categorical), ["a", "b "], 1),
        ([None, None], [1, None], 1),
        ([[1], [2]], [[1], [2, 3]], 1),
    ],
)
def test_values_are_compared_across_types(old, new, changed):
    old, new = (pl.DataFrame({"x": side}).with_row_index("id") for side in (old, new))
    assert dq.compare(old, new, "id", timezone="Europe/Oslo").counts["changed"] == changed


def test_no_tolerance_covers_infinity():
    old, new = (pl.DataFrame({"id": [1, 2], "x": [float("inf"), end]}) for end in (float("inf"), 1.0))
    assert dq.compare(old, new, "id", tolerance="5%").counts == {
        "added": 0,
        "removed": 0,
        "changed": 1,
        "same": 1,
    }


def test_columns_that_differ():
    new = OLD.drop("paid").rename({"name": "NAME"}).with_columns(pl.col("id").cast(pl.Float64), extra=1)
    found = dq.compare(OLD, new, "id")
    assert found.schema.rows() == [
        ("extra", "added", None, "integer"),
        ("paid", "removed", "boolean", None),
        ("id", "retyped", "integer", "float"),
    ]
    assert found.counts["same"] == 9 and not found.ok and not json.loads(found.to_json())["ok"]
    assert dq.compare(OLD, new, "id", ignore=["paid", "extra"]).ok
    assert "Only the other table has paid" in only(new, r.compare(OLD, on="id")).message
    assert dq.compare(OLD, NEW, "id", columns="day", scope="id < 5").counts["same"] == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on": "idd"}, "In the old table: There is no column 'idd'"),
        ({"on": "id", "tolerance": {"name": 1}}, "'name' is not"),
        ({"on": "id", "tolerance": -1}, "not a tolerance"),
        ({"on": "id", "ignore": "prise"}, "Did you mean 'price'"),
        ({"tolerance": 1}, "needs on="),
    ],
)
def test_a_wrong_call(options, message):
    with pytest.raises(dq.DefinitionError, match=message):
        dq.compare(OLD, NEW, **options)


def test_the_page_keeps_text_as_text_and_rows_out_if_asked():
    old, new = (
        pl.DataFrame({"^.*$": [1, key], "<u>": ["<s>", value]}) for key, value in ((2, "<s>"), (3, "x"))
    )
    found = dq.compare(old, new.with_columns(pl.lit("<q>").alias("<u>")), "^.*$")
    assert "&lt;q&gt;" in found.to_html() and not re.search("<[usq]>", found.to_html())
    assert "&lt;q&gt;" not in found.to_html(peek=False)


@pytest.mark.parametrize("run", [dq.compare, dq.drift])
def test_a_page_that_is_written_is_not_also_returned_for_a_notebook_to_print(run, tmp_path):
    found = run(*[pl.DataFrame({"x": [1, 2]})] * 2)
    assert found.to_html(tmp_path / "page.html") is None
    assert (tmp_path / "page.html").read_text() == found.to_html()


@pytest.mark.parametrize("run", [partial(dq.compare, on="id"), dq.drift])
def test_no_page_holds_a_value_of_an_ignored_column(run):
    old = pl.DataFrame({"id": [1, 2], "x": [1, 2], "mail": ["secret1", "secret2"]})
    new = pl.DataFrame({"id": [2, 3], "x": [5, 6], "mail": ["secret3", "secret4"]})
    whole, without = run(old, new), run(old, new, ignore="mail")
    assert "secret" in whole.to_html() + whole.to_json()
    assert "secret" not in without.to_html() + without.to_json()
