"""CSV and TSV as cells of text.

polars is fast, but pads short rows and cannot say on which line a file goes wrong. So it reads large
files whose every line is a regular record, and Python's csv module reads the others.
"""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import polars as pl

from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.decoding import open_text
from dqkit.sources.files.header import HEAD_ROWS, find_header, is_blank
from dqkit.sources.files.parts import Part, Spool, text_schema

LARGE = 200_000
_SEPARATORS = "\t;,|"
_BATCH_CELLS = 500_000
_LONGEST_CELL = 100_000_000


@dataclass(frozen=True)
class _Layout:
    """`opening` is the lines down to the header's last, and `width` the usual number of cells below."""

    separator: str
    spaced: bool
    opening: list[str]
    names: list[str]
    width: int


def read_delimited(files: list[str], ref: FileRef, spool: Spool, usual: str) -> Iterator[Part]:
    if ref.separator in ('"', "\r", "\n"):
        raise DefinitionError(f"{ref.separator!r} cannot be a separator. Give one such as ';' or '\\t'.")
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    layout = None
    for file in files:
        with open_text(file, ref.encoding) as text:
            head = list(islice(text, (ref.skip_rows or 0) + HEAD_ROWS))
            head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
            if not head and len(files) > 1:  # Spark writes an empty file for a task with no rows.
                continue
            if layout is None or head[: len(layout.opening)] != layout.opening:
                layout = _find_layout(head, file, ref, usual)
            scanned = _scan(file, layout, spool) if text.encoding.lower().startswith("utf-8") else None
            lines = chain(head[len(layout.opening) :], text)
            for rows in [scanned] if scanned is not None else map(spool.keep, _split(lines, file, layout)):
                yield Part(file, layout.names, rows, continental=layout.separator == ";")


def _reader(lines: Iterable[str], separator: str, spaced: bool, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=strict)


def _usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if not is_blank(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _find_separator(head: list[str], usual: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # Without its quoted text a sample cannot mislead the sniffer, or keep it busy for long.
    unquoted = re.sub('"[^"]*"|\'', "", "".join(head))
    sample = "\n".join(
        line for line in re.sub(f"[^{_SEPARATORS}\r\n]+", "x", unquoted).splitlines() if line[1:]
    )
    with suppress(csv.Error):
        found = sniffer.sniff(sample, _SEPARATORS).delimiter
        if _usual_width(_reader(head, found, False)) > 1:
            return found
    return usual


def _find_layout(head: list[str], file: str, ref: FileRef, usual: str) -> _Layout:
    declared = re.fullmatch('sep=([^\r\n"])[\r\n]*', head[0]) if head else None
    lines = ["\n", *head[1:]] if declared else head
    separator = ref.separator or (declared[1] if declared else _find_separator(lines[ref.skip_rows :], usual))
    rows = list(_reader(lines, separator, spaced=True))
    at = find_header(rows, file, ref.skip_rows)
    header = next(islice(reader := _reader(lines, separator, spaced=False), at, None))
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    names = [name.strip() for name in rows[at]]
    if any("\0" in name for name in names):
        raise SourceError(f"{file} is not text. Check that it is a CSV file, or give format= or encoding=.")
    others = [sign for sign in _SEPARATORS if sign != separator and sign in head[reader.line_num - 1]]
    if len(names) == 1 and others and not ref.separator and f'"{header[0]}"' not in head[reader.line_num - 1]:
        raise SourceError(
            f"{file}: its rows do not agree on a separator. Give separator={others[0]!r} if that is the one, "
            f"or separator={separator!r} if the file has one column."
        )
    return _Layout(separator, spaced, head[: reader.line_num], names, _usual_width(rows[at + 1 :]))


def _split(lines: Iterable[str], file: str, layout: _Layout) -> Iterator[pl.DataFrame]:
    width = len(layout.names)
    reader = _reader(lines, layout.separator, layout.spaced, strict=True)
    cells: list[str] = []
    line = len(layout.opening) + 1
    try:
        for row in reader:
            # In a table of one column, an empty line is how a missing value is written.
            if width == 1 or (row and row[0].strip()) or not is_blank(row):
                cells += row if len(row) == width else _fitted(row, layout, f"{file}, line {line}")
            if len(cells) >= _BATCH_CELLS:
                yield _as_columns(cells, width)
                cells = []
            line = len(layout.opening) + reader.line_num + 1
    except csv.Error as error:
        raise SourceError(
            f"{file}, line {line}: a quoted cell is not closed properly ({error}). "
            'Close it, and write a quote inside it as "".'
        ) from None
    yield _as_columns(cells, width)


def _as_columns(cells: list[str], width: int) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(f"c{at}", cells[at::width], pl.String) for at in range(width)])


def _fitted(row: list[str], layout: _Layout, where: str) -> list[str]:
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


def _scan(file: str, layout: _Layout, spool: Spool) -> pl.DataFrame | pl.LazyFrame | None:
    """The rows of a large and regular file. Any other gives None."""
    size, separator, width = os.path.getsize(file), layout.separator, len(layout.names)
    ends_in_line_feeds = all(line.endswith("\n") for line in layout.opening)
    if size < LARGE or layout.spaced or not separator.isascii() or not ends_in_line_feeds:
        return None
    line, sign = pl.col("line"), f"\\x{ord(separator):02x}"
    cell = f'(?:[^"\r\ufeff{sign}]*|"(?:[^"]|"")*")'
    regular = line.str.contains(f"^{cell}(?:{sign}{cell}){{{width - 1}}}$")
    blank = line.str.contains(f'^(?:[\\s{sign}]|"")*$') & (width > 1)
    lines = pl.scan_lines(file, glob=False).slice(len(layout.opening))
    try:
        census = lines.select(usable=(regular | (line == "")).all(), blank=blank.any())
        usable, has_blanks = census.collect(engine="streaming").row(0)
    except pl.exceptions.ComputeError:  # It is not UTF-8 throughout, or too wide for one pattern.
        return None
    if not usable:
        return None
    rows = pl.scan_csv(
        file,
        has_header=False,
        separator=separator,
        schema=text_schema(width),
        skip_lines=len(layout.opening),
        missing_columns="insert",
        glob=False,
    )
    rows = rows.filter(pl.any_horizontal(pl.all().str.strip_chars() != "")) if has_blanks else rows
    return rows.collect() if not file.lower().endswith(".gz") and spool.admits(size) else rows
