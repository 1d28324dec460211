"""Kinds that keep more of each period than a number, and compare it with the earlier ones themselves."""

from dataclasses import dataclass
from typing import Any, ClassVar

from dqkit.core.causes import Cause
from dqkit.core.status import Status
from dqkit.rules.base import Rule
from dqkit.thresholds import Past


@dataclass(frozen=True)
class Review:
    """`count` things have changed, `said` tells of them, and `state` is what history keeps of the period.

    Without a `status`, the rule's threshold judges the count.
    """

    count: int
    said: str
    state: Any
    status: Status | None = None
    causes: tuple[Cause, ...] = ()
    columns: tuple[str, ...] = ()
    took_new_level: bool = False


class Stateful(Rule):
    """Its measurements carry a `state`, which becomes a value only beside those of earlier periods."""

    keeps_own_standing: ClassVar[bool] = False
    """Whether its states say what in them is no baseline, so that no period is set aside whole."""

    def review(self, state: Any, past: Past) -> Review:
        """The values of `past` are the states of its earlier reviews."""
        raise NotImplementedError
