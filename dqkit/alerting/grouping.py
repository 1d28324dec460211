"""One message for all that an audience is owed about one incident."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from dqkit import store
from dqkit.alerts import Notice, Subscription
from dqkit.core.durations import parse_duration
from dqkit.core.numbers import plural
from dqkit.definitions import Context
from dqkit.incidents.incident import Incident, load_incident, name_some
from dqkit.store import Database, Row

LONGEST_HOLD = timedelta(minutes=10)
_RANKS = {"recovered": 0, "warning": 1, "error": 2, "critical": 2}
_MOST_LISTED, _MOST_RULES = 30, 200


def held_since(db: Database, now: datetime) -> datetime | None:
    """While a batch is being run, the alerts of incidents wait if they are newer than this."""
    return now - LONGEST_HOLD if store.batches.any_alive(db) else None


def after_the_first(db: Database, subscription: Subscription, notice: Notice, due: datetime) -> datetime:
    """Who has just heard of the incident from another table gets the rest as one update, unless worse."""
    if notice.incident is None:
        return due
    interval = parse_duration(subscription.min_interval)
    sent = store.alerts.sent_of_incident(db, notice.incident, subscription.key, due - interval)
    told = [
        row.sent
        for row in sent
        if row.topic != notice.topic and (row.level == "recovered") == notice.recovered
        if _gravity(earlier := Notice.from_data(row.notice)) >= _gravity(notice)
        and _addressee(subscription, earlier) == _addressee(subscription, notice)
    ]
    return max(due, max(told) + interval) if told else due


def goes_with(one: Row, other: Row) -> bool:
    """Whether two alerts of an incident, to one subscription, would reach the same people with like news."""
    subscription = Subscription.from_data(one.subscription)
    first, second = (
        (row.level == "recovered", row.reached, _addressee(subscription, Notice.from_data(row.notice)))
        for row in (one, other)
    )
    return first == second and one.topic != other.topic


def combined(ws: Context, alerts: Sequence[Row]) -> Notice:
    """An alert as it goes out: with the rest of its incident, and what lies downstream."""
    # A monitor may have been renamed since.
    notices = [replace(Notice.from_data(row.notice), topic=row.topic) for row in alerts]
    if alerts[0].incident is None:
        return notices[0]
    incident = load_incident(ws, alerts[0].incident)
    order = {name: place for place, name in enumerate(incident.monitors)}
    notices.sort(key=lambda each: order.get(_monitor(each), len(order)))
    first, names = replace(notices[0], incident=incident.id), list(map(_monitor, notices))
    failing = [each.monitor for each in incident.latest if not each.ended]
    others = [name for name in failing if name not in names]
    around = [f"{'Still failing' if first.recovered else 'Also failing'}: {_some(others)}."] * bool(others)
    if incident.downstream and not first.recovered:
        around.append(f"Downstream: {_some(incident.downstream)}.")
    if len(notices) == 1:
        why = [f"Cause of the incident: {incident.cause}"] * (incident.cause not in first.text)
        return replace(first, lines=(*first.lines, *why * bool(others and not first.recovered), *around))
    checks = [check for each in notices for check in each.payload.get("ruleChecks", ())]
    return replace(
        first,
        title=_title(incident, notices, len(others)),
        lines=(f"Incident {incident.id}: {_some(names)}.", *around, *_details(notices)),
        level=max(notices, key=_gravity).level,
        problems=tuple(dict.fromkeys(problem for each in notices for problem in each.problems)),
        payload={**first.payload, "ruleChecks": checks[:_MOST_RULES]} if checks else first.payload,
    )


def _title(incident: Incident, notices: Sequence[Notice], others: int) -> str:
    count = len(notices)
    if notices[0].recovered:
        return f"Recovered: {name_some(list(map(_monitor, notices)), 3)}"
    if notices[0].topic.startswith("overdue:"):
        return f"Overdue: {count:,} monitors have not run"
    verdict = "Blocked" if any(each.blocked for each in notices) else "Not blocked"
    return f"{verdict}: {plural(count, 'more monitor' if others else 'monitor')} failed: {incident.cause}"


def _details(notices: Sequence[Notice]) -> list[str]:
    """What all of them say is said once."""
    first = notices[0]
    if first.topic.startswith("overdue:") and not first.recovered:
        return [first.lines[0], "Their tables are not being checked. Look at the job that runs them."]
    if len({each.lines[1:] for each in notices}) == 1 and first.lines[1:]:
        return ["", "Each says:", *first.lines[1:]]
    return [line for each in notices for line in ("", each.title, *each.lines[1:])]


def _some(names: Sequence[str]) -> str:
    return name_some(names, _MOST_LISTED)


def _monitor(notice: Notice) -> str:
    return notice.topic.partition(":")[2]


def _gravity(notice: Notice) -> tuple[bool, int]:
    return notice.blocked, _RANKS[notice.level]


def _addressee(subscription: Subscription, notice: Notice) -> tuple[str | None, ...]:
    """What the recipients depend on, besides the subscription."""
    if not subscription.personal:
        return ()
    by_task = "task_owner" in subscription.to and notice.task_owner
    return (by_task or None, notice.owner if {"owner", "task_owner"} & set(subscription.to) else None)
