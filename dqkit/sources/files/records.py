"""JSON and JSON Lines as cells of text. Numbers keep their digits, and nested values stay JSON."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

import polars as pl

from dqkit.core.errors import SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.decoding import open_text
from dqkit.sources.files.parts import Part, Spool

_BATCH = 10_000
_SHAPE = 'Give a list of records, [{"id": 1}, {"id": 2}], or one record on each line.'


class _Number(str):
    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Number, parse_constant=_Number)


def read_records(files: list[str], ref: FileRef, spool: Spool) -> Iterator[Part]:
    for file in files:
        with open_text(file, ref.encoding) as text:
            records = _records(text, file)
            while batch := list(islice(records, _BATCH)):
                if not all(type(record) is dict for record in batch):
                    raise SourceError(f"{file} holds something that is not a record. {_SHAPE}")
                names = list(dict.fromkeys(chain.from_iterable(batch))) or [""]
                columns = [_column(batch, name).alias(f"c{at}") for at, name in enumerate(names)]
                yield Part(file, names, spool.keep(pl.DataFrame(columns)))


def _records(text: TextIO, file: str) -> Iterator[Any]:
    lines = ((number, line) for number, line in enumerate(text, 1) if not line.isspace())
    opening = list(islice(lines, 2))
    if len(opening) == 2 and opening[0][1].rstrip().endswith("}") and opening[0][1].lstrip().startswith("{"):
        for number, line in chain(opening, lines):
            yield _decode(line, file, number)
    elif opening:
        text.seek(0)
        yield from _unwrap(_decode(text.read(), file, 1), file)


def _decode(text: str, file: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text.removeprefix("\ufeff"))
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


def _column(batch: list[dict[str, Any]], name: str) -> pl.Series:
    values = [record.get(name) for record in batch]
    cells = [each if each is None or isinstance(each, str) else _as_json(each) for each in values]
    return pl.Series(cells, dtype=pl.String)


def _as_json(value: Any) -> str:
    if type(value) in (int, _Number):
        return str(value)
    if isinstance(value, list):
        return f"[{','.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_json(name)}:{_as_json(each)}" for name, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
