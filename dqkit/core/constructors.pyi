# Made by `python -m tests.generate`.
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from dqkit.alerts.notice import Notice
from dqkit.alerts.people import Shift
from dqkit.alerts.subscription import Subscription
from dqkit.checks.policy import Policy
from dqkit.core.definition import Definition
from dqkit.core.tables import FileRef, TableRef
from dqkit.deadlines.pipeline import Pipeline, Task
from dqkit.rules.base import Rule
from dqkit.thresholds.base import Threshold
from os import PathLike
from typing import Any, Literal

class BaselineInit:
    def __init__(
        self, name: str, *, tasks: str | Definition | Iterable[str | Definition] = ...,
        due: str | time | Mapping[int, str], margin: str | timedelta = '0s',
        pipeline: str | Pipeline | None = None, timezone: str | None = None,
        days: Iterable[Literal['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun']] = ('mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'),
        priority: Literal[1, 3, 5, 7, 8] = 1, owner: str | None = None, enabled: bool = True,
        alerting: bool = True, subscriptions: Iterable[Subscription] = (),
        event_subscriptions: Iterable[Subscription] = (),
        events: Literal['error', 'slow'] | Iterable[Literal['error', 'slow']] = ('error', 'slow'),
        slow_after: str | timedelta = '30m', slow_by: str | timedelta = '15m'
    ) -> None:
        """A deadline by which some tasks, and so all their ancestors, must finish.

        `due` counts from the midnight that starts the cycle's day. An hourly baseline gives one per hour.

        >>> dq.Baseline("revenue", pipeline="nightly", tasks="load", due="06:00", margin="30m")
        """

class ContactInit:
    def __init__(
        self, name: str, *, email: str | None = None, phone: str | None = None
    ) -> None:
        """A person or team that subscriptions, owners and shifts refer to by name.

        >>> dq.Contact("data-team", email="data-team@example.com")
        """

class DifferenceInit:
    def __init__(
        self, baselines: str | Sequence[str], normal: str, *, critical: str | None = None
    ) -> None:
        """Limits on the value minus an earlier one, written as for `Fixed`.

        >>> r.row_count(expect=dq.Difference("previous", ">= 0"))
        """

class DynamicInit:
    def __init__(
        self, sensitivity: Literal['low', 'medium', 'high'] = 'medium', *,
        direction: Literal['absolute', 'rise', 'drop'] = 'absolute',
        holidays: str | Iterable[date | str] | None = None
    ) -> None:
        """A threshold that learns from the metric's own history.

        A warning outside the band that history predicts, and critical outside a wider one.

        >>> r.row_count(expect=dq.Dynamic("high", direction="drop"))
        """

class FileRefInit:
    def __init__(
        self, path: str | PathLike[str], *,
        format: Literal['parquet', 'csv', 'tsv', 'json', 'jsonl', 'arrow', 'xlsx'] | None = None,
        separator: str | None = None, encoding: str | None = None, decimal: Literal['.', ','] | None = None,
        date_format: str | None = None, skip_rows: int | None = None,
        null_values: Iterable[str] | None = None, sheet: str | None = None,
        empty_rows: Literal['keep', 'skip'] | None = None, quoting: bool | None = None
    ) -> None:
        """A file, folder or glob, with the options that say how to read it.

        >>> dq.file("orders.csv", separator=";", decimal=",")
        """

class FixedInit:
    def __init__(
        self, normal: str, *, critical: str | None = None
    ) -> None:
        """Limits on the value itself.

        Passes within `normal`. Outside it is critical, or a warning until `critical` holds.

        >>> r.not_null("email", expect=dq.Fixed("< 1%", critical="> 5%"))
        """

class FluctuationInit:
    def __init__(
        self, baselines: str | Sequence[str], *, warn: str | None = None, critical: str | None = None,
        direction: Literal['absolute', 'rise', 'drop'] = 'absolute'
    ) -> None:
        """Limits on the change from earlier values, in percent or in standard deviations.

        A warning past `warn` and critical past `critical`. With neither given, they are 10% and 50%.

        >>> r.sum("amount", expect=dq.Fluctuation(["1d", "7d"], warn="20%", critical="50%"))
        """

class MonitorInit:
    def __init__(
        self, name: str, *, description: str | None = None, source: str | None = None,
        table: str | PathLike[str] | FileRef | TableRef | None = None,
        base: str | PathLike[str] | None = None, scope: str | None = None, over: str | int | None = None,
        wakes_on: str | int | None = None, lookback: str | timedelta | None = None,
        closed: str | date | Iterable[str | date] | None = None,
        every: Literal['1h', '1d', '1w', '1mo'] = '1d', delay: str | timedelta | None = None,
        timezone: str | None = None, owner: str | None = None, tags: str | Iterable[str] = (),
        after: str | Iterable[str] = (), enabled: bool = True, retain_days: int = 15, policy: Policy = ...,
        subscriptions: Subscription | Iterable[Subscription] = (), rules: Rule | Iterable[Rule] = ()
    ) -> None:
        """A table, the part of it to check in each period, and the rules. A workspace runs it and keeps history.

        With no table, each run is handed its data. Saving fills in `timezone` and `base`.

        >>> dq.Monitor("orders", table="lake/orders/", scope="ds=$[yyyymmdd-1]", rules=[r.unique("order_id")])
        """

