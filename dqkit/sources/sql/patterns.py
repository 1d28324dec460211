"""RE2 patterns in the small part of regex syntax that all engines read alike.

Flags and Unicode properties are where engines differ, so RE2 itself is asked which characters an atom
takes, and those are listed.
"""

import re
import string
from collections.abc import Iterator
from functools import cache, lru_cache

from dqkit.expr.regex import respell

_TOKEN = re.compile(r"\[[^\]]*\]|\\[xpP]\{.*?\}|\\[pP]?.|\(\?[a-zA-Z-]*[:)]|\{.*?\}|.")
_WORD = "[0-9A-Z_a-z]"
_ASSERTIONS = {
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    r"\A": r"\A",
    r"\z": r"\z",
}
_BY_FLAG = {
    ".": ("s", r"[\x{0}-\x{10FFFF}]", r"[^\x{A}]"),
    "^": ("m", r"(?<![^\x{A}])", r"\A"),
    "$": ("m", r"(?![^\x{A}])", r"\z"),
}


@lru_cache(maxsize=1024)
def portable(pattern: str) -> str:
    """Unanchored, with each code point that is not a letter or digit written `\\x{…}`."""
    return "".join(_rewritten(_TOKEN.findall(respell(pattern))))


def with_plain_characters(pattern: str) -> str:
    """A portable pattern for an engine that does not read `\\x{…}`."""

    def plain(code: re.Match[str]) -> str:
        character = chr(int(code[1], 16))
        return "\\" * (character in string.punctuation and character != "_") + character

    return re.sub(r"\\x\{(\w+)\}", plain, pattern)


def _rewritten(tokens: list[str]) -> Iterator[str]:
    groups: list[set[str]] = [set()]
    for token in tokens:
        if token.startswith("(?"):
            on, _, off = token[2:-1].partition("-")
            flags = (groups[-1] | set(on)) - set(off)
            if token.endswith(")"):
                groups.pop()
            groups.append(flags)
            yield "(?:" if token.endswith(":") else ""
        elif token == ")":
            groups.pop()
            yield token
        elif token in _BY_FLAG:
            flag, with_flag, without = _BY_FLAG[token]
            yield with_flag if flag in groups[-1] else without
        elif token in _ASSERTIONS or token[0] in "|*+?{":
            yield _ASSERTIONS.get(token, token)
        elif "i" in groups[-1] or re.search(r"\\[pP]", token):
            yield _listed("(?i)" * ("i" in groups[-1]) + token)
        else:
            yield token


@lru_cache(maxsize=1024)
def _listed(atom: str) -> str:
    import re2

    runs = [run.decode() for run in re2.findall(f"(?:{atom})+".encode(), _every_character())]
    ranges = "".join(rf"\x{{{ord(run[0]):X}}}-\x{{{ord(run[-1]):X}}}" for run in runs)
    return f"[{ranges}]" if ranges else r"[^\x{0}-\x{10FFFF}]"


@cache
def _every_character() -> bytes:
    return "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)])).encode()
