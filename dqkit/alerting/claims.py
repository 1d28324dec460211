"""Taking an alert out of the outbox, so that no other process sends it too."""

import os
import time
from datetime import UTC, datetime
from typing import Any

from dqkit import store
from dqkit.alerting.grouping import goes_with
from dqkit.deadlines.liveness import is_dead, process_mark
from dqkit.store import Database, Row
from dqkit.store.alerts import AlertState

# In real time, whatever the workspace's clock: it must outlast a send that is under way.
LEASE_SECONDS = 300


def available(db: Database, number: int, now: datetime) -> list[Row]:
    """The alert, if it is still due and nobody is sending it, and those of other monitors that go with it."""
    if (row := store.alerts.if_due(db, number, now)) is None or not _is_free(db, row):
        return []
    others: dict[str, Row] = {}
    for other in store.alerts.due_of_incident(db, row, now) if row.incident else ():
        if goes_with(row, other) and _is_free(db, other):
            others.setdefault(other.topic, other)
    return [row, *others.values()]


def _is_free(db: Database, alert: Row) -> bool:
    return not _is_claimed(alert) and all(each.sent is not None for each in to_go_first(db, alert))


def to_go_first(db: Database, alert: Row) -> list[Row]:
    """A recovery must not overtake the alerts that it ends."""
    earlier = store.alerts.unfinished_before(db, alert) if alert.level == "recovered" else ()
    return [each for each in earlier if each.state == AlertState.PENDING]


def wait_for_recovery(db: Database, number: int, now: datetime) -> None:
    """One that another sender has on its way can no longer be cancelled, so it must arrive first."""
    alert = store.alerts.if_due(db, number, now)
    while alert and any(
        each.level == "recovered" and _is_claimed(each) for each in store.alerts.unfinished_before(db, alert)
    ):
        time.sleep(0.1)


def claim() -> dict[str, Any]:
    return {"state": AlertState.PENDING, "claimant": process_mark(os.getpid()), "touched": time.time()}


def release() -> dict[str, Any]:
    return {"claimant": None, "touched": time.time()}


def _is_claimed(row: Row) -> bool:
    if row.claimant is None or time.time() - row.touched > LEASE_SECONDS:
        return False
    return not is_dead(row.claimant, datetime.fromtimestamp(row.touched, UTC))
