"""Templates in a workspace: users' own, and applying one to many tables."""

import glob
import os
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar

from dqkit.core.errors import DefinitionError, DqError
from dqkit.core.locations import Location
from dqkit.core.schema import Column, Schema
from dqkit.definitions import (
    Context,
    free_name,
    load_all,
    names_of,
    refuse_unknown,
    several,
    try_load,
    usable,
)
from dqkit.monitoring.batch import Batch, Placement, placements_in
from dqkit.monitoring.sources import list_tables, schemas_of, table_of
from dqkit.monitors import Monitor
from dqkit.rules.base import Rule, Severity
from dqkit.rules.templates import Catalogue, SqlTemplate, templates
from dqkit.rules.templates.template import AnyTemplate
from dqkit.thresholds import Threshold

F = TypeVar("F", bound=Callable[..., Any])
Patterns = str | Iterable[str]


def list_templates(ws: Context) -> Catalogue:
    """The built-in templates, then those saved here."""
    return Catalogue([*templates.values(), *load_all(ws, SqlTemplate)])


def plan_template(
    ws: Context,
    template: str | AnyTemplate,
    *,
    source: str | None = None,
    tables: Patterns | dict[str, Patterns] = "*",
    fields: Patterns = "*",
    types: Patterns = "*",
    described: str = "",
    suffix: str = "",
    scope: str | None = None,
    every: str | None = None,
    owner: str | None = None,
    expect: str | Threshold | None = None,
    severity: Severity = "strong",
    **parameters: Any,
) -> Batch:
    """A rule for each chosen table or field, and the monitor that it would go to. Nothing is saved.

    Tables are a source's, or else paths; they, `fields` and `types` are names or patterns like "ods_*".
    `described` is part of a description. A table's monitor with that scope is used, or else a new one.
    `parameters` go to the template's own `rule`, such as `warn` or a value for its SQL.
    """
    chosen = list_templates(ws)[template] if isinstance(template, str) else template
    parameters |= {"severity": severity} | ({} if expect is None else {"expect": expect})
    monitors, placements, skipped = list(usable(ws, Monitor)), list[Placement](), {}
    found = _tables_matching(ws, source, tables, monitors)
    if chosen.level == "table":
        found = {name: about for name, about in found.items() if mentions(about, described)}
    schemas = {} if chosen.level == "table" else schemas_of(ws, source, list(found))
    if readable := [schema for schema in schemas.values() if isinstance(schema, Schema)]:
        _refuse_misspelt("field", fields, {column.name for schema in readable for column in schema})
    monitors.sort(key=lambda monitor: not monitor.enabled)
    taken = names_of(ws, Monitor)
    for table in found:
        if isinstance(schema := schemas.get(table), DqError):
            skipped[table] = str(schema)
            continue
        wanted = tables[table] if isinstance(tables, dict) and table in tables else fields
        if schema and wanted is not fields:
            _refuse_misspelt(f"field of {table}", wanted, [column.name for column in schema])
        targets = _targets(chosen, schema, wanted, types, described)
        rules = [_named(r, suffix) for cols in targets for r in chosen.rules(*cols, **parameters)]
        settings = {"source": source, "table": table, "scope": scope, "every": every or "1d"}
        fresh = Monitor.from_data({"name": free_name(_stem(table, source), taken), "owner": owner} | settings)
        monitor = next((each for each in monitors if _serves(ws, each, fresh, scope, every)), fresh)
        if monitor is not fresh and not try_load(ws, Monitor, monitor.name):
            skipped[table] = f"The file of its monitor, {monitor.name!r}, does not load."
            continue
        taken.append(monitor.name)
        placements += placements_in(monitor, rules, monitor is fresh)
    if not placements:
        why = next(iter(skipped.values()), "Check source=, tables=, fields= and the columns' types.")
        raise DefinitionError(f"The template {chosen.id} fits none of what was chosen. {why}")
    return Batch(ws, placements, skipped)


def _called_as(model: F) -> Callable[[Any], F]:
    return wraps(model, assigned=["__annotations__"])  # type: ignore[return-value]


@_called_as(plan_template)
def apply_template(*args: Any, **options: Any) -> Batch:
    """`plan_template`, and then attach the rules. Doing it twice adds nothing twice."""
    return plan_template(*args, **options).attach()


def _tables_matching(
    ws: Context, source: str | None, tables: Patterns, monitors: list[Monitor]
) -> dict[str, str | None]:
    if source:
        known = list_tables(ws, source)
        _refuse_misspelt("table", tables, known)
        return {name: known[name] for name in names_matching(known, tables)}
    if tables != "*":
        return dict.fromkeys(map(os.fspath, several(tables)))
    on_paths = (each for each in monitors if isinstance(each.table, str) and not each.source)
    return dict.fromkeys(map(partial(table_of, ws), on_paths))


def _serves(ws: Context, monitor: Monitor, wanted: Monitor, scope: str | None, every: str | None) -> bool:
    if monitor.source != wanted.source or monitor.table is None:
        return False
    mine, theirs = (table_of(ws, each) for each in (monitor, wanted))
    are_paths = isinstance(mine, str) and isinstance(theirs, str)
    same = Path(mine) == Path(theirs) if are_paths else mine == theirs
    return (
        same and (not scope or monitor.scope == wanted.scope) and (not every or monitor.every == wanted.every)
    )


def _targets(
    template: AnyTemplate, schema: Schema | None, fields: Patterns, types: Patterns, described: str
) -> list[tuple[str, ...]]:
    """The columns of each rule to make."""
    if schema is None:
        return [()]

    def fits(column: Column) -> bool:
        typed = column.type in template.accepts and names_matching([column.type.value, column.native], types)
        return bool(typed) and mentions(column.comment, described)

    names = names_matching([column.name for column in schema if fits(column)], fields)
    if template.level == "field":
        return [(name,) for name in names]
    # A key with a part left out would be another rule.
    whole = all(names_matching(names, part) for part in several(fields))
    return [tuple(names)] if whole and names else []


def names_matching(names: Iterable[str], patterns: Patterns) -> list[str]:
    """A pattern that is exactly one of the names means that name alone."""
    known, given = list(names), set(several(patterns))
    loose = [pattern.casefold() for pattern in given.difference(known)]
    return [name for name in known if name in given or any(fnmatchcase(name.casefold(), p) for p in loose)]


def _refuse_misspelt(what: str, patterns: Patterns, known: Collection[str]) -> None:
    """A pattern may match nothing, but a misspelt name must not go unchecked in silence."""
    names = (name for name in several(patterns) if not glob.has_magic(name))
    refuse_unknown(f"{what} named", (n for n in names if not names_matching(known, n)), sorted(known))


def mentions(text: str | None, part: str) -> bool:
    return part.casefold() in (text or "").casefold()


def _named(rule: Rule, suffix: str) -> Rule:
    return rule.replace(name=f"{rule.label} {suffix.strip()}") if suffix.strip() else rule


def _stem(table: str, source: str | None) -> str:
    whole = Path(Location(table).shown)
    path = next((each for each in (whole, *whole.parents) if "*" not in each.name), whole)
    return (path.stem if not source or Location(table).is_files else table)[:60] or "table"
