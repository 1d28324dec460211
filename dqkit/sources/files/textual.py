"""CSV, JSON and workbooks as a source."""

import os
from collections.abc import Iterable, Sequence

import polars as pl

from dqkit.core.errors import DefinitionError, SourceError
from dqkit.core.numbers import plural
from dqkit.core.schema import Column
from dqkit.sources.files.columns import TextColumns
from dqkit.sources.files.delimited import read_delimited
from dqkit.sources.files.parsers import MISSING, Style
from dqkit.sources.files.parts import Spool, TextPart
from dqkit.sources.files.records import read_records
from dqkit.sources.files.source import FileSource
from dqkit.sources.files.text_table import TextSchema, TextTable

_JSON = ("json", "jsonl")
_MOST_NAMED = 5


class TextSource(FileSource):
    def read(self) -> None:
        ref, is_json = self.ref, self.listing.format in _JSON
        _check_date_format(ref.date_format)
        spool = Spool()
        parts = list(self._read_parts(spool))
        if not parts:
            raise SourceError(f"{ref.path} is empty: it does not even name its columns.")
        style = Style(
            decimal="." if is_json else ref.decimal,
            date_format=ref.date_format,
            missing=MISSING if ref.null_values is None else (),
            continental=any(part.continental for part in parts),
        )
        # JSON has a null of its own, so there an empty text is a value.
        missing = [*(ref.null_values or ()), *[""] * (not is_json)]
        self._table = TextTable(TextColumns(parts, style, missing, is_json, spool), self)
        self.schema = TextSchema(self._table)
        self.notes = _shortened([note for part in parts for note in part.notes])
        self.doubt_about_nulls = "" if ref.empty_rows else _describe_gaps(parts)

    @property
    def in_memory(self) -> bool:  # type: ignore[override]
        return self._table.in_memory

    def expect(self, mentions: Iterable[object]) -> None:
        self._table.expect(mentions)

    def scan(self, columns: Sequence[Column]) -> pl.LazyFrame:
        return self._table.scan(columns)

    def _read_parts(self, spool: Spool) -> Iterable[TextPart]:
        files, kind = self.listing.files, self.listing.format
        if kind == "xlsx":
            from dqkit.sources.files.workbooks import read_workbooks

            return read_workbooks(files, self.ref, spool)
        if kind in _JSON:
            return read_records(files, self.ref)
        return read_delimited(files, self.ref, spool, usual="\t" if kind == "tsv" else ",")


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
