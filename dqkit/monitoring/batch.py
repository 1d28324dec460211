"""Many rules across many monitors, to act on at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

import polars as pl

from dqkit.core.periods import Moment
from dqkit.definitions import Context, delete, load_monitor, path_of, save
from dqkit.monitoring.running import test_run
from dqkit.monitors import Monitor, Run
from dqkit.rules.alike import check_of, standing_in_for
from dqkit.rules.base import Rule
from dqkit.store.encoding import rule_id, rule_text


@dataclass
class _Sighting:
    """How a placement's rule was last seen. `beside` are its monitor's other rules, while it is in there."""

    rule: Rule | None = None
    beside: Sequence[Rule] | None = None


@dataclass(frozen=True)
class Placement:
    """A rule and the monitor that it is for. `is_new`: the monitor did not have it when this was planned.

    `was_there`: the monitor had such a rule of its own, which the batch never takes out.
    """

    monitor: Monitor
    rule: Rule
    is_new: bool = False
    creates_monitor: bool = False
    was_there: bool = False
    _seen: _Sighting = field(default_factory=_Sighting, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.is_new and self._seen.rule is None:
            self._seen.rule, self._seen.beside = self.rule, self.monitor.rules

    @property
    def current(self) -> Rule:
        """The rule with the edits that it had when the batch last looked."""
        return self._seen.rule or self.rule

    @property
    def id(self) -> str:
        return rule_id(self.monitor.name + rule_text(self.rule))[:8]


class Batch(Sequence[Placement]):
    """A slice, or `select`, is a batch too. `skipped` says why some tables got no rule."""

    def __init__(
        self, workspace: Context, placements: Iterable[Placement], skipped: dict[str, str] | None = None
    ) -> None:
        self._workspace, self._placements, self.skipped = workspace, list(placements), skipped or {}

    @overload
    def __getitem__(self, at: int) -> Placement: ...
    @overload
    def __getitem__(self, at: slice) -> "Batch": ...
    def __getitem__(self, at: int | slice) -> "Placement | Batch":
        return Batch(self._workspace, self._placements[at]) if isinstance(at, slice) else self._placements[at]

    def __len__(self) -> int:
        return len(self._placements)

    @property
    def rules(self) -> list[Rule]:
        return [each.rule for each in self]

    def select(self, chosen: Iterable[int] | Callable[[Placement], bool]) -> "Batch":
        """By positions, or by a test."""
        picked = filter(chosen, self) if callable(chosen) else (self._placements[at] for at in chosen)
        return Batch(self._workspace, picked)

    def attach(self) -> "Batch":
        """Add each rule to its monitor unless it is there already, creating the monitors that are new."""
        with self._workspace.database.transaction():
            changed = []
            for monitor, placed in self._by_monitor():
                held, rules = _find(monitor, placed), list(monitor.rules)
                for each, position in zip(placed, held, strict=True):
                    if position is None and not standing_in_for(each.current, rules):
                        rules.append(each.current)
                changed.append((monitor, monitor.replace(rules=rules), placed))
            for before, after, placed in changed:
                _find(save(self._workspace, after) if after != before else before, placed)
        return self

    def attached(self) -> "Batch":
        """Those whose rules are in their monitors now, edited or not."""
        held: set[int] = set()
        for monitor, placed in self._by_monitor():
            found = _find(monitor, placed) if self._is_saved(monitor) else []
            held |= {id(each) for each, at in zip(placed, found, strict=False) if at is not None}
        return self.select(lambda each: id(each) in held)

    def detach(self) -> "Batch":
        """Take the rules out of their monitors. `attach` puts them back, with their edits and history."""
        self._change(_without)
        return self

    def delete(self) -> None:
        """Detach the rules, and delete the monitors that were made for them and now have none."""
        with self._workspace.database.transaction():
            self.detach()
            for monitor, placed in self._by_monitor():
                if placed[0].creates_monitor and not monitor.rules and self._is_saved(monitor):
                    delete(self._workspace, monitor)

    def attach_to_tasks(self, *tasks: str) -> "Batch":
        """Have the monitors run after these tasks, each written pipeline/task."""
        self.attach()
        self._change(lambda monitor, _: monitor.replace(after=list(dict.fromkeys([*monitor.after, *tasks]))))
        return self

    def test_run(self, at: Moment | None = None) -> list[Run]:
        """One test run of just these rules for each monitor, whether or not they are attached."""
        return [
            test_run(self._workspace, m, at, rules=[p.current for p in placed])
            for m, placed in self._by_monitor()
        ]

    def to_polars(self) -> pl.DataFrame:
        columns = {"id": pl.String, "monitor": pl.String, "table": pl.String, "rule": pl.String}
        rows = [
            (p.id, p.monitor.name, p.monitor.table_label, p.rule.label, _expectation(p.rule), p.is_new)
            for p in self
        ]
        return pl.DataFrame(rows, columns | {"expect": pl.String, "new": pl.Boolean}, orient="row")

    def __repr__(self) -> str:
        lines = [f"{'+' if p.is_new else ' '} {p.id}  {p.monitor.name}: {p.rule.label}" for p in self]
        lines += [f"  Skipped {table}: {why}" for table, why in self.skipped.items()]
        return "\n".join(lines) or "No rules."

    def moved_to(self, monitor: str) -> "Batch":
        """The same rules, for a saved monitor of one's own choice."""
        chosen = load_monitor(self._workspace, monitor)
        return Batch(self._workspace, placements_in(chosen, [each.current for each in self]))

    def _by_monitor(self) -> Iterator[tuple[Monitor, list[Placement]]]:
        """Each monitor as it is now, which for one that is not saved is as it was planned."""
        grouped: dict[str, list[Placement]] = {}
        for each in self:
            grouped.setdefault(each.monitor.name, []).append(each)
        for placed in grouped.values():
            planned = placed[0].monitor
            yield load_monitor(self._workspace, planned) if self._is_saved(planned) else planned, placed

    def _change(self, changed: Callable[[Monitor, list[Placement]], Monitor]) -> None:
        with self._workspace.database.transaction():
            for monitor, placed in self._by_monitor():
                if self._is_saved(monitor) and (after := changed(monitor, placed)) != monitor:
                    save(self._workspace, after)

    def _is_saved(self, monitor: Monitor) -> bool:
        return path_of(self._workspace, Monitor, monitor.name).exists()


