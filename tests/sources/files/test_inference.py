from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dqkit.sources.files.inference import choose_parsers
from dqkit.sources.files.parsers import MISSING, Style

D = Decimal
DAY = date(2026, 3, 25)


def typed(values, beside=None, **style):
    cells = pl.DataFrame({"a": values, "b": beside or values}, {"a": pl.String, "b": pl.String})
    choice = choose_parsers(cells.lazy(), Style(**style))["a"]
    return choice.doubt or cells.select(choice.convert(pl.col("a"))).to_series().to_list()


def assert_same(found, expected):
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


CASES = [
    (["1.5", "7.", "-2.e1"], [1.5, 7.0, -20.0]),
    (["1", " -2 ", "NA", "N/A", "null", "NaN", None], [1, -2, None, None, None, None, None]),
    (["9007199254740993", "9223372036854775807"], [9007199254740993, 2**63 - 1]),
    (["1", "9223372036854775808"], [D(1), D(2**63)]),
    (["10", "10.4", "NaN"], [10.0, 10.4, None]),
    (["0.30000000000000004", "1E-7", ".5", "-inf"], [0.30000000000000004, 1e-7, 0.5, -float("inf")]),
    (["0.5", "9007199254740993.01"], [D("0.5"), D("9007199254740993.01")]),
    (["0.5", "9007199254740993"], [D("0.5"), D("9007199254740993")]),
    (["\u221212,5", "3"], [-12.5, 3.0]),
    (["\u22121", "3"], [-1, 3]),
    (["12,5", "3"], [12.5, 3.0]),
    (["1.234", "1.234,5"], [1234.0, 1234.5]),
    (["1,234", "1,234,567"], [1234, 1234567]),
    (["1\xa0234,5", "2’000"], [1234.5, 2000.0]),
    (["1.234", "5.678"], [1.234, 5.678]),
    (["true", "FALSE", "NA"], [True, False, None]),
    (["NA", "NaN"], [None, None]),
    (["2026-03-25", "NA"], [DAY, None]),
    (["03/04/2026", "25/03/2026"], [date(2026, 4, 3), DAY]),
    (["3/4/2026", "3/25/2026"], [date(2026, 3, 4), DAY]),
    (["01/01/2026"], [date(2026, 1, 1)]),
    *(
        ([text], [DAY])
        for text in ["25.03.2026", "2026/3/25", "25-Mar-26", "March 25, 2026", "2026年3月25日"]
    ),
    (["2026-03-25", "2026-03-25T06:30"], [datetime(2026, 3, 25), datetime(2026, 3, 25, 6, 30)]),
    (["3/25/2026 1:05 PM"], [datetime(2026, 3, 25, 13, 5)]),
    (["2026-03-25 06:30:00.2500000"], [datetime(2026, 3, 25, 6, 30, 0, 250_000)]),
    (
        ["2026-03-25T08:00:00+02:00", "2026-03-25 06:00:00 UTC", "2026-03-25T06:00Z"],
        [datetime(2026, 3, 25, 6, tzinfo=UTC)] * 3,
    ),
]
TEXT = [
    ["7", "007"], ["7", "-007"], ["+4915112345678"], ["NA", "DE"], ["1", "n/a"], ["1.5", "1,5"],
    ["1", "1e999"], ["1", "1e-999"], ["1", "9" * 39], ["192.168.100.200"], ["1", "true"], ["1", "１"],
    ["2026-03-25", "2026-02-30"], ["2026-03-25 06:00", "2026-03-25 06:00Z"],
    ["9999-01-01 00:00:00.000000001"], ["1.2.10"], ["1.", "2."],
]  # fmt: skip


@pytest.mark.parametrize(("values", "expected"), [*CASES, *((each, each) for each in TEXT)], ids=str)
def test_a_type_is_taken_only_without_loss(values, expected):
    assert_same(typed(values), expected)
    # The last value decides alike when it comes long after the sample.
    assert_same(typed(values[:1] * 300 + values)[300:], expected)


def test_values_after_a_long_run_of_missing_ones():
    assert typed([None] * 300 + ["1", "2.5"])[300:] == [1.0, 2.5]


