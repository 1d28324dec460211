"""When a monitor's next run is expected: a cycle after its last, but for the pauses that it always makes."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from dqkit import store
from dqkit.alerting import notices
from dqkit.alerting.outbox import notify
from dqkit.core.periods import Moment, instant, shift
from dqkit.definitions import Context, last_changed, usable
from dqkit.incidents.tracking import track_overdue
from dqkit.monitors import Monitor
from dqkit.thresholds.days_off import told_closed

RUNS_TO_LEARN_FROM = 1_000
_MOST_CLOSED = 1_000
_LONGEST_PAUSE = timedelta(days=8)


def list_overdue(ws: Context, now: Moment | None = None) -> dict[str, datetime]:
    """The monitors whose next run is over a quarter of a cycle late, each with when it was expected."""
    return {monitor.name: expected for monitor, expected in _overdue(ws, ws.now(now))}


def alert_overdue(ws: Context, now: Moment | None = None) -> list[str]:
    """Queue alerts for the overdue monitors, and name them."""
    with ws.database.transaction():  # Or a run could land between the look and the alert.
        overdue = list(_overdue(ws, ws.now(now)))
        for monitor, expected in overdue:
            wanting = [each for each in monitor.subscriptions if each.overdue]
            incident, known = track_overdue(ws, monitor, expected, ws.now(now))
            notify(ws, notices.overdue_notice(monitor, expected, incident), wanting, now=now, known=known)
    return [monitor.name for monitor, _ in overdue]


def _overdue(ws: Context, now: datetime) -> Iterator[tuple[Monitor, datetime]]:
    for monitor in usable(ws, Monitor):
        if not monitor.enabled or not monitor.rules:
            continue
        # The last run alone says whether the earlier ones are worth reading.
        late = missed_run(monitor, _starts(ws, monitor, now, 1), now)
        if expected := late and missed_run(monitor, _starts(ws, monitor, now, RUNS_TO_LEARN_FROM), now):
            yield monitor, expected


def _starts(ws: Context, monitor: Monitor, now: datetime, most: int) -> list[datetime]:
    """When it last ran or, if it never did, was last saved."""
    rows = store.runs.last_starts(ws.database, monitor.name, most)
    # A scheduler's `at` may lag the real time by a cycle, so it serves only to replay the past.
    starts = [run.started if run.started <= now else run.at for run in rows]
    return starts or [last_changed(ws, Monitor, monitor.name) or now]


def missed_run(monitor: Monitor, starts: Sequence[datetime], now: datetime) -> datetime | None:
    """When a run was expected, if it is over a quarter of a cycle late. `starts` has the last run first."""
    last = starts[0].astimezone(monitor.zone)
    expected = shift(last, monitor.every, 1)
    cycle = instant(expected) - instant(last)
    if monitor.every in ("1h", "1d"):
        *earlier, stretch = _stretches(sorted(each for each in starts if each <= starts[0]))
        if len(earlier) > 1 and all(each[-1] - each[0] < cycle / 2 for each in (earlier[-1], stretch)):
            return None  # It is run by hand, now and then.
        local = [each.astimezone(monitor.zone) for each in stretch]
        if shift(local[0], "1w", 1) <= expected + cycle / 2:
            # Two weeks count, so that one outage does not become a habit.
            usual = (shift(each, "1w", weeks) for each in local for weeks in (1, 2))
            expected = max(expected, min(each for each in usual if each > last + cycle / 2))
        for _ in range(_MOST_CLOSED):
            if not _is_closed(monitor, expected):
                break
            expected = shift(expected, monitor.every, 1)
    return expected if now - instant(expected) > cycle / 4 else None


def _is_closed(monitor: Monitor, at: datetime) -> bool:
    """No run is owed on a closed day, or for the data of one."""
    days = (at.date(), shift(at, monitor.every, -monitor.lag(at)).date())
    return any(told_closed(monitor.closed, day) for day in days) if monitor.closed else False


def _stretches(starts: Sequence[datetime]) -> list[list[datetime]]:
    """The starts, cut wherever a pause is too long to be part of a weekly schedule."""
    stretches = [[starts[0]]]
    for start in starts[1:]:
        if start - stretches[-1][-1] > _LONGEST_PAUSE:
            stretches.append([])
        stretches[-1].append(start)
    return stretches
