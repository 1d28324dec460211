"""A few bad rows to show in a report. Pages get passed on, so they hold no column that nobody asked for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from dqkit.checks.findings import Findings
from dqkit.checks.result import Result
from dqkit.core.errors import DefinitionError, DqError, suggest_names
from dqkit.core.numbers import Unit
from dqkit.core.schema import NESTED, Schema
from dqkit.engine.ends_of_time import within_calendar
from dqkit.engine.scoped_table import ScopedTable
from dqkit.expr import nodes as n
from dqkit.expr.build import columns_in
from dqkit.rules.base import Rule

Peek = bool | str | Sequence[str]
_ROWS, _MOST_READ = 5, 10
_KEY_NAME = re.compile(r"(?i:(.*[_ ])?(id|key))|.*[a-z]I[dD]")


def peeks(report: Findings, failures: Sequence[Result], more: Peek = True) -> dict[int, dict[str, Any]]:
    """By each result's id."""
    found: dict[int, dict[str, Any]] = {}
    if report.scoped is None or report.scoped.detached:
        return found
    with report.scoped as scoped:
        asked, key = _asked(scoped.schema, more), _key(report, scoped.schema)
        for result in failures:
            if result.rule.unit is Unit.VIOLATIONS and result.value:
                # The verdict stands even if the source has gone away.
                with suppress(DqError, ValueError, OverflowError):
                    found[id(result)] = _peek(scoped, result.rule, key, asked)
    return found


def _peek(scoped: ScopedTable, rule: Rule, key: list[str], asked: list[str]) -> dict[str, Any]:
    picked, rows = scoped.problems(rule), scoped.some_problem_rows(rule, _ROWS)
    if isinstance(picked, n.Query):
        checked, read = [], [name for name in rows.columns if _is_named(name, picked, scoped.schema)]
    else:
        checked = [rows.columns[column.position] for column in columns_in(picked)]
        read = [*checked, *(rows.columns[column.position] for column in columns_in(*rule.groups(scoped)))]
    kept = [name for name in dict.fromkeys([*key, *read[:_MOST_READ], *asked]) if name in rows.columns]
    if not kept:
        raise DqError("The rule reads no column.")
    frame = pl.DataFrame([within_calendar(rows.get_column(name)) for name in kept])
    frame.rows()  # what Python cannot hold fails here, and not in the template
    return {
        "frame": frame,
        "marked": checked if len(checked) < rows.width else [],
        "is_nested": not isinstance(picked, n.Query)
        and any(each.type in NESTED for each in columns_in(picked)),
        "more_columns": rows.width - len(kept),
    }


def _is_named(name: str, query: n.Query, schema: Schema) -> bool:
    """Whether a query asks for this column of its answer, other than by `*`."""
    return not schema.has(name) or bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", query.sql, re.I))


def _key(report: Findings, schema: Schema) -> list[str]:
    """The columns of the first rule that declares a key, or else a first column that is named like one."""
    for rule in (result.rule for result in report.results):
        if rule.kind == "unique" and not (rule.where or rule.by) and (names := getattr(rule, "cols", ())):
            with suppress(DqError):
                return [schema.find(name).name for name in names]
    return [name for name in schema.names[:1] if _KEY_NAME.fullmatch(name)]


def _asked(schema: Schema, more: Peek) -> list[str]:
    names = [] if isinstance(more, bool) else [more] if isinstance(more, str) else list(more)
    if names == ["all"]:
        return schema.names
    for name in names:
        if name not in schema.names:
            raise DefinitionError(f"There is no column {name!r} to show. {suggest_names(name, schema.names)}")
    return names
