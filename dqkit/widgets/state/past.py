"""A monitor's past: what it was when it ran, and what another threshold would have made of its history."""

from typing import TYPE_CHECKING

from dqkit.checks.history import History, Line, columns_of
from dqkit.checks.history.timeline import Timeline
from dqkit.checks.result import Result
from dqkit.core.documents import parse_document
from dqkit.core.errors import DefinitionError, DqError, MeasureError
from dqkit.core.numbers import Number
from dqkit.core.periods import stamp
from dqkit.core.tables import table_name
from dqkit.monitors import Monitor, Run
from dqkit.rules.base import Rule
from dqkit.rules.plan import Measurements

if TYPE_CHECKING:
    from dqkit.workspace import Workspace


def as_it_ran(ws: "Workspace", run: Run) -> Monitor:
    """The monitor with the source and the table that it had then."""
    now = ws.monitor(run.monitor)
    before = [parse_document(c.text) for c in ws.changes(Monitor, now.name) if c.text and c.at <= run.started]
    for fields in reversed(before):
        then = now.replace(**{name: fields.get(name) for name in ("source", "table", "base")})
        if _ran_on(then, run):
            return then
    if _ran_on(now, run):
        return now
    raise DefinitionError(f"The run checked {run.table}, which is not the monitor's table any more.")


def _ran_on(monitor: Monitor, run: Run) -> bool:
    dated = monitor.table and table_name(monitor.table_at(run.at))
    return run.table in (monitor.table_label, dated)


def rejudged(ws: "Workspace", monitor: Monitor, rule: Rule) -> History:
    """Incidents and accepted levels count as they do in a run."""
    line = ws.history(monitor.replace(rules=[rule])).lines[0]
    incidents = set(map(stamp, line.frame.filter("incident")["period"]))
    levels, lag = list(map(stamp, line.levels)), monitor.lag(ws.now().astimezone(monitor.zone), rule)
    timeline, results = Timeline(monitor.every, incidents, levels, lag=lag, monitor=monitor.name), []
    for period, recorded in zip(line.frame["period"], line.results, strict=True):
        result = recorded
        if not recorded.closed:
            result, point = timeline.judge(rule, _measurements(recorded), period)
            timeline.add(period, result, point)
        results.append(result)
    frame = line.frame.with_columns(columns_of(results))
    return History(monitor.name, monitor.every, [Line(rule, frame, lambda: results, line.levels)])


def _measurements(result: Result) -> Measurements:
    groups, error = result.by_group, MeasureError(result.message)
    values, rows = (groups.values, groups.rows) if groups else ([result.value], [result.rows])
    measured: list[Number | DqError] = [error if value is None else value for value in values]
    return Measurements(measured, rows, [0] * len(values), groups.keys if groups else [])
