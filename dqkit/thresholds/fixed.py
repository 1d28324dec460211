"""The threshold that needs no history."""

from collections.abc import Callable
from fractions import Fraction
from typing import ClassVar

from pydantic import Field

from dqkit.core import constructors
from dqkit.core.numbers import Number, Unit
from dqkit.core.status import Status
from dqkit.thresholds.base import Past, Threshold, Verdict
from dqkit.thresholds.limits import LimitText, parse_limit


class Fixed(constructors.FixedInit, Threshold):
    """Limits on the value itself.

    Passes within `normal`. Outside it is critical, or a warning until `critical` holds.

    >>> r.not_null("email", expect=dq.Fixed("< 1%", critical="> 5%"))
    """

    kind: ClassVar[str] = "fixed"
    needs_history: ClassVar[bool] = False

    normal: LimitText = Field(kw_only=False, title="Passes when", examples=["< 1%"])
    critical: LimitText | None = Field(None, title="Critical when", examples=["> 5%"])

    def status(self, value: Number | Fraction, unit: Unit, rows: int | None = None) -> Status:
        return self.status_function(unit)(value, rows)

    def status_function(self, unit: Unit) -> Callable[[Number | Fraction, int | None], Status]:
        """`status` with its limits looked up once, for judging many groups."""
        normal, critical = _test(self.normal, unit), self.critical and _test(self.critical, unit)
        passed, worst = Status.PASSED, Status.CRITICAL
        otherwise = Status.WARNING if critical else worst

        def status(value: Number | Fraction, rows: int | None) -> Status:
            if critical and critical(value, rows):
                return worst
            return passed if normal(value, rows) else otherwise

        return status

    def judge(self, value: Number, unit: Unit, rows: int | None = None, past: Past | None = None) -> Verdict:
        normal = parse_limit(self.normal)
        scale = (rows or 0) if unit is Unit.VIOLATIONS and normal.scale == "percent" else 1
        low, high = (None if end is None else end * scale for end in (normal.low, normal.high))
        return Verdict(self.status(value, unit, rows), f"expected {self.describe()}", low=low, high=high)

    def describe(self) -> str:
        return self.normal + (f" (critical {self.critical})" if self.critical else "")

    def check_unit(self, unit: Unit) -> None:
        for text in filter(None, (self.normal, self.critical)):
            parse_limit(text).check_unit(unit)

    def short_form(self) -> str | None:
        return None if self.critical else self.normal


def _test(text: str, unit: Unit) -> Callable[[Number | Fraction, int | None], bool]:
    limit = parse_limit(text)
    by_share = unit is Unit.VIOLATIONS and limit.scale == "percent"
    return lambda value, rows: limit.holds(value, rows if by_share and rows else 1)
