"""Large files take short cuts, and must give what small ones do."""

import csv
import io
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from dqkit.sources.files import census, columns, delimited, grids
from tests.sources.files.reading import read, write
from tests.sources.files.test_inference import CASES, TEXT


@pytest.mark.parametrize(("values", "expected"), [*CASES, *((each, each) for each in TEXT)], ids=str)
def test_a_late_value_overturns_the_first_guess(tmp_path, monkeypatch, values, expected):
    monkeypatch.setattr(columns, "BATCH_ROWS", 2)
    for number, value in enumerate(values):
        write(tmp_path / f"{number}.csv", f'a,k\n"{value or ""}",1\n')
    found = read(tmp_path, skip_rows=0)["a"]
    assert (found, list(map(type, found))) == (expected, list(map(type, expected)))


def test_one_pass_reads_only_the_columns_that_rules_name(tmp_path, monkeypatch):
    passes, batches = [], grids.Grid.batches
    monkeypatch.setattr(
        grids.Grid, "batches", lambda grid, at, numbers: passes.append(at) or batches(grid, at, numbers)
    )
    path = write(tmp_path / "a.csv", "a,b c,d,e,f\n1,2,x,4,5\n")
    assert dq.check(path, [r.not_null("A"), r.satisfies('"b c" > 0')], scope="d=x").ok
    assert passes == [[0, 1, 2]]


CELLS = st.sampled_from(
    ["", "", "x", "é", "7", " ", '"a,b"', '"a\nb"', '""', '""""', 'a"b', '"a"b', "\r", "y" * 70]
)
LINES = st.lists(
    st.lists(CELLS, min_size=2, max_size=2).map(",".join) | st.lists(CELLS, max_size=3).map(",".join)
)


@settings(max_examples=150)
@given(lines=LINES, end=st.sampled_from(["\n", "\r\n"]), block=st.sampled_from([50, 1_000]))
def test_polars_and_the_csv_module_agree(tmp_path_factory, lines, end, block):
    path = write(tmp_path_factory.getbasetemp() / "both.csv", end.join(["a,b", *lines]))

    def outcome(large):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "LARGE", large)
            patch.setattr(census, "_BLOCK", block)
            try:
                return read(path, skip_rows=0, separator=",")
            except dq.SourceError as error:
                return str(error)

    assert outcome(0) == outcome(10**9)


