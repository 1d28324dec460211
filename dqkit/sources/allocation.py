"""numpy's temporary arrays, without fresh pages from the kernel for each."""

from functools import cache

_LARGEST_KEPT = 30_000_000


@cache
def keep_freed_arrays() -> None:
    """Until it has freed one large array, glibc hands back each smaller one, which triples numpy's time."""
    import numpy as np

    np.empty(_LARGEST_KEPT, np.uint8)
