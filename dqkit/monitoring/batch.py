"""Many rules across many monitors, to act on at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import polars as pl

from dqkit.core.periods import Moment
from dqkit.definitions import Context, delete, load_monitor, path_of, save
from dqkit.monitoring.running import test_run
from dqkit.monitors import Monitor, Run
from dqkit.rules.base import Rule
from dqkit.store.encoding import rule_id, rule_text


@dataclass(frozen=True)
class Placement:
    """A rule and the monitor that it is for. `is_new`: the monitor did not have it when this was planned."""

    monitor: Monitor
    rule: Rule
    is_new: bool = False
    creates_monitor: bool = False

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
                held = set(map(check_of, monitor.rules))
                added = {check: p.rule for p in placed if (check := check_of(p.rule)) not in held}.values()
                changed += [monitor.replace(rules=[*monitor.rules, *added])] if added else []
            for monitor in changed:
                save(self._workspace, monitor)
        return self

    def detach(self) -> "Batch":
        """Take the rules out of their monitors. `attach` puts them back, with their history."""
        self._change(lambda monitor, placed: monitor.replace(rules=_without(monitor, placed)))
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
            test_run(self._workspace, m, at, rules=[p.rule for p in placed])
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
        held = set(map(check_of, chosen.rules))
        moved = (
            replace(p, monitor=chosen, is_new=check_of(p.rule) not in held, creates_monitor=False)
            for p in self
        )
        return Batch(self._workspace, moved)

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
                if self._is_saved(monitor):
                    save(self._workspace, changed(monitor, placed))

    def _is_saved(self, monitor: Monitor) -> bool:
        return path_of(self._workspace, Monitor, monitor.name).exists()


def check_of(rule: Rule) -> tuple[str, Any]:
    """Two rules are the same check if they judge one metric by one threshold, whatever they are called."""
    return rule.metric_key, repr(rule.threshold)


def _without(monitor: Monitor, placed: Iterable[Placement]) -> list[Rule]:
    gone = {(check_of(each.rule), each.rule.label) for each in placed}
    return [rule for rule in monitor.rules if (check_of(rule), rule.label) not in gone]


def _expectation(rule: Rule) -> str | None:
    return rule.threshold.describe() if rule.threshold else None
