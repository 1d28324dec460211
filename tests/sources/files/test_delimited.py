import csv
import gzip
import io
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import DqError, MeasureError
from dqkit.core.tables import FileRef
from dqkit.sources.files import csv_lines, delimited, open_file
from dqkit.sources.files.parts import Spool
from tests.sources.files.reading import read, write

CLEAN = 'id,name,amount,day\n1,Zoë,1234.5,2026-03-25\n2,"Lee, A",,2026-03-01\n3,NA,7,2026-01-02\n'
EXPECTED = {
    "id": [1, 2, 3],
    "name": ["Zoë", "Lee, A", "NA"],
    "amount": [1234.5, None, 7.0],
    "day": [date(2026, 3, 25), date(2026, 3, 1), date(2026, 1, 2)],
}
GERMAN = "id;name;amount;day\n1;Zoë;1.234,5;25.03.2026\n2;Lee, A;;01.03.2026\n3;NA;7;02.01.2026\n"
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture(params=["small", "large", "larger than memory"], autouse=True)
def size(request, monkeypatch):
    """Each test runs on every way in which a file is read."""
    if request.param != "small":
        monkeypatch.setattr(delimited, "LARGE", 0)
    if request.param == "larger than memory":
        monkeypatch.setattr(Spool, "MEMORY", 0)
    return request.param


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "bars": GERMAN.replace(";", "|"),
    "declared separator": "sep=;\r\n" + GERMAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": GERMAN.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR above the header": "\r" + CLEAN,
    "doubled CR": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
    "line of spaces": CLEAN + "  \n",
    "title": "Orders\n" + GERMAN,
    "padded title": "Orders,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2026-03-26\nBy,data-team\n\n" + CLEAN,
    "group names": "Who,,What,\n" + CLEAN,
    "spaces": CLEAN.replace(",", ", ").replace(",  A", ", A"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "footnotes": CLEAN + "\nSource: our survey\nAll made up\n",
    "padded footnote": GERMAN + "* made up;;;\n",
    "totals": CLEAN + "\n,Total,1241.5,\n",
    "totals and a footnote": GERMAN + "Summe;;1.241,5;\nQuelle: eigene Umfrage\n",
    "quoted empty cell": CLEAN.replace(",,", ',"",'),
}


@pytest.mark.parametrize("how", SAVED)
def test_as_people_save_it(tmp_path, how):
    assert read(write(tmp_path / "a.csv", SAVED[how])) == EXPECTED


def test_rules_find_the_same_strays_in_a_local_file(tmp_path):
    rules = [r.between("amount", 0, 2000), r.between("day", "2026-01-01", "2026-03-10")]
    for content in (CLEAN + "4,x,open,soon\n", GERMAN + "4;x;open;soon\n"):
        report = dq.check(write(tmp_path / "a.csv", content), rules)
        assert [result.value for result in report.results] == [1, 2]


