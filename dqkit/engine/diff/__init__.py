"""Row-by-row differences between two tables.

Rows are paired by their key, in which missing parts are equal. Where a key is on several rows of either
table, nothing says which row became which, so only identical rows pair, and the others are removed or added.
"""

from abc import ABC, abstractmethod

import polars as pl

from dqkit.expr.matching import MatchCounts, RowKind


class Diff(ABC):
    inside_database = False

    @abstractmethod
    def tally(self) -> MatchCounts: ...

    @abstractmethod
    def rows(self, kind: RowKind, limit: int | None, value: int | None = None) -> pl.DataFrame:
        """The keys k0, k1…, and then what the kind has.

        Added and removed rows have the values v0, v1…. Changed ones have old and new values and whether they
        differ, as o0, n0, d0…; `value` keeps those in which that one does. Duplicated keys have their numbers
        of rows, as a and b.
        """
