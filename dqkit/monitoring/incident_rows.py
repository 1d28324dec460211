"""The rows and segments behind an incident's cause."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from dqkit import store
from dqkit.checks.explain import baselines, stand_in
from dqkit.checks.result import Result
from dqkit.core.causes import Cause
from dqkit.core.errors import DefinitionError, DqError, suggest_names
from dqkit.core.numbers import Unit
from dqkit.core.partitions import resolve
from dqkit.core.status import Status
from dqkit.definitions import Context, load_monitor
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr import scopes
from dqkit.expr.build import any_of
from dqkit.incidents.incident import Incident, load_incident
from dqkit.incidents.signs import leading, whole_cause
from dqkit.monitoring.problem_rows import problem_row_counts, problem_rows
from dqkit.monitoring.sources import opener_of, table_of
from dqkit.monitors import Run
from dqkit.rules.kinds.anomalies import Anomalies
from dqkit.rules.kinds.uniqueness import Unique
from dqkit.sources.open import open_source


class Shown(NamedTuple):
    """`about` says which rows these are, and `columns` are the ones to look at."""

    rows: pl.DataFrame
    about: str
    columns: tuple[str, ...] = ()


def incident_rows(
    ws: Context, incident: int | Incident, monitor: str | None = None, *, limit: int = 1_000
) -> pl.DataFrame:
    """The rows behind the cause, in `monitor` or the most upstream: those that were kept, or the table's.

    For a segment that is gone, they are its rows in the period before.
    """
    failures = {each.monitor: each for each in load_incident(ws, incident).latest if each.run_id}
    if not failures:
        raise DefinitionError("No run belongs to this incident, so it has no rows.")
    if monitor is not None and monitor not in failures:
        raise DefinitionError(f"{monitor!r} has no run in this incident. {suggest_names(monitor, failures)}")
    run_id = failures[monitor or next(iter(failures))].run_id
    return rows_behind(ws, store.runs.read(ws.database, str(run_id)), limit).rows


def rows_behind(ws: Context, run: Run, limit: int) -> Shown:
    result = leading(run.failures)
    cause = next(iter(result.causes), Cause("", ""))
    columns = cause.columns or result.rule.named_columns
    if problem_row_counts(ws, run).get(position := run.results.index(result)):
        return Shown(
            problem_rows(ws, run, position, limit=limit)[:, :-1], "The rows that the run kept", columns
        )
    if whole_cause(run.failures) or result.status is Status.ERROR:
        return Shown(pl.DataFrame(), "The run could not measure any rows")
    rule = stand_in(result) if isinstance(result.rule, Anomalies) else result.rule
    with reopened(ws, run).live() as scoped:
        if cause.kind == "repeats":
            twins = scoped.some_problem_rows(Unique.from_data({"where": rule.where}), limit)
            return Shown(twins, "The repeated rows, from the table as it is now")
        if rule.has_problem_rows and (rule.unit is Unit.VIOLATIONS or cause.kind != "segment"):
            found = scoped.some_problem_rows(rule, limit)
            return Shown(found, "The bad rows, from the table as it is now", columns)
        if cause.kind == "segment":
            return _of_segment(scoped, run, result, cause, limit)
        return Shown(_rows(scoped, None, limit), "The run's rows, from the table as it is now", columns)


def reopened(ws: Context, run: Run) -> Run:
    """A stored run with its table open again, so that it can be explained."""
    monitor = load_monitor(ws, run.monitor)
    if monitor.table is None:
        raise DqError(
            f"{monitor.name!r} is handed its data, so its rows cannot be read again. "
            "Give a rule retain=True to keep them."
        )
    # The scope also leads to earlier partitions, but may have been edited since.
    scope = monitor.full_scope
    scope = scope if scope and resolve(scope, run.at) == run.partition else run.partition
    source = open_source(table_of(ws, monitor, at=run.at))
    return replace(run, scoped=ScopedTable(source, run.at, scope, opener=opener_of(ws, monitor)))


def _of_segment(scoped: ScopedTable, run: Run, result: Result, cause: Cause, limit: int) -> Shown:
    column = scoped.schema.find(cause.columns[0])
    each = (
        n.Missing(column) if value is None else scopes.partition_predicate(column, value, scoped.zone)
        for value in cause.values
    )
    segment = any_of(filter(None, each))
    found = _rows(scoped, segment, limit)
    with suppress(DefinitionError):  # A whole table has no period before.
        if found.is_empty() and (sides := baselines.sides(scoped, result, run.period, "previous")):
            with sides.before as before:
                about = f"The segment has no rows now. These are from the period before ({sides.before_name})"
                return Shown(_rows(before, segment, limit), about, cause.columns)
    return Shown(found, "The segment's rows, from the table as it is now", cause.columns)


def _rows(scoped: ScopedTable, where: n.Predicate | None, limit: int) -> pl.DataFrame:
    return scoped.named(pl.concat(scoped.runner.select(scoped.schema.columns, where, limit)))
