"""A run as DataWorks' custom webhook message. Every field is there, with its sample's JSON type."""

import hashlib
import heapq
import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dqkit.checks.result import Result
from dqkit.core.numbers import Number, Unit
from dqkit.core.periods import instant, shift
from dqkit.core.status import Status
from dqkit.monitors import Monitor, Run
from dqkit.rules.base import Rule
from dqkit.thresholds import BaselineVerdict, Difference, Dynamic, Fixed, Fluctuation, Threshold
from dqkit.thresholds.limits import parse_limit

Json = dict[str, Any]
MOST_RULES, MOST_GROUPS = 200, 100
_RESULTS = {Status.PASSED: 0, Status.WARNING: 1, Status.CRITICAL: 2, Status.ERROR: -1}
_CHECKERS = {"avg_7d": 2, "avg_30d": 3, "1d": 4, "7d": 5, "30d": 6, "1d,30d,7d": 10, "previous": 11}
_SIGMA_CHECKERS = {"avg_7d": 7, "avg_30d": 8}
_TRENDS = {"absolute": "abs", "rise": "up", "drop": "down"}
_METHODS = {
    "row_count": "table_count",
    "group_count": "count",
    "mean": "avg",
    "distinct_count": "count_distinct",
    "distinct_rate": "count_distinct/table_count",
    "not_null": "null_value",
    "null_rate": "null_value/table_count",
    "unique": "table_count-count_distinct",
    "duplicate_rate": "(table_count-count_distinct)/table_count",
    **{kind: kind for kind in ("sum", "min", "max", "table_size")},
}


class _Sample(NamedTuple):
    group: str
    value: Number | None
    status: Status
    comparisons: Sequence[BaselineVerdict]
    expected: float | None


def run_message(monitor: Monitor, run: Run, results: Sequence[Result], project: str) -> Json:
    """`results` are those to tell of: the failures, or all of them after a recovery."""
    partition, period = run.partition or "NOTAPARTITIONTABLE", run.period
    shared = {
        "tableName": run.table,
        "projectName": project,
        "actualExpression": partition,
        "matchExpression": monitor.scope or "NOTAPARTITIONTABLE",
        "entityId": _id(monitor.name),
        "taskId": run.run_id,
        "externalId": run.task or "",
        "externalType": "CWF2",
        "dateType": "H" if monitor.every == "1h" else "YMD",
        "bizDate": _business_time(monitor, period),
        "beginTime": _milliseconds(run.started),
        "endTime": _milliseconds(run.started) + round(run.seconds * 1000),
    }
    alarms = [result.rule.severity for result in results if run.policy.alerts(result)]
    return {
        "datasourceName": monitor.source or "",
        "engineTypeName": "SQL" if monitor.source else "FILE",
        "projectName": project,
        "dqcEntityQuality": {
            "entityName": run.table,
            "actualExpression": partition,
            "strongRuleAlarmNum": alarms.count("strong"),
            "weakRuleAlarmNum": alarms.count("weak"),
        },
        "ruleChecks": [
            shared | _rule(monitor, result.rule) | _outcome(monitor, run, result)
            for result in results[:MOST_RULES]
        ],
    }


def _rule(monitor: Monitor, rule: Rule) -> Json:
    threshold = rule.threshold
    warning, critical = _limits(threshold)
    normal = parse_limit(threshold.normal).tests if isinstance(threshold, Fixed | Difference) else ()
    compares = bool(threshold and threshold.needs_history)
    return {
        "ruleId": _id(monitor.name, rule.metric_key, rule.label),
        "ruleName": rule.label,
        "comment": rule.description or "",
        "property": ",".join(rule.named_columns),
        "templateId": _id(rule.kind) % 1_000_000,
        "templateName": rule.kind,
        "MethodName": _METHODS.get(rule.kind, "user_defined"),
        "whereCondition": rule.where or "",
        "blockType": int(rule.severity == "strong"),
        "open": rule.enabled,
        "discreteCheck": bool(rule.by),
        "checkerId": _checker_id(threshold),
        "checkerName": threshold.kind if threshold else "",
        "checkerType": 2 if isinstance(threshold, Dynamic) else int(compares),
        "fixedCheck": isinstance(threshold, Fixed),
        "isPrediction": isinstance(threshold, Dynamic),
        "trend": _TRENDS[getattr(threshold, "direction", "absolute")],
        "op": "between" if len(normal) == 2 else "".join(sign for sign, _ in normal),
        "warningThreshold": warning,
        "criticalThreshold": str(_number(critical)),
    }


