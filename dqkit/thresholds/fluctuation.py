"""Limits on the relative change from earlier values, in percent or in standard deviations."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from dqkit.core import constructors
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Unit, exact, format_share
from dqkit.core.status import Status
from dqkit.thresholds.base import Direction
from dqkit.thresholds.baselines import Sample, parse_baseline
from dqkit.thresholds.relative import Deviation, Relative, as_float

_TOLERANCE = re.compile(r"([0-9]{1,12}(?:\.[0-9]{0,12})?|\.[0-9]{1,12}) *(%|sigmas?|σ)")


@dataclass(frozen=True, slots=True)
class Tolerance:
    amount: Fraction
    in_sigmas: bool


@lru_cache(maxsize=1024)
def _parse_tolerance(text: str) -> Tolerance:
    if not (found := _TOLERANCE.fullmatch(text.lower())):
        raise DefinitionError(f"{text[:200]!r} is not a size of change. Write it like '10%' or '3 sigma'.")
    return Tolerance(Fraction(found[1]) / (100 if found[2] == "%" else 1), found[2] != "%")


def _as_tolerance(given: Any) -> str:
    text = str(given).strip()
    _parse_tolerance(text)
    return text


ToleranceText = Annotated[str, BeforeValidator(_as_tolerance)]


class Fluctuation(constructors.FluctuationInit, Relative):
    """Limits on the change from earlier values, in percent or in standard deviations.

    A warning past `warn` and critical past `critical`. With neither given, they are 10% and 50%.

    >>> r.sum("amount", expect=dq.Fluctuation(["1d", "7d"], warn="20%", critical="50%"))
    """

    kind: ClassVar[str] = "fluctuation"

    warn: ToleranceText | None = Field(None, title="Warn past", examples=["10%", "2 sigma"])
    critical: ToleranceText | None = Field(None, title="Critical past", examples=["50%", "3 sigma"])
    direction: Direction = Field("absolute", title="Direction", description="Which changes count.")

    @model_validator(mode="before")
    @classmethod
    def _usual_limits(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("warn") is None and data.get("critical") is None:
            return data | {"warn": "10%", "critical": "50%"}
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        first, last = self.tolerances()[0][1], self.tolerances()[-1][1]
        if first.in_sigmas != last.in_sigmas:
            raise ValueError("Give warn and critical both in percent, or both in sigma.")
        if first.amount > last.amount:
            raise ValueError(f"warn ({self.warn}) must not be larger than critical ({self.critical}).")
        if first.in_sigmas and any(parse_baseline(name).kind != "average" for name in self.baselines):
            raise ValueError("A limit in sigma needs a window to measure the spread in, such as 'avg_7d'.")
        return self

    def tolerances(self) -> list[tuple[Status, Tolerance]]:
        texts = ((Status.WARNING, self.warn), (Status.CRITICAL, self.critical))
        return [(status, _parse_tolerance(text)) for status, text in texts if text]

    def compare(self, value: Fraction, sample: Sample, unit: Unit) -> Deviation | None:
        limits = self.tolerances()
        tightest = limits[0][1]
        if tightest.in_sigmas and len(sample.values) < 2:
            return None
        level = sample.mean
        gap = value - level
        # Squares keep the test exact, as a standard deviation is seldom rational, and need no division by 0.
        squared_scale = sample.variance() if tightest.in_sigmas else level**2
        status = Status.PASSED
        if self.direction != ("drop" if gap > 0 else "rise"):
            for outcome, limit in limits:
                if gap**2 > limit.amount**2 * squared_scale:
                    status = outcome
        scale = _root(squared_scale) if tightest.in_sigmas else abs(level)
        change = as_float(gap / scale) if scale else (math.inf if gap > 0 else -math.inf) if gap else 0.0
        low = None if self.direction == "rise" else as_float(level - tightest.amount * scale)
        high = None if self.direction == "drop" else as_float(level + tightest.amount * scale)
        words = _in_words(change, tightest.in_sigmas)
        # Down 45% is a warning, and the way back is up 82%. If critical, the dip stays the baseline.
        if status is Status.CRITICAL and _is_return(value, sample, tightest.amount):
            status, words = Status.WARNING, f"back at its earlier level, {words}"
        return Deviation(status, change, words, low, high)

    def expectation(self) -> str:
        change = {"absolute": "a change", "rise": "a rise", "drop": "a drop"}[self.direction]
        if self.warn and self.critical:
            return f"{change} within {self.warn} (critical past {self.critical})"
        return f"{change} within {self.warn or self.critical}"


def _is_return(value: Fraction, sample: Sample, tolerance: Fraction) -> bool:
    """Whether the value is near a level that held just before the baseline left it."""
    return any(
        level and abs(value - level) <= min(tolerance * abs(level), abs(sample.mean - level) / 2)
        for level in (Fraction(exact(each)) for each in sample.earlier)
    )


def _root(square: Fraction) -> Fraction:
    return Fraction((Decimal(square.numerator) / square.denominator).sqrt())


def _in_words(change: float, in_sigmas: bool) -> str:
    if change == 0:
        return "the same as"
    way = "up" if change > 0 else "down"
    if math.isinf(change):
        return f"{way} from"
    return f"{way} {f'{abs(change):.3g} sigma' if in_sigmas else format_share(abs(change))} from"
