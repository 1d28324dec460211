import pytest

from tests.browser.lab import expect, on_show, press, tab

pytestmark = pytest.mark.xdist_group("browser")

LOST_FEED = """
from pathlib import Path
import dqkit as dq
from tests.alerts.conftest import Desk
from tests.incidents.depot import Depot, without_lga

depot = Depot(Desk("quality"), Path("lake").resolve())
depot.watch("arrivals", "flights", "weather", subscriptions=[])
depot.run_together(arrivals=without_lga, flights=without_lga, weather=None)
ws = depot.ws
dq.workbench(ws)
"""


def test_from_the_scorecard_to_an_incident_its_cause_and_rows_and_its_end(notebook):
    out = notebook.run(LOST_FEED)
    expect(out.locator(".dq-scores")).to_contain_text("77.7%")
    expect(out.locator(".dq-scores")).to_contain_text("1 not resolved")
    on_show(out.get_by_text("Incident 1 · arrivals and flights")).click()
    expect(on_show(out.locator(".dq-title")).first).to_have_text("origin = LGA accounts for all of the drop")
    on_show(out.get_by_role("row").filter(has_text="flights")).first.click()
    expect(out.get_by_text("Rows of flights")).to_be_visible()
    expect(out.get_by_text("These are from the period before (day during 2026-02-28)")).to_be_visible()
    expect(on_show(out.locator("td.dq-marked")).first).to_have_text("LGA")
    out.get_by_label("Note").fill("The <b>feed</b> was down")
    press(out, "Resolve as real")
    expect(out.get_by_text("Resolved incident 1 as real.")).to_be_visible()
    expect(out.get_by_text("The <b>feed</b> was down")).to_be_visible()
    press(out, "All incidents")
    expect(on_show(out.get_by_text("No open incidents"))).to_be_visible()
    expect(out.locator(".dq-scores")).to_contain_text("0 not resolved")
    tab(out, "Resolved")
    expect(on_show(out.get_by_text("Incident 1 · arrivals and flights"))).to_be_visible()
    assert notebook.value("[mark.kind for mark in ws.marks('flights')]") == ["incident"]