def _outcome(monitor: Monitor, run: Run, result: Result) -> Json:
    code, threshold = _RESULTS.get(result.status, -2), result.rule.threshold
    today = str(_business_time(monitor, run.period))
    expected = result.expected
    if isinstance(threshold, Fixed):
        limit = parse_limit(threshold.normal)
        of_rows = result.rule.unit is Unit.VIOLATIONS and limit.scale == "percent"
        expected = float(limit.tests[0][1]) * ((result.rows or 0) if of_rows else 1)
    samples = _samples(result)
    return {
        "id": _id(run.run_id, result.rule),
        "checkResult": code,
        "checkResultStatus": code,
        "expectValue": _number(expected),
        "lowerValue": _number(result.low),
        "upperValue": _number(result.high),
        "timeCost": str(math.ceil(result.seconds)),
        "sampleValue": [
            {"discreteProperty": each.group, "bizDate": today, "value": _number(each.value)}
            for each in samples
        ],
        "referenceValue": [
            {
                "discreteProperty": each.group,
                "value": _number(against.value),
                "bizDate": str(_business_time(monitor, against.period)) if against.period else today,
                "singleCheckResult": _RESULTS.get(against.status, -2),
                "threshold": float(_number(against.change)),
            }
            for each in samples
            for against in each.comparisons
            or [BaselineVerdict("", each.status, expected if each.expected is None else each.expected)]
        ],
    }


def _samples(result: Result) -> list[_Sample]:
    """The value, or the worst groups' values."""
    if (groups := result.by_group) is None:
        return [_Sample("", result.value, result.status, result.comparisons, result.expected)]
    samples = []
    for at in heapq.nlargest(MOST_GROUPS, range(len(groups.values)), lambda at: groups.statuses[at].rank):
        name = ",".join("null" if column[at] is None else str(column[at]) for column in groups.keys)
        past = (
            (groups.verdicts[at].comparisons, groups.verdicts[at].expected) if groups.verdicts else ((), None)
        )
        samples.append(_Sample(name, groups.values[at], groups.statuses[at], *past))
    return samples


def _limits(threshold: Threshold | None) -> tuple[float, float]:
    if isinstance(threshold, Fluctuation):
        amounts = [float(tolerance.amount) for _, tolerance in threshold.tolerances()]
    elif isinstance(threshold, Fixed | Difference):
        amounts = [
            float(parse_limit(text).tests[0][1]) for text in (threshold.normal, threshold.critical) if text
        ]
    else:
        amounts = [0.0]
    return amounts[0], amounts[-1]


def _checker_id(threshold: Threshold | None) -> int:
    """0 where DataWorks has no such checker."""
    if not isinstance(threshold, Fluctuation | Difference):
        return 9 if isinstance(threshold, Fixed) else 0
    in_sigmas = isinstance(threshold, Fluctuation) and threshold.tolerances()[0][1].in_sigmas
    return (_SIGMA_CHECKERS if in_sigmas else _CHECKERS).get(",".join(sorted(threshold.baselines)), 0)


def _business_time(monitor: Monitor, period: datetime) -> int:
    """DataWorks dates a run by its data, one cycle before it was scheduled."""
    return _milliseconds(shift(period, monitor.every, -1))


def _milliseconds(at: datetime) -> int:
    return round(instant(at).timestamp() * 1000)


def _number(value: Number | None) -> int | float:
    """Receivers expect a number, so a missing or infinite one is 0."""
    if isinstance(value, int):
        return value
    if value is None or not math.isfinite(value):
        return 0
    return int(value) if abs(float(value)) < 2**53 and value == int(value) else float(value)


def _id(*parts: object) -> int:
    """Stable, and small enough for JavaScript."""
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:12], 16)
