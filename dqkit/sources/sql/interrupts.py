"""Letting Ctrl-C reach a driver that is waiting for its server."""

import ctypes
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_ROOM_FOR_AN_ACTION = 1024


@contextmanager
def interruptible() -> Iterator[None]:
    """Importing polars makes blocking calls resume after Ctrl-C. Inside this block they do not."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    # Python can change this flag but not read it, so the C library keeps the whole action as it was.
    before = ctypes.create_string_buffer(_ROOM_FOR_AN_ACTION)
    _sigaction()(signal.SIGINT, None, before)
    try:
        signal.siginterrupt(signal.SIGINT, True)
        yield
    finally:
        _sigaction()(signal.SIGINT, before, None)


@cache
def _sigaction() -> Any:
    return ctypes.CDLL(None).sigaction
