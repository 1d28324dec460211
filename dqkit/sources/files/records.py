"""JSON and JSON Lines as cells of text. Numbers keep their digits, and nested values are marked JSON.

polars reads a block of lines wherever that provably loses nothing, and Python's json module the rest.
"""

import json
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any

import polars as pl

from dqkit.core.errors import MeasureError, SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.decoding import open_text, utf8_blocks
from dqkit.sources.files.parts import BATCH_ROWS, Guesses, TextPart

NESTED = "\ufdd0"
"""Starts a cell that holds a list or an object. Unicode keeps this character for such inner uses."""

LARGE = 100_000
_BLOCK, _AT_ONCE = 1 << 23, 2
_FIRST_LINES = 100
_MOST_SPELLED = 300
_FEW_KEYS = 100
_FEW_CELLS = 10_000_000
_CELLS_PER_BYTE = 5
_SHAPE = 'Give a list of records, [{"id": 1}, {"id": 2}], or one record on each line.'
Record = dict[str, Any]


class Number(str):
    __slots__ = ()


DECODER = json.JSONDecoder(parse_float=Number, parse_constant=Number)


def read_records(files: list[str], ref: FileRef) -> Iterator[TextPart]:
    for file in files:
        with open_text(file, ref.encoding) as text:
            lines = ((number, line) for number, line in enumerate(text, 1) if not line.isspace())
            head = list(islice(lines, 2))
            if len(head) == 2 and head[0][1].rstrip().endswith("}") and head[0][1].lstrip().startswith("{"):
                most = _FIRST_LINES if os.path.getsize(file) >= LARGE else None
                found = [_decode(line, file, number) for number, line in islice(chain(head, lines), most)]
                if most:
                    yield _Lines(file, _keys(_only_records(found, file)), found, ref.encoding, rereads=True)
                    continue
            else:
                text.seek(0)
                found = _unwrap(_decode(text.read(), file, 1), file) if head else []
        if found:
            yield _Records(file, _keys(_only_records(found, file)), records=found)


@dataclass
class _Records(TextPart):
    records: Sequence[Record] = ()

    def extent(self) -> tuple[int, int]:
        """The records, and about how many bytes they take."""
        return len(self.records), 10 * sum(map(len, self.records))

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame:
        return _as_cells(self.records[:_FIRST_LINES], self.named(positions), self.file)

    def named(self, positions: Sequence[int]) -> dict[str, str]:
        if len(positions) > _FEW_KEYS:
            _refuse_sparse(self.file, len(positions), *self.extent())
        return {f"c{position}": self.names[position] for position in positions}

    def batches(self, positions: Sequence[int], guesses: Guesses) -> Iterator[pl.DataFrame]:
        wanted = self.named(positions)
        for start in range(0, len(self.records), BATCH_ROWS):
            yield _as_cells(self.records[start : start + BATCH_ROWS], wanted, self.file)


@dataclass
class _Lines(_Records):
    """Its `records` are its first lines. So are its names, until all are asked for."""

    encoding: str | None = None

    def all_names(self) -> Sequence[str]:
        self.names = self._every_name
        return self.names

    def extent(self) -> tuple[int, int]:
        counts = [(block.count(b"\n"), len(block)) for block in self._blocks()]
        return sum(rows for rows, _ in counts), sum(size for _, size in counts)

    @cached_property
    def _every_name(self) -> list[str]:
        names = dict.fromkeys(self.names)
        for number, block in enumerate(self._blocks()):
            if not _has_only(block, list(names)):
                names.update(dict.fromkeys(chain.from_iterable(self._decoded(block, number))))
        return list(names)

    def batches(self, positions: Sequence[int], guesses: Guesses) -> Iterator[pl.DataFrame]:
        wanted, first = self.named(positions), self.records
        kinds = {name: {type(each.get(name)) for each in first} - {type(None)} for name in wanted.values()}
        numbers = {self.names[at]: each.parser.dtype for at, each in guesses.items() if each.parser.native}
        typed = {name: dtype for name, dtype in numbers.items() if kinds[name] <= {int, Number}}
        is_flat = not any(each & {list, dict} for each in kinds.values())

        def cells_of(number: int, block: bytes) -> pl.DataFrame:
            cells = _by_polars(block, kinds, typed) if is_flat else None
            return _as_cells(self._decoded(block, number), wanted, self.file) if cells is None else cells

        # One block is read and proved sound while polars parses another.
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            started = deque[Future[pl.DataFrame]]()
            for number, block in enumerate(self._blocks()):
                started.append(pool.submit(cells_of, number, block))
                if len(started) > _AT_ONCE * is_flat:
                    yield started.popleft().result()
            yield from (each.result() for each in started)

    def _blocks(self) -> Iterator[bytes]:
        return utf8_blocks(self.file, self.encoding, _BLOCK)

    def _decoded(self, block: bytes, number: int) -> list[Record]:
        lines = block.splitlines()
        with suppress(ValueError, RecursionError):
            return _only_records([DECODER.decode(each.decode()) for each in lines if each.strip()], self.file)
        first = 1 + sum(len(earlier.splitlines()) for earlier in islice(self._blocks(), number))
        found = [
            _decode(each.decode(), self.file, at) for at, each in enumerate(lines, first) if each.strip()
        ]
        return _only_records(found, self.file)


