"""Columns of categories: their members, and the slips that only look like members."""

import re

from dqkit import rules as r
from dqkit.explore.drafts import names
from dqkit.explore.drafts.draft import FEWEST_VALUES, Draft, quoted
from dqkit.explore.evidence import Evidence
from dqkit.explore.tally import Tally

MOST_MEMBERS = 30
_MOST_COMPARED, _MOST_SLIPS, _LONGEST_MEMBER = 5_000, 100, 40
_NUMBERS = re.compile(r"(?:\d*[.,/])?\d+")
_SEPARATORS = re.compile(r"(?<=\w)[\s_-]+(?=\w)")
_YEAR = re.compile(r"(?:19|20)\d\d")


def closed_set(evidence: Evidence, real: Tally) -> Draft | None:
    """A set needs evidence that it is complete: each member is seen often, and hardly any only once."""
    if not evidence.exact or len(real) > 5 * MOST_MEMBERS or real.total < FEWEST_VALUES:
        return None
    wrong = slips(evidence, real)
    kept = real.where(~real.values.is_in(wrong)) if wrong else real
    members = [value for value, _ in kept.commonest(MOST_MEMBERS + 1)]
    if not (2 if kept.total < 50 * FEWEST_VALUES else 1) <= len(members) <= min(MOST_MEMBERS, kept.total / 8):
        return None
    grows = names.is_key(evidence.name) or names.is_time(evidence.name) or any(map(_YEAR.search, members))
    open_ended = kept.singles > min(len(members) / 5, kept.total / 200)
    too_long = max(map(len, members)) > _LONGEST_MEMBER
    if grows or open_ended or too_long or _comes_in_batches(evidence, members):
        return None
    reason = f"These {len(members)} values made up the column." if members[1:] else "It had this one value."
    if wrong:
        reason += f" {quoted(wrong)} looked like {'slips' if wrong[1:] else 'a slip'}."
    return Draft(r.in_set(evidence.name, sorted(members), severity="weak"), reason)


def _comes_in_batches(evidence: Evidence, members: list[str]) -> bool:
    """Numbered values that each fill one stretch of the table, as batch_1 and batch_2 do, will go on."""
    numbered = all(any(map(str.isdigit, member)) for member in members)
    return numbered and len(evidence.sample.drop_nulls().rle()) <= len(members)


def slips(evidence: Evidence, real: Tally) -> list[str]:
    """Values that differ from a commoner one by case or spacing, or are rare and one typo away from it."""
    if not 1 < len(real) <= min(_MOST_COMPARED, real.total / 3):
        return []
    usual: dict[str, int] = {}
    spellings: dict[str, str] = {}
    found = []
    for value, count in sorted(
        real.items(), key=lambda item: (-item[1], item[0] != item[0].strip(), item[0])
    ):
        folded = _SEPARATORS.sub(" ", value.strip()).casefold()
        if folded in usual:
            found.append(value)
        else:
            usual[folded], spellings[folded] = count, value
    # Where case sets so many values apart, it is part of them, as in short links and base64.
    if len(found) > max(len(usual) / 2, MOST_MEMBERS) or (len(usual) == 1 and len(real.values[0]) <= 2):
        return []
    rarer_by = 10 if len(usual) <= 2 * MOST_MEMBERS else 50
    common = [(word, count) for word, count in usual.items() if count >= rarer_by and len(word) >= 4][:200]
    near: dict[str, list[tuple[str, int]]] = {}
    for word, count in common:
        for shortened in _deletions(word):
            near.setdefault(shortened, []).append((word, count))
    for word, count in usual.items():
        if near and count <= max(real.total / 100, 2) and 3 <= len(word) <= _LONGEST_MEMBER:
            others = (other for shortened in _deletions(word) for other in near.get(shortened, ()))
            if any(often >= rarer_by * count and _is_typo(word, other) for other, often in others):
                found.append(spellings[word])
    return found[:_MOST_SLIPS]


def _deletions(word: str) -> set[str]:
    """Two words that are one edit apart share one of these."""
    if len(word) > _LONGEST_MEMBER:
        return set()
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


def _is_typo(word: str, usual: str) -> bool:
    """One letter added, dropped, changed or swapped within a real word: type B is no typo of type A."""
    mine, theirs = re.split(r"\W+", word), re.split(r"\W+", usual)
    if len(mine) != len(theirs):
        return _NUMBERS.findall(word) == _NUMBERS.findall(usual) and word[-1] not in "+-#"
    differing = [(one, other) for one, other in zip(mine, theirs, strict=True) if one != other]
    if len(differing) != 1:
        return False
    one, other = differing[0]
    if len(other) < 4 or not other.isalpha():
        return False
    changed = sum(a != b for a, b in zip(one, other, strict=False))
    return len(one) != len(other) or (changed == 1 and len(other) > 4) or sorted(one) == sorted(other)
