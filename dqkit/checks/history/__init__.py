"""Results over many periods: measuring them, judging each against the earlier ones, and showing them."""

from dqkit.checks.history.history import History
from dqkit.checks.history.lines import FAILED, Line, columns_of

__all__ = ["FAILED", "History", "Line", "columns_of"]
