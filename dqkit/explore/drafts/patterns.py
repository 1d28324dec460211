"""A regular expression for a column of codes, from the shape that most of them have."""

import re
from collections import Counter
from collections.abc import Callable

from dqkit import rules as r
from dqkit.core.numbers import format_share
from dqkit.explore import text
from dqkit.explore.drafts.draft import FEWEST_VALUES, Draft
from dqkit.explore.evidence import Evidence
from dqkit.explore.tally import Tally

_RUNS = re.compile(r"9+|A+|a+|.", re.DOTALL)
_WORDS = re.compile(r"[9Aa]+|.", re.DOTALL)
_RANGES = {"A": "A-Z", "a": "a-z", "9": "0-9"}
_AMOUNT = re.compile(r"([+-]?)([$€£¥￥₹]|[A-Z]{3} )?[+-]?(\d+(?:[.,]\d+)*)( ?[%€$£元円]| [A-Za-z]{1,4})?")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|(?:\d{1,3}(?:\.\d{3})+|\d+),\d\d?")
_MOST_SHAPES, _MOST_PARTS = 500, 11
Parts = list[tuple[list[str], int]]


def amount(name: str, real: Tally) -> Draft | None:
    """Numbers with a unit or separators. The next one may be of any size and of either sign."""
    common = real.commonest(50)
    if not (first := _AMOUNT.fullmatch(common[0][0])):
        return None
    sign, before, _, after = (part or "" for part in first.groups())
    grouped = sum(bool(_GROUPED.fullmatch(value.lstrip("+-"))) for value, _ in common) > len(common) / 10
    pattern = rf"[+-]?{re.escape(before)}{'[+-]?' * bool(before)}\d+(?:[.,]\d+)*{re.escape(after)}"
    pattern = pattern.replace("\\ ", " ")
    fitting = real.matching(pattern) / real.total
    if fitting < 0.9 or real.total < FEWEST_VALUES or not (sign or before or after or grouped):
        return None
    return Draft(r.matches(name, pattern, severity="weak"), f"The values were amounts, like {common[0][0]}.")


def code(evidence: Evidence, real: Tally) -> tuple[Draft, Callable[[str], object]] | None:
    """The draft, and a test of whether a value passes it."""
    if real.total < FEWEST_VALUES or len(real) < 5:
        return None
    shapes = evidence.shapes if real is evidence.tally else text.shapes(real)
    common = list(shapes.items())[:_MOST_SHAPES]
    # Letters and digits are told apart if nearly all values agree on where they go, and else only words.
    for splitter, needed in ((_RUNS, 0.95), (_WORDS, 0.88)):
        family = _largest_family(common, splitter)
        share = sum(count for _, count in family) / real.total
        if share >= (max(needed, 0.97) if _has_prose(family) else needed) and _is_code(family):
            pattern = "".join(_part(family, at) for at in range(len(family[0][0])))
            fitting = real.matching(pattern) / real.total
            most = "The values" if fitting == 1 else f"About {format_share(fitting)} of the values"
            rule = r.matches(evidence.name, pattern, severity="weak")
            reason = f"{most} had a shape like {''.join(family[0][0])} (9 is a digit, and A or a a letter)."
            return (Draft(rule, reason), re.compile(pattern).fullmatch) if fitting >= 0.75 else None
    return None


def _largest_family(shapes: list[tuple[str, int]], splitter: re.Pattern[str]) -> Parts:
    families: dict[tuple[str, ...], Parts] = {}
    for shape, count in shapes:
        parts = splitter.findall(shape)
        outline = tuple("A" if splitter is _WORDS and part[0] in _RANGES else part[0] for part in parts)
        families.setdefault(outline, []).append((parts, count))
    return max(families.values(), key=lambda family: sum(count for _, count in family))


def _has_prose(family: Parts) -> bool:
    return " " in family[0][0] and any("aaa" in part for part in family[0][0])


def _is_code(family: Parts) -> bool:
    """Names and words have shapes too, but the next one may have any other."""
    parts, shape = family[0][0], "".join(family[0][0])
    if len(parts) > _MOST_PARTS or not shape.isascii() or not shape.isprintable():
        return False
    total = sum(count for _, count in family)
    with_digits = sum(count for each, count in family if "9" in "".join(each))
    same_length = sum(count for each, count in family if len("".join(each)) == len(shape))
    return with_digits >= 0.9 * total or (same_length >= 0.9 * total and "Aa" not in shape)


def _part(family: Parts, at: int) -> str:
    first = family[0][0][at]
    if first[0] not in _RANGES:
        return first if first in " -_/:@,#%" else re.escape(first)
    total = sum(count for _, count in family)
    signs: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    for parts, count in family:
        signs.update(dict.fromkeys(parts[at], count))
        lengths[len(parts[at])] += count
    # A few letters among digits may be meant, but a few small letters among capitals are not.
    stray = {sign for sign in "Aa" if signs[sign] < signs[sign.swapcase()] / 4}
    kept = [sign for sign in _RANGES if signs[sign] >= total / 50 and sign not in stray]
    members = r"\d" if kept == ["9"] else f"[{''.join(_RANGES[sign] for sign in kept)}]"
    return members + _repeat(lengths, total, digits=kept == ["9"])


def _repeat(lengths: Counter[int], total: int, digits: bool) -> str:
    """A run of digits that is short or varies is a number, which may grow. Others keep their lengths."""
    usual, often = lengths.most_common(1)[0]
    if digits:
        fixed = (usual > 2 and often == total) or (
            usual > 4 and often >= 0.95 * total and not lengths[usual + 1]
        )
        kept = [usual] if fixed else []
    else:
        kept = sorted(length for length, count in lengths.items() if count > max(total / 1_000, 2))
        varies = len(kept) > 1 and (total < 10 * FEWEST_VALUES or kept[-1] - kept[0] > 2)
        kept = [] if varies or often < total / 2 else kept
    if len(kept) == 1:
        return "" if usual == 1 else f"{{{usual}}}"
    return f"{{{kept[0]},{kept[-1]}}}" if kept else "+"