class PipelineInit:
    def __init__(
        self, name: str, tasks: Iterable[Task], *, every: Literal['1d', '1h'] = '1d',
        starts: str | time | None = None, timezone: str | None = None, owner: str | None = None
    ) -> None:
        """A graph of tasks that runs once a day or once an hour.

        >>> dq.Pipeline("nightly", [dq.Task("extract"), dq.Task("load", after="extract")], starts="01:00")
        """

class PolicyInit:
    def __init__(
        self, *,
        block_on: Iterable[Literal['strong:critical', 'strong:warning', 'strong:error', 'weak:critical', 'weak:warning', 'weak:error']] = ('strong:critical', 'strong:error'),
        alert_on: Iterable[Literal['strong:critical', 'strong:warning', 'strong:error', 'weak:critical', 'weak:warning', 'weak:error']] = ('strong:critical', 'strong:warning', 'strong:error', 'weak:critical', 'weak:warning', 'weak:error')
    ) -> None:
        """Which failures block, and which alert.

        By default a strong rule in error blocks too: what could not be checked is not known to be good.

        >>> dq.Policy(block_on=["strong:critical", "strong:warning"])
        """

class ShiftInit:
    def __init__(
        self, start: str | date | datetime, end: str | date | datetime, primary: str,
        secondary: str | None = None, *, repeat: str | timedelta | None = None
    ) -> None:
        """A stretch of duty. An `end` with no time of day includes that whole day.

        >>> dq.Shift("2026-03-02", "2026-03-08", "data-team", repeat="2w")
        """

class ShiftScheduleInit:
    def __init__(
        self, name: str, shifts: Iterable[Shift] = (), *, timezone: str | None = None
    ) -> None:
        """Who is on duty when. Where shifts overlap the later in the list wins, so a swap is one more shift.

        >>> dq.ShiftSchedule("on-call", [dq.Shift("2026-03-02", "2026-03-08", "data-team")])
        """

class SqlTemplateInit:
    def __init__(
        self, name: str, query: str, *,
        parameters: Mapping[str, bool | int | float | str | list[bool | int | float | str] | None] = ...,
        flags: str | None = None, rows: str | None = None,
        dimension: Literal['completeness', 'uniqueness', 'validity', 'accuracy', 'consistency', 'timeliness'] = 'accuracy',
        expect: str | Threshold | None = None, description: str | None = None
    ) -> None:
        """A template of your own: a named query that makes rules.

        `${tableName}` is the table, `${column}` the chosen field, and any other `${name}` a parameter.

        >>> dq.SqlTemplate("negatives", "select count(*) from ${tableName} where ${column} < 0", expect="= 0")
        """

class SubscriptionInit:
    def __init__(
        self,
        channel: Literal['email', 'sms', 'call', 'slack', 'teams', 'dingtalk', 'lark', 'wecom', 'webhook', 'apprise', 'callback', 'text', 'phone', 'feishu'],
        *, url: str | None = None, secret: str | None = None, at_all: bool = False,
        to: str | Iterable[str] = ('owner',), sender: str | None = None,
        callback: Callable[[Notice], object] | str | None = None, max_alerts: int = 3,
        min_interval: str | timedelta = '30m', quiet_hours: str | None = None, timezone: str | None = None,
        recovery: bool = True, overdue: bool = True, enabled: bool = True
    ) -> None:
        """Who is told of problems, through which channel, and how often.

        Addresses and secrets are `${ENV}` references, read at the moment of sending.

        >>> dq.Subscription("slack", url="${SLACK_URL}", quiet_hours="22:00-08:00")
        """

class TableRefInit:
    def __init__(
        self, connection: Any, name: str | None = None, *, query: str | None = None,
        timeout: str | timedelta = '10m'
    ) -> None:
        """A table, view or query behind a URL, a database file or a live connection.

        >>> dq.table("postgresql://dq:${SHOP_PASSWORD}@db/shop", "public.orders")
        """

class TaskInit:
    def __init__(
        self, name: str, *, run: Callable[..., Any] | str | None = None,
        after: str | Definition | Iterable[str | Definition] = (),
        after_previous: str | Definition | Iterable[str | Definition] = (),
        monitors: str | Definition | Iterable[str | Definition] = (),
        writes: str | Definition | Iterable[str | Definition] = (), owner: str | None = None,
        retries: int = 0, retry_delay: str | timedelta = '0s', earliest_start: str | None = None
    ) -> None:
        """One step of a pipeline.

        `run` is called with no argument, or with the cycle if it needs one. Without it, a task only checks.

        Only the function's name is saved, and it is never imported: see `Pipeline.bind`.

        >>> dq.Task("load", run=print, after="extract", monitors="orders", retries=2)
        """
