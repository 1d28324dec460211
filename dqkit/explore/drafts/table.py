"""Rules on the table as a whole: its columns, its size and its key."""

import math
from collections.abc import Iterator, Sequence

from dqkit import rules as r
from dqkit.core.numbers import format_share, plural
from dqkit.core.schema import NUMERIC, Part, Type
from dqkit.explore import text
from dqkit.explore.drafts import names
from dqkit.explore.drafts.draft import FEWEST_VALUES, Draft, two_digits
from dqkit.explore.evidence import Evidence
from dqkit.thresholds import Fixed

_FEWEST_FOR_A_SIZE = 1_000
_MOST_IN_A_ROW = 60


def schema(columns: Sequence[Evidence]) -> Iterator[Draft]:
    """A field that most rows lack may be in none of the next load's JSON."""
    own = [each for each in columns if not isinstance(each.column, Part)]
    lasting = [each for each in columns if not isinstance(each.column, Part) or each.present > each.rows / 2]
    if own:
        reason = f"It had {plural(len(own), 'column')}. This catches one that is dropped or changes type."
        yield Draft(r.schema({each.name: _lasting_type(each) for each in lasting}), reason)


def _lasting_type(evidence: Evidence) -> str:
    """A file's next load can turn whole numbers into fractions, and cleaning can turn text into numbers."""
    kind, tally = evidence.column.type, evidence.tally
    if kind is Type.TEXT and (not len(tally) or _is_mostly_digits(evidence)):
        return "any"
    return "number" if kind in NUMERIC else kind.value


def _is_mostly_digits(evidence: Evidence) -> bool:
    digits = sum(
        count for shape, count in evidence.shapes.items() if "9" in shape and "aa" not in shape.lower()
    )
    return digits > (evidence.tally.total - evidence.placeholders.total) / 2


def size(rows: int, varies: bool) -> Draft:
    """If the size `varies`, the rules will be checked on parts of the table."""
    if varies or rows < _FEWEST_FOR_A_SIZE:
        return Draft(r.row_count(expect="> 0"), "An empty table is a load that failed.")
    expect = Fixed(normal=f">= {two_digits(rows * 0.6)}", critical="= 0")
    reason = f"It had {rows:,} rows. A load that stopped early gets a warning, and an empty one is critical."
    return Draft(r.row_count(expect=expect), reason)


def keys(columns: Sequence[Evidence]) -> list[Draft]:
    """The likeliest key may have some duplicates. Another id with as many is more likely a foreign key."""
    found = sorted(
        filter(_may_be_key, columns), key=lambda each: (not names.is_key(each.name), -_distinct(each))
    )
    others = [
        each
        for each in found[1:]
        if _distinct(each) >= 0.999 and each.present >= _FEWEST_FOR_A_SIZE and not names.is_key(each.name)
    ]
    return [
        Draft(
            r.unique(each.name, severity="strong" if names.is_key(each.name) else "weak"),
            _how_distinct(each),
        )
        for each in (*found[:1], *others)
    ]


def _distinct(evidence: Evidence) -> float:
    return (evidence.distinct or 0) / max(evidence.present, 1)


def _how_distinct(evidence: Evidence) -> str:
    if _distinct(evidence) == 1:
        return "It looks like a key, and no value repeated."
    return f"It looks like a key: {format_share(_distinct(evidence))} of the values were different."


def _may_be_key(evidence: Evidence) -> bool:
    kind, share = evidence.column.type, _distinct(evidence)
    if kind not in (Type.INTEGER, Type.TEXT) or evidence.present < max(0.9 * evidence.rows, 2):
        return False
    leads = evidence.column.position == 0 or evidence.name.lower() == "id"
    if names.is_key(evidence.name) and leads:
        return share >= (0.75 if evidence.rows < FEWEST_VALUES else 0.9)
    if names.is_key(evidence.name):
        return share >= 0.98 and evidence.rows >= FEWEST_VALUES
    if (
        share < (0.99 if leads else 0.999)
        or evidence.present < 2 * FEWEST_VALUES
        or names.is_time(evidence.name)
    ):
        return False
    if kind is Type.INTEGER:
        return names.is_code(evidence.name) or evidence.high - evidence.low < 2 * evidence.present
    wordless = sum(
        count for shape, count in evidence.shapes.items() if not {*" :,%$€£", text.LONG} & set(shape)
    )
    is_code = wordless >= 0.95 * evidence.tally.total
    return is_code and (names.is_code(evidence.name) or text.as_numbers(evidence.tally).total < wordless / 2)


def whole_rows(columns: Sequence[Evidence]) -> Iterator[Draft]:
    """Only where two rows are all but sure not to be equal by chance."""
    rows = columns[0].rows if columns else 0
    if rows < FEWEST_VALUES or len(columns) > _MOST_IN_A_ROW:
        return
    by_chance = math.prod(map(_chance_of_a_tie, columns)) * rows**2 / 2
    has_ids = any(names.is_key(each.name) and _distinct(each) >= 0.3 for each in columns)
    if by_chance < 1e-4 or has_ids:
        reason = (
            "There was no key, and rows are too varied to be equal by chance. This catches a repeated load."
        )
        yield Draft(r.unique(severity="strong" if has_ids else "weak"), reason, 0.7 if has_ids else 0.05)


def _chance_of_a_tie(evidence: Evidence) -> float:
    tally, present = evidence.tally, evidence.present / evidence.rows
    if tally.total < 2:
        return 1.0
    shares = tally.counts / tally.total
    return (1 - present) ** 2 + present**2 * float((shares * (tally.counts - 1) / (tally.total - 1)).sum())
