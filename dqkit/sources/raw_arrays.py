"""What the fast paths in numpy share."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl

Words = np.ndarray[Any, Any]
LONGEST_INLINE = 12
_LARGEST_KEPT = 30_000_000


@cache
def keep_freed_arrays() -> None:
    """Until it has freed one large array, glibc hands back each smaller one, which triples numpy's time."""
    np.empty(_LARGEST_KEPT, np.uint8)


def string_views(texts: pl.Series) -> Words:
    """Two words for each text: four bytes of length, then a text of up to twelve bytes, padded with zeros.

    Those of a missing value may hold anything.
    """
    array = texts.to_arrow(compat_level=pl.CompatLevel.newest())
    return np.frombuffer(array.buffers()[1], np.uint64, 2 * len(array), 16 * array.offset).reshape(-1, 2)
