"""The rows of a CSV file or a sheet, and those among them that are not data: gaps, notes and totals."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from dqkit.sources.files.header import Row, is_blank
from dqkit.sources.files.parts import BATCH_ROWS, Guesses, Rows, TextPart, stacked

_TOTAL = re.compile(
    r"(?i)\s*(?:(?:grand )?totals?|total général|totale|totaal|sum|summe|gesamt(?:summe|ergebnis)?"
    r"|合计|总计|合計|итого)\s*:?\s*"
)
_NOTE = re.compile(
    r"(?i)\s*(?:(?:(?:data )?sources?|notes?|quelle|hinweis|备?注|(?:数据)?来源)\s*[:：]|\*+ )"
)
_SENTENCE = re.compile(r":\s|：|\S\s+\S+\s+\S|^\s*[*©]")
_MOST_NOTES = 30
_FIRST_ROWS = 1_000


@dataclass
class Grid(TextPart):
    """`empty_rows` has, for each row of empty cells that was left out, the rows above it and its number."""

    frames: list[Rows] = field(default_factory=list)
    height: int = 0
    empty_rows: list[tuple[int, int]] = field(default_factory=list)

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame:
        rows = self.frames[0].head(_FIRST_ROWS)
        return (rows.collect() if isinstance(rows, pl.LazyFrame) else rows)[:, list(positions)]

    def batches(self, positions: Sequence[int], guesses: Guesses) -> Iterator[pl.DataFrame]:
        keys = [f"c{position}" for position in positions]
        for rows in self.frames:
            if not keys:
                yield pl.DataFrame(height=self.height)
                return
            if isinstance(rows, pl.DataFrame):
                yield rows[keys]
            else:
                yield from rows.select(keys).collect_batches(chunk_size=BATCH_ROWS)

    def gaps(self) -> list[int]:
        return [number for above, number in self.empty_rows if above < self.height]

    def note_footnotes(self, numbers: Sequence[int]) -> None:
        if numbers:
            first, last = numbers[0], numbers[-1]
            rows = f"row {first:,}" if first == last else f"rows {first:,} to {last:,}"
            self.notes.append(f"The note in {rows} of {os.path.basename(self.file)} is left out.")

    def leave_out_total(self, last: Row) -> None:
        """A last row of totals would double every sum. It is one if it says so and adds up."""
        label = next(filter(_TOTAL.fullmatch, last), None)
        if label is None or self.height < 2:
            return
        rows = stacked(self.frames)
        digits = pl.all().str.replace_all(r"[^-0-9.,]", "")
        by_comma = digits.str.replace_all(r"\.", "").str.replace(",", ".")
        for number in (digits.str.replace_all(",", ""), by_comma):
            value = number.cast(pl.Float64, strict=False)
            adds_up = (value.sum() - 2 * value.last()).abs() <= 1e-3 * value.last().abs() + 1e-9
            # Zeros add up in any row, so they count only if it has no other figure.
            adds_up &= (value.last() != 0) | (not re.search("[1-9]", "".join(last)))
            if any(rows.lazy().select(adds_up).collect(engine="streaming").row(0)):
                self.height -= 1
                self.frames = [rows.head(self.height)]
                self.notes.append(
                    f"The last row of {os.path.basename(self.file)}, {label.strip()!r}, adds up the others "
                    "and is left out."
                )
                return


def footnotes_start(tail: Sequence[Row]) -> int:
    """Where notes begin in a table's last rows, none of which has more than its first cell.

    A note says that it is one, or is a sentence below a blank row.
    """
    written = [at for at, row in enumerate(tail) if not is_blank(row)]
    for at in written[-_MOST_NOTES:]:
        if _NOTE.match(tail[at][0]) or (at and is_blank(tail[at - 1]) and _SENTENCE.search(tail[at][0])):
            return at
    return len(tail)
