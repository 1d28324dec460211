"""Finding one rule among several, by the names that reports and histories show."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.numbers import plural
from dqkit.rules.base import Rule

RuleChoice = Rule | str | int


def distinct_labels(rules: Sequence[Rule]) -> list[str]:
    """Rules that read alike are told apart by their thresholds, or else numbered."""
    counts, seen = Counter(rule.label for rule in rules), Counter[str]()
    labels = []
    for rule in rules:
        told = counts[rule.label] > 1 and rule.threshold
        label = f"{rule.label} ({told.describe()})" if told else rule.label
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return labels


def find_rule(rules: Sequence[Rule], wanted: RuleChoice) -> int:
    """The position of a rule given as itself, as another that measures the same, by name or by position."""
    labels = distinct_labels(rules)
    if isinstance(wanted, int):
        if -len(rules) <= wanted < len(rules):
            return wanted % len(rules)
        raise DefinitionError(f"There is no rule {wanted} among {plural(len(rules), 'rule')}. Count from 0.")
    tries: list[tuple[Any, Sequence[Any]]] = [(wanted, labels), (wanted, [rule.label for rule in rules])]
    if isinstance(wanted, Rule):
        tries = [(wanted, rules), (wanted.metric_key, [rule.metric_key for rule in rules])]
    for sought, among in tries:
        if sought in among:
            return among.index(sought)
    name = wanted.label if isinstance(wanted, Rule) else str(wanted)
    raise DefinitionError(f"There is no rule {name!r}. {suggest_names(name, labels)}")
