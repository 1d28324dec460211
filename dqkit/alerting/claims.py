"""Taking an alert out of the outbox, so that no other process sends it too."""

import os
import time
from datetime import UTC, datetime
from typing import Any

from dqkit import store
from dqkit.deadlines.liveness import is_dead, process_mark
from dqkit.store import Database, Row
from dqkit.store.alerts import State

# In real time, whatever the workspace's clock: it must outlast a send that is under way.
LEASE_SECONDS = 300


def available(db: Database, number: int, now: datetime) -> Row | None:
    """The alert, if it is still due and nobody is sending it."""
    if (row := store.alerts.if_due(db, number, now)) is None or _is_claimed(row):
        return None
    # A recovery must not overtake the alert that it ends.
    return None if row.level == "recovered" and store.alerts.follows_unsent(db, row) else row


def claim() -> dict[str, Any]:
    return {"state": State.PENDING, "claimant": process_mark(os.getpid()), "touched": time.time()}


def release() -> dict[str, Any]:
    return {"claimant": None, "touched": time.time()}


def _is_claimed(row: Row) -> bool:
    if row.claimant is None or time.time() - row.touched > LEASE_SECONDS:
        return False
    return not is_dead(row.claimant, datetime.fromtimestamp(row.touched, UTC))
