"""A monitor's few rules: exact ones for what is certain, and one that learns the rest."""

from collections.abc import Iterator, Sequence
from typing import Any

from dqkit import rules as r
from dqkit.core.schema import Type
from dqkit.explore.drafts import names
from dqkit.explore.drafts.draft import Draft
from dqkit.explore.evidence import Evidence
from dqkit.rules.base import Rule
from dqkit.rules.kinds.completeness import NotNull
from dqkit.rules.kinds.patterns import HasFormat, Matches
from dqkit.rules.kinds.uniqueness import Unique
from dqkit.thresholds import Dynamic

_MOST_SEGMENTS, _LEAST_SEGMENT, _LONGEST_SEGMENT = 10, 0.03, 40
_UNDATED = "Such rows are in no period, so no other rule would see them."
_WHY = "Learns what each column is usually like, and says what is unusual about a load."


def drafts(
    columns: Sequence[Evidence], general: Sequence[Draft], over: str | None, whole: bool
) -> Iterator[Draft]:
    """`general` are the drafts for the table as one piece. Most are guesses, which become rates to watch."""
    rules = [draft.rule for draft in general]
    keys = [rule.cols[0] for rule in rules if isinstance(rule, Unique) and rule.cols][:1]
    for draft in general:
        rule = draft.rule
        on_key = (isinstance(rule, Unique) and list(rule.cols) == keys != []) or (
            isinstance(rule, NotNull) and rule.col in keys
        )
        if rule.kind in ("schema", "row_count") or (on_key and names.is_key(keys[0])):
            yield draft
    for each in columns:
        if each.name == over:
            expect = Dynamic(direction="rise") if each.missing else None
            yield Draft(r.undated_rows(each.name, expect=expect, severity="weak"), _UNDATED)
    ignored = [each.name for each in columns if _follows_the_calendar(each, over, rules)]
    watched = [each for each in columns if each.name not in ignored]
    segments = {each.name: members for each in watched if (members := _segments(each))}
    formats = {
        rule.col: rule.format if isinstance(rule, HasFormat) else rule.regex
        for rule in rules
        if isinstance(rule, HasFormat | Matches) and not rule.name and rule.col not in ignored
    }
    if whole or watched:
        chosen = () if whole else [each.name for each in watched]
        rule = r.anomalies(
            *chosen, ignore=ignored * whole, segments=segments, formats=formats, severity="weak"
        )
        yield Draft(rule, _WHY)


def _follows_the_calendar(evidence: Evidence, over: str | None, rules: Sequence[Rule]) -> bool:
    """Such a column is the same all through a period, and is meant to be different in another."""
    if evidence.column.type in (Type.DATE, Type.TIMESTAMP):
        return False
    formats = {rule.format for rule in rules if isinstance(rule, HasFormat) and rule.col == evidence.name}
    if evidence.column.type is Type.TEXT and formats & {"date", "datetime", "datetime_ms", "iso8601"}:
        return False
    return evidence.name == over or "yyyymmdd" in formats or names.is_calendar(evidence.name)


def _segments(evidence: Evidence) -> list[Any]:
    """The values that are common enough to be missed."""
    kind, tally = evidence.column.type, evidence.tally
    labels = kind is Type.TEXT or (kind is Type.INTEGER and names.is_code(evidence.name))
    if not labels or not len(tally) or names.is_time(evidence.name):
        return []
    least = max(_LEAST_SEGMENT * tally.total, 20)
    common = [value for value, count in tally.commonest(_MOST_SEGMENTS) if count >= least]
    # Values that come in stretches, as the names of batches do, belong to the past.
    passing = len(common) > 1 and len(evidence.sample.drop_nulls().rle()) <= len(tally)
    numbered = all(any(map(str.isdigit, str(value))) for value in common)
    return [] if passing and numbered else [each for each in common if len(str(each)) <= _LONGEST_SEGMENT]
