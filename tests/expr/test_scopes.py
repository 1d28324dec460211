from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from tests.support import only

TABLE = pl.DataFrame(
    {
        "id": [1, 2, 4],
        "text": ["20260301", "New York", "a/b"],
        "number": [20260301, 2, 4],
        "day": [date(2026, 3, 1), date(2026, 3, 2), date(2026, 4, 1)],
        "time": [datetime(2026, 3, 1, 23, 59, 59), datetime(2026, 3, 1, 6), datetime(2026, 3, 2)],
    }
)


@pytest.mark.parametrize(
    ("scope", "ids"),
    [
        ("text=20260301", 1),
        ("number=20260301", 1),
        ("number=2026-03-01", 1),
        ("DAY = 2026-03-02", 2),
        ("day=202603", 3),
        ("time=20260301", 3),
        ("time=2026030106", 2),
        ("text=New York", 2),
        ("text='New York'", 2),
        ("text=a/b/id=4", 4),
        ("id=number", 6),
        ("id=1 or id=4", 5),
        ("day = date '2026-03-02'", 2),
        ("1=1", 7),
        ("NOTAPARTITIONTABLE", 7),
    ],
)
def test_scopes_pick_their_rows(scope, ids):
    assert only(TABLE, r.sum("id"), scope=scope).value == ids


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        ("dya=20260301", "Did you mean 'day'"),
        ("day=20260230", "'20260230' is not one"),
        ("id + 1", "not true or false"),
    ],
)
def test_a_scope_that_does_not_fit_is_an_error(scope, cause):
    result = only(TABLE, r.row_count(), scope=scope)
    assert result.status == "error"
    assert cause in result.message


@pytest.mark.parametrize(
    "condition",
    ["id >", "id > 0; drop table t", "id in (select 1)", "sum(id) > 0", "id > 0) or (true", "", "id > ?"],
)
def test_what_is_not_one_condition_is_refused(condition):
    with pytest.raises(dq.DefinitionError):
        r.satisfies(condition)


def test_a_condition_may_end_in_a_comment_and_use_a_window():
    assert (
        only(TABLE, r.satisfies("id > avg(id) over () -- the larger ones", where="id > 0 -- all")).value == 2
    )


def test_where_guards_a_condition_that_would_fail():
    assert only(TABLE, r.satisfies("text::int < 5", where="id = 1")).value == 1


@given(
    st.lists(
        st.sampled_from([*"=/ '\"()$[]-1.", "id", "day", "text", " and ", "20260301", "é"]), max_size=7
    ).map("".join)
)
def test_any_scope_gives_a_result_or_a_clear_refusal(scope):
    try:
        result = only(TABLE, r.row_count(), scope=scope)
    except dq.DefinitionError as error:
        assert str(error)
    else:
        assert result.status == "error" or 0 <= result.value <= 3


@pytest.mark.parametrize("text", [pl.String, pl.Categorical])
def test_a_period_of_text_takes_in_every_spelling_and_offset(load, text):
    inside = ["20251231", "2025-12-31", "2025-12-31 23:59:59.5", "2025-12-30T15:00Z"]
    inside += ["2025-12-29T15:01-23:59", "2026-01-01T14:58+23:59"]
    outside = ["20251230", "20260101", "2026-01-01", "2025-12-31T15:00Z", "2025-12-29T15:00-23:59", "soon"]
    table = load(ds=pl.Series(inside + outside, dtype=text), n=[1] * 6 + [100] * 6)
    assert only(table, r.sum("n"), scope="ds during 2025-12-31", timezone="Asia/Tokyo").value == 6