def test_nanoseconds_are_kept():
    cells = pl.LazyFrame({"a": ["1970-01-01 00:00:00.000000007"]})
    choice = choose_parsers(cells, Style())["a"]
    assert cells.select(choice.convert(pl.col("a")).cast(pl.Int64)).collect().item() == 7


@pytest.mark.parametrize(
    ("value", "context", "option", "expected"),
    [
        ("03/04/2026", {}, {"date_format": "%m/%d/%Y"}, date(2026, 3, 4)),
        ("03/04/2026 10:00", {}, {"date_format": "%d/%m/%Y"}, datetime(2026, 4, 3, 10)),
        ("25/03/26", {}, {"date_format": "%d/%m/%y"}, DAY),
        ("1,234", {}, {"decimal": "."}, 1234),
        ("1,234", {}, {"decimal": ","}, 1.234),
        ("1.234", {"continental": True}, {"decimal": ","}, 1234),
        ("1.234", {"beside": ["1,5"]}, {"decimal": "."}, 1.234),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(value, context, option, expected):
    assert f"{next(iter(option))}=" in typed([value], **context)
    assert typed([value], **context, **option) == [expected]


def test_other_columns_show_the_habit():
    assert typed(["03/04/2026"], beside=["25/03/2026"]) == [date(2026, 4, 3)]
    assert typed(["1.234"], beside=["12,5"], continental=True) == [1234]
    assert typed(["1,234"], beside=["12.5"]) == [1234]


def test_strays_leave_the_other_values_in_the_plain_spelling():
    assert typed(["12,5", "1.234", "offen"], continental=True) == ["12.5", "1234.0", "offen"]
    assert typed(["25.03.2026", "30.02.2026"]) == ["2026-03-25", "30.02.2026"]
    assert typed(["03/04/2026", "03/25/2026", "soon"]) == ["2026-03-04", "2026-03-25", "soon"]
    assert "date_format=" in typed(["03/04/2026", "soon"])
    assert "date_format=" in typed(["25/03/2026", "03/25/2026"])
    assert typed(["1", "2", "A"], decimal=",") == ["1", "2", "A"]
    assert typed(["1,2", "1,2,3"]) == ["1,2", "1,2,3"]
    assert typed(["1,5", "a", "b"], continental=True) == ["1,5", "a", "b"]


def test_a_date_format_of_digits_leaves_other_numbers_alone():
    assert typed(["20260325"], date_format="%Y%m%d") == [DAY]
    assert typed(["202611"], date_format="%Y%m%d") == [202611]


NUMBERS = st.one_of(
    st.integers().map(str),
    st.floats(allow_nan=False, allow_infinity=False).map(repr),
    st.from_regex(r"-?[0-9]{0,22}\.[0-9]{1,22}", fullmatch=True),
    st.text("0123456789.,-+e ", max_size=6),
    st.sampled_from(MISSING),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(NUMBERS, min_size=1, max_size=3), st.sampled_from(".,"))
def test_numbers_are_exact_or_stay_text(values, mark):
    for text, value in zip(values, typed(values, decimal=mark), strict=True):
        if value is None:
            assert text.strip() in ("", *MISSING)
        elif value != text:
            plain = text.replace("," if mark == "." else ".", "").replace(",", ".")
            assert Fraction(str(value)) == Fraction(plain)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%m-%d-%Y"]),
    st.sampled_from([" %H:%M", "T%H:%M:%S", " %H:%M:%S.%f", " %I:%M:%S %p"]),
)
def test_times_agree_with_strptime_or_are_doubted(times, day, clock):
    texts = [each.strftime(day + clock) for each in times]
    found = typed(texts)
    if isinstance(found, str):
        assert all(each.day <= 12 for each in times)
        found = typed(texts, date_format=day)
    assert found == [datetime.strptime(text, day + clock) for text in texts]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.from_regex(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}( \d\d:\d\d)?", fullmatch=True) | st.text(), max_size=3
    )
)
def test_no_value_goes_missing(values):
    found = typed(values)
    if isinstance(found, list):
        assert all(v is not None or t.strip() in ("", *MISSING) for t, v in zip(values, found, strict=True))
