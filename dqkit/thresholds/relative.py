"""What thresholds on named baselines share: the worst comparison decides, and each is shown."""

import math
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from typing import Any

from pydantic import Field

from dqkit.core.numbers import Number, Unit, exact, format_value
from dqkit.core.periods import Cycle, instant, shift
from dqkit.core.status import Status
from dqkit.thresholds.base import NOT_FINITE, BaselineVerdict, Past, Threshold, Verdict
from dqkit.thresholds.baselines import BaselineNames, Sample, is_finite, parse_baseline


@dataclass(frozen=True, slots=True)
class Deviation:
    """A value against one baseline. `words` lead up to the baseline's name, as in "up 12% on"."""

    status: Status
    change: float
    words: str
    low: float | None
    high: float | None


class Relative(Threshold):
    baselines: BaselineNames = Field(
        kw_only=False,
        title="Compare with",
        description="Days or hours earlier, an average, the previous period or the start of the month.",
        examples=["1d", "7d", "30d", "1h", "avg_7d", "avg_30d", "previous", "month_start"],
    )

    def compare(self, value: Fraction, sample: Sample, unit: Unit) -> Deviation | None:
        """None if the sample is too small to judge by."""
        raise NotImplementedError

    def expectation(self) -> str:
        """The limits in words, without the baselines."""
        raise NotImplementedError

    def judge(self, value: Number, unit: Unit, rows: int | None = None, past: Past | None = None) -> Verdict:
        if not is_finite(value):
            return NOT_FINITE
        number = Fraction(exact(value))
        comparisons, judged, phrases, missing = [], [], [], []
        for baseline in map(parse_baseline, self.baselines):
            sample = baseline.sample(past) if past else None
            outcome = self.compare(number, sample, unit) if sample else None
            if sample is None or outcome is None:
                comparisons.append(BaselineVerdict(baseline.name, Status.LEARNING))
                missing.append(baseline.words)
                continue
            level = sample.values[0] if sample.period else float(sample.mean)
            run = shift(sample.period, past.every, past.lag) if past and sample.period else None
            comparisons.append(BaselineVerdict(baseline.name, outcome.status, level, outcome.change, run))
            judged.append((outcome, level))
            instead = f", standing in for {baseline.words}" * bool(sample.stand_in)
            named = f"{sample.stand_in or baseline.words} ({format_value(level, unit)}{instead})"
            phrases.append(f"{outcome.words} {named}")
        absent = f"no history for {' or '.join(missing)}"
        if not judged:
            return Verdict(Status.LEARNING, f"with {absent} yet", comparisons=tuple(comparisons))
        deciding, level = max(judged, key=lambda each: each[0].status.rank)
        reason = f"{', '.join(phrases)}; expected {self.expectation()}" + (f"; {absent}" if missing else "")
        low, high = _overlap([outcome for outcome, _ in judged])
        return Verdict(deciding.status, reason, low, float(level), high, tuple(comparisons))

    def describe(self) -> str:
        return f"{self.expectation()} vs {', '.join(self.baselines)}"

    def earliest_needed(self, period: datetime, every: Cycle) -> datetime:
        return min((parse_baseline(name).start(period, every) for name in self.baselines), key=instant)

    def given(self) -> dict[str, Any]:
        return super().given() | ({"baselines": self.baselines[0]} if len(self.baselines) == 1 else {})


def as_float(number: Fraction) -> float:
    """Infinite past the largest float, which a ratio of two ordinary ones can be."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _overlap(outcomes: list[Deviation]) -> tuple[float | None, float | None]:
    """The range that passes against every baseline. Baselines that lie far apart leave none."""
    low = max((each.low for each in outcomes if each.low is not None), default=None)
    high = min((each.high for each in outcomes if each.high is not None), default=None)
    return (None, None) if low is not None and high is not None and low > high else (low, high)
