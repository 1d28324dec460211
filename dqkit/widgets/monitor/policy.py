"""A policy's six categories as a grid of check boxes."""

from collections.abc import Callable

from dqkit.checks.policy import CATEGORIES, DEFAULT_POLICY, Policy
from dqkit.widgets.parts.markup import Html
from dqkit.widgets.parts.templates import piece


class PolicyGrid(Html):
    def __init__(self, on_change: Callable[[Policy], object]) -> None:
        super().__init__("", self.toggle)
        self._on_change = on_change
        self.load(DEFAULT_POLICY)

    def load(self, policy: Policy) -> None:
        self.policy = policy
        self.show(piece("policy.html", policy=policy))

    def toggle(self, field: str, category: str) -> None:
        chosen = set(getattr(self.policy, field)) ^ {category}
        self.load(self.policy.replace(**{field: [each for each in CATEGORIES if each in chosen]}))
        self._on_change(self.policy)
