import sqlalchemy as sa

from tests.store.test_migrations import engine, opened  # noqa: F401


def test_released_events_marks_and_open_alerts_become_incidents(engine):  # noqa: F811
    with engine.begin() as connection:
        handled = "state = 'handling', paused_until = 1772600400000000, handler = 'ana', note = 'On it'"
        connection.execute(sa.text(f"update dq_task_events set {handled}"))
    ws = opened()
    assert ws.incidents()["state", "monitors", "tasks"].rows() == [
        ("open", ["orders"], []),
        ("resolved", ["orders"], []),
        ("acknowledged", [], ["nightly/load"]),
    ]
    assert ws.events()["id", "state", "handler", "note"].rows() == [(1, "handling", "ana", "On it")]
    assert (ws.marks("orders")[0].incident, ws.incident(2).cause) == (2, "made up")
    assert ws.outbox(topic="monitor:orders")["incident"].to_list() == [3] * 4
    ws.run("orders")  # It fails as it did, so it goes on with the same incident.
    assert [len(ws.incident(3).failures), ws.incidents().height] == [4, 3]
