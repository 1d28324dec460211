"""What every reader gives, a part of a table, and how the parts of many files become one."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from dqkit.sources.files.parsers import Parser

BATCH_ROWS = 250_000
Rows = pl.DataFrame | pl.LazyFrame


class Guess(NamedTuple):
    """What a column's first rows hold: values that the parser takes, and maybe a word such as NA."""

    parser: Parser
    marker: str | None


Guesses = Mapping[int, Guess]


@dataclass
class FilePart:
    """Rows whose columns are called c0, c1 and so on. `names` has their real names, which may repeat."""

    file: str
    names: Sequence[str]


@dataclass
class TextPart(FilePart, ABC):
    """A file's cells as text. One that `rereads` goes back to the file for them."""

    _: KW_ONLY
    continental: bool = False
    rereads: bool = False
    has_empty_texts: bool = True
    notes: list[str] = field(default_factory=list)

    @abstractmethod
    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame:
        """Some rows of those columns, without a pass over the file."""

    @abstractmethod
    def batches(self, positions: Sequence[int], guesses: Guesses) -> Iterator[pl.DataFrame]:
        """Those columns, in that order. Without any, the batches still have their heights.

        A column in `guesses` may come as its parser has `tried` it. It may also come as numbers, if no cell
        can lose by it, and a cell that is no number then raises ComputeError.
        """

    def bears_out(self, guess: "TextPart") -> bool:
        """Whether what was read of a guess at this part is what it would give itself."""
        return False

    def all_names(self) -> Sequence[str]:
        """Completes `names`, if it has only those of the first rows."""
        return self.names

    def gaps(self) -> list[int]:
        """The numbers of the rows of empty cells that were left out from between the others."""
        return []

    def quoted_nulls(self, position: int) -> list[int]:
        """The rows in which that column has NULL in quotes."""
        return []


def stacked(frames: Sequence[Rows]) -> Rows:
    held = [frame for frame in frames if isinstance(frame, pl.DataFrame)]
    return pl.concat(held) if len(held) == len(frames) else pl.concat([frame.lazy() for frame in frames])


def unmapped(file: str) -> str:
    """polars maps a plain path into memory, and the process then dies if the file is cut short under it."""
    return file if os.name == "nt" else "file://" + file.replace("%", "%25")


def text_schema(width: int) -> dict[str, pl.DataType]:
    return {f"c{position}": pl.String() for position in range(width)}


def line_up(parts: Sequence[FilePart]) -> tuple[list[str], list[dict[str, str]]]:
    """The names of all parts' columns, and for each part the new key of each of its own.

    Case and outer spaces are ignored, unless some file has two columns that differ in nothing else.
    """
    headers = dict.fromkeys(tuple(part.names) for part in parts)
    alike = {name for header in headers for name, count in Counter(map(_fold, header)).items() if count > 1}
    names: list[str] = []
    places: dict[tuple[str, int], str] = {}
    moves: dict[tuple[str, ...], dict[str, str]] = {header: {} for header in headers}
    for header in headers:
        repeats: Counter[str] = Counter()
        for position, name in enumerate(header):
            match = name if _fold(name) in alike else _fold(name)
            repeats[match] += 1
            if (match, repeats[match]) not in places:
                places[match, repeats[match]] = f"c{len(names)}"
                names.append(name)
            moves[header][f"c{position}"] = places[match, repeats[match]]
    return names, [moves[tuple(part.names)] for part in parts]


def _fold(name: str) -> str:
    return name.strip().casefold()


class Spool:
    """Keeps rows that polars cannot scan in place: in memory up to a limit, and on disk beyond it."""

    MEMORY = 2_000_000_000
    LITTLE = 128_000_000

    def __init__(self) -> None:
        self._held = self._files = 0
        self._folder: TemporaryDirectory[str] | None = None

    @cached_property
    def _free(self) -> int:
        import psutil

        return int(psutil.virtual_memory().available)

    def admits(self, size: int) -> bool:
        needed = self._held + size
        fits = needed <= self.MEMORY and (needed <= self.LITTLE or needed <= self._free // 4)
        self._held += size if fits else 0
        return fits

    def keep(self, rows: pl.DataFrame) -> Rows:
        # The estimate leaves out the 16 bytes that every cell of text takes.
        if self.admits(int(rows.estimated_size()) + 16 * rows.height * rows.dtypes.count(pl.String())):
            return rows
        self._folder = self._folder or TemporaryDirectory(prefix="dqkit-")
        self._files += 1
        path = os.path.join(self._folder.name, f"{self._files}.arrow")
        rows.write_ipc(path, compression="lz4")
        return pl.scan_ipc(path, glob=False, hive_partitioning=False)

    def __del__(self) -> None:
        if self._folder:
            self._folder.cleanup()
