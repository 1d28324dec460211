"""CSV and TSV as cells of text.

polars is fast, but pads short rows and cannot say on which line a file goes wrong. So it reads large
files that the census has found regular, and Python's csv module reads the others.
"""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from threading import RLock
from typing import Any

import polars as pl

from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.decoding import is_utf8, open_bytes, open_text
from dqkit.sources.files.grids import Grid, footnotes_start
from dqkit.sources.files.header import HEAD_ROWS, Row, is_blank
from dqkit.sources.files.layouts import Layout, find_layout
from dqkit.sources.files.parsers import tried
from dqkit.sources.files.parts import BATCH_ROWS, Guesses, Spool, text_schema, unmapped

LARGE = 200_000
MANY_NUMBERS = 6
"""In rows with fewer, looking at their text is quicker than proving the whole file's sound."""
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]{1,9})?")
_FIRST_BYTES = 1 << 19
_BATCH_CELLS = 500_000
_LONGEST_CELL = 100_000_000
_LIMIT_LOCK = RLock()


class _TextAfterQuote(SourceError):
    pass


@dataclass(kw_only=True)
class _Delimited(Grid):
    layout: Layout
    encoding: str | None

    def quoted_nulls(self, position: int) -> list[int]:
        """Neither reader tells which cells had quotes, so those that matter are respelled and read again."""
        if not (self.layout.quoting and self.rereads):
            return []
        sign = re.escape(self.layout.separator)
        quoted = re.compile(f'(?<![^{sign} ])"NULL"(?![^{sign}\r\n])')
        with open_text(self.file, self.encoding) as text, _long_cells(self.file):
            if not any('"NULL"' in line for line in text):
                return []
            text.seek(0)
            lines = (quoted.sub('"\0NULL"', line) for line in islice(text, len(self.layout.opening), None))
            batches = _split(lines, Grid(self.file, self.names), self.layout)
            return pl.concat(each.to_series(position) == "\0NULL" for each in batches).arg_true().to_list()


@dataclass(kw_only=True)
class _Regular(_Delimited):
    """Read by polars. `left_out` are the places of the blank records among all."""

    left_out: list[int]
    safe: set[tuple[int, pl.DataType]]
    """The columns that polars can read as some type of number without loss, or fail to."""

    def scan(self, numbers: Guesses, start: bytes | None = None) -> pl.LazyFrame:
        # One column that is known to hold a marker shows what it means in all the others.
        marker = next((each.marker for each in numbers.values() if each.marker), None)
        rows = pl.scan_csv(
            start or unmapped(self.file),
            has_header=False,
            separator=self.layout.separator,
            quote_char='"' if self.layout.quoting else None,
            schema=text_schema(len(self.names))
            | {f"c{at}": each.parser.dtype for at, each in numbers.items()},
            null_values={f"c{at}": marker for at in numbers} if marker else None,
            skip_lines=len(self.layout.opening),
            missing_columns="insert",
            glob=False,
        )
        if between := [place for earlier, place in enumerate(self.left_out) if place - earlier < self.height]:
            rows = rows.with_row_index("row").filter(~pl.col("row").is_in(between)).drop("row")
        return rows.head(self.height) if self.left_out or self.notes else rows

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame:
        """polars would parse megabytes to give a file's head, so it is handed the first records alone."""
        with open_bytes(self.file) as raw:
            start = [*islice(raw, len(self.layout.opening)), raw.read(_FIRST_BYTES) + raw.readline()]
            is_open = self.layout.quoting and start[-1].count(b'"') % 2 == 1
            while is_open:
                start.append(line := next(raw))
                is_open = line.count(b'"') % 2 == 0
        return self.scan({}, b"".join(start)).select(f"c{at}" for at in positions).collect()

    def batches(self, positions: Sequence[int], guesses: Guesses) -> Iterator[pl.DataFrame]:
        if not positions:
            return super().batches(positions, guesses)
        native = {
            at: each
            for at, each in guesses.items()
            if each.parser.native and (at, each.parser.dtype) in self.safe
        }
        rows = self.scan(native).select(f"c{at}" for at in positions)
        # Within the scan the text is still in the cache, and is dropped at once.
        rows = tried(rows, {f"c{at}": each.parser for at, each in guesses.items() if at not in native})
        return iter(rows.collect_batches(chunk_size=BATCH_ROWS))


