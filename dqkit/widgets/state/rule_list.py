"""A list of rules that is being edited, with undo."""

from collections.abc import Callable, Collection, Iterable, Iterator

from dqkit.rules.base import Rule
from dqkit.rules.files import rule_list

_MOST_UNDONE = 200


class RuleList:
    def __init__(self, rules: Iterable[Rule] = (), on_change: Callable[[], object] = bool) -> None:
        self.rules, self._on_change = tuple(rules), on_change
        self.earlier: list[tuple[Rule, ...]] = []
        self.later: list[tuple[Rule, ...]] = []

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def add(self, rules: Iterable[Rule]) -> int:
        """Add those that are not there yet, and say how many they were."""
        known = set(map(essence, self.rules))
        new = {essence(rule): rule for rule in rules if essence(rule) not in known}
        self._become([*self.rules, *new.values()])
        return len(new)

    def replace(self, position: int, *rules: Rule) -> None:
        self._become([*self.rules[:position], *rules, *self.rules[position + 1 :]])

    def remove(self, positions: Collection[int]) -> None:
        self._become(rule for position, rule in enumerate(self) if position not in positions)

    def change(self, positions: Collection[int], **fields: object) -> None:
        self._become(rule.replace(**fields) if at in positions else rule for at, rule in enumerate(self))

    def undo(self) -> None:
        self._step(self.earlier, self.later)

    def redo(self) -> None:
        self._step(self.later, self.earlier)

    def _step(self, source: list[tuple[Rule, ...]], target: list[tuple[Rule, ...]]) -> None:
        if source:
            target.append(self.rules)
            self.rules = source.pop()
            self._on_change()

    def _become(self, rules: Iterable[Rule]) -> None:
        if (changed := tuple(rule_list(rules))) != self.rules:
            self.earlier, self.later = [*self.earlier[-_MOST_UNDONE:], self.rules], []
            self.rules = changed
            self._on_change()


def essence(rule: Rule) -> tuple[object, ...]:
    """What makes two rules the same check, whatever is said about them."""
    return rule.metric_key, repr(rule.threshold), rule.severity, rule.name
