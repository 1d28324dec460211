"""The earlier values that a value is compared with: '1d', '6h', 'previous', 'month_start', 'avg_7d'."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from dqkit.core.arguments import Takes
from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Number, exact, plural
from dqkit.core.periods import Cycle, instant, period_of, shift
from dqkit.thresholds.base import Past

_COUNTED = re.compile(r"(avg_)?([1-9][0-9]{0,8})([dh])")
_MOST = 20


@dataclass(frozen=True, slots=True)
class Sample:
    """The values on record for a baseline: one period's, or all of an averaged window's."""

    values: list[Number]
    period: datetime | None = None

    def mean(self) -> Fraction:
        return _total(map(exact, self.values)) / len(self.values)

    def variance(self) -> Fraction:
        count = len(self.values)
        squares = _total(exact(value) ** 2 for value in self.values)
        return (squares - count * self.mean() ** 2) / (count - 1)


@dataclass(frozen=True, slots=True)
class Baseline:
    name: str
    kind: Literal["days", "hours", "average", "previous", "month_start"]
    count: int = 0

    @property
    def words(self) -> str:
        return {
            "days": f"{plural(self.count, 'day')} earlier",
            "hours": f"{plural(self.count, 'hour')} earlier",
            "average": f"the {self.count}-day average",
            "previous": "the previous period",
            "month_start": "the start of the month",
        }[self.kind]

    def start(self, period: datetime, every: Cycle) -> datetime:
        """The period that this baseline names, or the moment at which its window opens."""
        if self.kind == "previous":
            return period
        if self.kind == "month_start":
            return period_of(period.replace(day=1, fold=0), every)
        if self.kind == "hours" and every == "1h":
            return shift(period, "1h", -self.count)
        # By the wall clock, so that 24h before a daily period is yesterday even if that had 23 hours.
        earlier = period - timedelta(hours=self.count * (1 if self.kind == "hours" else 24))
        return earlier if self.kind == "average" else period_of(earlier, every)

    def sample(self, past: Past) -> Sample | None:
        end = past.end
        if self.kind == "previous":
            first = max(end - 1, 0)
        else:
            start = instant(self.start(past.period, past.every))
            first = past.index(start)
            if self.kind != "average":
                end = first + (first < end and instant(past.times[first]) == start)
        values = [value for value in past.values[first:end] if is_finite(value)]
        if not values:
            return None
        return Sample(values, None if self.kind == "average" else past.times[first])


@lru_cache(maxsize=1024)
def parse_baseline(text: str) -> Baseline:
    name = text.strip().lower()
    if name == "previous":
        return Baseline(name, "previous")
    if name == "month_start":
        return Baseline(name, "month_start")
    found = _COUNTED.fullmatch(name)
    if not found or (found[1] and found[3] == "h"):
        raise _not_a_baseline(text[:200])
    parse_duration(found[2] + found[3])
    return Baseline(name, "average" if found[1] else "days" if found[3] == "d" else "hours", int(found[2]))


def is_finite(value: Number) -> bool:
    """Unlike `math.isfinite`, this takes integers of any size."""
    return value == value and value not in (float("inf"), float("-inf"))


def _total(values: Iterable[int | Decimal]) -> Fraction:
    with localcontext(prec=MAX_PREC):
        return Fraction(sum(values))


def _not_a_baseline(given: Any) -> DefinitionError:
    return DefinitionError(
        f"{given!r} is not a baseline. Write it like '1d', '6h', 'avg_7d', 'previous' or 'month_start'."
    )


def _as_names(given: Any) -> tuple[str, ...]:
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise _not_a_baseline(given)
    if not 0 < len(names) <= _MOST:
        raise DefinitionError(f"Give from 1 to {_MOST} baselines, such as '1d' or ['1d', '7d'].")
    return tuple(dict.fromkeys(parse_baseline(name).name for name in names))


BaselineNames = Annotated[tuple[str, ...], BeforeValidator(_as_names), Takes(str | Sequence[str])]
