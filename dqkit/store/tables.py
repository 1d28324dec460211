"""Every table, as of the latest version. Changing one needs a step in `migrations`."""

from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl
import sqlalchemy as sa

from dqkit.core.status import Status

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
"""The type of a primary key that numbers itself."""
TIME = pl.Datetime("us", "UTC")
"""An `Instant` in a frame."""


class Instant(sa.TypeDecorator[datetime]):
    """An aware time, stored as microseconds since 1970 and read back in UTC."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // timedelta(microseconds=1)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else _EPOCH + timedelta(microseconds=value)


STATUSES = {status.value[0]: status.value for status in Status}


class StatusLetter(sa.TypeDecorator[str]):
    """A status, stored as its first letter."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value[0]

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> str | None:
        return STATUSES.get(value)


metadata = sa.MetaData()
versions = sa.Table("dq_format", metadata, sa.Column("version", sa.Integer, nullable=False))
# A `period` that is a plain integer is in seconds since 1970.
runs = sa.Table(
    "dq_runs",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("run_id", sa.Text, nullable=False, unique=True),
    sa.Column("monitor", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("at", Instant, nullable=False),
    sa.Column("period", sa.BigInteger, nullable=False),
    sa.Column("timezone", sa.Text, nullable=False),
    sa.Column("table_name", sa.Text, nullable=False),
    sa.Column("partition", sa.Text),
    sa.Column("owner", sa.Text),
    sa.Column("task", sa.Text),
    sa.Column("started", Instant, nullable=False),
    sa.Column("seconds", sa.Double, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("blocked", sa.Boolean, nullable=False),
    sa.Column("rules", sa.Integer, nullable=False),
    sa.Column("failed", sa.Integer, nullable=False),
    sa.Column("layout", sa.BigInteger, nullable=False),
    sa.Index("dq_runs_by_monitor", "monitor", "period", "id"),
)
logs = sa.Table(
    "dq_logs",
    metadata,
    sa.Column("run", Serial, primary_key=True, autoincrement=False),
    sa.Column("queries", sa.BigInteger, nullable=False),
    sa.Column("packed", sa.LargeBinary, nullable=False),
)
queries = sa.Table(
    "dq_queries",
    metadata,
    sa.Column("id", Serial, primary_key=True, autoincrement=False),
    sa.Column("packed", sa.LargeBinary, nullable=False),
)
groups = sa.Table(
    "dq_groups",
    metadata,
    sa.Column("slot", sa.BigInteger, primary_key=True),
    sa.Column("run", sa.BigInteger, primary_key=True),
    sa.Column("packed", sa.LargeBinary, nullable=False),
)
rules = sa.Table(
    "dq_rules",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("definition", sa.Text, nullable=False),
)
# A layout is a monitor's list of rules, which its runs share. Each rule in it is a slot.
slots = sa.Table(
    "dq_slots",
    metadata,
    sa.Column("id", Serial, primary_key=True, autoincrement=False),
    sa.Column("layout", sa.BigInteger, nullable=False, index=True),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("series", sa.Text, nullable=False, index=True),
    sa.Column("rule", sa.Text, nullable=False),
)
# Both are stored in the order of their keys, so that one metric's history lies together on disk.
results = sa.Table(
    "dq_results",
    metadata,
    sa.Column("slot", sa.BigInteger, primary_key=True),
    sa.Column("run", sa.BigInteger, primary_key=True),
    sa.Column("status", StatusLetter, nullable=False),
    sa.Column("value", sa.Text),
    sa.Column("low", sa.Double),
    sa.Column("expected", sa.Double),
    sa.Column("high", sa.Double),
    sqlite_with_rowid=False,
)
points = sa.Table(
    "dq_points",
    metadata,
    sa.Column("series_id", sa.BigInteger, primary_key=True),
    sa.Column("period", sa.BigInteger, primary_key=True),
    sa.Column("point", sa.Text),
    sa.Column("rows", sa.Text),
    sa.Column("standings", sa.Text),
    sqlite_with_rowid=False,
)
# Where `point` is NULL above. There, SQLite would give each long row a page of its own.
long_points = sa.Table(
    "dq_long_points",
    metadata,
    sa.Column("series_id", sa.BigInteger, primary_key=True),
    sa.Column("period", sa.BigInteger, primary_key=True),
    sa.Column("packed", sa.LargeBinary, nullable=False),
)
outcomes = runs.join(slots, slots.c.layout == runs.c.layout).join(
    results, (results.c.slot == slots.c.id) & (results.c.run == runs.c.id)
)
"""Runs with their results."""
claims = sa.Table(
    "dq_claims",
    metadata,
    sa.Column("monitor", sa.Text, primary_key=True),
    sa.Column("period", sa.BigInteger, primary_key=True),
    sa.Column("batch", sa.Text, nullable=False),
)
marks = sa.Table(
    "dq_marks",
    metadata,
    sa.Column("monitor", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("period", sa.BigInteger, primary_key=True),
    sa.Column("metric", sa.Text, primary_key=True),
    sa.Column("note", sa.Text),
    sa.Column("author", sa.Text),
    sa.Column("at", Instant, nullable=False),
    sa.Column("incident", sa.BigInteger),
)
# Numbers are not used again, since alerts that were sent name them.
incidents = sa.Table(
    "dq_incidents",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("opened", Instant, nullable=False),
    sa.Column("resolved", Instant),
    sa.Column("resolution", sa.Text),
    sa.Column("owner", sa.Text),
    sa.Column("handler", sa.Text),
    sa.Column("paused_until", Instant),
    sa.Column("notes", sa.JSON, nullable=False),
    sa.Column("merged_into", sa.BigInteger),
    sqlite_autoincrement=True,
)
# `signs` are digests of its causes, and `depth` counts the tasks upstream of its monitor.
failures = sa.Table(
    "dq_failures",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("incident", sa.BigInteger, nullable=False),
    sa.Column("monitor", sa.Text, nullable=False),
    sa.Column("period", sa.BigInteger, nullable=False),
    sa.Column("at", Instant, nullable=False),
    sa.Column("run_id", sa.Text),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("blocked", sa.Boolean, nullable=False, default=False),
    sa.Column("problems", sa.JSON, nullable=False, default=list),
    sa.Column("signs", sa.JSON, nullable=False, default=list),
    sa.Column("cause", sa.Text, nullable=False),
    sa.Column("depth", sa.Integer, nullable=False, default=0),
    sa.Column("ended", Instant),
    sa.Column("fixed", sa.Boolean, nullable=False, default=False),
    sa.Index("dq_failures_by_incident", "incident"),
    sa.Index("dq_failures_by_end", "ended", "monitor"),
    sa.Index("dq_failures_by_monitor", "monitor", "period"),
)
# A file is entered before it is written, so that expiry also finds what a killed process left.
problem_files = sa.Table(
    "dq_problem_rows",
    metadata,
    sa.Column("run_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("rows", sa.BigInteger),
    sa.Column("expires", Instant, nullable=False, index=True),
)
changes = sa.Table(
    "dq_changes",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("collection", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("at", Instant, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("author", sa.Text),
    sa.Column("text", sa.Text, nullable=False),
    sa.Index("dq_changes_by_name", "collection", "name", "id"),
)
alerts = sa.Table(
    "dq_alerts",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("topic", sa.Text, nullable=False),
    sa.Column("audience", sa.Text, nullable=False),
    sa.Column("channel", sa.Text, nullable=False),
    sa.Column("address", sa.Text, nullable=False),
    sa.Column("period", Instant, nullable=False),
    sa.Column("run_id", sa.Text),
    sa.Column("level", sa.Text, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("problems", sa.JSON, nullable=False),
    sa.Column("open", sa.Boolean, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("note", sa.Text),
    sa.Column("created", Instant, nullable=False),
    sa.Column("due", Instant, nullable=False),
    sa.Column("sent", Instant),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("reached", sa.JSON, nullable=False, default=dict),
    sa.Column("claimant", sa.Text),
    sa.Column("touched", sa.Double),
    sa.Column("subscription", sa.JSON, nullable=False),
    sa.Column("notice", sa.JSON, nullable=False),
    sa.Column("incident", sa.BigInteger),
    sa.Index("dq_alerts_by_incident", "incident"),
    sa.Index("dq_alerts_by_topic", "topic", "audience"),
    sa.Index("dq_alerts_by_state", "state", "due"),
    sa.Index("dq_alerts_by_address", "address", "touched"),
    sa.Index("dq_alerts_by_run", "run_id"),
)
batches = sa.Table(
    "dq_batches",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("process", sa.Text, nullable=False),
    sa.Column("heartbeat", Instant, nullable=False),
)
calls = sa.Table(
    "dq_calls",
    metadata,
    sa.Column("phone", sa.Text, primary_key=True),
    sa.Column("at", Instant, nullable=False),
)
task_runs = sa.Table(
    "dq_task_runs",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("pipeline", sa.Text, nullable=False),
    sa.Column("cycle", Instant, nullable=False),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("attempt", sa.Text),
    sa.Column("started", Instant, nullable=False),
    sa.Column("finished", Instant),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("message", sa.Text),
    sa.Column("process", sa.Text),
    sa.Column("heartbeat", Instant),
    sa.Index("dq_task_runs_by_cycle", "pipeline", "cycle", "task"),
    sa.Index("dq_task_runs_by_attempt", "attempt"),
    sa.Index("dq_task_runs_by_finish", "finished"),
)
events = sa.Table(
    "dq_task_events",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("pipeline", sa.Text, nullable=False),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("cycle", Instant, nullable=False),
    sa.Column("baseline", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("raised", Instant, nullable=False),
    sa.Column("recovered", Instant),
    sa.Column("incident", sa.BigInteger),
    sa.Column("ignored", sa.Boolean, default=False),
    sa.Index("dq_task_events_by_cycle", "pipeline", "cycle"),
)
instances = sa.Table(
    "dq_baseline_instances",
    metadata,
    sa.Column("baseline", sa.Text, primary_key=True),
    sa.Column("period", Instant, primary_key=True),
    sa.Column("alert_time", Instant, nullable=False),
    sa.Column("deadline", Instant, nullable=False),
    sa.Column("warned_at", Instant),
    sa.Column("done", sa.Boolean, nullable=False),
)
