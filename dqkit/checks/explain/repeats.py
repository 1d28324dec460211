"""Rows that were loaded more than once, which no segment can account for."""

from dqkit.core.causes import Cause
from dqkit.core.numbers import format_share
from dqkit.engine.scoped_table import ScopedTable
from dqkit.rules.base import Rule
from dqkit.rules.kinds.uniqueness import Unique

_LEAST_PART = 0.5


def count(scoped: ScopedTable, rule: Rule) -> int:
    """The surplus copies of whole rows, among those that the rule reads."""
    found = scoped.read([Unique.from_data({"where": rule.where})])[0].values[0]
    return found if isinstance(found, int) else 0


def cause(repeats: float, of: float, what: str) -> Cause | None:
    """If they are most of those rows."""
    if of <= 0 or repeats < _LEAST_PART * of:
        return None
    part = "all" if repeats >= 0.995 * of else format_share(round(repeats / of, 2))
    rows = "1 repeated row accounts" if round(repeats) == 1 else f"{round(repeats):,} repeated rows account"
    return Cause(f"{rows} for {part} of the {what}", "repeats")
