"""Telling how far long work has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[int, int], object] | bool | None
"""A function of the periods done and their total, False for silence, or None for a bar on slow work."""


@contextmanager
def reporting(
    progress: Progress, total: int, title: str, unit: str = "periods"
) -> Iterator[Callable[[int], object]]:
    """Gives the function to call with the number done."""
    if callable(progress):
        progress(0, total)
        yield lambda done: progress(done, total)
    elif progress is False:
        yield lambda done: None
    else:
        from tqdm import tqdm

        # A scheduler's log has no use for a bar.
        watched = progress or "ipykernel" in sys.modules or sys.stderr.isatty()
        wait = 0 if progress else 2
        with tqdm(
            total=total, desc=title, unit=f" {unit}", delay=wait, leave=False, disable=not watched
        ) as bar:
            yield lambda done: bar.update(done - bar.n)
