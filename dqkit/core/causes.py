"""Why a rule failed, in a form that the failures of other tables can be compared with."""

from collections.abc import Sequence
from typing import NamedTuple

_MOST_SAID = 4
OF_THE_WHOLE_RUN = ("empty", "unreadable")
"""The kinds of cause that fail every rule of a run, and so are said once for all of them."""


class Cause(NamedTuple):
    """`kind` is `segment`, `repeats`, `empty`, `unreadable`, or a signal of `anomalies` such as `missing`.

    `columns` are those it is in, and `values` a segment's, as text.
    """

    text: str
    kind: str
    columns: tuple[str, ...] = ()
    values: tuple[str | None, ...] = ()


def in_a_line(causes: Sequence[Cause]) -> str:
    more = [f"and {len(causes) - _MOST_SAID:,} more"] if causes[_MOST_SAID:] else []
    return "; ".join([*(cause.text for cause in causes[:_MOST_SAID]), *more])
