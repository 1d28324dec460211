"""`ws.scorecard`: how a workspace is doing, for somebody who will not read its runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Literal, get_args

from dqkit import store
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.periods import Cycle, Moment, instant, moment, parse_cycle, period_of, shift, zone
from dqkit.definitions import Context, load_all
from dqkit.incidents.incident import Incident, read
from dqkit.incidents.signs import metric_in
from dqkit.monitoring.scorecard.coverage import KnownTables, catalogue_of, covered
from dqkit.monitoring.scorecard.scores import PassCount, Scorecard, ScoreRow
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule

By = Literal["table", "dimension", "owner", "tag"]
_MOST_PERIODS = 400


def scorecard(
    ws: Context, by: By = "table", every: str = "1w", *, periods: int = 12, until: Moment | None = None
) -> Scorecard:
    """Checks passed, coverage, incidents and time to resolve, in the last `periods` that end with a run."""
    if by not in get_args(By):
        raise DefinitionError(f"A scorecard is not by {by!r}. {suggest_names(str(by), get_args(By))}")
    if not isinstance(periods, int) or not 1 <= periods <= _MOST_PERIODS:
        raise DefinitionError(f"A scorecard covers from 1 to {_MOST_PERIODS} periods, and not {periods!r}.")
    monitors, cycle = {each.name: each for each in load_all(ws, Monitor)}, parse_cycle(every)
    bounds = _bounds(ws, monitors.values(), cycle, periods, until)
    tables, catalogue = _tables(monitors.values()), catalogue_of(ws, list(monitors.values()))

    def names(monitor: Monitor, dimensions: Iterable[str]) -> Iterable[str]:
        if by == "dimension":
            return dimensions
        own = {"table": (tables[monitor.name],), "owner": (monitor.owner or "",), "tag": monitor.tags}
        return [name for name in own[by] if name] or [f"(no {by})"]

    # None stands for the total.
    tallies: dict[str | None, list[PassCount]] = defaultdict(lambda: [PassCount() for _ in range(periods)])
    dimensions = store.scores.dimensions(ws.database) if by == "dimension" else {}
    for row in store.scores.counts(ws.database, bounds, by == "dimension"):
        if monitor := monitors.get(row.monitor):
            for name in (None, *names(monitor, [dimensions[row.rule]] if dimensions else [])):
                tallies[name][row.bucket].passed += int(row.passed)
                tallies[name][row.bucket].checks += int(row.passed + row.failed)
    incidents = read(ws, ("open", "acknowledged"), or_since=bounds[0])
    for incident in incidents:
        if 0 <= (bucket := sum(instant(each) <= incident.began for each in bounds) - 1) < periods:
            for name in {None, *(n for each in _failed_in(incident, monitors) for n in names(*each))}:
                tallies[name][bucket].incidents.append(incident)

    watching: dict[str | None, list[tuple[Monitor, Rule]]] = defaultdict(list)
    for monitor in monitors.values():
        for rule in (rule for rule in monitor.rules if rule.enabled and monitor.enabled):
            for name in (None, *names(monitor, [rule.quality_dimension])):
                watching[name].append((monitor, rule))
    every_table = len({tables[m.name] for m in monitors.values() if m.enabled and m.rules})
    first = next((at for at, each in enumerate(tallies[None]) if each.checks or each.incidents), periods - 1)

    def line(name: str | None) -> ScoreRow:
        known = 1 if by == "table" and name else every_table + len(catalogue.unwatched)
        watched = len({tables[monitor.name] for monitor, _ in watching[name]})
        scope = watching[None if by == "dimension" else name]
        columns = _column_coverage(watching[name], scope, tables, catalogue)
        return ScoreRow(name or "All", tallies[name][first:], watched / known if known else None, columns)

    lines = [line(name) for name in sorted(filter(None, {*tallies, *watching}))]
    lines.sort(
        key=lambda each: (each.whole.pass_rate is None, each.whole.pass_rate, -len(each.whole.incidents))
    )
    unresolved = [each for each in incidents if not each.resolved]
    about = every_table, catalogue.unwatched, catalogue.unread
    return Scorecard(ws.folder.name, by, cycle, bounds[first:-1], lines, line(None), unresolved, *about)


def _bounds(
    ws: Context, monitors: Iterable[Monitor], cycle: Cycle, periods: int, until: Moment | None
) -> list[datetime]:
    """Where each period starts, and the last ends: in the monitors' zone, if they share one."""
    zones = {each.zone for each in monitors}
    local = zones.pop() if len(zones) == 1 else zone()
    end = store.scores.last_run(ws.database, ws.now() + timedelta(days=1)) if until is None else until
    last = period_of(moment(end or ws.now(), local), cycle)
    return [shift(last, cycle, step) for step in range(1 - periods, 2)]


def _tables(monitors: Iterable[Monitor]) -> dict[str, str]:
    """Each monitor's table, with its source where the name alone would stand for two."""
    found = {m.name: (m.source, m.name if m.table is None else m.table_label) for m in monitors}
    uses = Counter(table for _, table in set(found.values()))
    return {
        name: f"{source}/{table}" if source and uses[table] > 1 else table
        for name, (source, table) in found.items()
    }


def _failed_in(incident: Incident, monitors: dict[str, Monitor]) -> Iterable[tuple[Monitor, set[str]]]:
    """Its monitors, each with the dimensions of the rules that failed."""
    for failure in incident.latest:
        if monitor := monitors.get(failure.monitor):
            metrics = set(map(metric_in, failure.problems))
            yield monitor, {rule.quality_dimension for rule in monitor.rules if rule.metric_key in metrics}


def _column_coverage(
    watching: Sequence[tuple[Monitor, Rule]],
    scope: Sequence[tuple[Monitor, Rule]],
    tables: dict[str, str],
    catalogue: KnownTables,
) -> float | None:
    """Of the columns of the tables in `scope`, the share that the `watching` rules look at."""
    columns = {tables[m.name]: catalogue.columns[m.name] for m, _ in scope if m.name in catalogue.columns}
    rules = defaultdict(list)
    for monitor, rule in watching:
        rules[tables[monitor.name]].append(rule)
    known = sum(map(len, columns.values()))
    return sum(len(covered(each, rules[table])) for table, each in columns.items()) / known if known else None
