"""Dates grow, so they get no range. They can hold stand-ins, and come in a fixed order."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import permutations

import numpy as np

from dqkit import rules as r
from dqkit.core.numbers import format_share
from dqkit.core.schema import TEMPORAL
from dqkit.explore.drafts.draft import FEWEST_VALUES, Draft
from dqkit.explore.evidence import Evidence
from dqkit.expr.conditions import quote

_ZEROS = (date(1, 1, 1), date(1753, 1, 1), date(1899, 12, 30), date(1900, 1, 1), date(1970, 1, 1))
_YEAR = 365 * 86_400e6
_MOST_COMPARED = 8


def drafts(evidence: Evidence) -> Iterator[Draft]:
    numbers = evidence.tally.numbers
    for zero in _ZEROS:
        # A day's leeway lets midnight in any time zone count.
        at = (zero - date(1970, 1, 1)).days * 86_400e6
        others = numbers[numbers > at + 86_400e6]
        reaches = abs(evidence.low.toordinal() - zero.toordinal()) <= 1
        if reaches and len(others) and others[0] - at > max(5 * _YEAR, float(np.ptp(others)) / 4):
            reason = f"{zero} stood apart from the other dates, as a stand-in for a missing one does."
            yield Draft(r.between(evidence.name, date(zero.year + 2, 1, 1), severity="weak"), reason, 0.5)


def orderings(columns: Sequence[Evidence]) -> Iterator[Draft]:
    """Pairs of times that overlap as columns, yet keep their order row by row."""
    times = [each for each in columns if each.column.type in TEMPORAL and len(each.tally)][:_MOST_COMPARED]
    for early, late in permutations(times, 2):
        if early.sample.dtype != late.sample.dtype or early.high <= late.low:
            continue
        ordered = (late.sample >= early.sample).drop_nulls()
        share = ordered.sum() / len(ordered) if len(ordered) >= 2 * FEWEST_VALUES else 0
        if share >= 0.98 and (late.sample > early.sample).sum() > len(ordered) / 4:
            held = "Every row had" if share == 1 else f"About {format_share(share)} of the rows had"
            # A dollar sign in a condition would start a partition expression.
            if "$" not in early.name + late.name:
                rule = r.satisfies(f"{quote(late.name)} >= {quote(early.name)}", severity="weak")
                yield Draft(rule, f"{held} them in this order.", 0.03)
