"""`report.explain`: the segments behind a metric's change, or behind a row rule's violations."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from dqkit.checks.explain import baselines, changes, concentrations
from dqkit.checks.explain.explanation import Explanation
from dqkit.checks.findings import Findings
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError, MeasureError
from dqkit.core.numbers import Unit
from dqkit.engine.scoped_table import ScopedTable
from dqkit.rules.base import Rule, as_rule
from dqkit.rules.kinds.anomalies import Anomalies

__all__ = ["Explanation", "explain", "explain_on", "stand_in"]

_MEANS = ("size", "largest", "zeros", "negative")


def explain(
    report: Findings, result: Result, *, against: Any = None, by: str | Iterable[str] | None = None
) -> Explanation:
    """`against` is a baseline such as '7d', a scope, or another table. `by` names the columns to try."""
    if not result.rule.sliceable:
        raise DefinitionError(
            f"{result.rule.label!r} is not measured row by row, so it has no segments to explain it."
        )
    names = [by] if isinstance(by, str) else list(by or ())
    with report.live() as scoped:
        if isinstance(result.rule, Anomalies):
            return _of_anomalies(scoped, result, report.period, against, names)
        return explain_on(scoped, result, report.period, against, names)


def explain_on(
    scoped: ScopedTable, result: Result, period: datetime | None, against: Any = None, by: Sequence[str] = ()
) -> Explanation:
    scoped.admit(rule := result.rule)
    if rule.unit is Unit.VIOLATIONS and against is None:
        return concentrations.explain(scoped, rule, by)
    if sides := baselines.sides(scoped, result, period, against):
        with sides.before:
            return changes.explain(sides, rule, by)
    if rule.unit is Unit.SHARE and rule.has_problem_rows:
        return concentrations.explain(scoped, rule, by)
    raise DefinitionError(
        f"There is no earlier partition to compare {rule.label!r} with. Name the rows it should be like, "
        "as in against='ds=20260218' or against=last_weeks_frame."
    )


def stand_in(result: Result) -> Rule:
    """The ordinary rule that is nearest to the first thing that `anomalies` found."""
    _, kind, columns, _ = result.causes[0] if result.causes else ("", "", (), ())
    rule: dict[str, Any] = {"kind": "row_count"}
    if kind == "repeats":
        rule = {"kind": "unique"}
    elif kind == "missing" or kind in _MEANS:
        rule = {"kind": "not_null" if kind == "missing" else "mean", "col": columns[0]}
    return as_rule(rule | {"where": result.rule.where})


def _of_anomalies(
    scoped: ScopedTable, result: Result, period: datetime | None, against: Any, by: Sequence[str]
) -> Explanation:
    """What it found heads the segments of a rule that measures the same."""
    rule, lead = stand_in(result), next(iter(result.causes), None)
    measured, explained = Result(rule, result.status, ""), None
    if lead and lead.columns and rule.kind == "row_count" and not by:
        with suppress(DefinitionError, MeasureError):  # The column may have too many values.
            explained = explain_on(scoped, measured, period, against, lead.columns[:1])
    explained = explained or explain_on(scoped, measured, period, against, by)
    if not result.cause:
        return explained
    return replace(explained, headline=result.cause, about=f"{explained.about}. {explained.headline}")
