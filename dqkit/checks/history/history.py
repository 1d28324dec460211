"""What `ws.history` and `dq.backtest` return."""

from typing import TYPE_CHECKING, Any

from dqkit.checks.history.lines import Lines
from dqkit.checks.lookup import RuleChoice, find_rule

if TYPE_CHECKING:
    from dqkit.render.figures import Figure


class History(Lines):
    """Rules' results over many periods. Wherever a method takes a rule, its name or position will do."""

    def plot(self, rule: RuleChoice | None = None, *, group: Any = None) -> "Figure":
        """A rule's values with its baselines, passing range and statuses; with no rule, a panel for each.

        A rule with `by` shows one group: the one given, by value or name, or else the one that failed most.
        """
        from dqkit.checks.history.figures import plot

        return plot(self, None if rule is None else find_rule(self.rules, rule), group)

    def heatmap(self) -> "Figure":
        """Every rule's status in every period."""
        from dqkit.checks.history.figures import heatmap

        return heatmap(self)

    def _repr_html_(self) -> str:
        from dqkit.checks.history.pages import summary

        return summary(self)
