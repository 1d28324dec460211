"""Pure judging: a value and its past go in, and a verdict comes out."""

from dqkit.thresholds.base import Band, BaselineVerdict, Past, Threshold, Verdict, as_threshold
from dqkit.thresholds.difference import Difference
from dqkit.thresholds.dynamic import Dynamic
from dqkit.thresholds.fixed import Fixed
from dqkit.thresholds.fluctuation import Fluctuation

__all__ = [
    "Band",
    "BaselineVerdict",
    "Difference",
    "Dynamic",
    "Fixed",
    "Fluctuation",
    "Past",
    "Threshold",
    "Verdict",
    "as_threshold",
]
