"""From files of text cells to one typed table."""

from collections.abc import Iterator
from itertools import groupby

import polars as pl

from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.delimited import read_delimited
from dqkit.sources.files.inference import Choice, choose_parsers
from dqkit.sources.files.listing import Listing
from dqkit.sources.files.parsers import MISSING, Style
from dqkit.sources.files.parts import Part, Spool, Table, line_up
from dqkit.sources.files.records import read_records

_TOTAL = r"(?i)^\s*(?:(?:grand )?totals?|totale|totaal|sum|summe|gesamt|合计|总计|合計|итого)\s*:?\s*$"


def read_textual(listing: Listing, keys: pl.DataFrame, ref: FileRef, spool: Spool) -> Table:
    _check_date_format(ref.date_format)
    parts = list(_read_parts(listing, ref, spool))
    if not parts:
        raise SourceError(f"{ref.path} is empty: it does not even name its columns.")
    names, moves = line_up(parts)
    in_memory = all(isinstance(part.rows, pl.DataFrame) for part in parts)
    is_json = listing.format in ("json", "jsonl")
    cells = _stack(parts, moves, listing if keys.width else None)
    texts = pl.col(f"c{position}" for position in range(len(names)))
    # JSON has a null of its own, so there an empty text is a value.
    if missing := [*(ref.null_values or ()), *([] if is_json else [""])]:
        is_missing = texts == "" if missing == [""] else texts.is_in(missing)
        cells = cells.with_columns(pl.when(~is_missing).then(texts))
    cells = cells.collect().lazy() if in_memory else cells

    style = Style(
        decimal="." if is_json else ref.decimal,
        date_format=ref.date_format,
        missing=MISSING if ref.null_values is None else (),
        continental=any(part.continental for part in parts),
    )
    choices = choose_parsers(cells.select(texts), style)
    found = [
        (name or f"column_{position + 1}", choice, choice.convert(pl.col(key)))
        for position, (name, (key, choice)) in enumerate(zip(names, choices.items(), strict=True))
        if name or not choice.empty or len(names) == 1
    ]
    found += [(key.name, Choice(), _of_file(key)) for key in keys if key.name not in names]
    rows = cells.select(value.alias(f"c{position}") for position, (_, _, value) in enumerate(found))
    rows = rows.collect().lazy() if in_memory else rows
    if len(listing.files) == 1 and not is_json:
        _refuse_total_row(cells, ref)
    doubts = {position: (c.doubt, c.example) for position, (_, c, _) in enumerate(found) if c.doubt}
    return Table([name for name, _, _ in found], rows, in_memory, doubts)


def _read_parts(listing: Listing, ref: FileRef, spool: Spool) -> Iterator[Part]:
    if listing.format == "xlsx":
        from dqkit.sources.files.workbooks import read_workbooks

        return read_workbooks(listing.files, ref, spool)
    if listing.format in ("json", "jsonl"):
        return read_records(listing.files, ref, spool)
    return read_delimited(listing.files, ref, spool, usual="\t" if listing.format == "tsv" else ",")


def _stack(parts: list[Part], moves: list[dict[str, str]], numbered: Listing | None) -> pl.LazyFrame:
    """All parts' rows in order, with the number of their file if `numbered`."""
    numbers = {file: number for number, file in enumerate(numbered.files)} if numbered else {}
    frames = []
    for part, move in zip(parts, moves, strict=True):
        rows = part.rows if list(move) == list(move.values()) else part.rows.rename(move)
        frames.append(rows.with_columns(file=pl.lit(numbers[part.file], pl.UInt32)) if numbers else rows)
    runs = [pl.concat(list(run), how="diagonal").lazy() for _, run in groupby(frames, type)]  # type: ignore[type-var]
    return pl.concat(runs, how="diagonal")


def _of_file(key: pl.Series) -> pl.Expr:
    return pl.col("file").replace_strict(range(len(key)), key, return_dtype=key.dtype)


def _check_date_format(layout: str | None) -> None:
    if layout is None:
        return
    try:
        pl.Series(["?"]).str.to_datetime(layout.replace("%S.%f", "%S%.f"), strict=False)
        usable = "%" in layout
    except pl.exceptions.PolarsError:
        usable = False
    if not usable:
        raise DefinitionError(
            f'{layout!r} is not a date format. Write it like "%d/%m/%Y" or "%m/%d/%y %H:%M".'
        )


def _refuse_total_row(cells: pl.LazyFrame, ref: FileRef) -> None:
    """A last row of totals would double every sum. It is one if it says so and adds up."""
    last = cells.tail(1).collect()
    if not any(column.str.contains(_TOTAL).any() for column in last):
        return
    digits = pl.all().str.replace_all(r"[^-0-9.,]", "")
    for number in (digits.str.replace_all(",", ""), digits.str.replace_all(r"\.", "").str.replace(",", ".")):
        value = number.cast(pl.Float64, strict=False)
        adds_up = (value.sum() - 2 * value.last()).abs() < 1e-3 * value.last().abs()
        if any(cells.select(adds_up & (pl.len() > 2)).collect(engine="streaming").row(0)):
            raise SourceError(
                f"The last row of {ref.path} is a total of the others, and would count as data. Delete it."
            )
