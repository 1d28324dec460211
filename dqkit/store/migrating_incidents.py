"""The step that makes incidents of task events, marks, and the open problems of the outbox."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from dqkit.store import tables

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
    """The tables as they are stored, where times are plain numbers."""
    for table in (tables.incidents, tables.failures, tables.batches):
        table.create(connection)
    for name in ("dq_task_events", "dq_marks", "dq_alerts"):
        connection.exec_driver_sql(f"ALTER TABLE {name} ADD COLUMN incident BIGINT")
    connection.exec_driver_sql("ALTER TABLE dq_task_events ADD COLUMN ignored BOOLEAN")
    connection.exec_driver_sql("CREATE INDEX dq_alerts_by_incident ON dq_alerts (incident)")
    found = sa.MetaData()
    found.reflect(connection, only=["dq_incidents", "dq_failures", "dq_task_events", "dq_marks", "dq_alerts"])
    return found.tables
