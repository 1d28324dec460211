"""numpy uses one core and releases the GIL, so the fast paths run beside each other and polars' scans."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import polars as pl

T = TypeVar("T")


def side_by_side(works: Iterable[Callable[[], T]], waiting: bool = False) -> list[T]:
    """The caller does the last, and then what no helper has begun, so that calls can nest.

    There is a thread for each core, and one more for works that spend time `waiting` on a file.
    """
    helpers = _helpers(max(pl.thread_pool_size() - 1 + waiting, 1))
    started: list[tuple[Callable[[], T], Future[T]]] = []
    try:
        started.extend((work, helpers.submit(work)) for work in works)
        own = {future: work() for work, future in started[-1:] + started[:-1] if future.cancel()}
        return [own[future] if future in own else future.result() for _, future in started]
    finally:
        wait([future for _, future in started if not future.cancel()])


@cache
def _helpers(count: int) -> ThreadPoolExecutor:
    """Lasting threads reuse their memory, where new ones would ask the kernel for more."""
    return ThreadPoolExecutor(count, "dqkit")
