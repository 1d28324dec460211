"""CSV and TSV as cells of text.

polars is fast, but pads short rows and cannot say on which line a file goes wrong. So it reads large
files that the census has found regular, and Python's csv module reads the others.
"""

import csv
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.csv_lines import LONGEST_CELL, Delimited, by_python, is_text_after_quote, long_cells
from dqkit.sources.files.decoding import is_utf8, open_bytes, open_text
from dqkit.sources.files.grids import Grid
from dqkit.sources.files.header import HEAD_ROWS, Row, is_blank
from dqkit.sources.files.layouts import Layout, find_layout
from dqkit.sources.files.parsers import tried
from dqkit.sources.files.parts import Guesses, Spool, TextPart, text_schema, unmapped
from dqkit.sources.threads import side_by_side

LARGE = 200_000
MANY_NUMBERS = 6
"""In rows with fewer, looking at their text is quicker than proving the whole file's sound."""
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]{1,9})?")
_FIRST_BYTES, _BATCH_BYTES, _CELL_BYTES = 1 << 19, 1 << 28, 16
_CONVERTED_ALONE = 10_000_000
_WORTH_A_GUESS = range(10_000_000, 2_000_000_000)
Ahead = Callable[[Grid], None]


@dataclass(kw_only=True)
class _Regular(Delimited):
    """Read by polars. `left_out` are the places of the blank records among all."""

    left_out: list[int]
    safe: set[tuple[int, pl.DataType]]
    """The columns that polars can read as some type of number without loss, or fail to."""

    trusted: set[tuple[int, pl.DataType]] = field(default_factory=set)
    """Those that it has read so."""

    def bears_out(self, guess: TextPart) -> bool:
        is_plain = not (self.layout.quoting or self.left_out or self.notes)
        return is_plain and isinstance(guess, _Regular) and guess.trusted <= self.safe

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
        self.trusted |= {(at, each.parser.dtype) for at, each in native.items()}
        rows = self.scan(native).select(f"c{at}" for at in positions)
        # Within the scan the text is still in the cache. Small files are cheaper to convert joined together.
        if os.path.getsize(self.file) >= _CONVERTED_ALONE:
            rows = tried(rows, {f"c{at}": each.parser for at, each in guesses.items() if at not in native})
        text = sum(len(cell) for row in self.layout.sample for cell in row) // max(len(self.layout.sample), 1)
        size = _BATCH_BYTES // (text + _CELL_BYTES * len(positions))
        return iter(rows.collect_batches(chunk_size=max(size, 1)))


def read_delimited(
    files: list[str], ref: FileRef, spool: Spool, usual: str, ahead: Ahead | None
) -> list[Grid]:
    """While a lone file is counted, `ahead` may be given the grid that it will probably prove to be."""
    if ref.separator in ('"', "\r", "\n"):
        raise DefinitionError(f"{ref.separator!r} cannot be a separator. Give one such as ';' or '\\t'.")
    layout, grids = None, []
    for file in files:
        with open_text(file, ref.encoding) as text, long_cells(file):
            head = list(islice(text, (ref.skip_rows or 0) + HEAD_ROWS))
            head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
            if not head and len(files) > 1:  # Spark writes an empty file for a task with no rows.
                continue
            if any(len(line) > LONGEST_CELL for line in head):
                raise csv.Error
            if layout is None or head[: len(layout.opening)] != layout.opening:
                layout = find_layout(head, file, ref, usual)
            try:
                grids.append(_read(text, file, layout, ref, spool, ahead if len(files) == 1 else None))
            except SourceError as error:
                # Many programs write TSV without quoting, and leave a quote at a cell's start as it is.
                may_be_plain = layout.separator == "\t" and not ref.quoting and '"' not in layout.opening[-1]
                if not (may_be_plain and is_text_after_quote(error)):
                    raise
                grids.append(_read(text, file, replace(layout, quoting=False), ref, spool))
    return grids


def _read(
    text: Any, file: str, layout: Layout, ref: FileRef, spool: Spool, ahead: Ahead | None = None
) -> Grid:
    grid: Grid
    grid, last = (is_utf8(text) and _regular(file, layout, ref, ahead)) or by_python(
        text, file, layout, ref, spool
    )
    grid.continental = layout.separator == ";"
    grid.leave_out_total(last)
    return grid


def _usual_numbers(rows: Sequence[Row]) -> frozenset[pl.DataType]:
    """The types that are worth proving safe. The proof for floats holds for integers too."""
    found = max((list(filter(None, map(_NUMBER.fullmatch, row))) for row in rows), key=len, default=[])
    if len(found) < MANY_NUMBERS:
        return frozenset()
    return frozenset([pl.Int64(), pl.Float64()] if any(each[1] for each in found) else [pl.Int64()])


def _looks_plain(file: str) -> bool:
    """Whether it is worth reading before the census is in: its ends show no quote and no blank line."""
    if (size := os.path.getsize(file)) not in _WORTH_A_GUESS or file.lower().endswith(".gz"):
        return False
    with open(file, "rb") as raw:
        start = raw.read(_FIRST_BYTES)
        raw.seek(max(size - _FIRST_BYTES, 0))
        end = raw.read()
    return b'"' not in start and b'"' not in end and not end.endswith((b"\n\n", b"\n\r\n"))


def _regular(file: str, layout: Layout, ref: FileRef, ahead: Ahead | None) -> tuple[Grid, Row] | None:
    """The grid and the last row of a large and regular file. Any other gives None."""
    separator, width = layout.separator, len(layout.names)
    ends_in_line_feeds = all(line.endswith("\n") for line in layout.opening)
    if os.path.getsize(file) < LARGE or layout.spaced or not separator.isascii() or not ends_in_line_feeds:
        return None
    from dqkit.sources.files.census import RecordShape, take_census

    numbers = _usual_numbers(layout.sample[:5])
    safe = {(at, dtype) for at in range(width) for dtype in numbers}
    grid_of = partial(_Regular, file, layout.names, rereads=True, encoding=ref.encoding)
    works: list[Callable[[], Any]] = [
        partial(
            take_census, file, len(layout.opening), RecordShape(separator, width, layout.quoting, numbers)
        )
    ]
    if ahead and _looks_plain(file):
        unquoted = replace(layout, quoting=False)
        guess = grid_of(
            has_empty_texts=False, continental=separator == ";", layout=unquoted, left_out=[], safe=safe
        )
        works.append(partial(ahead, guess))
    census, *_ = side_by_side(works)
    if census is None or not census.rows or (census.blanks and layout.keeps_empty_rows):
        return None
    last: list[str] = next(layout.reader([census.last.decode()]))
    blanks = {text: next(layout.reader([text.decode()])) for text in {text for _, _, text in census.blanks}}
    may_be_a_note = width > 1 and is_blank(last[1:])
    if may_be_a_note or not all(map(is_blank, blanks.values())):
        return None
    grid = grid_of(
        has_empty_texts=census.has_quotes,
        height=census.rows,
        empty_rows=[(above, line) for above, line, text in census.blanks if len(blanks[text]) > 1],
        layout=replace(layout, quoting=census.has_quotes),
        left_out=[above + earlier for earlier, (above, _, _) in enumerate(census.blanks)],
        safe={(at, dtype) for at, dtype in safe if at not in census.misread},
    )
    grid.frames = [grid.scan({})]
    return grid, last
