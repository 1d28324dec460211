import pytest

import dqkit as dq
from dqkit.demo import nightly
from dqkit.widgets.deadlines.screen import DeadlinesScreen
from dqkit.widgets.deadlines.triggers import TriggerPanel
from tests.widgets.driving import answer, click, click_row, fill, labelled, markup, shown


@pytest.fixture
def ws(tmp_path):
    ws = dq.Workspace(tmp_path, clock=lambda: "2026-03-02 02:30Z")
    nightly.add_to(ws)
    return ws


def test_an_empty_workspace_says_what_to_do(tmp_path):
    assert "No pipelines yet" in shown(DeadlinesScreen(dq.Workspace(tmp_path)))


def test_a_new_baseline_takes_the_suggestion_and_reads_back_as_code(ws):
    screen = DeadlinesScreen(ws)
    click(screen, "New baseline")
    fill(screen, "Name", "<b>all</b>")
    click(screen, "Cover the whole pipeline")
    click(screen, "Use this suggestion")
    code = screen.editor.code.text
    click(screen, "Save baseline")
    assert "finance would lose finance_report, and be disabled." in shown(screen)
    answer(screen, "Save anyway")
    assert eval(code).replace(timezone="UTC") == screen.baseline
    assert screen.baseline.tasks == ("finance_report", "campaign_lists")
    assert "<b>all</b>" not in markup(screen)


def test_the_editor_explains_mistakes_takes_hours_and_asks_before_overwriting(ws):
    screen = DeadlinesScreen(ws)
    click(screen, "Edit")
    fill(screen, "Deadline", "50:00")
    assert "not a time from 00:00 to 47:59" in shown(screen)
    fill(screen, "Deadline", "0=05:45, 12=12:45")
    assert screen.editor.baseline.due == {0: "05:45", 12: "12:45"}
    fill(screen, "Deadline", "07:00")
    ws.save(ws.baseline("finance").replace(priority=3))
    click(screen, "Save baseline")
    assert ws.baseline("finance").due == "06:00"
    screen.editor.notice.take("Save over it")
    assert ws.baseline("finance").due == "07:00"
    screen.detail.tabs.choose("changes")
    assert "+due:" in shown(screen)


def test_disabling_and_deleting_with_undo(ws):
    screen = DeadlinesScreen(ws)
    click(screen, "Disable")
    assert not ws.baseline("finance").enabled
    click(screen, "Delete")
    assert ws.names(dq.Baseline) == ["marketing"]
    screen.notice.take("Undo")
    assert ws.names(dq.Baseline) == ["finance", "marketing"]


def test_an_event_is_handled_and_a_past_cycle_opened(ws):
    ws.watch(once=True)
    screen = DeadlinesScreen(ws)
    screen.detail.tabs.choose("events")
    fill(screen, "Note", "Warehouse is busy")
    click_row(screen.detail.events.table, "load_orders", "handle")
    assert ws.events()["state", "note"].rows() == [("handling", "Warehouse is busy")]
    screen.detail.tabs.choose("cycles")
    click_row(screen.detail.cycles, "2026-02-21")
    assert screen.detail.forecast.status == "late"


def test_old_runs_offer_their_time_and_a_wrong_time_is_explained(ws):
    ws.clock = lambda: "2026-06-01"
    screen = DeadlinesScreen(ws)
    screen.notice.take("Show that time")
    assert f"{screen.detail.forecast.cycle:%F}" == "2026-03-02"
    screen.as_of.value = "last night"
    assert "is not a time" in screen.notice.text


def test_a_recommended_trigger_is_attached_and_detached(ws):
    panel = TriggerPanel(ws)
    panel.load(ws.save(dq.Monitor("orders", table="lake/orders", rules=[dq.rules.row_count()])))
    assert "nightly/load_orders recommended It writes orders." in shown(panel)
    click_row(panel.table, "load_orders", "attach")
    assert ws.monitor("orders").after == ("nightly/load_orders",)
    fill(panel, "Run after", "nightly/revenu")
    click(panel, "Attach")
    assert "Did you mean 'nightly/revenue'" in panel.notice.text
    click_row(panel.table, "load_orders", "detach")
    assert ws.monitor("orders").after == ()


