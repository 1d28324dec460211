"""How often each value of a column occurs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Tally:
    """Different values that are not missing. Numbers and times are in ascending order, and text in any."""

    values: pl.Series
    counts: Counts

    @classmethod
    def of(cls, values: pl.Series) -> "Tally":
        values = values.drop_nulls().rename("value")
        is_text = values.dtype == pl.String
        counted = values.value_counts(name="len") if is_text else values.sort().rle().struct.unnest()
        return cls(counted["value"], counted["len"].to_numpy().astype(np.int64))

    @classmethod
    def counted(cls, values: pl.Series, counts: ArrayLike) -> "Tally":
        """From values that may repeat, be missing or be out of order."""
        pairs = pl.DataFrame({"value": values, "count": np.asarray(counts, np.int64)}).drop_nulls()
        merged = pairs.group_by("value").sum().sort("value")
        return cls(merged["value"], merged["count"].to_numpy())

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def singles(self) -> int:
        """The values seen once. Their share of the total is the chance that the next value is new."""
        return int((self.counts == 1).sum())

    @cached_property
    def numbers(self) -> Floats:
        """The values as doubles; a time is its microseconds on the wall clock, and a duration its own."""
        values = self.values
        if values.dtype in (pl.Duration, pl.Time):
            values = values.cast(pl.Duration("us")).to_physical()
        elif values.dtype.is_temporal():
            naive = values.dt.replace_time_zone(None) if values.dtype == pl.Datetime else values
            values = naive.cast(pl.Datetime("us")).to_physical()
        return values.cast(pl.Float64).to_numpy()

    def where(self, kept: Any) -> "Tally":
        mask = np.asarray(kept, bool)
        return self if mask.all() else Tally(self.values.filter(mask), self.counts[mask])

    def matching(self, pattern: str) -> int:
        """How many rows match it in full."""
        return self.where(self.values.str.contains(f"^(?:{pattern})$")).total

    def commonest(self, most: int) -> list[tuple[Any, int]]:
        """Of equally common values the smallest come first, so that every source gives the same list."""
        least = np.partition(self.counts, -most)[-most] if len(self) > most else 0
        above, tied = self.where(self.counts > least), self.values.filter(self.counts == least)
        ranked = sorted(above.items(), key=lambda item: (-item[1], item[0]))
        return ranked + [(value, int(least)) for value in tied.bottom_k(most - len(ranked)).sort()]

    def items(self) -> list[tuple[Any, int]]:
        return list(zip(self.values.to_list(), self.counts.tolist(), strict=True))

    def quantiles(self, shares: ArrayLike) -> list[float]:
        """Interpolated linearly, as if every row were listed."""
        places, ends = np.asarray(shares) * (self.total - 1), np.cumsum(self.counts)
        low, high = (
            self.numbers[np.searchsorted(ends, whole(places), side="right")] for whole in (np.floor, np.ceil)
        )
        return list(map(float, np.where(low == high, low, low * (1 - places % 1) + high * (places % 1))))

    def mean_and_stddev(self) -> tuple[float, float | None]:
        with np.errstate(all="ignore"):
            mean = float(np.average(self.numbers, weights=self.counts))
            squares = float(((self.numbers - mean) ** 2 * self.counts).sum())
        return mean, (squares / (self.total - 1)) ** 0.5 if self.total > 1 else None
