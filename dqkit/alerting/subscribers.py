"""Keeping waiting alerts in step with the subscriptions as they are saved now."""

import re
from datetime import datetime
from functools import cache, partial

from dqkit import store
from dqkit.alerts import Subscription
from dqkit.deadlines import Baseline
from dqkit.definitions import Context, last_changed, last_good, path_of, try_load, usable
from dqkit.monitors import Monitor
from dqkit.store import Database, Row

_CYCLE = re.compile(r":\d{4}-\d\d-\d\dT[\d:+-]+$")


def follow_subscriptions(ws: Context, now: datetime, topic: str | None = None) -> None:
    """Give each waiting alert its subscription's present address and options, or cancel it with it."""
    if not store.alerts.waiting(ws.database, topic):
        return
    subscribed = cache(partial(_subscribed, ws))
    with ws.database.transaction():
        for row in store.alerts.waiting(ws.database, topic):
            if (saved := subscribed(row.topic)) is None:
                continue
            present = _successor(ws.database, row, saved)
            if present is None or not _wants(present, row):
                store.alerts.cancel(ws.database, [row], "Its subscription was removed or turned off.")
            elif present != Subscription.from_data(row.subscription):
                store.alerts.update(ws.database, [row], **addressed(present), due=min(row.due, now))


def addressed(subscription: Subscription) -> dict[str, object]:
    """The columns of an alert that come from its subscription."""
    return {
        "audience": subscription.key,
        "channel": subscription.channel,
        "address": subscription.address,
        "subscription": subscription.to_data(),
    }


def _successor(db: Database, row: Row, saved: list[Subscription]) -> Subscription | None:
    """The same subscription or, failing that, one on its channel that has no copy of this alert."""
    if same := [each for each in saved if each.key == row.audience]:
        return max(same, key=lambda each: _wants(each, row))
    served = store.alerts.audiences_of(db, row)
    fitting = (each for each in saved if each.channel == row.channel and _wants(each, row))
    return next((each for each in fitting if each.key not in served), None)


def _wants(subscription: Subscription, row: Row) -> bool:
    return (
        subscription.enabled
        and (subscription.recovery or row.level != "recovered")
        and (subscription.overdue or not row.topic.startswith("overdue:"))
    )


def _subscribed(ws: Context, topic: str) -> list[Subscription] | None:
    """None where the workspace's definitions do not say."""
    subject, _, name = topic.partition(":")
    if subject in ("monitor", "overdue"):
        if path_of(ws, Monitor, name).exists():
            last = try_load(ws, Monitor, name) or last_good(ws, Monitor, name)
            return list(last.subscriptions) if last else None
        return [] if last_changed(ws, Monitor, name) else None
    if subject not in ("baseline", "event"):
        return None
    baselines = [each for each in usable(ws, Baseline) if each.alerting]
    if subject == "event":
        owner = name.partition(":")[2]
        return [to for each in baselines if (each.owner or "") == owner for to in each.event_subscriptions]
    name = _CYCLE.sub("", name)
    return [to for each in baselines if each.name == name for to in each.subscriptions]
