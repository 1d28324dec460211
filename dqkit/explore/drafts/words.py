"""Text: numbers in disguise, named formats, categories, codes, or free text, tried in that order."""

from collections.abc import Iterator
from dataclasses import replace

import re2

from dqkit import rules as r
from dqkit.core.numbers import format_share
from dqkit.explore import text
from dqkit.explore.drafts import categories, names, numbers, patterns
from dqkit.explore.drafts.draft import FEWEST_VALUES, Draft, quoted
from dqkit.explore.evidence import Evidence
from dqkit.explore.tally import Tally
from dqkit.expr.conditions import quote
from dqkit.rules.formats import FORMATS
from dqkit.rules.kinds.sets import InSet

_MAJORITY, _CLEAR_MAJORITY, _NEARLY_ALL = 0.6, 0.9, 0.98
_FORMATS = (
    "email", "url", "uuid", "ipv4", "ipv6", "phone", "date", "datetime", "datetime_ms", "iso8601", "time",
    "cn_date", "mm/dd/yy",
)  # fmt: skip
_FORMATS_OF_DIGITS = ("yyyymmdd", "cn_id_card")
_TRIMMED = r"(?s)(?:\S(?:.*\S)?)?"
_PADDED = r"(?s)[\t\n\f\r ].*|.*[\t\n\f\r ]"
_USUAL_MARKER = 0.05
_TRIED, _STEPS_OF_A_SCALE = 200, 8


def drafts(evidence: Evidence) -> Iterator[Draft]:
    """A placeholder that fills much of the column is its way to be missing, and breaks no rule."""
    tally, fillers = evidence.tally, _fillers(evidence)
    real = tally.where(~tally.values.is_in(fillers)) if fillers else tally
    often = max(_USUAL_MARKER * tally.total, 5)
    usual = [value for value, count in evidence.placeholders.items() if value in fillers and count >= often]
    for draft in _drafts(evidence, real, [each for each in fillers if each not in usual]):
        yield from _allowing(draft, evidence.name, sorted(usual)) if usual else [draft]


def _allowing(draft: Draft, name: str, markers: list[str]) -> Iterator[Draft]:
    rule, reason = draft.rule, f"{draft.reason} {quoted(markers)} stood for a missing value."
    if isinstance(rule, InSet):
        yield replace(draft, rule=rule.replace(values=[*rule.values, *markers]), reason=reason)
    elif rule.kind == "not_in_set":
        yield draft
    elif "$" not in name:  # It would start a partition expression.
        listed = ", ".join(f"'{marker}'" for marker in markers)
        yield replace(draft, rule=rule.replace(where=f"{quote(name)} not in ({listed})"), reason=reason)


def _drafts(evidence: Evidence, real: Tally, fillers: list[str]) -> Iterator[Draft]:
    name, found = evidence.name, None
    if len(real) and not (found := _formatted(name, real)):
        if numeric := _numeric(evidence, real):
            yield from numeric
            return
        found = patterns.amount(name, real) or categories.closed_set(evidence, real)
    if found:
        yield found
        return
    pattern = patterns.code(evidence, real) if len(real) else None
    slips = categories.slips(evidence, real)
    if pattern:
        yield pattern[0]
        fillers, slips = ([each for each in group if pattern[1](each)] for group in (fillers, slips))
    elif 0 < (padded := real.matching(_PADDED)) < real.total / 4:
        rule = r.matches(name, _TRIMMED, name=f"{name} has no outer spaces", severity="weak")
        yield Draft(rule, f"{_share(real.total - padded, real)} of the values had none.")
        slips = [each for each in slips if each == each.strip()]
    if fillers:
        rule = r.not_in_set(name, fillers, severity="weak")
        yield Draft(rule, f"{quoted(fillers)} looked like missing values in disguise.")
    if slips:
        reason = "These looked like other spellings of commoner values."
        yield Draft(r.not_in_set(name, slips, severity="weak"), reason, 0.4)


def _fillers(evidence: Evidence) -> list[str]:
    """The placeholders, but for those that are likely to be real answers in this column."""
    if not len(evidence.placeholders):
        return []
    tally = evidence.tally
    is_category = len(tally) <= categories.MOST_MEMBERS and text.as_numbers(tally).total < tally.total / 4

    def is_meant(value: str, count: int) -> bool:
        if value == "NA" and evidence.shapes["AA"] - count > (tally.total - count) / 2:
            return True
        is_word = value.lower() in text.MAY_BE_MEANT - {"na"}
        return is_word and is_category and count >= tally.total / 100

    return [value for value, count in evidence.placeholders.commonest(50) if not is_meant(value, count)]


def _share(count: int, real: Tally) -> str:
    return "All" if count == real.total else f"About {format_share(count / real.total)}"


def _formatted(name: str, real: Tally) -> Draft | None:
    tried = real.commonest(_TRIED // 2) if len(real) <= _TRIED else _spread(real)
    if not any(char.isdigit() or char in "@:" for value, _ in tried for char in value[:80]):
        return None
    total = sum(count for _, count in tried)
    for format_name in (*_FORMATS, *_FORMATS_OF_DIGITS):
        fits, left = re2.compile(FORMATS[format_name].pattern).fullmatch, total
        # By chance, some numbers have the digits of a date, and some dd/mm/yy dates those of mm/dd/yy.
        needed = _CLEAR_MAJORITY if format_name in (*_FORMATS_OF_DIGITS, "mm/dd/yy") else _MAJORITY
        for value, count in tried:
            left -= 0 if fits(value) else count
            if left < needed * total:
                break
        else:
            most, sure = ("The values", total >= FEWEST_VALUES) if left == total else ("Most values", False)
            rule = r.has_format(name, format_name, severity="strong" if sure else "weak")  # type: ignore[call-overload]
            return Draft(rule, f"{most} looked like {FORMATS[format_name].example}.")
    return None


def _spread(tally: Tally) -> list[tuple[str, int]]:
    """The same few of many values, whatever order the source gave them in."""
    chosen = tally.values.hash(1).bottom_k(_TRIED).max()
    return tally.where(tally.values.hash(1) <= chosen).items()


def _numeric(evidence: Evidence, real: Tally) -> list[Draft]:
    name, read = evidence.name, text.as_numbers(real)
    if read.total < _MAJORITY * real.total:
        return []
    zero_led = real.matching("0[0-9]+")
    is_code = zero_led > real.total / 100 or (names.is_code(name) and patterns.code(evidence, real))
    # Among a few numbers, a common answer such as 3+ is one more category.
    is_scale = len(real) <= _STEPS_OF_A_SCALE and read.total < _CLEAR_MAJORITY * real.total
    if is_code or is_scale:
        return []
    reason = f"{_share(read.total, evidence.tally)} of the values were numbers."
    plain = real.matching(FORMATS["decimal"].pattern)
    sure = read.total == plain >= max(_NEARLY_ALL * real.total, FEWEST_VALUES) and not names.is_code(name)
    spelled = Draft(r.has_format(name, "decimal", severity="strong" if sure else "weak"), reason)
    if not (ranged := numbers.range_of(evidence, read)):
        return [spelled]
    return [spelled, ranged] if sure else [Draft(ranged.rule, f"{reason} {ranged.reason}")]
