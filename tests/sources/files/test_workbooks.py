import zipfile
from datetime import datetime, timedelta

import openpyxl
import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.errors import SourceError
from tests.sources.files.reading import read
from tests.sources.files.test_formats import TABLE


def workbook(tmp_path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_a_sheet_with_a_title_and_blank_rows_is_read_exactly(tmp_path):
    first, second = zip(*TABLE.values(), strict=True)
    path = workbook(tmp_path, notes=[["Made up"]], data=[[], ["Orders"], [], list(TABLE), first, [], second])
    assert read(path) == read(path, sheet="data", skip_rows=3) == TABLE


def test_error_cells_are_not_missing_values(tmp_path):
    rows = [["a", "at"], [1, datetime(2026, 3, 1)], ["#DIV/0!", datetime(2026, 3, 1, 6, 30)]]
    assert read(workbook(tmp_path, s=rows)) == {"a": ["1", "#DIV/0!"], "at": [rows[1][1], rows[2][1]]}


def test_stored_numbers_stay_right_beside_typed_decimal_commas(tmp_path):
    rows = [["a", "b"], [1.234, "1.234"], [-1.234, "2"], ["2,5", "3"]]
    assert read(workbook(tmp_path, s=rows), decimal=",") == {"a": [1.234, -1.234, 2.5], "b": [1234, 2, 3]}


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = workbook(tmp_path, march=[["a", "b"], [1, 2]], april=[["a", "b"], [3, 4]])
    with pytest.raises(SourceError, match="'march', 'april'.*sheet="):
        read(path)
    with pytest.raises(SourceError, match="Did you mean 'april'"):
        read(path, sheet="April")
    assert read(path, sheet="april") == {"a": [3], "b": [4]}


def test_durations_are_spelled_as_in_an_export(tmp_path):
    rows = [[], [None, "id", "d"], [None, 1, timedelta(hours=30)], [None, 2, timedelta(seconds=90.5)]]
    assert read(workbook(tmp_path, s=rows))["d"] == ["30:00:00", "00:01:30.500"]


def test_merged_cells_and_a_header_of_two_rows(tmp_path):
    rows = [["Sales"], [], ["region", 2025, None, 2026], [None, "n", "sum", "n", "sum"]]
    rows += [["N", 1, 2, 3, 4], [None, 5, 6, 7, 8], [None, 9, 9, 9, 9]]
    found = read(workbook(tmp_path, ["A1:E1", "A3:A4", "B3:C3", "D3:E3", "A5:A6"], s=rows))
    assert list(found) == ["region", "2025 n", "2025 sum", "2026 n", "2026 sum"]
    assert found["region"] == ["N", "N", None]


def test_gaps_totals_and_footnotes_are_named(tmp_path):
    path = workbook(tmp_path, s=[["id", "v"], [1, 2], [], [2, 3], [], ["Total", 5], [], ["Our own survey"]])
    assert read(path) == {"id": [1, 2], "v": [2, 3]}
    report = dq.check(path, [r.not_null("id")])
    assert report.status == "warning" and "(row 3 of a.xlsx)" in report[0].message
    assert report.notes == (
        "The note in row 8 of a.xlsx is left out.",
        "The last row of a.xlsx, 'Total', adds up the others and is left out.",
    )


@pytest.mark.parametrize("stray", ["XFD1048576", "Z1048576", "XFD500"])
def test_a_far_cell_is_refused_and_spoils_no_other_sheet(tmp_path, stray):
    book = openpyxl.load_workbook(path := workbook(tmp_path, far=[["a", "b"]], near=[["a", "b"], [1, 2]]))
    book["far"][stray] = "stray"
    book["near"][stray].number_format = "0.00"
    book.save(path)
    with pytest.raises(SourceError, match=f"such as {stray}"):
        read(path)
    assert read(path, sheet="near") == {"a": [1], "b": [2]}


def test_a_long_text_in_many_cells_is_refused(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["a", *["x" * 30_000] * 2_000])
    with pytest.raises(SourceError, match="add up to 60 MB"):
        read(tmp_path / "a.xlsx")


def test_a_far_cell_in_an_opendocument_sheet_is_refused(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    far = f'<table:table-cell table:number-columns-repeated="9999"/>{cell}'
    rows = [f">{cell}", ' table:number-rows-repeated="9000"><table:table-cell/>', f">{far}"]
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("content.xml", "".join(f"<table:table-row{row}</table:table-row>" for row in rows))
    with pytest.raises(SourceError, match="9,002 rows and 10,000 columns"):
        read(tmp_path / "a.ods")
