"""A fixed threshold on the value minus an earlier one."""

from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from pydantic import Field

from dqkit.core import constructors
from dqkit.core.numbers import Unit, format_value
from dqkit.thresholds.baselines import Sample
from dqkit.thresholds.fixed import Fixed
from dqkit.thresholds.limits import LimitText, parse_limit
from dqkit.thresholds.relative import Deviation, Relative, as_float


class Difference(constructors.DifferenceInit, Relative):
    """Limits on the value minus an earlier one, written as for `Fixed`.

    >>> r.row_count(expect=dq.Difference("previous", ">= 0"))
    """

    kind: ClassVar[str] = "difference"

    normal: LimitText = Field(kw_only=False, title="Passes when the difference is", examples=[">= 0"])
    critical: LimitText | None = Field(None, title="Critical when the difference is", examples=["< -100"])

    @cached_property
    def _fixed(self) -> Fixed:
        return Fixed(normal=self.normal, critical=self.critical)

    def compare(self, value: Fraction, sample: Sample, unit: Unit) -> Deviation:
        level = sample.mean
        change = value - level
        normal = parse_limit(self.normal)
        low, high = (None if end is None else float(level) + end for end in (normal.low, normal.high))
        size = format_value(
            int(abs(change)) if change.denominator == 1 and abs(change) < 1e38 else as_float(abs(change)),
            unit,
        )
        words = f"{size} {'more' if change > 0 else 'less'} than" if change else "the same as"
        return Deviation(self._fixed.status(change, Unit.NUMBER), as_float(change), words, low, high)

    def expectation(self) -> str:
        return f"a difference {self._fixed.describe()}"

    def check_unit(self, unit: Unit) -> None:
        counts = unit in (Unit.VIOLATIONS, Unit.COUNT)
        for text in filter(None, (self.normal, self.critical)):
            if parse_limit(text).scale == "percent" and unit not in (Unit.SHARE, Unit.NUMBER):
                raise ValueError(
                    f"{text!r} does not fit: a difference is in the metric's own unit. "
                    "For a change in percent, use dq.Fluctuation."
                )
        self._fixed.check_unit(Unit.COUNT if counts else unit)
