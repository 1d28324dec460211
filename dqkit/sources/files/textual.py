"""CSV, JSON and workbooks as a source."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from threading import RLock

import polars as pl

from dqkit.core.errors import DefinitionError, MeasureError, SourceError
from dqkit.core.numbers import plural
from dqkit.core.schema import Column, Schema, outermost
from dqkit.sources.base import column_of, key
from dqkit.sources.files.columns import TextColumns, Typed
from dqkit.sources.files.delimited import read_delimited
from dqkit.sources.files.parsers import MISSING, Style
from dqkit.sources.files.parts import Spool, TextPart
from dqkit.sources.files.records import read_records
from dqkit.sources.files.source import FileSource, errors_in_plain_words

_JSON = ("json", "jsonl")
_MOST_NAMED = 5
_LONE_READS = 2


class TextSource(FileSource):
    """A column is read from the files when it is first needed, and kept."""

    def read(self) -> None:
        ref, is_json = self.ref, self.listing.format in _JSON
        _check_date_format(ref.date_format)
        self._spool = Spool()
        self._parts = parts = list(self._read_parts())
        if not parts:
            raise SourceError(f"{ref.path} is empty: it does not even name its columns.")
        style = Style(
            decimal="." if is_json else ref.decimal,
            date_format=ref.date_format,
            missing=MISSING if ref.null_values is None else (),
            continental=any(part.continental for part in parts),
        )
        # JSON has a null of its own, so there an empty text is a value.
        self._text = TextColumns(parts, style, [*(ref.null_values or ()), *[""] * (not is_json)], is_json)
        self._lock = RLock()
        self._typed: dict[int, Typed] = {}
        self._expected: set[str] = set()
        self._lone_reads = 0
        self._failure: SourceError | None = None
        self.in_memory = True
        self.notes = _shortened([note for part in parts for note in part.notes])
        self.doubt_about_nulls = "" if ref.empty_rows else _describe_gaps(parts)
        # Listing the keys of JSON Lines takes a pass of its own, which rules on the first keys do not need.
        if len(parts) > 1 or self.keys.width or "" in self._text.names:
            self._text.find_all_names()
        self._places = self._placed()
        self.schema = _TextSchema(
            [name for name, _ in self._places], self._all_names, self._columns, self._doubt
        )

    def expect(self, mentions: Iterable[object]) -> None:
        self._expected = {word.strip().casefold() for word in _words(mentions)}

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        frames = [
            self._typed[column.position].rows.select(pl.first().alias(key(column))) for column in columns
        ]
        if not frames:
            with nullcontext() if self._text.is_counted and not self._failure else self._reading():
                return pl.DataFrame(height=sum(self._text.heights())).lazy()
        frames = list(dict(zip(columns, frames, strict=True)).values())
        if all(isinstance(frame, pl.DataFrame) for frame in frames):
            return pl.DataFrame([frame.to_series() for frame in frames]).lazy()  # type: ignore[union-attr]
        return pl.concat([frame.lazy() for frame in frames], how="horizontal")

    def _read_parts(self) -> Iterable[TextPart]:
        files, kind = self.listing.files, self.listing.format
        if kind == "xlsx":
            from dqkit.sources.files.workbooks import read_workbooks

            return read_workbooks(files, self.ref, self._spool)
        if kind in _JSON:
            return read_records(files, self.ref)
        return read_delimited(files, self.ref, self._spool, usual="\t" if kind == "tsv" else ",")

    def _placed(self) -> list[tuple[str, str | None]]:
        """Each column's name, and its key among the files' own, which a folder's key lacks."""
        names = self._text.names
        own: list[tuple[str, str | None]] = [
            (name or f"column_{at + 1}", f"c{at}")
            for at, name in enumerate(names)
            if name or len(names) == 1 or not self._text.is_empty(f"c{at}")
        ]
        return [*own, *((name, None) for name in self.keys.columns if name not in names)]

    def _all_names(self) -> list[str]:
        known = len(self._text.names)
        with self._reading() if self.listing.format in _JSON else nullcontext():
            self._text.find_all_names()
            self._places = self._placed() if len(self._text.names) > known else self._places
        return [name for name, _ in self._places]

    def _columns(self, positions: Sequence[int]) -> list[Column]:
        if self._failure or any(at not in self._typed for at in positions):
            with self._reading():
                missing = [at for at in positions if at not in self._typed]
                self._load([at for at in self._read_along(missing) if at not in self._typed])
        found = [(at, self._typed[at]) for at in positions]
        return [
            column_of(self._places[at][0], at, typed.rows.collect_schema().dtypes()[0], typed.places)
            for at, typed in found
        ]

    def _read_along(self, positions: list[int]) -> Iterable[int]:
        """A pass for several columns costs little more than one for each."""
        expected = [
            at for at, (name, _) in enumerate(self._places) if name.strip().casefold() in self._expected
        ]
        self._lone_reads += not set(positions) & set(expected)
        return range(len(self._places)) if self._lone_reads > _LONE_READS else sorted({*positions, *expected})

    def _load(self, positions: list[int]) -> None:
        own = {at: place for at in positions if (place := self._places[at][1])}
        found = dict(zip(own, self._text.typed(list(own.values())), strict=True))
        found |= {at: self._folder_key(self._places[at][0]) for at in positions if at not in own}
        self._typed |= found
        self.in_memory &= all(isinstance(each.rows, pl.DataFrame) for each in found.values())

    def _folder_key(self, name: str) -> Typed:
        values = dict(zip(self.listing.files, range(self.keys.height), strict=True))
        runs = zip(self._parts, self._text.heights(), strict=True)
        return Typed(
            pl.concat([self.keys[name].new_from_index(values[p.file], rows) for p, rows in runs]).to_frame()
        )

    def _doubt(self, column: Column) -> MeasureError | None:
        choice = self._typed[outermost(column).position].choice
        if not choice.doubt:
            return None
        return MeasureError(f"{column.name!r} holds {choice.doubt} to dq.file.", quoted=choice.example)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Files that were read whole cannot change. A failure stands, or every rule would read up to it."""
        if self._failure:
            raise self._failure
        unchanged = self.version.kept() if any(part.rereads for part in self._parts) else nullcontext()
        try:
            with self._lock, unchanged, errors_in_plain_words(self.ref):
                yield
        except SourceError as error:
            self._failure = error
            raise


class _TextSchema(Schema):
    """An ambiguous column is text in whole rows, and an error for whoever asks for it by name."""

    def __init__(
        self,
        first_names: list[str],
        all_names: Callable[[], list[str]],
        columns_at: Callable[[Sequence[int]], list[Column]],
        doubt: Callable[[Column], MeasureError | None],
    ) -> None:
        self._first = Schema.on_demand(first_names, lambda position: columns_at([position])[0])
        self._column_at = self._first._column_at
        self._all_names, self._columns_at, self._doubt = all_names, columns_at, doubt

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        return self._all_names()

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self._columns_at(range(len(self))))

    def find(self, name: str) -> Column:
        column = self._first.find(name) if name in self._first.names else super().find(name)
        if doubt := self._doubt(column):
            raise doubt
        return column

    def has(self, name: str) -> bool:
        return self._first.has(name) or super().has(name)


def _words(mentions: Iterable[object]) -> Iterator[str]:
    for each in mentions:
        if isinstance(each, str):
            yield each
            yield from re.findall(r"\w+", each)
            yield from re.findall('"([^"]+)"', each)
        elif isinstance(each, tuple | list):
            yield from _words(each[:100])


def _shortened(notes: list[str]) -> list[str]:
    more = len(notes) - _MOST_NAMED
    return (
        notes if more < 2 else [*notes[:_MOST_NAMED], f"There are {more:,} more such notes on other files."]
    )


def _describe_gaps(parts: Sequence[TextPart]) -> str:
    gaps = [(part.file, found) for part in parts if (found := part.gaps())]
    if not gaps:
        return ""
    (file, first), count = gaps[0], sum(len(found) for _, found in gaps)
    named = ", ".join(map(str, first[:_MOST_NAMED]))
    rest = f" and {more:,} more" if (more := count - len(first[:_MOST_NAMED])) else ""
    return (
        f"{plural(count, 'row')} of empty cells {'is' if count == 1 else 'are'} left out "
        f"({'row' if len(first) == 1 else 'rows'} {named} of {os.path.basename(file)}{rest}). "
        'Give empty_rows="keep" to dq.file to count such rows, or empty_rows="skip"'
    )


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
