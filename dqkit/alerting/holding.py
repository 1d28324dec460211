"""Holding alerts back while a batch of runs is made, so that each incident is told of once, and whole."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from dqkit import store
from dqkit.alerting.grouping import LONGEST_HOLD
from dqkit.alerting.sender import send_alerts
from dqkit.core.errors import DqError
from dqkit.deadlines.liveness import beating, process_mark
from dqkit.definitions import Context

_BEGUN_HERE: dict[str, tuple[Path, float]] = {}


@contextmanager
def alerts_together(ws: Context) -> Iterator[str]:
    """Around several runs: their alerts wait for the end of the block, and go as one for each incident.

    The wait is noted in the history, so it covers other threads and processes, and ends with this one.
    It yields the batch's name there.
    """
    name, process = os.urandom(6).hex(), process_mark(os.getpid())
    beat = partial(store.batches.beat, ws.database, name, process)
    beat()
    _BEGUN_HERE[name] = ws.folder, time.monotonic()
    try:
        with beating(beat):
            yield name
    finally:
        del _BEGUN_HERE[name]
        with suppress(DqError):  # The alerts are stored, and the verdicts stand.
            store.batches.end(ws.database, name)
            send_alerts(ws)


def has_just_begun(ws: Context) -> bool:
    """Then its runs send nothing, so that what a killed batch left long ago goes with the rest."""
    since = time.monotonic() - LONGEST_HOLD.total_seconds()
    return any(folder == ws.folder and began > since for folder, began in list(_BEGUN_HERE.values()))
