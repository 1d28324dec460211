"""Trying a monitor's rules on the table's own past, and easing them to keep one budget of alarms."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from dqkit.checks.backtest import Backtest
from dqkit.checks.history.measured_periods import MeasuredPeriods
from dqkit.checks.result import Result
from dqkit.core.numbers import Unit, format_share
from dqkit.core.periods import Cycle, shift
from dqkit.core.status import Status
from dqkit.engine.scoped_table import ScopedTable
from dqkit.explore.timing import Timing
from dqkit.expr import nodes as n
from dqkit.expr.constants import before
from dqkit.expr.scopes import time_value
from dqkit.rules.base import Rule
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.thresholds import Dynamic

BUDGET = 0.02
"""The share of past periods in which a new alarm may start. Some of those were real."""
_DEPTHS: dict[Cycle, int] = {"1h": 504, "1d": 120, "1w": 104, "1mo": 60}
_SETTLING = 21
"""Alarms in the first periods of learning say little about later ones."""
_FEW_ROWS = _HABIT = 3
_MOST_ROUNDS = 6


def try_out(table: ScopedTable, rules: Sequence[Rule], timing: Timing) -> Backtest:
    """The last periods are measured once. Each round then eases the rule that alarmed most."""
    over, every, last = timing.column, timing.every, timing.last
    time = time_value(table.schema.find(over), every)
    first, after = shift(last, every, 1 - _DEPTHS[every]), shift(last, every, 1)
    recent = table.narrowed(n.AllOf((n.Not(before(time, first)), before(time, after))))
    past = Backtest(MeasuredPeriods(recent, over, every, None, None, None), rules)
    if _may_be_empty(past):
        past = past.rejudge([rule for rule in rules if rule.kind != "row_count" and not rule.needs_rows])
    budget = max(BUDGET * len(past.periods), 1)
    for _ in range(_MOST_ROUNDS):
        alarms = [_alarms(line.rule, line.results) for line in past.lines]
        if len(set().union(*alarms)) <= budget:
            break
        noisiest = sorted(range(len(alarms)), key=lambda place: -len(alarms[place]))
        eased = ((place, _eased(past.rules[place], alarms[place])) for place in noisiest)
        place, others = next((each for each in eased if each[1] is not None), (0, None))
        if others is None:
            break
        past = past.rejudge([*past.rules[:place], *others, *past.rules[place + 1 :]])
    return past


def as_rate(rule: Rule, failures: Iterable[Result]) -> list[Rule]:
    """A row rule with room for twice the dirt that it met, unless that leaves nothing to catch."""
    if rule.unit is not Unit.VIOLATIONS:
        return [rule]
    worst = max(each.share or 0 for each in failures)
    if (limit := math.ceil(200 * worst)) >= 100:
        return []
    reason = f"Up to {format_share(worst)} of the rows broke this. The limit catches a rise."
    return [rule.replace(expect=f"<= {limit}%", severity="weak", description=reason)]


def _may_be_empty(past: Backtest) -> bool:
    """Open periods were often empty, or came close. Such a table is left to the learned count."""
    counts = [
        each.rows
        for line in past.lines
        if line.rule.kind == "row_count"
        for each in line.results
        if not each.closed
    ]
    few = sum(0 < (count or 0) <= _FEW_ROWS for count in counts) if len(set(counts) - {0}) > 1 else 0
    return max(few, counts.count(0)) > max(2 * BUDGET * len(counts), 2)


def _alarms(rule: Rule, results: Sequence[Result]) -> dict[int, Result]:
    """By period. A row rule's dirt counts every time, and an anomaly once, however long it lasts."""
    failed = {at: each for at, each in enumerate(results) if each.status.failed and each.rows}
    if not isinstance(rule, Anomalies):
        return failed
    began = {at: each for at, each in failed.items() if at - 1 not in failed and at >= _SETTLING}
    blamed = Counter(column for each in began.values() for column in each.columns)
    # What is critical was most likely a real incident, unless the same column keeps doing it.
    return {
        at: each
        for at, each in began.items()
        if each.status is Status.WARNING or any(blamed[column] >= _HABIT for column in each.columns)
    }


def _eased(rule: Rule, alarms: dict[int, Result]) -> list[Rule] | None:
    """What stands in for a rule that alarms too often, or None if nothing would help."""
    if len(alarms) < 2:
        return None
    if rule.unit is Unit.VIOLATIONS:
        return as_rate(rule, alarms.values())
    if not isinstance(rule, Anomalies):
        return None
    if rule.expect is None:
        return [rule.replace(expect=Dynamic("low"))]
    blamed = Counter(column for each in alarms.values() for column in each.columns).most_common(1)
    return [rule.replace(ignore=[*rule.ignore, blamed[0][0]])] if blamed and blamed[0][1] > 1 else None
