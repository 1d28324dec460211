"""The threshold that learns its band from the metric's own history."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, ClassVar, Literal

from pydantic import Field

from dqkit.core import constructors
from dqkit.core.numbers import Number, Unit, exact, format_value, plural
from dqkit.core.periods import Cycle, Moment, instant, shift
from dqkit.core.status import Status
from dqkit.thresholds.base import NOT_FINITE, Band, Direction, Past, Threshold, Verdict
from dqkit.thresholds.baselines import is_finite
from dqkit.thresholds.days_off import Holidays, days_off
from dqkit.thresholds.points import as_past

_WIDTHS = {"low": 1.5, "medium": 1.0, "high": 0.7}
_MOST_FALSE_ALARMS, _ROOM = 10, 1.1
_STRAY_ROWS = 0.02
"""Bad rows in a larger share than this are an incident, however often they come."""
_DEPTHS: dict[Cycle, int] = {"1h": 1_680, "1d": 400, "1w": 160, "1mo": 60}


class Dynamic(constructors.DynamicInit, Threshold):
    """A threshold that learns from the metric's own history.

    A warning outside the band that history predicts, and critical outside a wider one.

    >>> r.row_count(expect=dq.Dynamic("high", direction="drop"))
    """

    kind: ClassVar[str] = "dynamic"

    sensitivity: Literal["low", "medium", "high"] = Field(
        "medium",
        kw_only=False,
        title="Sensitivity",
        description="Higher catches smaller changes, and alerts more.",
    )
    direction: Direction = Field("absolute", title="Direction", description="Which changes count.")
    holidays: Holidays = Field(
        None,
        title="Holidays",
        description="A country or region code, or a list of dates.",
        examples=["US", "DE-BY", "2026-12-24, 2026-12-25"],
    )

    @property
    def width(self) -> float:
        """How many times as far as usual the limits reach."""
        return _WIDTHS[self.sensitivity]

    def band(self, times: Iterable[Any], values: Iterable[Any], at: Moment) -> Band | None:
        """The band for `at`, from the values before it, or None while there are fewer than 7.

        The end that `direction` does not watch is infinite.
        """
        past = as_past(times, values, at)
        return self._band(past, Unit.SHARE if _look_like_shares(past.values) else Unit.NUMBER)

    def judge(self, value: Number, unit: Unit, rows: int | None = None, past: Past | None = None) -> Verdict:
        if not is_finite(value):
            return NOT_FINITE
        band = self._band(past, unit, rows) if past else None
        if band is None:
            known = sum(map(is_finite, past.values[: past.end])) if past else 0
            return Verdict(Status.LEARNING, f"with {plural(known, 'period')} of history, of the 7 it needs")
        if past and past.false_alarms and not band.low <= value <= band.high:
            band = self._widened(band, past, unit)
        if band.low <= value <= band.high:
            status = Status.PASSED
        else:
            status = Status.WARNING if band.critical_low <= value <= band.critical_high else Status.CRITICAL
        low, high = (end if math.isfinite(end) else None for end in (band.low, band.high))
        return Verdict(status, _reason(band, unit), low, band.expected, high)

    def describe(self) -> str:
        side = {"absolute": "within", "rise": "not above", "drop": "not below"}[self.direction]
        note = "" if self.sensitivity == "medium" else f" ({self.sensitivity} sensitivity)"
        return f"{side} the learned band{note}"

    def earliest_needed(self, period: datetime, every: Cycle) -> datetime:
        return shift(period, every, -_DEPTHS[every])

    def _widened(self, band: Band, past: Past, unit: Unit) -> Band:
        """Learning shrugs off one odd value, so room for a false alarm's change has to be made."""
        for time in past.false_alarms[-_MOST_FALSE_ALARMS:]:
            if (at := past.index(time)) >= past.end or instant(past.times[at]) != instant(time):
                continue
            value, then = float(past.values[at]), self._band(replace(past, period=time), unit)
            if then is None or not is_finite(value) or then.low <= value <= then.high:
                continue
            scale = abs(band.expected / then.expected) if band.expected and then.expected else 1
            end = band.expected + _ROOM * (value - then.expected) * scale
            # A load that was small excuses none that is empty.
            end = max(end, band.expected * 1e-9) if value > 0 else end
            band = replace(band, low=min(band.low, end), high=max(band.high, end))
        lowest, highest = min(band.critical_low, band.low), max(band.critical_high, band.high)
        return replace(band, critical_low=lowest, critical_high=highest)

    def _band(self, past: Past, unit: Unit, rows: int | None = None) -> Band | None:
        from dqkit.thresholds.learning.band import learn
        from dqkit.thresholds.learning.sampling import allow_for_rows
        from dqkit.thresholds.learning.series import Series

        if not (end := past.end):
            return None
        # An outage, however long, must not push the sound periods out of reach.
        reached = shift(past.times[end - 1], past.every, 1) if past.set_aside else past.period
        window = slice(past.index(self.earliest_needed(reached, past.every)), end)
        series = Series.of(past.times[window], past.values[window], past.period, past.every)
        width, holidays = self.width, days_off(self.holidays) if self.holidays else None
        strays = {Unit.SHARE: _STRAY_ROWS, Unit.VIOLATIONS: _STRAY_ROWS * (rows or 0)}
        series = series.with_patterns_in(past.set_aside, strays.get(unit, math.inf))
        if past.of_all_rows and past.every in ("1h", "1d"):
            series = series.without_early_outages()
        band = learn(series, unit, width, holidays)
        if band and rows and past.rows:
            band = allow_for_rows(band, unit, width, rows, past.rows[window])
        if band and past.every == "1d" and unit is not Unit.SHARE and not past.rows:
            band = _allow_for_clock_change(band, past.period)
        if band and self.direction == "rise":
            return replace(band, low=-math.inf, critical_low=-math.inf)
        if band and self.direction == "drop":
            return replace(band, high=math.inf, critical_high=math.inf)
        return band


