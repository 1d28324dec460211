"""The named columns of text files and of their folders, read when they are first asked for, and kept."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from itertools import islice
from threading import RLock

import polars as pl

from dqkit.core.errors import MeasureError, SourceError
from dqkit.core.schema import Column, Schema, outermost
from dqkit.sources.base import column_of, key
from dqkit.sources.files.columns import TextColumns, Typed
from dqkit.sources.files.source import FileSource, errors_in_plain_words

_LONE_READS, _MOST_MENTIONS = 2, 100


class TextTable:
    """It does not refer to its source or schema, so that the columns are freed as soon as those are."""

    def __init__(self, text: TextColumns, source: FileSource) -> None:
        self._text, self._ref, self._version = text, source.ref, source.version
        self._files, self._keys = source.listing.files, source.keys
        self._lock = RLock()
        self._typed: dict[int, Typed] = {}
        self._expected: set[str] = set()
        self._lone_reads = 0
        self._failure: SourceError | None = None
        self.in_memory = True
        # Listing the keys of JSON Lines takes a pass of its own, which rules on the first keys do not need.
        if len(text.parts) > 1 or self._keys.width or "" in text.names:
            text.find_all_names()
        self._places = self._placed()
        self.first_names = [name for name, _ in self._places]

    def expect(self, mentions: Iterable[object]) -> None:
        self._expected = names_in(mentions)

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        if not (held := {key(column): self._typed[column.position].rows for column in columns}):
            with nullcontext() if self._text.is_counted and not self._failure else self._reading():
                return pl.DataFrame(height=sum(self._text.heights())).lazy()
        series = [
            rows.to_series().alias(name) for name, rows in held.items() if isinstance(rows, pl.DataFrame)
        ]
        if len(series) == len(held):
            return pl.DataFrame(series).lazy()
        return pl.concat(
            [rows.lazy().select(pl.first().alias(n)) for n, rows in held.items()], how="horizontal"
        )

    def _placed(self) -> list[tuple[str, str | None]]:
        """Each column's name, and its key among the files' own, which a folder's key lacks."""
        names = self._text.names
        own: list[tuple[str, str | None]] = [
            (name or f"column_{at + 1}", f"c{at}")
            for at, name in enumerate(names)
            if name or len(names) == 1 or not self._text.is_empty(f"c{at}")
        ]
        return [*own, *((name, None) for name in self._keys.columns if name not in names)]

    def all_names(self) -> list[str]:
        known = len(self._text.names)
        with self._reading() if self._text.is_json else nullcontext():
            self._text.find_all_names()
            self._places = self._placed() if len(self._text.names) > known else self._places
        return [name for name, _ in self._places]

    def columns(self, positions: Sequence[int]) -> list[Column]:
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
        values = dict(zip(self._files, range(self._keys.height), strict=True))
        runs = zip(self._text.parts, self._text.heights(), strict=True)
        return Typed(
            pl.concat([self._keys[name].new_from_index(values[p.file], rows) for p, rows in runs]).to_frame()
        )

    def doubt(self, column: Column) -> MeasureError | None:
        choice = self._typed[outermost(column).position].choice
        if not choice.doubt:
            return None
        return MeasureError(f"{column.name!r} holds {choice.doubt} to dq.file.", quoted=choice.example)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Files that were read whole cannot change. A failure stands, or every rule would read up to it."""
        if self._failure:
            raise self._failure
        unchanged = self._version.kept() if any(part.rereads for part in self._text.parts) else nullcontext()
        try:
            with self._lock, unchanged, errors_in_plain_words(self._ref):
                yield
        except SourceError as error:
            self._failure = error
            raise


class TextSchema(Schema):
    """An ambiguous column is text in whole rows, and an error for whoever asks for it by name."""

    def __init__(self, table: TextTable) -> None:
        self._table = table
        self._first = Schema.on_demand(table.first_names, lambda position: table.columns([position])[0])
        self._column_at = self._first._column_at

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        return self._table.all_names()

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self._table.columns(range(len(self))))

    def find(self, name: str) -> Column:
        column = self._first.find(name) if name in self._first.names else super().find(name)
        if doubt := self._table.doubt(column):
            raise doubt
        return column

    def has(self, name: str) -> bool:
        return self._first.has(name) or super().has(name)


def names_in(mentions: Iterable[object]) -> set[str]:
    """Whatever might be a column's name, folded."""
    return {word.strip().casefold() for word in set(_words(mentions))}


def _words(mentions: Iterable[object]) -> Iterator[str]:
    for each in mentions:
        if isinstance(each, str):
            yield each
            yield from re.findall(r"\w+", each)
            yield from re.findall('"([^"]+)"', each)
        elif isinstance(each, tuple | list | dict):
            yield from _words(islice(each, _MOST_MENTIONS))
