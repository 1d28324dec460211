"""Which failures block, and which alert."""

from typing import Literal, get_args

from pydantic import Field

from dqkit.checks.result import Result
from dqkit.core import constructors
from dqkit.core.definition import Definition

Category = Literal[
    "strong:critical", "strong:warning", "strong:error", "weak:critical", "weak:warning", "weak:error"
]
CATEGORIES: tuple[Category, ...] = get_args(Category)


class Policy(constructors.PolicyInit, Definition):
    """Which failures block, and which alert.

    By default a strong rule in error blocks too: what could not be checked is not known to be good.

    >>> dq.Policy(block_on=["strong:critical", "strong:warning"])
    """

    block_on: tuple[Category, ...] = Field(("strong:critical", "strong:error"), title="Block on")
    alert_on: tuple[Category, ...] = Field(CATEGORIES, title="Alert on")

    def blocks(self, result: Result) -> bool:
        return result.category in self.block_on

    def alerts(self, result: Result) -> bool:
        return result.category in self.alert_on


DEFAULT_POLICY = Policy.model_construct()