def test_compressed(tmp_path):
    assert read(write(tmp_path / "a.csv.gz", gzip.compress(CLEAN.encode()))) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause", "options", "expected"),
    [
        (CLEAN.encode("cp1252"), 'encoding="cp1252"', {"encoding": "cp1252"}, EXPECTED),
        (
            b"a\n" + b"x\n" * 9_000 + b"\xe9\n",
            "not UTF-8",
            {"encoding": "cp1252"},
            {"a": ["x"] * 9_000 + ["é"]},
        ),
        ("Title\na,b,c\nx,y,z\n", "skip_rows=1", {"skip_rows": 1}, {"a": ["x"], "b": ["y"], "c": ["z"]}),
        ("x,1.5\ny,2.5\n", "looks like data", {"skip_rows": 0}, {"x": ["y"], "1.5": [2.5]}),
        ("price\n1,5\n2,5\n", "line 2 has 2 cells", {"separator": ";"}, {"price": [1.5, 2.5]}),
        ('a,b\n1,"x\n2,y\n', "quoting=False", {"quoting": False}, {"a": [1, 2], "b": ['"x', "y"]}),
        ("a;b\n1;2\nx\ny\n", "separator=", {"separator": ","}, {"a;b": ["1;2", "x", "y"]}),
    ],
    ids=range(7),
)
def test_a_message_names_the_option_that_reads_it(tmp_path, content, cause, options, expected):
    path = write(tmp_path / "a.csv", content)
    with pytest.raises(DqError, match=cause):
        read(path)
    assert read(path, **options) == expected


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("a,b\n1,2\n3,4\n5,6,7\n", {}, "line 4 has 3 cells, but the header on line 1 has 2"),
        ("a,b,c\n1,x,\n2,y,\n3,Lee, A,\n", {}, "line 4 has 4 cells"),
        ('a,b\n1,"x\ny"\n3,4\n5', {}, "line 5 has 1 cell"),
        ('a,b\n1,2\n3,"x\n5,6\n', {}, "line 3: a quoted cell is not closed"),
        ("a,b\nkg,m\n1,2\n3,4\n", {}, "looks like units"),
        ("", {}, "is empty"),
        (b"\x01\x02\x03\0\0,a\n", {}, "is not text"),
        (CLEAN, {"skip_rows": 9}, "skip_rows"),
        (CLEAN, {"encoding": "nope"}, "not an encoding"),
        (CLEAN, {"date_format": "dd/mm/yyyy"}, "not a date format"),
        (CLEAN, {"separator": '"'}, "cannot be a separator"),
    ],
)
def test_refusals(tmp_path, content, options, cause):
    with pytest.raises(DqError, match=cause):
        read(write(tmp_path / "a.csv", content), **options)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n#1,2\n#2,3\n", {"a": ["#1", "#2"], "b": [2, 3]}),
        ('a,b\n1,5" nail\n2,7" nail\n', {"a": [1, 2], "b": ['5" nail', '7" nail']}),
        ('a,b\n1,"x\n""y"""\n2, z \n', {"a": [1, 2], "b": ['x\n"y"', " z "]}),
        ("a\n1\n\n3\n\n", {"a": [1, None, 3, None]}),
        ("a\nx;y\nz\nw\n", {"a": ["x;y", "z", "w"]}),
        (",a\n0,x\n1,y\n", {"column_1": [0, 1], "a": ["x", "y"]}),
        ("land,2025,2026\nDE,1,2\n", {"land": ["DE"], "2025": [1], "2026": [2]}),
        ("firm,n\nA,1\nB,2\nTotal,9\n", {"firm": ["A", "B", "Total"], "n": [1, 2, 9]}),
        ("*,^a.*$,file\n1,2,3\n", {"*": [1], "^a.*$": [2], "file": [3]}),
        ("firm,n,z\nA,1,0\nTotal,9,0\n", {"firm": ["A", "Total"], "n": [1, 9], "z": [0, 0]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b\nx,1\n\nNew York,\n", {"a": ["x", "New York"], "b": [1, None]}),
        ('id\tn\n1\t"Hi" she said\n2\tb\n', {"id": [1, 2], "n": ['"Hi" she said', "b"]}),
        (
            "k,a,b\nx,n/a,-\ny,1,2\nz,3,4\n",
            {"k": ["x", "y", "z"], "a": ["n/a", "1", "3"], "b": ["-", "2", "4"]},
        ),
        (
            "id,2025,,2026,\n,qty,amt,qty,amt\n1,2,3,4,5\n",
            {"id": [1], "2025 qty": [2], "2025 amt": [3], "2026 qty": [4], "2026 amt": [5]},
        ),
        ("id,name,Sales,\n,,Q1,Q2\n1,x,2,3\n", {"id": [1], "name": ["x"], "Q1": [2], "Q2": [3]}),
        ("land,Sales,\n,2025,2026\nDE,1,2\n", {"land": ["DE"], "2025": [1], "2026": [2]}),
        ("k,A,A,B,B\n,x,y,x,y\nz,1,2,3,4\n", {"k": ["z"], "A x": [1], "A y": [2], "B x": [3], "B y": [4]}),
    ],
)
def test_odd_files_that_are_right(tmp_path, content, expected):
    assert read(write(tmp_path / "a.csv", content)) == expected


def test_rows_of_separators_are_doubted_until_an_option_settles_them(tmp_path):
    path = write(tmp_path / "a.csv", 'id,v\n1,"a\nb"\n,\n\n,\n"",\n2,b\n')
    report = dq.check(path, [r.not_null("id"), r.row_count(expect="= 2")])
    assert [(each.status, each.value) for each in report] == [("warning", 0), ("passed", 2)]
    for shown in (repr(report), report.to_html()):
        assert "3 rows of empty cells are left out (rows 4, 6, 7 of a.csv)" in shown
    kept, skipped = (
        dq.check(dq.file(path, empty_rows=how), [r.not_null("id")])[0] for how in ("keep", "skip")
    )
    assert (kept.status, kept.value, kept.rows) == ("critical", 3, 5)
    assert (skipped.status, skipped.rows) == ("passed", 2)


