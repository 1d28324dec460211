from pathlib import Path

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.monitors import DataSource
from tests.deadlines.made_up import run as task_run
from tests.monitors.tables import baselines, rows, watch
from tests.watching.test_watcher import Night

CHANGE = r.row_count(expect=dq.Fluctuation("previous"))


def test_a_monitor_keeps_its_runs_baselines_marks_changes_comments_and_gate(either_ws):
    ws = either_ws
    watch(ws, CHANGE, scope="id=1")(1, 5)
    run = watch(ws, CHANGE)
    run(2, 7), run(3, 8)
    ws.mark_incident("m", "2026-03-03")
    ws.save(dq.Pipeline("p", [dq.Task("load", monitors=["m", "m2"])]))
    (path := ws.path_of(dq.Monitor, "m")).write_text("# Mine\n" + path.read_text())
    assert [each.name for each in ws.referrers(dq.Monitor, "m")] == ["p"]

    renamed = ws.rename(dq.Monitor, "m", "a/b")
    assert ws.monitors() == [renamed] and "# Mine" in ws.path_of(dq.Monitor, "a/b").read_text()
    assert (ws.count_runs("m"), ws.count_runs("a/b")) == (0, 3)
    assert baselines(ws.run("a/b", "2026-03-04", data=rows(7))[0]) == [7]
    assert [each.action for each in ws.changes(dq.Monitor, "a/b")] == [
        "created",
        "changed",
        "edited",
        "renamed",
    ]
    assert ws.pipeline("p").tasks[0].monitors == ("a/b", "m2")
    ws.save(renamed.replace(scope="id=1"))
    assert ws.history("a/b").to_polars()["value"].to_list() == [1]


def test_a_problem_that_was_open_recovers_under_the_new_name(ws):
    heard = []
    watch(ws, r.row_count(expect="> 1"), subscriptions=dq.Subscription("callback", callback=heard.append))(
        1, 1
    )
    ws.rename(dq.Monitor, "m", "M")
    ws.run("M", "2026-03-02", data=rows(2))
    assert heard[-1].title == "Recovered: M"


def test_its_past_wins_over_that_of_a_deleted_namesake(either_ws):
    ws = either_ws
    ws.save(dq.Monitor("n", rules=[CHANGE], timezone="UTC"))
    ws.run("n", "2026-03-01", data=rows(99))
    ws.delete(dq.Monitor, "n")
    watch(ws, CHANGE)(1, 5)
    ws.rename(dq.Monitor, "m", "n")
    assert baselines(ws.run("n", "2026-03-02", data=rows(5))[0]) == [5]


def test_a_file_that_was_renamed_by_hand_gets_its_past(ws):
    watch(ws, CHANGE)(1, 5)
    path = ws.path_of(dq.Monitor, "m")
    path.rename(path := path.with_name("n.yaml")).write_text(path.read_text().replace("name: m", "name: n"))
    ws.rename(dq.Monitor, "m", "n")
    assert baselines(ws.run("n", "2026-03-02", data=rows(5))[0]) == [5]


def test_a_source_keeps_the_history_of_its_monitors(ws):
    Path("lake").mkdir()
    rows(4).write_parquet("lake/t.parquet")
    ws.add_source("lake", "lake")
    run = watch(ws, CHANGE, source="lake", table="t.parquet")
    run(1, None)
    ws.rename(DataSource, "lake", "sea")
    assert ws.monitor("m").source == "sea" and baselines(run(2, None)) == [4]


def test_contacts_and_shifts_are_followed_by_all_that_name_them_even_waiting_alerts(ws, monkeypatch):
    monkeypatch.delenv("DQKIT_SMTP_URL", raising=False)  # So that the alert waits.
    ws.save(dq.Contact("team", email="team@example.com"))
    ws.save(dq.ShiftSchedule("team", [dq.Shift("2026-03-02", "2026-03-08", "team", "teammate")]))
    ws.save(dq.Pipeline("p", [dq.Task("team", owner="team")]))
    mail = dq.Subscription("email", to=["team", "shift:team"])
    watch(ws, r.row_count(expect="> 1", name="team"), owner="team", subscriptions=mail)(1, 1)
    ws.rename(dq.Contact, "team", "data")
    ws.rename(dq.ShiftSchedule, "team", "rota")
    monitor, shift, task = ws.monitor("m"), ws.shift_schedules()[0].shifts[0], ws.pipeline("p").tasks[0]
    assert (monitor.owner, monitor.subscriptions[0].to) == ("data", ("data", "shift:rota"))
    assert (shift.primary, shift.secondary, task.owner) == ("data", "teammate", "data")
    assert (task.name, monitor.rules[0].name, ws.count_runs(owner="data")) == ("team", "team", 1)
    ws.send_alerts()
    assert ws.outbox().select("to", "state").rows() == [("data, shift:rota", "pending")]


def test_a_templates_rules_take_its_new_name(ws):
    template = ws.save(dq.SqlTemplate("low", "select min(${column}) from ${tableName}", expect=">= 0"))
    watch(ws, template.rule("id"), r.row_count(name="low"))
    ws.rename(dq.SqlTemplate, "low", "floor")
    assert [rule.label for rule in ws.monitor("m").rules] == ["floor: id", "low"]
    with pytest.raises(dq.DefinitionError, match="built-in"):
        ws.rename(dq.SqlTemplate, "floor", "null_count_zero")


def test_a_baseline_and_its_pipeline_keep_their_cycles_events_and_what_was_told(tmp_path):
    night = Night(tmp_path / "quality")
    assert night.look("05:31", task_run("A", "00:00", "00:10", "failed"))
    ws = night.ws
    ws.save(dq.Monitor("m", after=["nightly/A", "nightly2/A"]))
    instances, events, attempts = (
        ws.instances("f"),
        ws.events()["baseline"].to_list(),
        ws.task_runs("nightly"),
    )
    ws.rename(dq.Baseline, "f", "finance")
    ws.rename(dq.Baseline, "d", "d2")
    ws.rename(dq.Pipeline, "nightly", "daily")
    assert ws.instances("finance").equals(instances) and instances["warned_at"][-1]
    assert events and ws.events(pipeline="daily")["baseline"].to_list() == [
        {"f": "finance", "d": "d2"}[each] for each in events
    ]
    assert ws.task_runs("daily").equals(attempts) and ws.monitor("m").after == ("daily/A", "nightly2/A")
    assert ws.watch(once=True).sent == 0


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("m", "N", "'n' is taken"), ("x", "n", "no 'x'"), ("m", " ", "name"), ("m", "é" * 150, "too long")],
)
def test_a_wrong_name_changes_nothing(ws, old, new, said):
    watch(ws, CHANGE)(1, 5)
    ws.save(dq.Monitor("n"))
    with pytest.raises(dq.DefinitionError, match=said):
        ws.rename(dq.Monitor, old, new)
    assert (ws.names(dq.Monitor), ws.count_runs("m")) == (["m", "n"], 1)


def test_a_deleted_monitors_past_is_given_to_no_other(ws):
    watch(ws, CHANGE)(1, 5)
    ws.save(dq.Monitor("n"))
    ws.delete(dq.Monitor, "m")
    with pytest.raises(dq.DefinitionError, match="no 'm'"):
        ws.rename(dq.Monitor, "m", "n")
