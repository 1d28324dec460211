"""A rule that may be suggested, and what its makers share."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal

from dqkit.rules.base import Rule

FEWEST_VALUES = 20
"""With fewer values than this, what they have in common is too likely to be chance."""
_ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


@dataclass(frozen=True, slots=True)
class Draft:
    """A row rule is dropped if more than `tolerance` of the rows break it: then it is no pattern."""

    rule: Rule
    reason: str
    tolerance: float = 1.0

    def described(self) -> Rule:
        return self.rule.replace(description=self.reason)


def round_up(number: float) -> int | float:
    if number <= 0:
        return -round_down(-number) if number else 0
    return _rounded(number, lambda lead: min(each for each in _ROUND_NUMBERS if each >= lead))


def round_down(number: float) -> int | float:
    if number <= 0:
        return -round_up(-number) if number else 0
    return _rounded(number, lambda lead: max(each for each in _ROUND_NUMBERS if each <= lead))


def _rounded(number: float, choose: Callable[[float], float]) -> int | float:
    lead, power = f"{number:.9e}".split("e")
    return plain(float(Decimal(str(choose(float(lead)))).scaleb(int(power))))


def two_digits(number: float) -> int | float:
    return plain(float(f"{number:.2g}"))


def plain(number: float) -> int | float:
    return int(number) if math.isfinite(number) and number == int(number) and abs(number) < 1e15 else number


def quoted(values: Iterable[object], most: int = 3) -> str:
    shown = [repr(value) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