def _has_only(block: bytes, names: list[str]) -> bool:
    """Whether the lines are flat and have no other keys. polars' own inference is quadratic in the keys."""
    if len(names) > _MOST_SPELLED:
        return False
    key = "|".join(pl.escape_regex(_as_text(name)) for name in names)
    member = rf'(?:{key}) ?: ?(?:"(?:[^"\\]|\\.)*"|[-+.0-9A-Za-z]+)'
    return pl.read_lines(block).to_series().str.contains(rf"^(?:\{{(?:{member}(?:, ?)?)*\}})?$").all()


def _by_polars(
    block: bytes, kinds: dict[str, set[type]], numbers: dict[str, pl.DataType]
) -> pl.DataFrame | None:
    """`kinds` has the types of each key's first values.

    polars respells nested values, and fractions by way of a float, which holds 15 digits and makes 1 of 1.0.
    """
    from dqkit.sources.files.census import has_long_numbers

    has_long = cache(lambda: has_long_numbers(block))
    numbers = {name: dtype for name, dtype in numbers.items() if dtype == pl.Int64 or not has_long()}
    try:
        cells = pl.read_ndjson(block, schema={name: numbers.get(name, pl.String) for name in kinds or [""]})
    except pl.exceptions.PolarsError:
        return _by_polars(block, kinds, {}) if numbers else None
    columns, lines = [], cache(lambda: pl.read_lines(block).to_series())
    for at, name in enumerate(kinds):
        column: pl.Series | None = cells[name]
        if name not in numbers:
            if cells.select(_is_nested(pl.nth(at)).any()).item():
                return None
            column = _as_written(cells[name], lines) if kinds[name] != {str} or has_long() else column
        if column is None:
            return None
        columns.append(column.alias(f"c{at}"))
    return pl.DataFrame(columns or None, height=cells.height)


def _is_nested(text: pl.Expr) -> pl.Expr:
    """Comparing is quicker than `starts_with`."""
    return text.is_between(pl.lit("["), pl.lit("\\"), "left") | text.is_between(
        pl.lit("{"), pl.lit("|"), "left"
    )


def _as_written(cells: pl.Series, read_lines: Callable[[], pl.Series]) -> pl.Series | None:
    """The cells with their numbers' own digits, if each is found beside the one use of its key in a line."""
    number = cells.cast(pl.Float64, strict=False)
    if number.null_count() == len(number):
        return cells
    lines, key = read_lines(), _as_text(cells.name)
    if len(lines) != len(cells) or (lines.str.count_matches(key, literal=True) > 1).any():
        return None
    written = lines.str.extract(rf'{pl.escape_regex(key)}\s*:\s*"?([-+.0-9eE]+)')
    if (written.cast(pl.Float64, strict=False).ne_missing(number) & number.is_not_null()).any():
        return None
    return written.zip_with(number.is_not_null(), cells).alias(cells.name)


def _refuse_sparse(file: str, keys: int, rows: int, size: int) -> None:
    if rows * keys > max(_FEW_CELLS, _CELLS_PER_BYTE * size):
        raise MeasureError(
            f"{file} has {keys:,} different keys in {rows:,} records, which makes a table that is nearly all "
            "empty. Write keys that vary inside an object of their own."
        )


def _keys(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records))) or [""]


def _only_records(found: list[Any], file: str) -> list[Record]:
    if not all(type(record) is dict for record in found):
        raise SourceError(f"{file} holds something that is not a record. {_SHAPE}")
    return found


def _decode(text: str, file: str, first_line: int) -> Any:
    try:
        return DECODER.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        line = first_line + text.rstrip().count("\n", 0, error.pos)
        raise SourceError(f"{file}, line {line} is not valid JSON: {error.msg}. Fix the line.") from None
    except (RecursionError, ValueError):
        raise SourceError(f"{file} is nested too deeply, or has a number too long, to be read.") from None


def _unwrap(document: Any, file: str) -> list[Any]:
    """The records of a list, of an object that wraps one list of them, or the one record there is."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if file.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return [document]
    values = list(document.values())
    tables = [each for each in values if isinstance(each, list) and all(isinstance(r, dict) for r in each)]
    if len(tables) == 1:
        return tables[0]
    if tables or all(isinstance(each, list | dict) for each in values):
        raise SourceError(f"{file} is an object, and which part of it holds the rows is not clear. {_SHAPE}")
    return [document]


def _as_cells(records: Sequence[Record], wanted: dict[str, str], file: str) -> pl.DataFrame:
    try:
        columns = [_column(records, name).alias(key) for key, name in wanted.items()]
    except RecursionError:
        raise SourceError(f"{file} is nested too deeply to be read.") from None
    except UnicodeError:
        raise SourceError(f"{file} has half of a \\u pair in its text. Write the file again.") from None
    return pl.DataFrame(columns or None, height=len(records))


def _column(records: Sequence[Record], name: str) -> pl.Series:
    values = [record.get(name) for record in records]
    cells = [
        each
        if each is None or isinstance(each, str)
        else NESTED * isinstance(each, list | dict) + as_json(each)
        for each in values
    ]
    return pl.Series(cells, dtype=pl.String)


def as_json(value: Any) -> str:
    if type(value) in (int, Number):
        return str(value)
    if isinstance(value, list):
        return f"[{','.join(map(as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_text(name)}:{as_json(each)}" for name, each in value.items()) + "}"
    return _as_text(value)


_as_text = json.JSONEncoder(ensure_ascii=False).encode
