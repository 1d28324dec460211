"""CSV and TSV as Python's csv module reads them, which can say on which line a file goes wrong."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from threading import RLock
from typing import Any

import polars as pl

from dqkit.core.errors import SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.decoding import open_text
from dqkit.sources.files.grids import Grid, footnotes_start
from dqkit.sources.files.header import Row, is_blank
from dqkit.sources.files.layouts import Layout
from dqkit.sources.files.parts import Spool

_BATCH_CELLS = 500_000
LONGEST_CELL = 100_000_000
_LIMIT_LOCK = RLock()


class _TextAfterQuote(SourceError):
    pass


def is_text_after_quote(error: SourceError) -> bool:
    return isinstance(error, _TextAfterQuote)


@dataclass(kw_only=True)
class Delimited(Grid):
    layout: Layout
    encoding: str | None

    def quoted_nulls(self, position: int) -> list[int]:
        """Neither reader tells which cells had quotes, so those that matter are respelled and read again."""
        if not (self.layout.quoting and self.rereads):
            return []
        sign = re.escape(self.layout.separator)
        quoted = re.compile(f'(?<![^{sign} ])"NULL"(?![^{sign}\r\n])')
        with open_text(self.file, self.encoding) as text, long_cells(self.file):
            if not any('"NULL"' in line for line in text):
                return []
            text.seek(0)
            lines = (quoted.sub('"\0NULL"', line) for line in islice(text, len(self.layout.opening), None))
            batches = _split(lines, Grid(self.file, self.names), self.layout)
            return pl.concat(each.to_series(position) == "\0NULL" for each in batches).arg_true().to_list()


@contextmanager
def long_cells(file: str) -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back."""
    with _LIMIT_LOCK:
        usual = csv.field_size_limit(LONGEST_CELL)
        try:
            yield
        except csv.Error:
            raise SourceError(
                f"{file} has a line or cell of more than the limit of {LONGEST_CELL:,} characters. "
                "Check that it is a CSV file, and that its quotes are closed."
            ) from None
        finally:
            csv.field_size_limit(usual)


def by_python(text: Any, file: str, layout: Layout, ref: FileRef, spool: Spool) -> tuple[Grid, Row]:
    """The grid and its last row."""
    text.seek(0)
    grid = Delimited(file, layout.names, layout=layout, encoding=ref.encoding)
    grid.rereads = any('"NULL"' in line for line in text)
    text.seek(0)
    last: Row = []
    for cells in _split(islice(text, len(layout.opening), None), grid, layout):
        grid.frames.append(spool.keep(cells))
        last = cells.row(-1) if cells.height else last
    return grid, last


def _split(lines: Iterable[str], grid: Grid, layout: Layout) -> Iterator[pl.DataFrame]:
    """The rows in batches. The grid is told their number, and what was left out."""
    width, reader = len(layout.names), layout.reader(lines)
    cells: list[str] = []
    held: list[tuple[int, list[str]]] = []  # Rows with one cell at most may turn out to be footnotes.

    def release(rows: list[tuple[int, list[str]]]) -> None:
        for number, row in rows:
            # In a table of one column, an empty line is how a missing value is written.
            if width == 1 or not is_blank(row):
                cells.extend(
                    row if len(row) == width else _fitted(row, layout, f"{grid.file}, line {number}")
                )
            elif len(row) > 1 and layout.keeps_empty_rows:
                cells.extend([""] * width)
            elif len(row) > 1:
                grid.empty_rows.append((grid.height + len(cells) // width, number))
        held.clear()

    line = len(layout.opening) + 1
    try:
        for row in reader:
            if not held and len(row) == width and (row[-1].strip() or not is_blank(row[1:])):
                cells += row
            else:
                held.append((line, row))
                if width == 1 or not is_blank(row[1:]):
                    release(held)
            if len(cells) >= _BATCH_CELLS:
                grid.height += len(cells) // width
                yield _as_columns(cells, width)
                cells.clear()
            line = len(layout.opening) + reader.line_num + 1
    except csv.Error as error:
        raise (_TextAfterQuote if "expected after" in str(error) else SourceError)(
            f"{grid.file}, line {line}: a quoted cell is not closed properly ({error}). Close it, and write "
            'a quote inside it as "". If quotes are plain text in this file, give quoting=False.'
        ) from None
    start = footnotes_start([row for _, row in held])
    grid.note_footnotes([number for number, row in held[start:] if not is_blank(row)])
    release(held[:start])
    grid.height += len(cells) // width
    yield _as_columns(cells, width)


def _as_columns(cells: list[str], width: int) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(f"c{at}", cells[at::width], pl.String) for at in range(width)])


def _fitted(row: list[str], layout: Layout, where: str) -> list[str]:
    """A separator may trail the header or the rows. Any other difference means that cells have shifted."""
    names = layout.names
    only_trailing = is_blank(row[len(names) :]) and is_blank(names[len(row) :])
    if row and not (only_trailing and (len(row) == layout.width or len(row) < len(names))):
        raise SourceError(
            f"{where} has {len(row)} {'cell' if len(row) == 1 else 'cells'}, but the header on line "
            f"{len(layout.opening)} has {len(names)}. Fix the line, quoting any cell that holds "
            f"{layout.separator!r}, or give separator= or skip_rows= if the header was misread."
        )
    return (row + [""] * len(names))[: len(names)]
