"""Proofs that polars can be trusted with a text file. Unasked, it pads short rows and rounds long numbers.

Each kind of byte becomes a bit mask, 64 bytes to a word, so that counting costs a fraction of parsing.
"""

import os
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from dqkit.sources.files.decoding import open_bytes
from dqkit.sources.raw_arrays import Words, keep_freed_arrays
from dqkit.sources.threads import side_by_side

_BLOCK = 1 << 21
"""With smaller ones, threads spend more time handing over the GIL than counting."""
_BLOCKS_PER_THREAD = 4
_LONGEST_RECORD = 1 << 24
Mask = Words


@dataclass(frozen=True)
class RecordShape:
    """What each record should be. Odd numbers are looked for only of the types in `numbers`."""

    separator: str
    width: int
    quoting: bool
    numbers: frozenset[pl.DataType]


@dataclass
class Census:
    """`blanks` has, for each record without a value, the other records above it, its line and its bytes.

    `misread` are the columns with a cell that polars might take for a number that it is not, such as 007.
    """

    lines: int = 0
    rows: int = 0
    blanks: list[tuple[int, int, bytes]] = field(default_factory=list)
    last: bytes = b""
    misread: set[int] = field(default_factory=set)
    has_quotes: bool = False

    def add(self, below: "Census") -> None:
        self.blanks += [(self.rows + rows, self.lines + line, text) for rows, line, text in below.blanks]
        self.has_quotes |= below.has_quotes
        self.lines, self.rows = self.lines + below.lines, self.rows + below.rows
        self.last, self.misread = below.last if below.rows else self.last, self.misread | below.misread


