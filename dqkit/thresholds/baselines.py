"""The earlier values that a value is compared with: '1d', '6h', 'previous', 'month_start', 'avg_7d'."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from dqkit.core.arguments import Takes
from dqkit.core.durations import parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Number, exact, plural
from dqkit.core.periods import Cycle, instant, name_period, period_of, shift
from dqkit.thresholds.base import Past

_COUNTED = re.compile(r"(avg_)?([1-9][0-9]{0,8})([dh])")
_MOST = 20
_WEEK = timedelta(days=7)
_EARLIER = 3
_SEARCHED = 2_000


@dataclass(frozen=True)
class Sample:
    """The values on record for a baseline: one period's, or all of an averaged window's.

    `stand_in` names them if they are not the ones asked for. `earlier` came just before a single period.
    """

    values: list[Number]
    period: datetime | None = None
    stand_in: str = ""
    earlier: tuple[Number, ...] = ()

    @cached_property
    def mean(self) -> Fraction:
        return _total(map(exact, self.values)) / len(self.values)

    def variance(self) -> Fraction:
        count = len(self.values)
        squares = _total(exact(value) ** 2 for value in self.values)
        return (squares - count * self.mean**2) / (count - 1)


@dataclass(frozen=True, slots=True)
class PastValue:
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
        """A period that is critical or not on record has the nearest earlier sound one stand in."""
        if self.kind == "average":
            return self._window(past)
        start = self.start(past.period, past.every)
        if self.kind == "previous":
            end = past.end
        elif instant(start) < instant(past.period):
            end = past.index(instant(start) + timedelta(seconds=1))
        else:
            return None
        nearest = range(end - 1, max(end - _SEARCHED, 0) - 1, -1)
        step = self.step(past.every)
        alike = (i for i in nearest if _slot(past.times[i], step) == _slot(start, step))
        found = _first_finite(alike, past) or _first_finite(iter(nearest), past)
        if not found:
            return None
        value, *earlier = (past.values[i] for i in found)
        period = past.times[found[0]]
        if self.kind == "previous":
            asked_for = not past.set_aside or instant(past.set_aside[-1][0]) < instant(period)
        else:
            asked_for = instant(period) == instant(start)
        return Sample([value], period, "" if asked_for else name_period(period, past.every), tuple(earlier))

    def step(self, every: Cycle) -> timedelta:
        """Whole weeks are asked for to compare like weekdays, and whole days like hours. 0 for any period."""
        hours = self.count * (24 if self.kind == "days" else 1)
        if self.kind in ("previous", "average") or every not in ("1h", "1d") or hours % 24:
            return timedelta()
        return _WEEK if hours and hours % 168 == 0 else timedelta(days=every == "1h")

    def _window(self, past: Past) -> Sample | None:
        end, stand_in = past.end, ""
        first = past.index(self.start(past.period, past.every))
        interrupted = end and past.set_aside and instant(past.set_aside[-1][0]) > instant(past.times[end - 1])
        if end and (first == end or interrupted):
            last = past.times[end - 1]
            first = min(past.index(self.start(shift(last, past.every, 1), past.every)), end - 1)
            stand_in = f"the {self.count}-day average up to {name_period(last, past.every)}"
        values = [value for value in past.values[first:end] if is_finite(value)]
        return Sample(values, None, stand_in) if values else None


def _slot(period: datetime, step: timedelta) -> tuple[int, int]:
    return period.weekday() if step == _WEEK else 0, period.hour if step else 0


def _first_finite(positions: Iterator[int], past: Past) -> list[int]:
    return list(islice((i for i in positions if is_finite(past.values[i])), 1 + _EARLIER))


@lru_cache(maxsize=1024)
def parse_baseline(text: str) -> PastValue:
    name = text.strip().lower()
    if name == "previous":
        return PastValue(name, "previous")
    if name == "month_start":
        return PastValue(name, "month_start")
    found = _COUNTED.fullmatch(name)
    if not found or (found[1] and found[3] == "h"):
        raise _not_a_baseline(text[:200])
    parse_duration(found[2] + found[3])
    return PastValue(name, "average" if found[1] else "days" if found[3] == "d" else "hours", int(found[2]))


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
