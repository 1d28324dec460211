"""The kernel's event loop, and work that must stay on it."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from dqkit.core.tables import TableRef

T = TypeVar("T")
_OF_ONE_THREAD = ("sqlite3", "duckdb", "_duckdb", "sqlalchemy")


def kernel_loop() -> asyncio.AbstractEventLoop | None:
    ipython = sys.modules.get("IPython")
    if not hasattr(ipython and ipython.get_ipython(), "kernel"):
        return None
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class Home:
    """Where work on some data is done. A user's own connection is used on its thread, and between cells."""

    def __init__(self, data: Any = None) -> None:
        held = data.connection if isinstance(data, TableRef) else data
        self._loop = kernel_loop() if type(held).__module__.startswith(_OF_ONE_THREAD) else None

    def do(self, work: Callable[[], T]) -> T:
        async def done() -> T:
            return work()

        if self._loop is None or self._loop is kernel_loop():
            return work()
        return asyncio.run_coroutine_threadsafe(done(), self._loop).result()
