"""The step that makes incidents of task events, marks, and the open problems of the outbox."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import sqlalchemy as sa

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_STATES = {"new": "open", "handling": "acknowledged", "ignored": "acknowledged", "recovered": "resolved"}


def gather_incidents(connection: sa.Connection, folder: Path) -> None:
    found = _reshaped(connection)
    incidents, failures = found["dq_incidents"], found["dq_failures"]
    events, marks, alerts = found["dq_task_events"], found["dq_marks"], found["dq_alerts"]

    def incident(opened: int, note: str | None = None, author: str | None = None, **more: Any) -> int:
        notes = [{"at": opened, "author": author, "text": note}] if note else []
        new = {"state": "open", "opened": opened, "handler": author, "notes": notes} | more
        return int(connection.execute(incidents.insert().returning(incidents.c.id), new).scalar_one())

    def failure(number: int, monitor: str, period: int, status: str, cause: str, **more: Any) -> None:
        new = {"incident": number, "monitor": monitor, "period": period, "at": period * 10**6}
        plain = {"problems": [], "signs": [], "depth": 0, "blocked": False, "fixed": False}
        connection.execute(failures.insert(), new | plain | {"status": status, "cause": cause} | more)

    for row in connection.execute(events.select().order_by("id")).all():
        handling = {"state": _STATES[row.state], "paused_until": row.paused_until, "resolved": row.recovered}
        number = incident(
            row.raised, row.note, row.handler, resolution=row.recovered and "recovered", **handling
        )
        linked = {"incident": number, "ignored": row.state == "ignored"}
        connection.execute(events.update().filter_by(id=row.id), linked)
    for column in ("state", "paused_until", "handler", "note"):
        connection.exec_driver_sql(f"ALTER TABLE dq_task_events DROP COLUMN {column}")

    # The periods that one call marked have the same time.
    calls = defaultdict(set)
    for row in connection.execute(marks.select().filter_by(kind="incident").order_by("at")):
        calls[row.monitor, row.at, row.note, row.author].add(row.period)
    for (monitor, at, note, author), periods in calls.items():
        number = incident(at, note, author, state="resolved", resolved=at, resolution="real")
        same = marks.update().filter_by(kind="incident", monitor=monitor, at=at, note=note)
        connection.execute(same, {"incident": number})
        for period in periods:
            failure(number, monitor, period, "marked", note or "Marked by hand", ended=at)

    threads: dict[str, dict[int, Any]] = defaultdict(dict)
    unended = alerts.select().where(alerts.c.open, alerts.c.level != "recovered").order_by("id")
    for row in connection.execute(unended):
        if row.topic.startswith(("monitor:", "overdue:")):
            threads[row.topic][row.period // 10**6] = row
    for topic, told in threads.items():
        (subject, _, monitor), first = topic.partition(":"), next(iter(told.values()))
        number = incident(first.created, owner=first.notice.get("owner"))
        connection.execute(alerts.update().filter_by(topic=topic, open=True), {"incident": number})
        for period, row in told.items():
            status = row.level if subject == "monitor" else subject
            rules = [line[2:] for line in row.notice["lines"] if line.startswith("- ")]
            about = {
                "run_id": row.run_id,
                "problems": row.problems,
                "blocked": row.title.startswith("Blocked"),
            }
            failure(number, monitor, period, status, rules[0] if rules else row.title, **about)


def _reshaped(connection: sa.Connection) -> Any:
    def columns(kind: Any, names: str, nullable: bool = True) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=nullable) for name in names.split()]

    new = sa.MetaData()
    sa.Table(
        "dq_incidents", new, sa.Column("id", _SERIAL, primary_key=True),
        *columns(sa.Text, "state", False), *columns(sa.BigInteger, "opened", False),
        *columns(sa.JSON, "notes", False), *columns(sa.Text, "resolution owner handler"),
        *columns(sa.BigInteger, "resolved paused_until merged_into"), sqlite_autoincrement=True,
    )  # fmt: skip
    sa.Table(
        "dq_failures", new, sa.Column("id", _SERIAL, primary_key=True),
        *columns(sa.BigInteger, "incident period at", False), *columns(sa.Text, "monitor status", False),
        *columns(sa.Text, "cause", False),
        *columns(sa.JSON, "problems signs", False), *columns(sa.Boolean, "blocked fixed", False),
        *columns(sa.Integer, "depth", False), *columns(sa.Text, "run_id"), *columns(sa.BigInteger, "ended"),
        sa.Index("dq_failures_by_incident", "incident"), sa.Index("dq_failures_by_end", "ended", "monitor"),
        sa.Index("dq_failures_by_monitor", "monitor", "period"),
    )  # fmt: skip
    sa.Table(
        "dq_batches", new, sa.Column("id", sa.Text, primary_key=True),
        *columns(sa.Text, "process", False), *columns(sa.BigInteger, "heartbeat", False),
    )  # fmt: skip
    new.create_all(connection)
    for table in ("dq_task_events", "dq_marks", "dq_alerts"):
        connection.exec_driver_sql(f"ALTER TABLE {table} ADD COLUMN incident BIGINT")
    connection.exec_driver_sql("ALTER TABLE dq_task_events ADD COLUMN ignored BOOLEAN")
    connection.exec_driver_sql("CREATE INDEX dq_alerts_by_incident ON dq_alerts (incident)")
    new.reflect(connection, only=["dq_task_events", "dq_marks", "dq_alerts"])
    return new.tables
