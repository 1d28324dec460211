"""CSV, JSON and workbooks as a source."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

import polars as pl

from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.numbers import plural
from dqkit.core.schema import Column
from dqkit.sources.files.columns import TextColumns
from dqkit.sources.files.delimited import Ahead, read_delimited
from dqkit.sources.files.parsers import MISSING, Style
from dqkit.sources.files.parts import Spool, TextPart
from dqkit.sources.files.records import read_records
from dqkit.sources.files.source import FileSource
from dqkit.sources.files.text_table import TextSchema, TextTable, names_in

_JSON = ("json", "jsonl")
_MOST_NAMED = 5


class TextSource(FileSource):
    def read(self) -> None:
        _check_date_format(self.ref.date_format)
        spool, early = Spool(), list[TextColumns]()

        def read_ahead(guess: TextPart) -> None:
            with suppress(pl.exceptions.PolarsError, OSError):  # The real reading will say what is wrong.
                text = self._columns_of([guess], Spool())
                text.scan(f"c{at}" for at, name in enumerate(text.names) if name.strip().casefold() in named)
                early.append(text)

        named = names_in(self.mentions)
        parts = list(self._read_parts(spool, read_ahead if named else None))
        if not parts:
            raise SourceError(f"{self.ref.path} is empty: it does not even name its columns.")
        if early and parts[0].bears_out(early[0].parts[0]):
            (text := early[0]).parts = parts
        else:
            text = self._columns_of(parts, spool)
        self._table = TextTable(text, self)
        self.schema = TextSchema(self._table)
        self.notes = _shortened([note for part in parts for note in part.notes])
        self.doubt_about_nulls = "" if self.ref.empty_rows else _describe_gaps(parts)

    @property
    def in_memory(self) -> bool:  # type: ignore[override]
        return self._table.in_memory

    def expect(self, mentions: Iterable[object]) -> None:
        self._table.expect(mentions)

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        return self._table.scan(columns)

    def _columns_of(self, parts: list[TextPart], spool: Spool) -> TextColumns:
        ref, is_json = self.ref, self.listing.format in _JSON
        style = Style(
            decimal="." if is_json else ref.decimal,
            date_format=ref.date_format,
            missing=MISSING if ref.null_values is None else (),
            continental=any(part.continental for part in parts),
        )
        # JSON has a null of its own, so there an empty text is a value.
        return TextColumns(parts, style, [*(ref.null_values or ()), *[""] * (not is_json)], is_json, spool)

    def _read_parts(self, spool: Spool, ahead: Ahead | None) -> Iterable[TextPart]:
        files, kind = self.listing.files, self.listing.format
        if kind == "xlsx":
            from dqkit.sources.files.workbooks import read_workbooks

            return read_workbooks(files, self.ref, spool)
        if kind in _JSON:
            return read_records(files, self.ref)
        return read_delimited(files, self.ref, spool, "\t" if kind == "tsv" else ",", ahead)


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
