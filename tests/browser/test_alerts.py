import pytest

from tests.alerts.services import Service

pytestmark = pytest.mark.xdist_group("browser")


def test_a_subscription_is_clicked_together_and_its_test_message_arrives(notebook):
    from playwright.sync_api import expect

    service = Service("wecom").start()
    try:
        out = notebook.run(
            f"import os; os.environ['HOOK_URL'] = {service.url!r}\n"
            "from dqkit.widgets.alerts.subscriptions import SubscriptionsEditor\n"
            "(editor := SubscriptionsEditor())"
        )
        out.get_by_role("button", name="Add subscription").click()
        out.get_by_label("Channel").select_option(label="WeCom")
        out.get_by_label("Mention everyone").check()
        out.get_by_label("Address").fill("${HOOK_URL}")
        expect(out.get_by_text("Reaches ${HOOK_URL}.")).to_be_visible()
        out.get_by_role("button", name="Send a test message").click()
        expect(out.get_by_text("Sent to ${HOOK_URL}.")).to_be_visible()
        out.get_by_role("button", name="Add", exact=True).click()
        expect(out.get_by_text("Up to 3, 30m apart")).to_be_visible()
    finally:
        service.stop()
    assert service.accepted[0]["text"]["mentioned_list"] == ["@all"]
    assert notebook.value("editor.subscriptions") == [
        "dq.Subscription('wecom', url='${HOOK_URL}', at_all=True)"
    ]