def read_delimited(files: list[str], ref: FileRef, spool: Spool, usual: str) -> list[Grid]:
    if ref.separator in ('"', "\r", "\n"):
        raise DefinitionError(f"{ref.separator!r} cannot be a separator. Give one such as ';' or '\\t'.")
    layout, grids = None, []
    for file in files:
        with open_text(file, ref.encoding) as text, _long_cells(file):
            head = list(islice(text, (ref.skip_rows or 0) + HEAD_ROWS))
            head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
            if not head and len(files) > 1:  # Spark writes an empty file for a task with no rows.
                continue
            if any(len(line) > _LONGEST_CELL for line in head):
                raise csv.Error
            if layout is None or head[: len(layout.opening)] != layout.opening:
                layout = find_layout(head, file, ref, usual)
            try:
                grids.append(_read(text, file, layout, ref, spool))
            except _TextAfterQuote:
                # Many programs write TSV without quoting, and leave a quote at a cell's start as it is.
                if layout.separator != "\t" or ref.quoting or '"' in layout.opening[-1]:
                    raise
                grids.append(_read(text, file, replace(layout, quoting=False), ref, spool))
    return grids


@contextmanager
def _long_cells(file: str) -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back."""
    with _LIMIT_LOCK:
        usual = csv.field_size_limit(_LONGEST_CELL)
        try:
            yield
        except csv.Error:
            raise SourceError(
                f"{file} has a line or cell of more than the limit of {_LONGEST_CELL:,} characters. "
                "Check that it is a CSV file, and that its quotes are closed."
            ) from None
        finally:
            csv.field_size_limit(usual)


def _read(text: Any, file: str, layout: Layout, ref: FileRef, spool: Spool) -> Grid:
    grid: Grid
    grid, last = (is_utf8(text) and _regular(file, layout, ref)) or _by_python(text, file, layout, ref, spool)
    grid.continental = layout.separator == ";"
    grid.leave_out_total(last)
    return grid


def _by_python(text: Any, file: str, layout: Layout, ref: FileRef, spool: Spool) -> tuple[Grid, Row]:
    """The grid and its last row."""
    text.seek(0)
    grid = _Delimited(file, layout.names, layout=layout, encoding=ref.encoding)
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


def _usual_numbers(rows: Sequence[Row]) -> frozenset[pl.DataType]:
    """The types that are worth proving safe. The proof for floats holds for integers too."""
    found = max((list(filter(None, map(_NUMBER.fullmatch, row))) for row in rows), key=len, default=[])
    if len(found) < MANY_NUMBERS:
        return frozenset()
    return frozenset([pl.Int64(), pl.Float64()] if any(each[1] for each in found) else [pl.Int64()])


def _regular(file: str, layout: Layout, ref: FileRef) -> tuple[Grid, Row] | None:
    """The grid and the last row of a large and regular file. Any other gives None."""
    separator, width = layout.separator, len(layout.names)
    ends_in_line_feeds = all(line.endswith("\n") for line in layout.opening)
    if os.path.getsize(file) < LARGE or layout.spaced or not separator.isascii() or not ends_in_line_feeds:
        return None
    from dqkit.sources.files.census import RecordShape, take_census

    numbers = _usual_numbers(layout.sample[:5])
    census = take_census(file, len(layout.opening), RecordShape(separator, width, layout.quoting, numbers))
    if census is None or not census.rows or (census.blanks and layout.keeps_empty_rows):
        return None
    last: list[str] = next(layout.reader([census.last.decode()]))
    blanks = {text: next(layout.reader([text.decode()])) for text in {text for _, _, text in census.blanks}}
    may_be_a_note = width > 1 and is_blank(last[1:])
    if may_be_a_note or not all(map(is_blank, blanks.values())):
        return None
    grid = _Regular(
        file,
        layout.names,
        rereads=True,
        has_empty_texts=census.has_quotes,
        height=census.rows,
        empty_rows=[(above, line) for above, line, text in census.blanks if len(blanks[text]) > 1],
        layout=replace(layout, quoting=census.has_quotes),
        encoding=ref.encoding,
        left_out=[above + earlier for earlier, (above, _, _) in enumerate(census.blanks)],
        safe={(at, dtype) for at in set(range(width)) - census.misread for dtype in numbers},
    )
    grid.frames = [grid.scan({})]
    return grid, last
