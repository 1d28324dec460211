"""Measuring many periods: in one grouped scan where the rules allow, and period by period for the rest."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from dqkit.core.errors import DefinitionError, DqError
from dqkit.core.partitions import depends_on_time
from dqkit.core.periods import Cycle, instant, moments_between
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey, Measurements

MOST_PERIODS = 20_000
TIMELESS = "It measures the table as it is today, whatever the run's time, so it has no past to fill in."


class PeriodScan:
    """`whole` covers all the periods, and `split` tells them apart. Without it, each is read by itself."""

    def __init__(self, whole: ScopedTable, rules: Sequence[Rule], split: tuple[n.Value, ...] | None) -> None:
        self._rules = {rule.metric_key: rule for rule in rules}
        self._shared = {key: rule for key, rule in self._rules.items() if split and whole.can_split(rule)}
        self._scan = whole.read_split(list(self._shared.values()), split or ())
        self.keys = self._scan.keys

    def read(
        self, key: GroupKey, partition: str | None, alone: Callable[[], ScopedTable]
    ) -> dict[str, Measurements]:
        """One period's measurements by metric key. `alone` gives the scoped table of just that period."""
        shared = self.shared(key, partition).items()
        found = {metric: each for metric, each in shared if metric in self._rules and _is_its_own(each)}
        if rest := [rule for metric, rule in self._rules.items() if metric not in found]:
            found.update(zip((rule.metric_key for rule in rest), alone().read(rest), strict=True))
        return found

    def shared(self, key: GroupKey, partition: str | None = None) -> dict[str, Measurements]:
        return dict(zip(self._shared, self._scan.at(key, partition), strict=True))

    def drop(self, rules: Sequence[Rule]) -> None:
        """Leave these out of what `read` gives from now on."""
        for rule in rules:
            self._rules.pop(rule.metric_key, None)


def _is_its_own(measurements: Measurements) -> bool:
    """A scan that failed as a whole, or a value that an error quotes, may be another period's doing."""
    for value in measurements.values:
        if isinstance(value, DqError) and (value.quoted or measurements.rows[0] is None):
            return False
    return True


def spells_time(part: Any) -> bool:
    """Whether a rule's own text has a partition expression in it."""
    if isinstance(part, Rule):
        return any(map(spells_time, part.metric_fields().values()))
    return isinstance(part, str) and depends_on_time(part)


def listed_moments(first: datetime, last: datetime, every: Cycle) -> list[datetime]:
    moments = list(islice(moments_between(first, last, every), MOST_PERIODS + 1))
    span = f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}"
    if not moments:
        assert instant(last) < instant(first)
        raise DefinitionError(f"{span} ends before it starts. Give the earlier time first.")
    if len(moments) > MOST_PERIODS:
        raise DefinitionError(
            f"{span} is more than the limit of {MOST_PERIODS:,} periods. Give a nearer start and end."
        )
    return moments
