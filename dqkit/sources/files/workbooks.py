"""A workbook's sheet as cells of text."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import fastexcel
import polars as pl

from dqkit.core.errors import SourceError, suggest_names
from dqkit.core.tables import FileRef
from dqkit.sources.files.grids import Grid, footnotes_start
from dqkit.sources.files.header import HEAD_ROWS, find_header
from dqkit.sources.files.parts import Spool
from dqkit.sources.files.sheets import SheetOutline, outline_of, refuse_repeats

_ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?"}
_TAIL_ROWS = 100


def read_workbooks(files: list[str], ref: FileRef, spool: Spool) -> Iterator[Grid]:
    for file in files:
        try:
            cells, outline = _read(file, ref)
        except (fastexcel.FastExcelError, BadZipFile, ParseError, KeyError):
            raise SourceError(
                f"{file} is not a workbook, or is damaged or locked with a password. Save it again as .xlsx."
            ) from None
        head = cells.head((ref.skip_rows or 0) + HEAD_ROWS).fill_null("").rows()
        at, names = find_header(head, file, ref.skip_rows)
        grid = Grid(file, names)
        rows = _data_rows(cells, at + 1, outline, grid, ref.empty_rows == "keep")
        grid.frames, grid.height = [spool.keep(rows)], rows.height
        grid.leave_out_total(rows.tail(1).fill_null("").row(0) if rows.height else [])
        yield grid


def _read(file: str, ref: FileRef) -> tuple[pl.DataFrame, SheetOutline]:
    content = Path(file).read_bytes()
    zipped = ZipFile(BytesIO(content)) if content.startswith(b"PK") else None
    if zipped:
        refuse_repeats(zipped, file)
    outline = cache(lambda sheet: outline_of(zipped, sheet, file) if zipped else SheetOutline())
    book = fastexcel.read_excel(content)
    sheet = _choose_sheet(book, file, ref.sheet, outline)
    return _cells(book, sheet, outline(sheet), ref.decimal), outline(sheet)


def _data_rows(
    cells: pl.DataFrame, first: int, outline: SheetOutline, grid: Grid, keeps_empty: bool
) -> pl.DataFrame:
    """The rows from `first` on. The grid is told what was left out."""
    if cells.width == 1:
        return _unmerged(cells, first, outline).slice(first)
    is_filled = pl.all().str.strip_chars().fill_null("") != ""
    full = cells[:, 1:].select(pl.any_horizontal(is_filled)).to_series().arg_true()
    tail = max(first, full[-1] + 1 if len(full) else 0, cells.height - _TAIL_ROWS)
    end = tail + footnotes_start(cells.slice(tail).fill_null("").rows())
    filled = cells.select(pl.any_horizontal(is_filled)).to_series()
    grid.note_footnotes((filled.slice(end).arg_true() + end + 1).to_list())
    rows, filled = _unmerged(cells, first, outline)[first:end], filled[first:end]
    if keeps_empty:
        return rows
    blanks = enumerate((~filled).arg_true())
    grid.empty_rows = [(at - earlier, first + at + 1) for earlier, at in blanks]
    return rows.filter(filled)


def _unmerged(cells: pl.DataFrame, first: int, outline: SheetOutline) -> pl.DataFrame:
    """A cell that is merged down several rows of data is the value of each."""
    sources: dict[int, dict[int, int]] = {}
    for column, top, bottom in outline.merges:
        if top >= first and 0 <= (position := column - outline.first_column) < cells.width:
            covered = range(top + 1, min(bottom + 1, cells.height))
            sources.setdefault(position, {}).update(dict.fromkeys(covered, top))
    return cells.with_columns(
        cells.to_series(position)
        .clone()
        .scatter(list(rows), cells.to_series(position).gather(list(rows.values())))
        for position, rows in sources.items()
        if rows
    )


def _choose_sheet(
    book: fastexcel.ExcelReader, file: str, wanted: str | None, outline: Callable[[str], SheetOutline]
) -> str:
    """With no name given, the only sheet that holds a table: hidden sheets and notes do not count."""
    names = book.sheet_names
    if wanted is not None and wanted not in names:
        raise SourceError(f"{file} has no sheet {wanted!r}. {suggest_names(wanted, names)}")
    if wanted is not None or len(names) == 1:
        return wanted or names[0]
    for name in names:
        outline(name)
    sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in names]
    filled = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.width]
    tables = [sheet for sheet in filled if sheet.total_height > 3 or min(sheet.total_height, sheet.width) > 1]
    choices = [sheet.name for sheet in tables or filled] or names[:1]
    if len(choices) > 1:
        raise SourceError(
            f"{file} has data on the sheets {', '.join(map(repr, choices))}. "
            f"Choose one, as in dq.file(path, sheet={choices[0]!r})."
        )
    return choices[0]


def _cells(
    book: fastexcel.ExcelReader, sheet: str, outline: SheetOutline, decimal: str | None
) -> pl.DataFrame:
    """As text, fastexcel rounds numbers to nine places and blanks error cells, so both are put back."""
    load = partial(book.load_sheet, sheet, header_row=None, skip_rows=0)
    texts, errors = load(dtypes="string").to_arrow_with_errors()
    numbers = load(dtypes="float").to_polars()
    # Only a cell that is stored as a number reads as a time. Those are respelled to agree with typed ones.
    stored = load(dtypes="datetime").to_polars() if decimal == "," else None
    failed: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else []:
        kind = re.findall(r"\w+", error.detail)[-1]
        row, column = error.offset_position
        failed.setdefault(column, {})[row] = _ERRORS.get(kind, f"#{kind.upper()}!")
    columns = []
    for position, (text, number) in enumerate(zip(pl.DataFrame(texts), numbers, strict=True)):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False) & number.is_not_nan()
        cells = number.cast(pl.String).zip_with(rounded.fill_null(False), text)
        cells = cells.str.replace(r"^1899-12-31 (..:..:)|^([0-9-]{10}) 00:00:00$", "$1$2")
        if stored is not None:
            is_number = stored.to_series(position).is_not_null() & number.is_not_null()
            cells = cells.str.replace(".", ",", literal=True).zip_with(is_number, cells)
        if timed := outline.durations.get(position + outline.first_column):
            cells = cells.scatter(list(timed), list(map(_duration, timed.values())))
        if position in failed:
            cells = cells.scatter(list(failed[position]), list(failed[position].values()))
        columns.append(cells.alias(f"c{position}"))
    return pl.DataFrame(columns)


def _duration(days: float) -> str:
    """As a CSV export spells it: 30:00:00."""
    minutes, milliseconds = divmod(round(abs(days) * 86_400_000), 60_000)
    seconds = f"{milliseconds / 1000:06.3f}".removesuffix(".000")
    return f"{'-' * (days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
