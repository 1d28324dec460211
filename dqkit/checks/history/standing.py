"""Which periods are a rule's baselines. A critical one is set aside, until its level is accepted."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from dqkit.checks.judging import is_void
from dqkit.checks.result import Result
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey
from dqkit.thresholds import Threshold
from dqkit.thresholds.base import PERIODS_TO_ACCEPT


@dataclass(frozen=True, slots=True)
class Standing:
    """What one rule made of one period: the groups set aside, and those that took a new level.

    A rule without `by` has the one group `()`.
    """

    aside: frozenset[GroupKey] = frozenset()
    new_levels: frozenset[GroupKey] = frozenset()


SOUND = Standing()


def standing_key(rule: Rule) -> str:
    """Rules on one metric share its values, but each has its own opinion of them."""
    return _key_of(rule.severity, rule.threshold)


@lru_cache(maxsize=1024)
def _key_of(severity: str, threshold: Threshold | None) -> str:
    return hashlib.sha256(f"{severity} {threshold!r}".encode()).hexdigest()[:8]


def standing_of(result: Result) -> Standing:
    rule, groups = result.rule, result.by_group
    if not result.status.failed and not result.new_levels:
        return SOUND
    judged = (
        zip(groups.group_keys(), groups.statuses, groups.values, groups.rows, strict=True)
        if groups
        else [((), result.status, result.value, result.rows)]
    )
    compares = not rule.by or rule.needs_history
    aside = frozenset(
        key
        for key, status, value, rows in judged
        if compares or rows == 0
        if status is Status.CRITICAL
        or (status is Status.WARNING and is_void(rule, value, rows))
        or (status is Status.ERROR and key and rows == 0)
    )
    return Standing(aside, frozenset(result.new_levels))


@dataclass(slots=True)
class Track:
    """One group's sound periods, oldest first, and the others. `streak` is their latest run."""

    times: list[datetime] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    rows: list[int | None] = field(default_factory=list)
    set_aside: list[tuple[datetime, Any]] = field(default_factory=list)
    streak: list[tuple[datetime, Any, int | None]] = field(default_factory=list)

    def add(self, time: datetime, value: Any, rows: int | None, sound: bool = True) -> None:
        if sound:
            self.times.append(time)
            self.values.append(value)
            self.rows.append(rows)
            self.streak.clear()
        else:
            self.set_aside.append((time, value))
            self.streak.append((time, value, rows))

    def at_new_level(self, rule: Rule) -> "Track":
        """The history that starts with the latest critical periods."""
        track = Track()
        for time, value, rows in self.streak[-PERIODS_TO_ACCEPT:]:
            if not is_void(rule, value, rows):
                track.add(time, value, rows)
        return track
