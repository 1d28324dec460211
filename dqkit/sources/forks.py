"""polars' threads do not survive a fork, and a child that needs them waits for ever."""

import os
import sys
import threading
from functools import cache

import polars as pl

from dqkit.core.errors import DqError

_IMPORTED_BY = os.getpid()
_PATIENCE_SECONDS = 5


def require_threads() -> None:
    """A child works if its parent had not yet used polars, and only trying tells."""
    children = sys.modules.get("multiprocessing")
    if os.getpid() == _IMPORTED_BY and not (children and children.parent_process()):
        return
    if _trial(os.getpid()).is_alive():
        raise DqError(
            "This process was forked from one that had used polars, whose threads do not survive a fork. "
            "Use threads, or start workers with multiprocessing.get_context('spawn')."
        )


@cache
def _trial(process: int) -> threading.Thread:
    trial = threading.Thread(target=_use_threads, daemon=True)
    trial.start()
    trial.join(_PATIENCE_SECONDS)
    return trial


def _use_threads() -> None:
    counts = pl.scan_csv(b"a\n1\n").group_by("a").len()
    counts.collect(engine="in-memory")
    counts.collect(engine="streaming")
