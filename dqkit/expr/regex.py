"""Patterns are RE2's. Other engines get them with every shorthand and look-alike spelled out."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

from dqkit.core.errors import DefinitionError

Ranges = list[tuple[int, int]]
Spelling = Callable[[str], str]
"""How an engine writes a token that is not a literal or a class, such as `\\b`, `$` or `(?i)`."""

_SHORTHANDS = {"d": "09", "w": "09AZ__az", "s": "\t\n\f\r  "}
_POSIX = {
    "alnum": "09AZaz", "alpha": "AZaz", "ascii": "\0\x7f", "blank": "\t\t  ", "cntrl": "\0\x1f\x7f\x7f",
    "digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ",
    "upper": "AZ", "word": "09AZ__az", "xdigit": "09AFaf",
}  # fmt: skip
_CONTROLS = {"a": 7, "f": 12, "n": 10, "r": 13, "t": 9, "v": 11}
_ESCAPE = r"\\(?:[pP]\{\^?\w+\}|[pP]\w|x\{\w+\}|x\w\w|[0-7]{1,3}|.)"
_MEMBER = re.compile(rf"\[:\^?[a-z]+:\]|{_ESCAPE}|.", re.DOTALL)
_TOKEN = re.compile(
    rf"\\Q.*?(?:\\E|\Z)|{_ESCAPE}|\[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]"
    r"|\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|\{[0-9]+(?:,[0-9]*)?\}|.",
    re.DOTALL,
)


@lru_cache(maxsize=4096)
def check_pattern(pattern: str) -> str:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(pattern, options)
    except (re2.error, UnicodeError) as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise DefinitionError(
            f"{pattern[:200]!r} is not a pattern in RE2's syntax ({why}). "
            "It has no look-ahead, look-behind or back-references."
        ) from None
    tokens = _TOKEN.findall(pattern)
    if any(re.fullmatch(r"(?:\(\?[a-zA-Z-]*\)|\\Q\\E)(?:[*+?]|\{.+)", a + b) for a, b in pairwise(tokens)):
        raise DefinitionError(
            f"{pattern[:200]!r} repeats nothing. Put the repeat right after what it repeats."
        )
    if r"\C" in tokens:
        raise DefinitionError(r"\C matches a byte, not a character. Use . instead.")
    return pattern


def respell(pattern: str, spelling: Spelling = str) -> str:
    """An unanchored pattern with the same meaning, without capturing groups."""
    return "".join(respelled_tokens(pattern, spelling))


def respelled_tokens(pattern: str, spelling: Spelling = str) -> Iterator[str]:
    for token in _TOKEN.findall(pattern):
        if token.startswith(r"\Q"):
            yield from (_literal(ord(char)) for char in token[2:].removesuffix(r"\E"))
        elif token[0] == "[":
            negated = token[1] == "^"
            yield f"[{'^' * negated}{''.join(_members(token[1 + negated : -1], spelling))}]"
        elif token[0] == "\\" and token[1] in "dwsDWS":
            yield f"[{'^' * token[1].isupper()}{''.join(_members(token.lower(), spelling))}]"
        elif token == "(" or (token.endswith(">") and token[0] == "("):
            yield "(?:"
        elif token in set(".^$|)*+?") or token[0] == "(" or re.fullmatch(r"\{.+|\\[bBAzpP].*", token):
            yield spelling(_plain_property(token))
        else:
            yield _literal(_code(token))


def _members(body: str, spelling: Spelling) -> Iterator[str]:
    members = _MEMBER.findall(body)
    while members:
        member = members.pop(0)
        if member[:2] in (r"\p", r"\P"):
            yield spelling(_plain_property(member))
            continue
        ranges = _named_ranges(member)
        if ranges is None and len(members) > 1 and members[0] == "-":
            ranges, members = [(_code(member), _code(members[1]))], members[2:]
        for low, high in ranges or [(_code(member), _code(member))]:
            yield _literal(low) + (f"-{_literal(high)}" if high > low else "")


def _named_ranges(member: str) -> Ranges | None:
    if member.startswith("[:"):
        ends, negated = _POSIX[member.strip("[:^]")], "^" in member
    elif member[0] == "\\" and member[1].lower() in _SHORTHANDS:
        ends, negated = _SHORTHANDS[member[1].lower()], member[1].isupper()
    else:
        return None
    ranges = [(ord(low), ord(high)) for low, high in zip(ends[::2], ends[1::2], strict=True)]
    if not negated:
        return ranges
    gaps = zip(
        [0, *(high + 1 for _, high in ranges)], [*(low - 1 for low, _ in ranges), 0x10FFFF], strict=True
    )
    return [(low, high) for low, high in gaps if low <= high]


def _plain_property(token: str) -> str:
    """RE2 alone writes a negated property as \\p{^Greek}."""
    return f"\\{token[1].swapcase()}{{{token[4:]}" if token[2:4] == "{^" else token


def _code(token: str) -> int:
    if len(token) == 1:
        return ord(token)
    if token[1] == "x":
        return int(token[2:].strip("{}"), 16)
    return int(token[1:], 8) if token[1] in "01234567" else _CONTROLS.get(token[1], ord(token[1]))


def _literal(code: int) -> str:
    return chr(code) if code < 128 and chr(code).isalnum() else f"\\x{{{code:X}}}"