def _allow_for_clock_change(band: Band, day: datetime) -> Band:
    """A day of 23 or 25 hours may hold that much less or more."""
    length = (instant(shift(day, "1d", 1)) - instant(day)) / timedelta(days=1)
    if length == 1:
        return band
    change = (length - 1) * band.expected
    less, more = min(change, 0), max(change, 0)
    return replace(
        band,
        low=band.low + less if band.low + less > 0 or band.low < 0 else band.low,
        critical_low=band.critical_low * min(length, 1)
        if band.critical_low > 0
        else band.critical_low + less,
        high=band.high + more,
        critical_high=band.critical_high + more,
    )


def _look_like_shares(values: Sequence[Number]) -> bool:
    """Zeros and ones alone are more likely a small count."""
    return all(0 <= value <= 1 for value in values) and (0 not in values or not set(values) <= {0, 1})


def _reason(band: Band, unit: Unit) -> str:
    span = max(abs(end - band.expected) for end in (band.low, band.high) if math.isfinite(end))
    counted = unit in (Unit.COUNT, Unit.VIOLATIONS)
    places = 2 - math.floor(math.log10(span or 1))

    def show(number: float, to_whole: Callable[[Decimal], int]) -> str:
        # Rounded inwards, so that a value which failed never appears to lie inside.
        digits = min(places, 0) if counted else places
        return format_value(float(f"{to_whole(Decimal(exact(number)).scaleb(digits))}e{-digits}"), unit)

    if math.isinf(band.low):
        limits = f"at most {show(band.high, math.floor)}"
    elif math.isinf(band.high):
        limits = f"at least {show(band.low, math.ceil)}"
    else:
        limits = f"{show(band.low, math.ceil)} to {show(band.high, math.floor)}"
    return f"expected about {show(band.expected, round)} ({limits}) from {band.basis}"