def take_census(file: str, header_lines: int, form: RecordShape) -> Census | None:
    """None unless the text is UTF-8, quotes enclose whole cells, and each record has the form's width."""
    size = 0 if file.lower().endswith(".gz") else os.path.getsize(file)
    shares = min(pl.thread_pool_size(), size // (_BLOCKS_PER_THREAD * _BLOCK))
    with open_bytes(file) as raw:
        cuts = [sum(len(raw.readline()) for _ in range(header_lines))]
        for share in range(1, shares):
            raw.seek(max(size * share // shares, cuts[-1]))
            cuts.append(raw.tell() + len(raw.readline()))
    keep_freed_arrays()
    found = side_by_side(partial(_of_span, file, form, span) for span in pairwise([*cuts, 1 << 62]))
    if None in found and len(cuts) > 1:  # A cut may have fallen inside a cell of several lines.
        found = [_of_span(file, form, (cuts[0], 1 << 62))]
    census = Census(header_lines)
    for each in found:
        if each is None:
            return None
        census.add(each)
    return census


def _of_span(file: str, form: RecordShape, span: tuple[int, int]) -> Census | None:
    census, held, left = Census(), 0, span[1] - span[0]
    text = bytearray(min(_BLOCK, os.path.getsize(file) + 1))
    with open_bytes(file) as raw:
        raw.seek(span[0])
        while (count := raw.readinto(memoryview(text)[held : held + left])) or held:
            size, left = held + count, left - count
            if not count:
                text[held:], size = b"\n", held + 1
            if (counted := _of_block(text, text.rfind(b"\n", 0, size) + 1, form)) is None:
                return None
            used, block = counted
            census.add(block)
            held = size - used
            if held > _LONGEST_RECORD or (held and not count):
                return None
            text[:held] = text[used:size]
            text += bytes(held if held == len(text) else 0)
    return census


def _of_block(text: bytearray, size: int, form: RecordShape) -> tuple[int, Census] | None:
    """The length and the census of the whole records that `text` starts with."""
    codes = np.frombuffer(text, np.uint8, size)
    feeds = ends = _mask(codes == ord("\n"))
    marks = edges = _mask(codes == ord(form.separator)) | feeds
    has_quotes = form.quoting and b'"' in text
    if has_quotes or b"\r" in text:
        returns = _mask(codes == ord("\r"))
        quotes = _mask(codes == ord('"')) if has_quotes else np.zeros_like(edges)
        quoted, marks = _within(quotes), edges | quotes | returns
        stray = quotes & quoted & ~_after(marks) | quotes & ~quoted & ~_before(marks)
        if (stray | returns & ~quoted & ~_before(feeds)).any():
            return None
        edges, ends = edges & ~quoted, feeds & ~quoted
    if not (used := _after_last(text, ends, size)):
        return 0, Census()
    if codes.max() > 127 and not _is_utf8(text[:used]):
        return None
    low = _mask(codes <= ord("+"))
    census: Census | None
    if not _may_have_blanks(ends, low | marks) and (rows := _full_records(edges, ends, form.width)):
        lines = _count(feeds) - text.count(b"\n", used, size) if has_quotes else rows
        census = Census(lines, rows, last=bytes(text[_after_last(text, ends, used - 1) : used - 1]))
    elif not (census := _record_by_record(text, feeds, ends, edges, _mask(codes > ord(" ")) & ~marks, form)):
        return None
    census.has_quotes = has_quotes
    if form.numbers and np.count_nonzero(
        odd := _odd_numbers(codes, marks, low, pl.Float64() in form.numbers)
    ):
        in_step = not census.blanks or census.blanks[0][0] == census.rows
        census.misread = _columns_of(odd, edges, form.width) if in_step else set(range(form.width))
    return used, census


def _after_last(text: bytearray, ends: Mask, size: int) -> int:
    """Where the last record that ends within `size` bytes does, or 0."""
    at = text.rfind(b"\n", 0, size)
    while at >= 0 and not int(ends[at >> 6]) >> (at & 63) & 1:
        at = text.rfind(b"\n", 0, at)
    return at + 1


def _may_have_blanks(ends: Mask, unwritten: Mask) -> bool:
    """Whether some record has nothing written in its first two bytes."""
    starts = _after(ends) & unwritten
    return bool(np.count_nonzero(starts) and np.count_nonzero(starts & _before(unwritten)))


def _full_records(edges: Mask, ends: Mask, width: int) -> int:
    """How many there are if all have `width` cells, or 0. A round takes the first end left in each word."""
    owed = np.bitwise_count(ends) * np.int32(width)
    surplus, records = np.cumsum(np.bitwise_count(edges) - owed, dtype=np.int32), 0
    surplus += owed - (width - 1)
    while count := int(np.count_nonzero(held := ends != 0)):
        first: Mask = ends & -ends
        if np.count_nonzero((np.bitwise_count(edges & -first) == surplus) & held) < count:
            return 0
        ends, records = ends ^ first, records + count
        surplus -= width
    return records


def _record_by_record(
    text: bytearray, feeds: Mask, ends: Mask, edges: Mask, filled: Mask, form: RecordShape
) -> Census | None:
    places = _places(ends)
    starts, lines = np.concatenate([[0], places[:-1] + 1]), _count_before(feeds, places) + 1
    counts = np.diff(_count_before(edges, places), prepend=-1)
    blank = (np.diff(_count_before(filled, places), prepend=0) == 0) & (form.width > 1)
    if ((counts != form.width) & ~(blank & (counts < form.width))).any():
        return None
    blanks, last = np.flatnonzero(blank).tolist(), len(places) - 1 - int(blank[::-1].argmin())
    census = Census(int(lines[-1]), len(places) - len(blanks), last=bytes(text[starts[last] : places[last]]))
    for earlier, at in enumerate(blanks):
        census.blanks.append((at - earlier, int(lines[at]), bytes(text[starts[at] : places[at]])))
    return census


def _odd_numbers(codes: Mask, marks: Mask, low: Mask, fractions: bool) -> Mask:
    """Where a cell starts like 007, -07, +7 or a space, or has more digits or exponent than a float holds."""
    firsts, signs = _after(marks) & ~marks, _mask(codes < ord("0"))
    spare = _mask(codes == ord("0")) & ~_before(signs | marks)
    odd: Mask = firsts & (low | spare | signs & _before(spare))
    if not fractions:
        return odd
    figures = _mask(codes <= ord("9")) & ~(low | marks)
    four, sixteen = _runs(figures)
    return odd | firsts & sixteen | figures & _before(_before(four & signs) & ~(figures | marks))


def _runs(mask: Mask) -> tuple[Mask, Mask]:
    """Where four in a row start, and where sixteen do."""
    two = mask & _before(mask)
    four = two & _before(two, 2)
    eight = four & _before(four, 4)
    return four, eight & _before(eight, 8)


def _columns_of(mask: Mask, edges: Mask, width: int) -> set[int]:
    found, words, cells = np.zeros(width, bool), np.flatnonzero(mask), _running_count(edges)
    bits: Mask = mask[words]
    while len(words):
        lowest: Mask = bits & -bits
        found[(cells[words] - np.bitwise_count(edges[words] & -lowest)) % width] = True
        more = bits != lowest
        words, bits = words[more], (bits ^ lowest)[more]
    return set(np.flatnonzero(found).tolist())


def has_long_numbers(text: bytes) -> bool:
    """Whether some number may have more digits than a float holds, or an exponent of three."""
    keep_freed_arrays()
    for start in range(0, len(text), _BLOCK):
        codes = np.frombuffer(memoryview(text)[start : start + _BLOCK + 16], np.uint8)
        figures = _mask(codes - ord("-") <= ord("9") - ord("-"))
        four, sixteen = _runs(figures)
        if (sixteen | figures & _before(_mask(codes | 32 == ord("e"))) & _before(four, 2)).any():
            return True
    return False


def _mask(flags: Mask) -> Mask:
    packed = np.packbits(flags, bitorder="little")
    packed.resize(len(packed) // 8 * 8 + 8, refcheck=False)
    return packed.view("<u8")


def _places(mask: Mask) -> Mask:
    return np.flatnonzero(np.unpackbits(mask.view(np.uint8), bitorder="little").view(bool))


def _count(mask: Mask) -> int:
    return int(np.bitwise_count(mask).sum(dtype=np.uint32))


def _after(mask: Mask) -> Mask:
    """The bytes that follow one of the mask's, and the very first."""
    moved = mask << 1
    moved[1:] |= mask[:-1] >> 63
    moved[0] |= 1
    return moved


def _before(mask: Mask, places: int = 1) -> Mask:
    moved = mask >> places
    moved[:-1] |= mask[1:] << 64 - places
    return moved


def _within(quotes: Mask) -> Mask:
    """The bytes from each opening quote up to its closing one: a running exclusive or."""
    running = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        running ^= running << shift
    running[1:] ^= -np.bitwise_xor.accumulate(running[:-1] >> 63)
    return running


def _running_count(mask: Mask) -> Mask:
    return np.cumsum(np.bitwise_count(mask), dtype=np.int64)


def _count_before(mask: Mask, places: Mask) -> Mask:
    words, running = places >> 6, _running_count(mask)
    counts: Mask = running[words] - np.bitwise_count(mask[words] >> (places & 63).view(np.uint64))
    return counts


def _is_utf8(text: bytearray) -> bool:
    try:
        text.decode()
    except UnicodeError:
        return False
    return True
