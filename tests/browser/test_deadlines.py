import pytest

pytestmark = pytest.mark.xdist_group("browser")

SCREEN = """
import dqkit as dq
from dqkit.widgets import DeadlinesScreen

ws = dq.Workspace("quality", clock=lambda: "2026-03-02 02:30Z")
ws.record_runs(dq.demo.nightly.pipeline(), dq.demo.nightly.runs())
DeadlinesScreen(ws)
"""


def test_a_baseline_is_created_and_its_timeline_read(notebook):
    from playwright.sync_api import expect

    out = notebook.run(SCREEN)
    expect(out).to_contain_text("No baselines yet")
    out.get_by_role("button", name="New baseline").click()
    out.get_by_role("textbox", name="Name").fill("finance")
    out.get_by_label("Tasks", exact=True).fill("finance_report")
    out.get_by_label("Tasks", exact=True).press("Enter")
    expect(out).to_contain_text("Usual finish")
    out.get_by_label("Deadline", exact=True).fill("04:00")
    expect(out).to_contain_text("is after the alert time, 03:30")
    out.get_by_label("Deadline", exact=True).fill("06:00")
    out.get_by_label("Margin", exact=True).fill("45m")
    expect(out).not_to_contain_text("Too tight")
    out.get_by_role("button", name="Save baseline").click()

    timeline = out.locator(".dq-figure").first
    for words in ("Alert 05:15", "Due 06:00", "Now 02:30", "Critical path", "Likely finish", "load_orders"):
        expect(timeline).to_contain_text(words)
    expect(timeline).not_to_contain_text("segments")
    expect(out.locator(".dq-stats")).to_contain_text("at risk")
    expect(out.locator(".dq-stats")).to_contain_text(
        notebook.value("f'{ws.forecast(\"finance\").finish:%H:%M}'")
    )
    assert notebook.value("ws.baseline('finance').margin") == "45m"
