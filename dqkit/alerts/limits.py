"""Whether a notice goes out, and when: the maximum, the interval, quiet hours and retries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from dqkit.alerts.notice import Notice
from dqkit.alerts.quiet import first_allowed
from dqkit.alerts.subscription import Subscription
from dqkit.core.durations import parse_duration
from dqkit.core.numbers import plural
from dqkit.core.periods import instant, zone

BETWEEN_CALLS = timedelta(minutes=20)
GIVE_UP_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class EarlierAlert:
    """An earlier alert on the same topic to the same subscription. It is `open` until a recovery."""

    period: datetime
    problems: Sequence[str]
    at: datetime
    open: bool


def when_to_send(
    subscription: Subscription, notice: Notice, earlier: Sequence[EarlierAlert], now: datetime
) -> datetime | str:
    """A time, or the reason not to send. One problem that is news is enough for the whole notice."""
    answers = [
        _for_problem(subscription, notice, [told for told in earlier if problem in told.problems], now)
        for problem in notice.problems or [""]
    ]
    times = [answer for answer in answers if isinstance(answer, datetime)]
    return after_quiet_hours(subscription, notice, min(times)) if times else answers[0]


def _for_problem(
    subscription: Subscription, notice: Notice, earlier: Sequence[EarlierAlert], now: datetime
) -> datetime | str:
    interval, period = parse_duration(subscription.min_interval), instant(notice.period)
    most = 1 if notice.once else subscription.max_alerts
    this_period = [told for told in earlier if told.period == period]
    if len(this_period) >= most:
        if notice.once or any(told.open for told in this_period):
            return f"The maximum of {plural(most, 'alert')} was reached."
        # The last word was "recovered", which must not stand; the wait keeps a flapping problem quiet.
        return max(now, max(told.at for told in this_period) + interval)
    # Periods far apart are separate news even when they are checked in a row, as in a catch-up.
    near = (told for told in earlier if told.period == period or abs(told.period - period) < interval)
    if interval and any(told.open and now - told.at < interval for told in near):
        return f"The same problem was alerted less than {subscription.min_interval} before."
    return now


def after_quiet_hours(subscription: Subscription, notice: Notice, at: datetime) -> datetime:
    timezone = zone(subscription.timezone) if subscription.timezone else notice.period.tzinfo
    return first_allowed(subscription.quiet_hours, at, timezone)


def retry_delay(failures: int, asked: float | None = None) -> timedelta:
    """At the next chance, then after 15 s, doubling up to 10 min; or as long as the service asked."""
    backoff = 0 if failures <= 1 else min(15 * 2 ** min(failures - 2, 10), 600)
    return timedelta(seconds=max(backoff, asked or 0))
