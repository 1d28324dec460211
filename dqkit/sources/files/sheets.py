"""What a sheet's XML says and fastexcel does not: its size in memory, its merges and durations."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl

from dqkit.core.errors import SourceError

_FEW_CELLS, _SPARSEST = 2_000_000, 50
_LITTLE_TEXT, _TEXT_PER_BYTE = 50_000_000, 10
_FILLED = re.compile(rb"<(?:\w+:)?c( [^>]*[^/])>\s*<(?:\w+:)?(?:v>([-+.\deE]*)|f|is)")
_SHORT_TEXT = 250
_LETTERS = re.compile(rb"""r=["']([A-Z]{1,4})""")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")
_STRING = re.compile(rb"<(?:\w+:)?si[ >/]")
_ELAPSED = re.compile(r"(?i)\[(?:h+|m+|s+)\]")
_BUILT_IN_ELAPSED = "46"


@dataclass(frozen=True)
class SheetOutline:
    """Rows and columns count from 0 at A1. A merge is its column, its first row and its last."""

    first_column: int = 0
    merges: list[tuple[int, int, int]] = field(default_factory=list)
    durations: dict[int, dict[int, float]] = field(default_factory=dict)
    """By column and row, in days."""


def outline_of(book: ZipFile, sheet: str, file: str) -> SheetOutline:
    """Refuses a sheet that is small as a file and huge in memory, where fastexcel would end the process."""
    if not (path := _path_of(book, sheet)):
        return SheetOutline()
    xml = book.read(path)
    strings, elapsed = _member(book, "xl/sharedstrings.xml"), _elapsed_styles(_member(book, "xl/styles.xml"))
    lengths = pl.Series([*(each.start() for each in _STRING.finditer(strings)), len(strings)]).diff()[1:]
    merges = _MERGED.findall(xml, max(xml.rfind(b"sheetData>"), 0))
    if not (merges or elapsed or (lengths > _SHORT_TEXT).any() or _may_be_sparse(xml)):
        return SheetOutline()
    cells = _filled_cells(xml)
    if cells.is_empty():
        return SheetOutline()
    _refuse_sparse(cells, f"{file}, sheet {sheet!r}")
    _refuse_repeated_text(cells, lengths, len(xml) + len(strings), file)
    timed = cells.filter(pl.col("style").is_in(elapsed) & ~pl.col("text"))
    durations = timed.drop_nulls("number").group_by("column").agg("row", "number")
    return SheetOutline(
        cells.select(pl.min("column")).item(),
        [(_number(letters.decode()), int(first) - 1, int(last) - 1) for letters, first, last in merges],
        {column: dict(zip(rows, days, strict=True)) for column, rows, days in durations.iter_rows()},
    )


def _member(book: ZipFile, name: str) -> bytes:
    return next((book.read(each) for each in book.namelist() if each.lower() == name), b"")


def _path_of(book: ZipFile, sheet: str) -> str | None:
    if not (listed := _member(book, "xl/workbook.xml")):
        return None
    links = ElementTree.fromstring(_member(book, "xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for each in ElementTree.fromstring(listed).iterfind(".//{*}sheet"):
        if each.get("name") == sheet:
            target = next(targets[value] for name, value in each.items() if name.endswith("}id"))
            return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
    return None


def _number(letters: str) -> int:
    return sum((ord(each) - 64) * 26**place for place, each in enumerate(reversed(letters))) - 1


def _may_be_sparse(xml: bytes) -> bool:
    """A quick bound, which spares most sheets the look at each cell."""
    columns = max((_number(each.decode()) + 1 for each in set(_LETTERS.findall(xml))), default=1)
    most_rows = max(_FEW_CELLS, _SPARSEST * xml.count(b"</c>")) // columns
    return bool(re.search(rb"""r=["'][A-Z]+\d{%d}""" % len(str(most_rows)), xml))


def _filled_cells(xml: bytes) -> pl.DataFrame:
    found = pl.DataFrame(_FILLED.findall(xml), {"tag": pl.Binary, "value": pl.Binary}, orient="row")
    tag = pl.col("tag").cast(pl.String)
    cells = found.select(
        letters=tag.str.extract(r"""\sr=["']([A-Z]{1,4})"""),
        row=tag.str.extract(r"""\sr=["'][A-Z]+(\d{1,10})""").cast(pl.Int64) - 1,
        style=tag.str.extract(r"""\ss=["'](\d{1,9})""").cast(pl.Int64).fill_null(0),
        number=pl.col("value").cast(pl.String).cast(pl.Float64, strict=False),
        text=tag.str.contains(r"""\st=["'][^n]"""),
        shared=pl.when(tag.str.contains(r"""\st=["']s["']""")).then(
            pl.col("value").cast(pl.String).cast(pl.Int64, strict=False)
        ),
    ).drop_nulls("row")
    numbers = {letters: _number(letters) for letters in cells["letters"].unique()}
    return cells.with_columns(column=pl.col("letters").replace_strict(numbers, return_dtype=pl.Int64))


def _refuse_sparse(cells: pl.DataFrame, where: str) -> None:
    rows, columns = cells.select(pl.max("row") + 1, pl.max("column") - pl.min("column") + 1).row(0)
    if rows * columns > max(_FEW_CELLS, _SPARSEST * cells.height):
        letters, row = cells.top_k(1, by=(pl.col("row") + 1) * (pl.col("column") + 1))["letters", "row"].row(
            0
        )
        raise SourceError(
            f"{where} spans {rows:,} rows and {columns:,} columns, but is nearly empty. "
            f"Delete the stray cells, such as {letters}{row + 1}."
        )


def _refuse_repeated_text(cells: pl.DataFrame, lengths: pl.Series, size: int, file: str) -> None:
    total = int(lengths.gather(cells["shared"].filter(cells["shared"].is_between(0, len(lengths) - 1))).sum())
    if total > max(_LITTLE_TEXT, _TEXT_PER_BYTE * size):
        raise SourceError(
            f"{file} repeats long texts in so many cells that they add up to {total / 1e6:,.0f} MB. "
            "Shorten them, or save the sheet as CSV."
        )


def refuse_repeats(book: ZipFile, file: str) -> None:
    """OpenDocument writes a run of equal rows or cells once, with its length."""
    xml = _member(book, "content.xml")
    rows = height = width = 0
    for row in xml.split(b"<table:table-row")[1:]:
        attributes, *cells = re.split(b"<table:(?:covered-)?table-cell", row)
        rows, columns = rows + _repeats(attributes), 0
        for cell in cells:
            columns += _repeats(cell)
            if b"office:value-type" in cell:
                height, width = rows, max(width, columns)
        rows = 0 if b"</table:table>" in row else rows
    if height * width > max(_FEW_CELLS, len(xml)):
        raise SourceError(f"{file} spans {height:,} rows and {width:,} columns. Delete its stray cells.")


def _repeats(element: bytes) -> int:
    found = re.match(rb'[^>]*-repeated="(\d{1,12})', element)
    return int(found[1]) if found else 1


def _elapsed_styles(xml: bytes) -> list[int]:
    if not xml:
        return []
    styles = ElementTree.fromstring(xml)
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    elapsed = {each.get("numFmtId") for each in custom if _ELAPSED.search(each.get("formatCode", ""))}
    used = [each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/{*}xf")]
    return [at for at, number in enumerate(used) if number in {*elapsed, _BUILT_IN_ELAPSED}]
