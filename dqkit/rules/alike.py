"""When two rules are the same check, and when having one makes the other needless."""

from collections.abc import Iterable

from dqkit.rules.base import Rule


def check_of(rule: Rule) -> tuple[str, str]:
    """Two rules are the same check if they judge one metric by one threshold, whatever they are called."""
    return rule.metric_key, repr(rule.threshold)


def standing_in_for(wanted: Rule, rules: Iterable[Rule]) -> Rule | None:
    """One that makes the same check as strictly. A weak rule does not block, nor a disabled one look."""
    for own in rules:
        if own.metric_key == wanted.metric_key and check_of(own) == check_of(wanted):
            blocks = own.severity == "strong" or wanted.severity == "weak"
            if blocks and own.enabled >= wanted.enabled:
                return own
    return None