@pytest.mark.parametrize("rows", ["1,1\n\n2,2\n", "1,1\n2,2\n,\n,\n", "1,1\n2,2\n,\n3,Total\n"])
def test_blank_lines_and_trailing_empty_rows_raise_no_doubt(tmp_path, rows):
    result = dq.check(write(tmp_path / "a.csv", "a,b\n" + rows), [r.not_null("a")])[0]
    assert (result.status, result.rows) == ("passed", 2)


def test_the_totals_of_each_file_are_left_out_and_named(tmp_path):
    write(tmp_path / "a.csv", "k,v\nx,1.5\ny,2\nTotal,3.5\n\nSource: made up\n")
    write(tmp_path / "b.csv", "k,v\nz,4\nTotal,4\n")
    report = dq.check(tmp_path, [r.sum("v"), r.row_count()])
    assert [each.value for each in report] == [7.5, 3]
    assert report.to_dict()["notes"] == [
        "The note in row 6 of a.csv is left out.",
        "The last row of a.csv, 'Total', adds up the others and is left out.",
        "The last row of b.csv, 'Total', adds up the others and is left out.",
    ]
    assert "The last row of b.csv" in repr(report) and "The last row of b.csv" in report.to_html()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("n,t\n1,a\n2,NULL\n3,N/A\n4,#N/A\n", ["a", None, "N/A", None]),
        ('n,t\n1,a\n2,NULL\n\n3,"NULL"\n4,"b ""NULL"""\n', ["a", None, "NULL", 'b "NULL"']),
        ('n,t\n"1","a"\n"NULL","NULL"\n', ["a", None]),
        ("n,t\n1,a\nNA,NA\n3,N/A\n", ["a", None, "N/A"]),
        ("n,t\n1.234,a\nN/A,N/A\n", ["a", None]),
        ("n,t\n1,5\n2,NA\n3,oops\n", ["5", None, "oops"]),
        ("n,t\n1,DE\nNA,NA\n3,ZA\n", ["DE", "NA", "ZA"]),
        ("n,t\n1,CA\nNA,NA\n3,NY\n4,TX\n", ["CA", None, "NY", "TX"]),
    ],
)
def test_markers_beside_text(tmp_path, content, expected):
    path = write(tmp_path / "a.csv", content)
    assert dq.check(path, [r.not_null("t")])[0].value == expected.count(None)
    assert read(path)["t"] == expected


def test_a_huge_cell_is_read_or_refused_and_the_csv_module_is_left_alone(tmp_path, monkeypatch):
    usual = csv.field_size_limit()
    path = write(tmp_path / "a.csv", f"a,b\n1,{'x' * (usual + 1)}\n2,y\n")
    assert read(path)["a"] == [1, 2]
    for module in (delimited, csv_lines):
        monkeypatch.setattr(module, "LONGEST_CELL", 1_000)
    with pytest.raises(DqError, match="limit of 1,000 characters"):
        read(path)
    assert csv.field_size_limit() == usual


def test_null_values_replace_the_usual_ones(tmp_path):
    path = write(tmp_path / "a.csv", "a,b,c\n1,x,1\n-,-,NA\n")
    assert read(path, null_values=["-"]) == {"a": [1, None], "b": ["x", None], "c": ["1", "NA"]}


def test_a_doubtful_or_repeated_column_spoils_no_other(tmp_path, size):
    source = open_file(FileRef(write(tmp_path / "a.csv", "id,day,x,x\n1,03/04/2026,5,6\n")))
    assert source.scan(source.schema.columns).collect().rows() == [(1, "03/04/2026", 5, 6)]
    assert source.in_memory == (size != "larger than memory")
    assert source.schema.find("ID").position == 0
    with pytest.raises(MeasureError, match="date_format=.*03/04/2026") as raised:
        source.schema.find("day")
    assert "03/04/2026" not in raised.value.without_data
    with pytest.raises(MeasureError, match="could mean"):
        source.schema.find("x")


CELL = st.text("x ,;|\t\"'\n\r#é", max_size=4).map(lambda text: "w" + text)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(rows=st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), separator=st.sampled_from(",;\t"))
def test_reads_what_the_csv_module_writes(tmp_path_factory, rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("a", "b"), *rows])
    found = read(write(tmp_path_factory.getbasetemp() / "written.csv", text.getvalue()))
    assert list(zip(found["a"], found["b"], strict=True)) == rows


@settings(derandomize=True, deadline=None, max_examples=60)
@given(content=st.text('a1 ,;"\n\n\r\0\ufeff', max_size=16))
def test_only_our_errors_escape(tmp_path_factory, content):
    with suppress(DqError):
        found = read(write(tmp_path_factory.getbasetemp() / "noise.csv", content))
        assert len({len(values) for values in found.values()}) <= 1
