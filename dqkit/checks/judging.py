"""From a rule's measurements to its result. Checks, runs, backfills and backtests all judge here."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from dqkit.checks.result import ByGroup, Result
from dqkit.core.errors import DqError, MeasureError
from dqkit.core.numbers import Number, Unit, format_beside, format_share, plural
from dqkit.core.status import Status, worst
from dqkit.rules.base import Rule
from dqkit.rules.plan import GroupKey, Measurements
from dqkit.rules.stateful import Stateful
from dqkit.thresholds import Dynamic, Fixed, Past, Verdict
from dqkit.thresholds.base import MANY_ROWS

_NO_HISTORY = (
    "This threshold compares with earlier periods, and a single check has none. "
    "Use dq.backtest(..., over='a date column'), or save the rule in a monitor."
)


@dataclass(frozen=True, slots=True)
class Memory:
    """A metric's history: each group's past, and the groups whose absence would be news."""

    past: Callable[[GroupKey], Past]
    groups: Collection[GroupKey] = ()


def skipped(rule: Rule, why: str = "The rule is disabled.") -> Result:
    return Result(rule, Status.SKIPPED, why)


def failed(rule: Rule, error: DqError, rows: int | None = None) -> Result:
    redacted = error.without_data if error.quoted else None
    return Result(rule, Status.ERROR, str(error), rows=rows, redacted=redacted)


def judge(rule: Rule, measurements: Measurements, memory: Memory | None = None, query: str = "") -> Result:
    """`query` is what took the measurements, for a result that will be recorded."""
    rule = rule.as_measured(measurements)
    if memory and isinstance(rule, Stateful) and measurements.state is not None:
        return replace(_reviewed(rule, measurements, memory), query=query, seconds=measurements.seconds)
    unmeasured = not measurements.keys and isinstance(measurements.values[0], DqError)
    if memory and memory.groups and not unmeasured:
        measurements = _with_vanished(rule, measurements, memory.groups)
    if memory is None and rule.needs_history and not unmeasured:
        result = failed(rule, MeasureError(_NO_HISTORY))
    else:
        result = (_judge_groups if measurements.keys else _judge_one)(rule, measurements, memory)
    if measurements.doubt and result.value is not None:
        status, said = worst([result.status, Status.WARNING]), f"; {measurements.doubt}"
        redacted = result.redacted and result.redacted + said
        result = replace(result, status=status, message=result.message + said, redacted=redacted)
    return replace(result, query=query, seconds=measurements.seconds) if query or memory else result


def name_group(by: Sequence[str], key: GroupKey) -> str:
    return ", ".join(
        f"{name} = {'(missing)' if part is None else part}" for name, part in zip(by, key, strict=False)
    )


def _reviewed(rule: Stateful, measurements: Measurements, memory: Memory) -> Result:
    seen = rule.review(measurements.state, memory.past(()))
    if seen.status is None:
        result = _judge_one(rule, Measurements([seen.count], note=seen.said), None)
    else:
        result = Result(rule, seen.status, seen.said, seen.count, measurements.rows[0])
    taken = ((),) if seen.took_new_level else ()
    return replace(result, state=seen.state, causes=seen.causes, columns=seen.columns, new_levels=taken)


def _verdict(
    rule: Rule, value: Number | DqError, rows: int | None, key: GroupKey, memory: Memory | None
) -> Verdict:
    if isinstance(value, DqError):
        return Verdict(Status.ERROR)
    if (threshold := rule.threshold) is None:
        return Verdict(Status.MEASURED)
    past = memory.past(key) if memory and threshold.needs_history else None
    verdict = threshold.judge(value, rule.unit, rows, past)
    unsure = verdict.status is Status.LEARNING or (isinstance(threshold, Dynamic) and verdict.status.failed)
    if past and unsure and verdict.status is not Status.CRITICAL and _is_first_void(rule, value, rows, past):
        reason = "unlike every period before" if verdict.status is Status.LEARNING else verdict.reason
        return replace(verdict, status=Status.CRITICAL, reason=reason)
    return verdict


def _is_first_void(rule: Rule, value: Number, rows: int | None, past: Past) -> bool:
    """An empty load or an all-missing column needs little history to be told from the usual."""
    if not is_void(rule, value, rows) or not (earlier := past.values[: past.end]):
        return False
    if rule.unit is Unit.COUNT:
        return getattr(rule.threshold, "direction", None) != "rise" and min(earlier) >= MANY_ROWS
    if rule.unit in (Unit.SHARE, Unit.VIOLATIONS) and (rows or 0) >= MANY_ROWS:
        return getattr(rule.threshold, "direction", None) != "drop" and 2 * max(earlier) < value
    return False


def is_void(rule: Rule, value: Any, rows: int | None) -> bool:
    """Whether the value is that of an empty load, or of a column that is all missing."""
    if rule.unit is Unit.VIOLATIONS:
        return bool(value == rows)
    if rule.unit is Unit.SHARE:
        return bool(value == 1 and rule.usual_dimension == "completeness")
    return bool(value == 0 and (rule.additive or rule.unit is not Unit.NUMBER))


def _judge_one(rule: Rule, measurements: Measurements, memory: Memory | None) -> Result:
    verdict = _verdict(rule, measurements.values[0], measurements.rows[0], (), memory)
    return _result(rule, measurements, 0, verdict)


def _result(rule: Rule, measurements: Measurements, at: int, verdict: Verdict) -> Result:
    """Of the group at that position."""
    value, rows = measurements.values[at], measurements.rows[at]
    skips = 0 if measurements.keys else measurements.skipped[0]
    if isinstance(value, DqError):
        return failed(rule, value, rows)
    if rule.unit is Unit.VIOLATIONS:
        share = f" ({format_share(value / rows)})" if value and rows else ""
        counted = plural(rows or 0, "element" if rule.counts_elements else "row")
        said = f"{value:,} of {counted}{share} {'breaks' if value == 1 else 'break'} the rule"
    else:
        said = format_beside(value, rule.unit, (verdict.low, verdict.high))
    said += f" ({measurements.note})" * bool(measurements.note) + f", {verdict.reason}" * bool(verdict.reason)
    said += f"; {skips:,} skipped as missing" * bool(skips)
    ends = (verdict.low, verdict.expected, verdict.high)
    about = (rule, verdict.status, said, value, rows, skips)
    return Result(*about, *ends, verdict.comparisons, seconds=measurements.seconds)


def _judge_groups(rule: Rule, measurements: Measurements, memory: Memory | None) -> Result:
    values, rows, threshold = measurements.values, measurements.rows, rule.threshold
    numbers = [None if isinstance(value, DqError) else value for value in values]
    verdicts = None
    if threshold is None or isinstance(threshold, Fixed):
        statuses = _fixed_statuses(threshold, rule.unit, numbers, rows)
    else:
        groups = zip(values, rows, measurements.group_keys(), strict=True)
        verdicts = [_verdict(rule, *group, memory) for group in groups]
        statuses = [verdict.status for verdict in verdicts]
    tally = {status: count for status in Status if (count := statuses.count(status))}
    overall = worst(tally)
    worst_ones = [i for i, status in enumerate(statuses) if status is overall]
    if overall in (Status.WARNING, Status.CRITICAL) and rule.unit is not Unit.VIOLATIONS:
        ranges = verdicts or [_verdict(rule, values[worst_ones[0]], None, (), None)] * len(values)
        beyond = [_beyond(float(numbers[i] or 0), ranges[i]) for i in worst_ones]
        worst_ones = list(compress(worst_ones, map(max(beyond).__eq__, beyond)))
    at = _most_telling(worst_ones, rule, measurements)
    key = tuple(column[at] for column in measurements.keys)
    verdict = verdicts[at] if verdicts else _verdict(rule, values[at], rows[at], key, None)
    shown = _result(rule, measurements, at, verdict)
    failing = sum(count for status, count in tally.items() if status.failed)
    tallied = (
        f"{failing:,} of {plural(len(values), 'group')} failed" if failing else plural(len(values), "group")
    )
    lead = f"{tallied}. {name_group(rule.by, key)}: "
    return replace(
        shown,
        message=lead + shown.message,
        redacted=shown.redacted and lead + shown.redacted,
        value=sum(filter(None, numbers)) if rule.unit is Unit.VIOLATIONS else shown.value,
        rows=None if None in rows else sum(filter(None, rows)),
        skipped=sum(measurements.skipped),
        by_group=ByGroup(measurements.keys, numbers, rows, statuses, verdicts),
    )


def _fixed_statuses(
    threshold: Fixed | None, unit: Unit, values: Sequence[Number | None], rows: Sequence[int | None]
) -> list[Status]:
    status = threshold.status_function(unit) if threshold else lambda value, count: Status.MEASURED
    return [
        Status.ERROR if value is None else status(value, count)
        for value, count in zip(values, rows, strict=True)
    ]


def _beyond(value: float, passing: Verdict) -> float:
    if passing.low is not None and value < passing.low:
        return passing.low - value
    return value - passing.high if passing.high is not None and value > passing.high else 0.0


def _most_telling(positions: list[int], rule: Rule, measurements: Measurements) -> int:
    """Of equally bad groups, the one with the most violations or rows, whatever order they came in."""
    weights: Sequence[Any] = measurements.values if rule.unit is Unit.VIOLATIONS else measurements.rows
    weighed = [weight if isinstance(weight := weights[i], int) else 0 for i in positions]
    most = max(weighed)
    tied = [i for i, weight in zip(positions, weighed, strict=True) if weight == most]
    for column in measurements.keys:
        spelled = [str(column[i]) for i in tied]
        tied = list(compress(tied, map(min(spelled).__eq__, spelled)))
    return tied[0]


def _with_vanished(rule: Rule, measurements: Measurements, known: Collection[GroupKey]) -> Measurements:
    # Measurements without keys stand for a grouped rule that met no rows.
    present = measurements if measurements.keys else Measurements([], [], [], [[] for _ in rule.by])
    seen = set(present.group_keys())
    gone = [key for key in known if key and key not in seen]
    if not gone:
        return measurements
    value = 0 if rule.additive else MeasureError("The group had rows before, and has none now.")
    return replace(
        measurements,
        values=[*present.values, *[value] * len(gone)],
        rows=[*present.rows, *[0] * len(gone)],
        skipped=[*present.skipped, *[0] * len(gone)],
        keys=[[*column, *(key[i] for key in gone)] for i, column in enumerate(present.keys)],
    )
