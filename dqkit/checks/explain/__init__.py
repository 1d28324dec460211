"""`report.explain`: the segments behind a metric's change, or behind a row rule's violations."""

from collections.abc import Iterable
from typing import Any

from dqkit.checks.explain import baselines, changes, concentrations
from dqkit.checks.explain.explanation import Explanation
from dqkit.checks.findings import Findings
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError
from dqkit.core.numbers import Unit

__all__ = ["Explanation", "explain"]


def explain(
    report: Findings, result: Result, *, against: Any = None, by: str | Iterable[str] | None = None
) -> Explanation:
    """`against` is a baseline such as '7d', a scope, or another table. `by` names the columns to try."""
    rule = result.rule
    if not rule.sliceable:
        raise DefinitionError(
            f"{rule.label!r} is not measured row by row, so it has no segments to explain it."
        )
    names = [by] if isinstance(by, str) else list(by or ())
    with report.live() as scoped:
        scoped.admit(rule)
        if rule.unit is Unit.VIOLATIONS and against is None:
            return concentrations.explain(scoped, rule, names)
        if sides := baselines.sides(scoped, result, report.period, against):
            with sides.before:
                return changes.explain(sides, rule, names)
        if rule.unit is Unit.SHARE and rule.has_problem_rows:
            return concentrations.explain(scoped, rule, names)
    raise DefinitionError(
        f"There is no earlier partition to compare {rule.label!r} with. Name the rows it should be like, "
        "as in against='ds=20260218' or against=last_weeks_frame."
    )
