"""Rules written as a Python function of the frame."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import Field, PlainValidator

from dqkit.core.arguments import Takes
from dqkit.core.errors import DqError, MeasureError
from dqkit.core.numbers import Unit
from dqkit.expr import nodes as n
from dqkit.rules.base import NONE_EXPECTED, Rule
from dqkit.rules.plan import Answer, Measurements, RuleTable
from dqkit.rules.python import function_named, named_function
from dqkit.thresholds import Threshold

Returns = Literal["rows", "number", "verdict"]
_UNITS = {"rows": Unit.VIOLATIONS, "verdict": Unit.COUNT}
_IN_WORDS = {"rows": "true or false for each row", "number": "a number", "verdict": "one true or false"}


def _by_name(function: Any) -> str:
    if callable(function):
        return named_function(function)
    if not isinstance(function, str) or not function.strip():
        raise ValueError("Give a function of the frame. For a polars expression, use r.satisfies.")
    return function


class Custom(Rule):
    """A Python function of the frame returns true for each good row, or one number to judge.

    >>> r.custom(lambda frame: frame["refund"] <= frame["amount"], name="refunds are covered")
    """

    kind = "custom"
    phrase = "{function}"
    usual_dimension = "accuracy"
    splittable = False

    function: Annotated[str, PlainValidator(_by_name), Takes(Callable[[Any], Any] | str)] = Field(
        kw_only=False,
        title="Function",
        examples=["shop_checks.skew"],
        description="The name of one that r.custom was given in Python.",
    )
    returns: Returns | None = Field(
        None, title="Returns", description="Rows, a number or one verdict. By default, whichever it does."
    )

    @property
    def unit(self) -> Unit:
        return _UNITS.get(self.returns or "", Unit.NUMBER)

    @property
    def threshold(self) -> Threshold | None:
        return self.expect or (NONE_EXPECTED if self.returns in _UNITS else None)

    @property
    def additive(self) -> bool:  # type: ignore[override]
        return self.returns == "rows"

    @property
    def has_problem_rows(self) -> bool:
        return self.returns in (None, "rows")

    @property
    def reads_clock(self) -> bool:
        """Nothing says what the function reads, so each period is measured by itself."""
        return True

    def describe(self) -> str:
        name, _, digest = self.function.rpartition(".")[2].partition("#")
        return f"{name} {digest}" if name == "lambda" else name

    def metric_fields(self) -> dict[str, Any]:
        return {name: value for name, value in super().metric_fields().items() if name != "returns"}

    def __eq__(self, other: object) -> bool:
        """A result's rule knows what the function returned, and is still the rule that was given."""
        if not isinstance(other, Custom):
            return False
        shared = (name for name in Custom.model_fields if name not in ("returns", "retain"))
        known = self.returns and other.returns
        alike = not known or self.returns == other.returns
        return alike and all(getattr(self, name) == getattr(other, name) for name in shared)

    def __hash__(self) -> int:
        return hash(self.metric_key)

    def plan(self, table: RuleTable) -> Measurements:
        try:
            answers = table.call(function_named(self.function), self).answers
        except DqError as error:
            answers = [Answer((), None, error)]
        # Until a function has answered it counts as a row rule, so that no row is taken for good.
        returns: Returns = self.returns or next(filter(None, map(_returned, answers)), None) or "rows"
        return Measurements(
            [_value(each, returns) for each in answers],
            [each.rows for each in answers],
            [each.value.null_count() if isinstance(each.value, pl.Series) else 0 for each in answers],
            [list(column) for column in zip(*(each.group for each in answers), strict=True)],
            learned={"returns": returns},
        )

    def as_measured(self, measurements: Measurements) -> Self:
        returns = measurements.learned.get("returns", self.returns)
        try:
            return self.replace(returns=returns, retain=self.retain and returns in (None, "rows"))
        except DqError:  # The threshold suits no count, and judges the value as a plain number.
            return self

    def problems(self, table: RuleTable) -> n.Predicate:
        called = table.call(function_named(self.function), self)
        for answer in called.answers:
            if isinstance(error := _value(answer, "rows"), DqError):
                raise error
        return n.Compare(called.holds, "=", False)


def _returned(answer: Answer) -> Returns | None:
    if isinstance(answer.value, DqError):
        return None
    if isinstance(answer.value, pl.Series):
        return "rows"
    return "verdict" if isinstance(answer.value, bool) else "number"


def _value(answer: Answer, expected: Returns) -> Any:
    returned, value = _returned(answer), answer.value
    if returned and returned != expected:
        return MeasureError(f"The function returned {_IN_WORDS[returned]}, not {_IN_WORDS[expected]}.")
    if isinstance(value, pl.Series):
        return int(value.not_().sum())
    return int(not value) if isinstance(value, bool) else value
