"""Setting aside the short ASCII texts that match a pattern, in about half the time of a regex engine.

Each text is one machine word with a bit for each position. A set of characters is the word that shows
where they stand, and the places that a match can have reached move along all texts at once. This is the
method of Cameron and others, "Bitwise data parallelism in regular expression matching" (2014).
Whatever it does not know, such as `\\b` or an accent, matches nothing here and is left to polars.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import count, groupby
from operator import or_

import numpy as np
import polars as pl

from dqkit.expr.regex import respelled_tokens
from dqkit.sources.raw_arrays import Words

_STARTS, _ENDS, _UNKNOWN = ("^", r"\A"), ("$", r"\z"), (r"\b", r"\B")
_SIGNS = {"*": "0,", "+": "1,", "?": "0,1"}
_STEPS_OF_POLARS, _STEPS_OF_A_RANGE = 150, 12
"""What it costs, in steps of the walk, to match a text of the full width, and to find one range in it."""
LONGEST_PATTERN = 300


@dataclass(frozen=True)
class _Repeat:
    body: "_Node"
    least: int
    most: int | None


_Node = str | _Repeat | tuple[tuple["_Node", ...], ...]
"""One character, as a pattern; a repeat; or a choice of sequences."""


class _TooManySteps(Exception):
    pass


class PatternSieve:
    """Fitted to a sample: to the lengths of its texts, and to the ranges of characters that they use.

    It holds nothing where it would take more steps than polars' engine has time for.
    """

    def __init__(self, pattern: str, sample: pl.Series) -> None:
        texts = [text.encode() for text in sample.to_list()]
        usual, seen = np.quantile(list(map(len, texts)), 0.9), b"".join(texts)
        self._width = 16 if usual < 16 else 32 if usual < 32 else 64
        self._tree, ranges = _parsed(pattern)
        codes = set(seen)
        self._ranges = [(wanted, atoms) for wanted, atoms in ranges if not codes.isdisjoint(wanted)]
        filled = min(len(seen) / len(texts) / self._width, 1)
        self._most_steps = int(_STEPS_OF_POLARS * filled) - _STEPS_OF_A_RANGE * len(self._ranges)

    def holds(self, texts: pl.Series) -> Words:
        codes, lengths = _windows(texts, self._width)
        word = np.dtype(f"<u{self._width // 8}")
        ends = word.type(1) << np.minimum(lengths, self._width).astype(word)
        inside, places = ends - 1, dict[str, Words]()
        for wanted, atoms in self._ranges:
            flags = codes == wanted[0] if len(wanted) == 1 else codes - wanted[0] < len(wanted)
            found = np.packbits(flags, bitorder="little").view(word) & inside
            places |= {atom: places[atom] | found if atom in places else found for atom in atoms}
        held = np.zeros(len(texts), np.bool_)
        with suppress(_TooManySteps):
            held[: len(ends)] = _Walk(places, ends, self._most_steps).past(self._tree, word.type(1)) & ends
        return held


def _windows(texts: pl.Series, width: int) -> tuple[Words, Words]:
    """`width` bytes from the start of each text, and its length. The last few lack them, and are left out."""
    array = texts.to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = array.buffers()
    windows: Words = np.ndarray(max(data.size - width + 1, 0), f"V{width}", data, strides=1)
    edges = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    edges = edges[: np.searchsorted(edges[:-1], len(windows)) + 1]
    return windows[edges[:-1]].view(np.uint8), np.diff(edges)


class _Walk:
    def __init__(self, places: dict[str, Words], ends: Words, steps: int) -> None:
        self._places, self._ends, self._steps_left = places, ends, steps

    def past(self, node: _Node, at: Words) -> Words:
        """Where a match can be after the node, given where it can be before."""
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _TooManySteps
        if isinstance(node, tuple):
            return reduce(or_, (reduce(lambda at, part: self.past(part, at), each, at) for each in node))
        if isinstance(node, _Repeat):
            return self._past_repeats(node, at)
        if node in self._places:
            return (at & self._places[node]) << 1
        return at & (1 if node in _STARTS else self._ends if node in _ENDS else 0)

    def _past_repeats(self, node: _Repeat, at: Words) -> Words:
        for _ in range(node.least):
            at = self.past(node.body, at)
        if node.most is None and isinstance(node.body, str) and node.body in self._places:
            # The carry of an addition runs to the end of each stretch of such characters.
            places = self._places[node.body]
            return (((at & places) + places) ^ places) | at
        reached = at
        for _ in count() if node.most is None else range(node.most - node.least):
            at = self.past(node.body, at) & ~reached
            if not np.count_nonzero(at):
                break
            reached = reached | at
        return reached


@lru_cache(maxsize=256)
def _parsed(pattern: str) -> tuple[_Node, list[tuple[range, frozenset[str]]]]:
    """The tree, and each range of ASCII whose characters match the same atoms, as polars finds them."""
    atoms: set[str] = set()
    tree = _choice(list(respelled_tokens(pattern))[::-1], "", atoms)
    ascii_ = pl.DataFrame({"code": list(map(chr, range(128)))})
    names = sorted(atoms)
    tests = [pl.first().str.contains(atom).alias(str(at)) for at, atom in enumerate(names)]
    ranges, start = [], 0
    for row, alike in groupby(ascii_.select(tests).rows()):
        codes = range(start, start := start + len(list(alike)))
        if matched := frozenset(atom for atom, matches in zip(names, row, strict=True) if matches):
            ranges.append((codes, matched))
    return tree, ranges


def _choice(tokens: list[str], flags: str, atoms: set[str]) -> _Node:
    """Takes the tokens, which are in reverse, up to the end of the group."""
    options: list[list[_Node]] = [[]]
    while tokens and (token := tokens.pop()) != ")":
        if token == "|":
            options.append([])
        elif token[0] == "(" and token[-1] == ")":
            flags += token
        elif token[0] == "(":
            options[-1].append(_choice(tokens, flags + token[:-1] + ")" if token != "(?:" else flags, atoms))
        elif token in _SIGNS or token[0] == "{":
            least, comma, most = _SIGNS.get(token, token[1:-1]).partition(",")
            bound = int(most) if most else None if comma else int(least)
            options[-1].append(_Repeat(options[-1].pop(), int(least), bound))
            if tokens[-1:] == ["?"]:  # A lazy repeat matches the same texts.
                tokens.pop()
        elif token in (*_STARTS, *_ENDS, *_UNKNOWN):
            options[-1].append(token)
        else:
            atoms.add(flags + token)
            options[-1].append(flags + token)
    return tuple(map(tuple, options))
