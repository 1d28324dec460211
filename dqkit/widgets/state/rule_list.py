"""A list of rules that is being edited, with undo."""

from collections.abc import Callable, Collection, Iterable, Iterator

from dqkit.rules.alike import standing_in_for
from dqkit.rules.base import Rule
from dqkit.rules.files import rule_list
from dqkit.widgets.state.keyed import Keyed, keyed

_MOST_UNDONE = 200
Entries = tuple[Keyed[Rule], ...]


class RuleList:
    """Rules are named by their keys. Each change says how many it reached."""

    def __init__(
        self,
        rules: Iterable[Rule] = (),
        on_change: Callable[[], object] = bool,
        vet: Callable[[list[Rule]], list[Rule]] = list,
    ) -> None:
        """`vet` sees the rules that are added, and may refuse them."""
        self.entries, self._on_change, self._vet = keyed(rules), on_change, vet
        self.earlier: list[Entries] = []
        self.later: list[Entries] = []

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(self)

    def __iter__(self) -> Iterator[Rule]:
        return (each.item for each in self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def add(self, rules: Iterable[Rule]) -> int:
        """Add those that are not there yet."""
        new: list[Rule] = []
        for rule in self._vet(list(rules)):
            new += [] if self.has(rule) or standing_in_for(rule, new) else [rule]
        self._become([*self.entries, *keyed(new)])
        return len(new)

    def has(self, rule: Rule) -> bool:
        return standing_in_for(rule, self) is not None

    def replace(self, key: int, rule: Rule) -> None:
        """If that rule is gone, the edit is kept as a new one."""
        if key in dict(self.entries):
            self._become(Keyed(key, rule) if each.key == key else each for each in self.entries)
        else:
            self.add([rule])

    def remove(self, keys: Collection[int]) -> int:
        before = len(self)
        self._become(each for each in self.entries if each.key not in keys)
        return before - len(self)

    def change(self, keys: Collection[int], **fields: object) -> int:
        before = self.entries
        self._become(Keyed(key, rule.replace(**fields) if key in keys else rule) for key, rule in before)
        return sum(old != new for old, new in zip(before, self.entries, strict=True))

    def restate(self, stored: Iterable[Rule]) -> None:
        """The same rules, as saving spelled them."""
        self.entries = tuple(Keyed(each.key, rule) for each, rule in zip(self.entries, stored, strict=True))

    def undo(self) -> None:
        self._step(self.earlier, self.later)

    def redo(self) -> None:
        self._step(self.later, self.earlier)

    def _step(self, source: list[Entries], target: list[Entries]) -> None:
        if source:
            target.append(self.entries)
            self.entries = source.pop()
            self._on_change()

    def _become(self, entries: Iterable[Keyed[Rule]]) -> None:
        if (changed := tuple(entries)) != self.entries:
            rule_list(each.item for each in changed)  # Refuses a list that no monitor could hold.
            self.earlier, self.later = [*self.earlier[-_MOST_UNDONE:], self.entries], []
            self.entries = changed
            self._on_change()
