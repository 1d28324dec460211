import dqkit as dq
from dqkit import rules as r
from dqkit.widgets.alerts.contacts import ContactsEditor
from dqkit.widgets.alerts.outbox_log import OutboxLog
from dqkit.widgets.alerts.screen import AlertsScreen
from dqkit.widgets.alerts.shifts import ShiftsEditor
from dqkit.widgets.alerts.subscriptions import SubscriptionsEditor
from tests.alerts.services import TOKEN
from tests.widgets.driving import answer, click, click_row, fill, labelled, markup, shown

HOOK = dq.Subscription("webhook", url="${HOOK_URL}")


def test_a_subscription_is_added_previewed_and_tested(desk, serve):
    service, changes = serve("dingtalk"), []
    monitor = desk.monitor(r.not_null("<b>id</b>"))
    editor = SubscriptionsEditor(ws=desk.ws, subject=lambda: monitor, on_change=lambda: changes.append(1))
    click(editor, "Add subscription")
    fill(editor, "Recipients", ["nobody"])
    assert "There is no contact 'nobody'" in shown(editor)
    fill(editor, "Channel", "dingtalk")
    click(editor, "Add")
    assert "Say where the alerts go" in shown(editor) and not changes
    fill(editor, "Address", "${HOOK_URL}")
    fill(editor, "Mention everyone", True)
    assert "Blocked: orders failed 1 of 1 rule" in shown(editor) and "<b>id" not in markup(editor)
    click(editor, "Send a test message")
    assert editor.notice.text == "Sent to ${HOOK_URL}." and service.texts[0].startswith("Test:")
    click(editor, "Add")
    assert (editor.subscriptions, changes) == (
        (dq.Subscription("dingtalk", url="${HOOK_URL}", at_all=True),),
        [1],
    )


def test_editing_keeps_other_options_and_removing_can_be_undone():
    quiet = HOOK.replace(quiet_hours="22:00-08:00", recovery=False)
    editor = SubscriptionsEditor([quiet, dq.Subscription("email")])
    click_row(editor.table, "Webhook")
    fill(editor, "Address", "${OTHER}")
    click(editor, "Apply")
    click_row(editor.table, "Webhook", "remove")
    assert editor.subscriptions == (dq.Subscription("email"),)
    editor.notice.take("Undo")
    assert editor.subscriptions == (quiet.replace(url="${OTHER}"), dq.Subscription("email"))


def test_a_pasted_secret_does_not_stay_in_the_widget():
    editor = SubscriptionsEditor([HOOK])
    click_row(editor.table, "Webhook")
    fill(editor, "Address", f"https://hooks.example.com/{TOKEN}")
    assert labelled(editor, "Address").value == "" and "That is a secret" in shown(editor)


def test_contacts_are_saved_renamed_and_never_overwritten(desk):
    editor = ContactsEditor(desk.ws)
    theirs = desk.ws.save(dq.Contact("finance", email="finance@example.com"))
    click(editor, "Add contact")
    fill(editor, "Name", "finance")
    fill(editor, "Phone", "+1 202 555 0100")
    click(editor, "Add")
    assert "There is a contact finance already" in shown(editor) and desk.ws.contacts() == [theirs]
    fill(editor, "Name", "ops")
    click(editor, "Add")
    click_row(editor.table, "ops")
    fill(editor, "Name", "platform")
    click(editor, "Apply")
    assert desk.ws.contacts() == [theirs, dq.Contact("platform", phone="+12025550100")]


def test_a_schedule_is_created_filled_deleted_and_restored(desk):
    editor = ShiftsEditor(desk.ws)
    click(editor, "New schedule")
    fill(editor, "Name", "rota")
    fill(editor, "Time zone", "UTC")
    click(editor, "Create")
    click(editor, "Add shift")
    for label, value in {"From": "2026-03-02", "To": "2026-03-03", "Primary": "ops"}.items():
        fill(editor, label, value)
    click(editor, "Add")
    assert "Now ops Tue 3 ops Wed 4 ▲ Nobody" in shown(editor) and "no contact" in shown(editor)
    click(editor, "Delete schedule")
    assert desk.ws.shift_schedules() == []
    editor.notice.take("Undo")
    rota = dq.ShiftSchedule("rota", [dq.Shift("2026-03-02", "2026-03-03", "ops")], timezone="UTC")
    assert desk.ws.shift_schedules() == [rota]


