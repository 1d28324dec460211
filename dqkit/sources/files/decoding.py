"""Opening a text file."""

import codecs
import gzip
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dqkit.core.errors import DefinitionError, SourceError


def open_bytes(file: str) -> Any:
    return gzip.open(file) if file.lower().endswith(".gz") else open(file, "rb")


def is_utf8(text: io.TextIOWrapper) -> bool:
    return codecs.lookup(text.encoding).name.startswith("utf-8")


def utf8_blocks(file: str, encoding: str | None, size: int) -> Iterator[bytes]:
    """Whole lines, about `size` bytes at a time."""
    with open_text(file, encoding) as text:
        if not is_utf8(text):
            while block := text.read(size) + text.readline():
                yield block.removeprefix("\ufeff").encode()
            return
        stream: Any = text.buffer
        while raw := stream.read(size) + stream.readline():
            if not raw.isascii():
                raw.decode()
            yield raw.removeprefix(codecs.BOM_UTF8)


@contextmanager
def open_text(file: str, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """Unless `encoding` is given the text is Unicode, in the form that its first bytes declare."""
    with open_bytes(file) as raw:
        encoding = encoding or json.detect_encoding(raw.peek(4)[:4])
        try:
            text = io.TextIOWrapper(raw, encoding, newline="")
        except LookupError:
            raise DefinitionError(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or gb18030.") from None
        try:
            yield text
        except UnicodeError:
            raise SourceError(
                f"{file} is not {encoding.removesuffix('-sig').upper()} text. Name its encoding, as in "
                'dq.file(path, encoding="cp1252") for Western Windows or "gb18030" for Chinese.'
            ) from None
