"""What a threshold would have made of a monitor's recorded history."""

from typing import TYPE_CHECKING

from dqkit.checks.history import History, Line, columns_of
from dqkit.checks.history.timeline import Timeline, stamp
from dqkit.checks.result import Result
from dqkit.core.errors import MeasureError
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule
from dqkit.rules.plan import Measurements

if TYPE_CHECKING:
    from dqkit.workspace import Workspace


def rejudged(ws: "Workspace", monitor: Monitor, rule: Rule) -> History:
    """Incidents and accepted levels count as they do in a run."""
    line = ws.history(monitor.replace(rules=[rule])).lines[0]
    incidents = set(map(stamp, line.frame.filter("incident")["period"]))
    timeline, results = Timeline(monitor.every, incidents, list(map(stamp, line.levels))), []
    for period, recorded in zip(line.frame["period"], line.results, strict=True):
        result, point = timeline.judge(rule, _measurements(recorded), period)
        timeline.add(period, result, point)
        results.append(result)
    frame = line.frame.with_columns(columns_of(results))
    return History(monitor.name, monitor.every, [Line(rule, frame, lambda: results, line.levels)])


def _measurements(result: Result) -> Measurements:
    groups, error = result.by_group, MeasureError(result.message)
    values, rows = (groups.values, groups.rows) if groups else ([result.value], [result.rows])
    return Measurements(
        [error if value is None else value for value in values],
        rows,
        [0] * len(values),
        groups.keys if groups else [],
    )