def test_the_log_explains_a_failure_and_retries_it(desk, serve):
    service, screen = serve("webhook"), AlertsScreen(desk.ws)
    assert "No alerts yet" in shown(screen)
    service.failing = 503
    desk.monitor(r.not_null("a"), subscriptions=[HOOK])
    run = desk.run(a=[1, None])
    screen.refresh()
    assert "1 retrying" in shown(screen) and "HTTP 503" in shown(screen)
    service.failing = None
    click(screen, "Retry now")
    assert "1 alert arrived." in shown(screen) and "1 sent" in shown(OutboxLog(desk.ws, run.run_id))
    assert "raised no alert" in shown(OutboxLog(desk.ws, "another"))


def staffed(ws):
    ws.save(dq.Contact("ops", email="ops@example.com")), ws.save(dq.Contact("qa", email="qa@example.com"))
    shift = dq.Shift("2026-03-02", "2026-03-03", "ops")
    ws.save(dq.ShiftSchedule("rota", [shift, shift, shift.replace(primary="qa")], timezone="UTC"))
    ws.save(dq.Monitor("orders", subscriptions=[dq.Subscription("email", to="shift:rota")]))
    return ws


def test_a_double_click_removes_one_shift_or_contact(desk):
    ws = staffed(desk.ws)
    ws.save(dq.Contact("idle", email="idle@example.com"))
    for table in (ShiftsEditor(ws).table, ContactsEditor(ws).table):
        key = table.key_of(table.rows[0])
        table.act("remove", key), table.act("remove", key)
    assert [each.primary for each in ws.shift_schedules()[0].shifts] == ["ops", "qa"]
    assert ws.names(dq.Contact) == ["ops", "qa"]


def test_a_renamed_contact_keeps_their_shifts_and_removing_one_in_use_asks(desk):
    editor = ContactsEditor(ws := staffed(desk.ws))
    click_row(editor.table, "ops"), fill(editor, "Name", "platform"), click(editor, "Apply")
    assert "written into the schedule rota" in editor.notice.text
    answer(editor, "Rename")
    assert [each.primary for each in ws.shift_schedules()[0].shifts] == ["platform", "platform", "qa"]
    click_row(editor.table, "qa", "remove")
    assert "named by the schedule rota" in editor.notice.text and "qa" in ws.names(dq.Contact)


def test_a_schedules_name_and_zone_are_edited_and_deleting_one_in_use_asks(desk):
    editor = ShiftsEditor(ws := staffed(desk.ws))
    click(editor, "Edit schedule"), fill(editor, "Time zone", "Asia/Tokyo"), fill(editor, "Name", "duty")
    click(editor, "Save schedule"), answer(editor, "Rename")
    assert [(each.name, each.timezone, len(each.shifts)) for each in ws.shift_schedules()] == [
        ("duty", "Asia/Tokyo", 3)
    ]
    assert ws.monitor("orders").subscriptions[0].to == ("shift:duty",)
    click(editor, "Delete schedule")
    assert "named by the monitor orders" in editor.notice.text and ws.shift_schedules()


def test_one_broken_file_hides_no_other_contact(desk):
    (staffed(desk.ws).folder / "contacts" / "bad.yaml").write_text("email: 7")
    editor = ContactsEditor(desk.ws)
    assert "ops@example.com" in shown(editor) and "bad.yaml" in shown(editor)
    click_row(editor.table, "qa", "remove")
    assert "named by the schedule rota" in editor.notice.text


def test_a_held_alert_past_its_time_can_be_sent(desk, serve):
    service = serve("webhook")
    desk.ws.clock = lambda: "2026-03-02 06:00Z"
    desk.monitor(r.not_null("a"), subscriptions=[HOOK.replace(quiet_hours="05:00-07:00", timezone="UTC")])
    desk.run(a=[1, None])
    log = OutboxLog(desk.ws)
    assert "1 held" in shown(log) and "dqkit watch" not in shown(log)
    desk.ws.clock = lambda: "2026-03-02 09:00Z"
    log.catch_up()
    assert "dqkit watch" in shown(log)
    click(log, "Retry now")
    assert "1 alert arrived." in shown(log) and len(service.texts) == 1