def placements_in(monitor: Monitor, rules: Iterable[Rule], creates_monitor: bool = False) -> list[Placement]:
    """A check that the monitor already makes is given as the rule that it has."""
    placements = []
    for rule in {(check_of(rule), rule.severity, rule.enabled): rule for rule in rules}.values():
        own = standing_in_for(rule, monitor.rules)
        placements.append(Placement(monitor, own or rule, own is None, creates_monitor, own is not None))
    return placements


def _topic(rule: Rule) -> object:
    columns = getattr(rule, "col", None) or getattr(rule, "cols", None)
    return rule.kind, rule.by, columns or rule.name


def _find(monitor: Monitor, placed: Sequence[Placement]) -> list[int | None]:
    """Where in the monitor each placement's rule is, noting how it looks now.

    Rules have no lasting ids. One that is gone was edited into the most alike of those that are new there.
    """
    free, found = dict(enumerate(monitor.rules)), dict[int, int]()
    likenesses: list[Callable[[Rule], object]] = [lambda rule: rule, lambda rule: rule.metric_key, _topic]
    for loosely, likeness in enumerate(likenesses):
        for number, each in enumerate(placed):
            beside = each._seen.beside
            if number in found or (loosely and beside is None):
                continue
            wanted, known = likeness(each.current), beside if loosely and beside else ()
            alike = (at for at, rule in free.items() if likeness(rule) == wanted and rule not in known)
            if (position := next(alike, None)) is not None:
                found[number], each._seen.rule = position, free.pop(position)
    for number, each in enumerate(placed):
        each._seen.beside = monitor.rules if number in found else None
    return [found.get(number) for number in range(len(placed))]


def _without(monitor: Monitor, placed: Sequence[Placement]) -> Monitor:
    own = [each for each in placed if not each.was_there]
    gone = set(_find(monitor, own))
    for each in own:
        each._seen.beside = None
    return monitor.replace(rules=[rule for at, rule in enumerate(monitor.rules) if at not in gone])


def _expectation(rule: Rule) -> str | None:
    return rule.threshold.describe() if rule.threshold else None