@given(rows=st.lists(st.lists(st.text('x,"\n\ré', min_size=1).map("w".__add__), min_size=3, max_size=3)))
def test_the_census_accepts_what_the_csv_module_writes(tmp_path_factory, rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    path = write(tmp_path_factory.getbasetemp() / "written.csv", text.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(census, "_BLOCK", 4)
        assert census.take_census(str(path), 0, census.RecordShape(",", 3, True, frozenset())).rows == len(
            rows
        )


LATE = [
    "007",
    "-07",
    "+7",
    " 7",
    "\t7",
    '"07"',
    '"7"',
    "-0",
    "7.",
    "00.5",
    "-.5",
    "1e3",
    "1e-999",
    "1e999",
    "nan",
]
LATE += [
    "NAN",
    "inf",
    "NA",
    "-",
    ".",
    "0.1234567890123456789",
    "9007199254740993",
    "9" * 19,
    "7 ",
    "+",
    " ",
    "- 7",
    "-07",
    "0 ",
    "\t07",
    "0",
    "0.05",
]


@pytest.mark.parametrize("late", LATE)
@pytest.mark.parametrize("place", [0, 1])
def test_polars_reads_numbers_only_where_nothing_is_lost(tmp_path, monkeypatch, late, place):
    last = [f"{late},2.5,x", f"2,{late},x"][place]
    path = write(tmp_path / "a.csv", "n,x,t\n" + "1,-1.5, 01.\n" * 120 + f"{last}\n3,4,y\n")
    by_python = read(path)
    monkeypatch.setattr(delimited, "LARGE", 0)
    monkeypatch.setattr(delimited, "_FIRST_BYTES", 100)
    for many, alone in ((1, 0), (9, 0), (9, 10**9)):
        monkeypatch.setattr(delimited, "MANY_NUMBERS", many)
        monkeypatch.setattr(delimited, "_CONVERTED_ALONE", alone)
        assert repr(read(path)) == repr(by_python)


PIECES = st.sampled_from([*"0019.-+eE ", "NA", "nan", "inf", "12345678", "400", '"'])


@settings(max_examples=250)
@given(st.lists(PIECES, max_size=5).map("".join), st.sampled_from(["7", "-0.5"]), st.sampled_from(["", "NA"]))
def test_numbers_that_polars_reads_are_those_of_the_text(tmp_path_factory, late, usual, gap):
    assume(not re.search("[eE][0-9]{4}", late))  # A code at a column's start, and a number further down.
    late = '"{}"'.format(late.replace('"', "")) if '"' in late else late
    path = write(
        tmp_path_factory.mktemp("n") / "a.csv",
        f"x,t\n{usual},a\n{gap},NA\n" + f"{usual},b\n" * 40 + f"{late},c\n",
    )
    by_python = read(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "LARGE", 0)
        patch.setattr(delimited, "_FIRST_BYTES", 12)
        patch.setattr(delimited, "_CONVERTED_ALONE", 0)
        for many in (1, 9):
            patch.setattr(delimited, "MANY_NUMBERS", many)
            assert repr(read(path)) == repr(by_python)


def test_a_schema_rule_reads_its_columns_in_one_pass(tmp_path, monkeypatch):
    passes, batches = [], grids.Grid.batches
    monkeypatch.setattr(
        grids.Grid, "batches", lambda grid, at, numbers: passes.append(at) or batches(grid, at, numbers)
    )
    path = write(tmp_path / "a.csv", "a,b,c,d\n1,2,3,4\n")
    assert dq.check(path, [r.schema(dict.fromkeys("abcd", "integer"))]).ok
    assert passes == [[0, 1, 2, 3]]


ODD_LINES = [
    "", ",", " , ", "007,a", "NA,NA", "7,a,b", "7", '7,"a,\nb"', '7,"a', "1.5,a",
    "Total,", "\udcff,a", "7,a\r"
]  # fmt: skip


@pytest.mark.parametrize("line", ODD_LINES)
@pytest.mark.parametrize("below", [0, 50])
def test_reading_before_the_census_is_in_changes_nothing(tmp_path, monkeypatch, line, below):
    rows = "n,t\n" + "1,x\n" * 3_000 + f"{line}\n" + "2,NA\n" * below
    path = write(tmp_path / "a.csv", rows.encode(errors="surrogateescape"))
    suite = [r.row_count(), r.not_null("n"), r.not_null("t"), r.distinct_count("n"), r.max("n")]

    def outcome():
        try:
            report = dq.check(path, suite)
        except dq.SourceError as error:
            return str(error)
        return [(each.value, each.status) for each in report], report.notes

    by_python = outcome()
    for name, value in {
        "LARGE": 0,
        "_CONVERTED_ALONE": 0,
        "_WORTH_A_GUESS": range(10**9),
        "_FIRST_BYTES": 1,
        "MANY_NUMBERS": 1,
    }.items():
        monkeypatch.setattr(delimited, name, value)
    assert outcome() == by_python


def test_a_plain_file_is_read_once(tmp_path, monkeypatch):
    passes, batches = [], delimited._Regular.batches
    monkeypatch.setattr(
        delimited._Regular, "batches", lambda *given: passes.append(given[1]) or batches(*given)
    )
    monkeypatch.setattr(delimited, "_WORTH_A_GUESS", range(10**9))
    path = write(tmp_path / "a.csv", "n,t,u\n" + "1,x,y\n" * 50_000)
    assert dq.check(path, [r.sum("n", expect="= 50000"), r.not_null("U")]).ok
    assert passes == [[0, 2]]
