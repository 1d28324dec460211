"""Whether a column may have missing values, and how many."""

import math
from collections.abc import Iterator

from dqkit import rules as r
from dqkit.core.numbers import format_share
from dqkit.explore.drafts import names
from dqkit.explore.drafts.draft import FEWEST_VALUES, Draft
from dqkit.explore.evidence import Evidence

_STRAY, _STRAY_IN_A_KEY, _MOSTLY_EMPTY = 0.005, 0.02, 0.9


def is_optional(evidence: Evidence) -> bool:
    """Whether missing values are too common to be mistakes."""
    forgiving = names.is_key(evidence.name) or evidence.missing <= 2
    return evidence.missing > evidence.rows * (_STRAY_IN_A_KEY if forgiving else _STRAY)


def drafts(evidence: Evidence) -> Iterator[Draft]:
    name, rows = evidence.name, evidence.rows
    if not rows:
        return
    share, each = evidence.missing / rows, "element" if evidence.is_in_list else "row"
    if not is_optional(evidence):
        sure = rows >= FEWEST_VALUES or names.is_key(name)
        had = f"{format_share(1 - share)} of the {each}s" if share else f"Every {each}"
        yield Draft(r.not_null(name, severity="strong" if sure else "weak"), f"{had} had a value.")
    elif share < _MOSTLY_EMPTY and rows >= FEWEST_VALUES:
        chance = 3 * math.sqrt(share * (1 - share) / rows)
        limit = math.ceil(100 * (share + max(min(share, (1 - share) / 2), chance, 0.01)))
        if limit < 100:
            reason = (
                f"{format_share(share)} was missing, which is too much to be a mistake. This catches a rise."
            )
            yield Draft(r.null_rate(name, expect=f"< {limit}%", severity="weak"), reason)
