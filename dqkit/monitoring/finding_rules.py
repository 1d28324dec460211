"""Finding rules across monitors, and cloning them."""

import os
from collections.abc import Iterable
from functools import partial

from dqkit.definitions import Context, base_of, load_all, load_monitor, names_of, several
from dqkit.monitoring.batch import Batch, Placement, placements_in
from dqkit.monitoring.templates import Patterns, list_templates, mentions, names_matching
from dqkit.monitors import Monitor
from dqkit.monitors.monitor import other_tables
from dqkit.monitors.places import anchored
from dqkit.rules.base import Rule
from dqkit.rules.templates.template import AnyTemplate


def find_rules(
    ws: Context,
    text: str = "",
    *,
    monitor: Patterns = "*",
    template: str | AnyTemplate | None = None,
    field: str | None = None,
) -> Batch:
    """The monitors' rules with this id or part of a name, of this template, and on this field."""
    made_by = list_templates(ws)[template] if isinstance(template, str) else template
    # A broken monitor is an error only where it is asked for by name.
    named = [load_monitor(ws, name) for name in names_of(ws, Monitor) if name in several(monitor)]
    matching = set(names_matching(names_of(ws, Monitor), monitor))
    placements = [
        Placement(each, rule)
        for each in (named if len(named) == len(matching) else load_all(ws, Monitor))
        if each.name in matching
        for rule in each.rules
        if (made_by is None or made_by.made(rule)) and (field is None or names_matching(_fields(rule), field))
    ]
    return Batch(ws, (p for p in placements if mentions(p.rule.label, text) or p.id == text))


def clone_rules(ws: Context, rules: str | Batch, to: str | Iterable[str]) -> Batch:
    """Copy what `find_rules` found, or all of a monitor's rules, to the monitors that lack them."""
    if isinstance(rules, str):
        rules = Batch(ws, placements_in(origin := load_monitor(ws, rules), origin.rules))
    placements: list[Placement] = []
    for target in map(partial(load_monitor, ws), several(to)):
        placements += placements_in(target, [_transplanted(ws, each, target) for each in rules])
    return Batch(ws, placements).attach()


def _transplanted(ws: Context, placed: Placement, target: Monitor) -> Rule:
    """The rule, with its relative paths still leading to the same files."""
    base = base_of(ws, placed.monitor)
    if base == base_of(ws, target):
        return placed.rule
    located = {field: anchored(table, base) for field, table in other_tables(placed.rule).items()}
    paths = {field: at for field, at in located.items() if not isinstance(at, str) or os.path.exists(at)}
    return placed.rule.replace(**paths)


def _fields(rule: Rule) -> list[str]:
    return [*rule.named_columns, *rule.by]