def test_what_the_editor_shows_is_saved(ws):
    screen = DeadlinesScreen(ws)
    click(screen, "Edit"), click(screen, "More options"), fill(screen, "Events that alert", [])
    click(screen, "Add subscription"), fill(screen, "Recipients", ["ops@example.com"])
    click(screen, "Save baseline")
    assert (ws.baseline("finance").events, ws.baseline("finance").subscriptions[-1].to) == (
        (),
        ("ops@example.com",),
    )


def test_a_double_click_deletes_one_baseline_and_undo_spares_a_newer_one(ws):
    screen, old = DeadlinesScreen(ws), ws.baseline("finance")
    delete = labelled(screen, "Delete")
    delete.click(), delete.click()
    assert ws.names(dq.Baseline) == ["marketing"]
    newer = ws.save(old.replace(due="09:00"))
    answer(screen, "Undo")
    assert ws.baseline("finance") == newer


def test_enabling_says_first_which_baseline_it_would_disable(ws):
    ws.save(ws.baseline("finance").replace(name="rival"))
    screen = DeadlinesScreen(ws)
    click_row(screen.table, "disabled"), click(screen, "Enable")
    assert ws.baseline("rival").enabled and "rival would lose finance_report, and be disabled" in shown(
        screen
    )
    answer(screen, "Enable anyway")
    assert ws.baseline("finance").enabled and not ws.baseline("rival").enabled


def test_a_renamed_baseline_keeps_its_past(ws):
    ws.watch(once=True)
    screen, before = DeadlinesScreen(ws), ws.instances("finance")
    click(screen, "Edit"), fill(screen, "Name", "money"), click(screen, "Save baseline")
    assert ws.names(dq.Baseline) == ["marketing", "money"] and ws.baseline("money").enabled
    assert ws.instances("money").equals(before) and ws.events("money").height == 1
    assert ws.changes(dq.Baseline, "money")[0].action == "created"


def test_an_hourly_deadline_is_refused_on_a_daily_pipeline(ws):
    screen = DeadlinesScreen(ws)
    click(screen, "Edit"), fill(screen, "Deadline", ":45"), click(screen, "Save baseline")
    assert ws.baseline("finance").due == "06:00" and "runs once a day" in screen.editor.notice.text


def test_a_past_night_keeps_its_deadline_when_it_is_opened(ws):
    ws.save(ws.baseline("finance").replace(due="02:40", margin="5m"))
    ws.watch(once=True)
    ws.clock = lambda: "2026-03-03 02:30Z"
    ws.save(ws.baseline("finance").replace(due="40:00"))
    screen = DeadlinesScreen(ws)
    click_row(screen.table, "finance"), screen.detail.tabs.choose("cycles")
    (listed,) = (
        row for row in screen.detail.cycles.rows if row["cycle"].day == 2 and row["cycle"].month == 3
    )
    screen.detail.open_cycle(listed)
    opened = screen.detail.forecast
    assert (
        (opened.status, f"{opened.alert_time:%H:%M}") == (listed["status"], "02:35") == ("breached", "02:35")
    )


def test_a_task_that_will_start_too_late_has_a_negative_margin(ws):
    tasks = DeadlinesScreen(ws).detail.tasks
    late = [row for row in tasks.rows if row["margin"] and row["start"] > row["latest_start"]]
    assert any(row["margin"].total_seconds() > 0 for row in late)
    assert {tasks.cols[-1].cell(row)[0] for row in late} == {"−"}


def test_events_follow_the_time_and_a_note_is_for_one_event(ws):
    ws.watch(once=True)
    screen = DeadlinesScreen(ws)
    screen.detail.tabs.choose("events")
    fill(screen, "Note", "Busy"), click_row(screen.detail.events.table, "load_orders", "handle")
    assert screen.detail.events.note.value == ""
    screen.as_of.value = "2026-03-01 12:00"
    assert "No events" in shown(screen)
