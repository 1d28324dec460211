"""What a monitor's alerts say. They hold no data row, passing group, or value that an error quoted."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import compress
from typing import Any, cast

from dqkit.alerts import Notice
from dqkit.alerts.notice import Level
from dqkit.checks.history.scans import spells_time
from dqkit.checks.result import ByGroup, Result
from dqkit.core.numbers import plural
from dqkit.core.periods import period_of
from dqkit.core.status import Status, worst
from dqkit.incidents.signs import cause_in_words, is_of_the_whole, problem_of, whole_cause
from dqkit.monitors import Monitor, Run
from dqkit.monitors.places import dated_path
from dqkit.rules.base import Rule
from dqkit.thresholds.base import PERIODS_TO_ACCEPT

_MOST_MISSED = 7


def alerting_results(run: Run) -> list[Result]:
    return [result for result in run.ranked() if run.policy.alerts(result)]


def problems_of(run: Run) -> set[str]:
    return set(map(problem_of, alerting_results(run)))


def missed_lines(failed: Sequence[Run]) -> tuple[str, ...]:
    def line(run: Run) -> str:
        when, cause = run.partition or _clock(run.at), cause_in_words(alerting_results(run))
        return cause if when in cause else f"{when}: {cause}"

    opening = f"Checked late, as no run came in time, {plural(len(failed), 'period')} failed:"
    return opening, *map(line, failed[:_MOST_MISSED]), *["…"] * (len(failed) > _MOST_MISSED)


def as_told(result: Result) -> Result:
    """As much of a result as may go out with an alert."""
    told = replace(result, message=result.message_without_data)
    if (groups := result.by_group) is None:
        return told
    if not any(failed := [status.failed for status in groups.statuses]):
        return replace(told, message=plural(len(failed), "group"), redacted=None, by_group=None)

    def kept(cells: Sequence[Any]) -> list[Any]:
        return list(compress(cells, failed))

    keys, verdicts = list(map(kept, groups.keys)), groups.verdicts and kept(groups.verdicts)
    failing = ByGroup(keys, kept(groups.values), kept(groups.rows), kept(groups.statuses), verdicts)
    return replace(told, by_group=failing)


def monitor_topic(monitor: Monitor) -> str:
    return f"monitor:{monitor.name}"


def run_notice(monitor: Monitor, run: Run, incident: int | None = None, **more: Any) -> Notice:
    """The failures that the policy alerts on or, if there are none, a recovery."""
    failing, subject = alerting_results(run), monitor.name + f" ({run.partition})" * bool(run.partition)
    rules = plural(len(run.results), "rule")
    if not failing:
        title = f"Recovered: {subject}"
        lines = [", ".join(f"{count:,} {status}" for status, count in run.counts.items()) + "."]
        if any(result.new_levels for result in run.results):
            title = f"Took a new level: {subject}"
    else:
        verdict = "Blocked" if run.blocked else "Not blocked"
        title = f"{verdict}: {subject} failed {len(run.failures):,} of {rules}"
        lines = [_line(run, result) for result in failing if not is_of_the_whole(result)]
        if whole := whole_cause(failing):
            title = f"{verdict}: {subject} {'has no rows' if whole.kind == 'empty' else 'cannot be read'}"
            lines.insert(0, f"{whole.text.rstrip('.')}.")
    lines += [
        f"- {result.rule.label} took a new level, after {PERIODS_TO_ACCEPT} critical periods. "
        "It did not recover."
        for result in run.results
        if result.new_levels
    ]
    table = f" on {run.table}" if monitor.table else ""
    task = f", after {run.task}" if run.task else ""
    task += f". Incident {incident}" if incident and failing else ""
    return Notice(
        title=title,
        lines=(f"Run {run.run_id}{table}, {_clock(run.at)}{task}", *lines, *run.remarks),
        level=cast(Level, worst(result.status for result in failing).value) if failing else "recovered",
        topic=monitor_topic(monitor),
        period=run.period,
        problems=tuple(map(problem_of, failing)),
        lasting=_reads_by_period(monitor),
        owner=monitor.owner,
        run_id=run.run_id,
        blocked=run.blocked,
        incident=incident,
        **more,
    )


def _line(run: Run, result: Result) -> str:
    said = result.message_without_data
    if cause := result.untold_cause:
        said = f"{said.rstrip('.')}. Cause: {cause}"
    return f"- {result.rule.label} [{result.status}{', blocks' * run.policy.blocks(result)}]: {said}"


def _reads_by_period(monitor: Monitor) -> bool:
    other_table = monitor.table is None or dated_path(monitor.table) is not None
    return other_table or monitor.has_dated_scope or any(map(spells_time, monitor.rules))


def example_results(rules: Sequence[Rule]) -> list[Result]:
    """The first two rules fail, with a gap where the measured value would be."""
    return [
        Result(rule, Status.CRITICAL, f"(value), expected {rule.threshold.describe()}")
        if rule.threshold and position < 2
        else Result(rule, Status.PASSED, "")
        for position, rule in enumerate(sorted(rules, key=lambda rule: not rule.threshold))
    ]


def overdue_notice(monitor: Monitor, expected: datetime, incident: int | None) -> Notice:
    return Notice(
        title=f"Overdue: {monitor.name} has not run",
        lines=(
            f"A run was expected by about {_clock(expected)}, and none has come.",
            f"{monitor.table_label} is not being checked. Look at the monitor's file, and its job.",
        ),
        level="error",
        topic=f"overdue:{monitor.name}",
        period=period_of(expected, monitor.every),
        incident=incident,
        owner=monitor.owner,
    )


def running_again_notice(monitor: Monitor, run: Run) -> Notice:
    return Notice(
        title=f"Running again: {monitor.name}",
        lines=(f"It was overdue, and ran at {_clock(run.started)}.",),
        level="recovered",
        topic=f"overdue:{monitor.name}",
        period=run.started.astimezone(monitor.zone),
        owner=monitor.owner,
        run_id=run.run_id,
    )


def _clock(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M %Z}"
