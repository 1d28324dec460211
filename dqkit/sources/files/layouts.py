"""How a CSV file is written, as its first lines show: the separator, the header and the names."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from dqkit.core.errors import SourceError
from dqkit.core.tables import FileRef
from dqkit.sources.files.header import find_header, is_blank

_SEPARATORS = "\t;,|"


@dataclass(frozen=True)
class Layout:
    """`opening` is the lines down to the header's last, and `width` the usual one in the `sample` below."""

    separator: str
    spaced: bool
    quoting: bool
    keeps_empty_rows: bool
    opening: list[str]
    names: list[str]
    width: int
    sample: list[list[str]]

    def reader(self, lines: Iterable[str]) -> Any:
        return _reader(lines, self.separator, self.spaced, self.quoting, strict=True)


def _reader(
    lines: Iterable[str], separator: str, spaced: bool, quoting: bool = True, strict: bool = False
) -> Any:
    quotes: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, skipinitialspace=spaced, quoting=quotes, strict=strict)


def _usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if not is_blank(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _find_separator(head: list[str], usual: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # Without its quoted text a sample cannot mislead the sniffer, or keep it busy for long.
    unquoted = re.sub('"[^"]*"|\'', "", "".join(head))
    sample = "\n".join(
        line for line in re.sub(f"[^{_SEPARATORS}\r\n]+", "x", unquoted).splitlines() if line[1:]
    )
    with suppress(csv.Error):
        found = sniffer.sniff(sample, _SEPARATORS).delimiter
        if _usual_width(_reader(head, found, False)) > 1:
            return found
    return usual


def find_layout(head: list[str], file: str, ref: FileRef, usual: str) -> Layout:
    declared = re.fullmatch('sep=([^\r\n"])[\r\n]*', head[0]) if head else None
    lines = ["\n", *head[1:]] if declared else head
    separator = ref.separator or (declared[1] if declared else _find_separator(lines[ref.skip_rows :], usual))
    quoting = ref.quoting is not False
    rows = list(_reader(lines, separator, True, quoting))
    at, names = find_header(rows, file, ref.skip_rows)
    header = next(islice(reader := _reader(lines, separator, False, quoting), at, None))
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    if any("\0" in name for name in names):
        raise SourceError(f"{file} is not text. Check that it is a CSV file, or give format= or encoding=.")
    others = [sign for sign in _SEPARATORS if sign != separator and sign in head[reader.line_num - 1]]
    if len(names) == 1 and others and not ref.separator and f'"{header[0]}"' not in head[reader.line_num - 1]:
        raise SourceError(
            f"{file}: its rows do not agree on a separator. Give separator={others[0]!r} if that is the one, "
            f"or separator={separator!r} if the file has one column."
        )
    opening, width = head[: reader.line_num], _usual_width(rows[at + 1 :])
    return Layout(separator, spaced, quoting, ref.empty_rows == "keep", opening, names, width, rows[at + 1 :])
