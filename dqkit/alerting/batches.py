"""Holding alerts back while a batch of runs is made, so that each incident is told of once, and whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from dqkit import store
from dqkit.alerting.sender import send_alerts
from dqkit.core.errors import DqError
from dqkit.deadlines.liveness import beating, process_mark
from dqkit.definitions import Context


@contextmanager
def alerts_together(ws: Context) -> Iterator[None]:
    """Around several runs: their alerts wait for the end of the block, and go as one for each incident.

    The wait is noted in the history, so it covers other threads and processes, and ends with this one.
    """
    name, process = os.urandom(6).hex(), process_mark(os.getpid())

    def beat() -> None:
        store.alerts.note_batch(ws.database, name, process, datetime.now(UTC))

    beat()
    try:
        with beating(beat):
            yield
    finally:
        with suppress(DqError):  # The alerts are stored, and the verdicts stand.
            store.alerts.end_batch(ws.database, name)
            send_alerts(ws)
