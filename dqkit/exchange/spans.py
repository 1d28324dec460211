"""The values of a metric that another tool lets pass, and the thresholds that say the same."""

import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.thresholds import Fixed
from dqkit.thresholds.limits import parse_limit

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_AMOUNT = r"([-+]?[0-9.]+(?:e[-+]?[0-9]+)?) ?%?"
_COMPARISON = re.compile(rf"(<=|>=|!=|<>|==|[=<>]) ?{_AMOUNT}")
_RANGE = re.compile(rf"(not )?between ([(\[]?) ?{_AMOUNT} and {_AMOUNT} ?([)\]]?)")


@dataclass(frozen=True)
class Span:
    """The numbers that meet all of `tests` or, if not `inside`, the others."""

    tests: tuple[tuple[str, Decimal], ...]
    inside: bool = True

    def __invert__(self) -> "Span":
        if len(self.tests) == 1:
            return compared(_OPPOSITE[self.tests[0][0]], self.tests[0][1])
        return Span(self.tests, not self.inside)

    @property
    def only_zero(self) -> bool:
        """Whether a count passes only at 0, so that it does not matter what exactly is counted."""
        return self in (ZERO, compared("<=", 0), compared("<", 1))

    def text(self, unit: str = "") -> str | None:
        """The span as one limit, if one can say it."""
        signs, amounts = [sign for sign, _ in self.tests], [_spelled(each, unit) for _, each in self.tests]
        if len(signs) == 1:
            return f"{signs[0]} {amounts[0]}"
        return "between {} and {}".format(*amounts) if self.inside and signs == [">=", "<="] else None

    def thresholds(self, unit: str = "") -> list[Fixed]:
        """A value is in the span if it passes them all."""
        if text := self.text(unit):
            return [Fixed(normal=text)]
        if self.inside:
            return [each for test in self.tests for each in Span((test,)).thresholds(unit)]
        if text := (~self).text(unit):
            return [Fixed(normal=f"!= {_spelled(self.tests[0][1], unit)}", critical=text)]
        raise DefinitionError("No threshold fails a range that leaves out its ends.")


def _spelled(amount: Decimal, unit: str) -> str:
    for larger, size in (("d", 86400), ("h", 3600), ("m", 60)) if unit == "s" else ():
        if not amount % size:
            return f"{int(amount / size)}{larger}"
    return f"{amount:f}{unit}"


def number(value: Any) -> Decimal:
    try:
        if (amount := Decimal(str(value))).is_finite() and abs(amount.adjusted()) < 30:
            return amount
    except InvalidOperation:
        pass
    raise DefinitionError(f"The limit {value!r:.80} is not a number.")


def compared(sign: str, amount: Any) -> Span:
    return Span((({"==": "=", "<>": "!="}.get(sign, sign), number(amount)),))


def ranged(low: Any, high: Any, strict_low: bool = False, strict_high: bool = False) -> Span:
    ends = ((">" if strict_low else ">=", low), ("<" if strict_high else "<=", high))
    if not (tests := tuple((sign, number(end)) for sign, end in ends if end is not None)):
        raise DefinitionError("It has no bounds.")
    return Span(tests)


def parse_span(text: Any) -> Span:
    """`> 5`, `when not between -5% and 5%`, `between (1 and 5]`; a duration is read as seconds."""
    tidy = " ".join(str(text).lower().split()).removeprefix("when ")
    if found := _COMPARISON.fullmatch(tidy):
        return compared(*found.groups())
    if found := _RANGE.fullmatch(tidy):
        outside, opening, low, high, closing = found.groups()
        span = ranged(low, high, opening == "(", closing == ")")
        return ~span if outside else span
    return Span(tuple((sign, amount) for sign, amount in parse_limit(tidy).tests))


ZERO = compared("=", 0)
