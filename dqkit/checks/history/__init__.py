"""Results over many periods: measuring them, judging each against the earlier ones, and showing them."""

from dqkit.checks.history.history import History
from dqkit.checks.history.lines import FAILED, Line, columns_of
from dqkit.checks.lookup import RuleChoice, distinct_labels, find_rule

__all__ = ["FAILED", "History", "Line", "RuleChoice", "columns_of", "distinct_labels", "find_rule"]
