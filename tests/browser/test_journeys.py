"""Three jobs, done in JupyterLab by clicks and typing alone."""

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.browser.lab import expect, on_show, press, tab
from tests.widgets.shop import SCOPE, shop_database, shop_workspace

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.parametrize(
    "notebook", ["jupyterlab", pytest.param("notebook", marks=pytest.mark.slow)], indirect=True
)
def test_from_a_dirty_frame_to_code_that_rebuilds_the_rules_and_a_saved_monitor(notebook):
    out = notebook.run("import dqkit as dq\nbench = dq.workbench(dq.demo.orders())\nbench")
    suggested = dq.suggest(dq.demo.orders())
    expect(out.get_by_text("47,177 rows · 12 columns")).to_be_visible()
    out.get_by_role("row", name="order_id is not null").click()
    press(out, f"Add {len(suggested) - 1} rules")

    out.get_by_placeholder("name, column, kind or status").fill("amount between")
    on_show(out.get_by_text("amount is between").or_(out.get_by_text("amount is at"))).click()
    out.get_by_label("At most").fill("lots")
    expect(out.get_by_text("'lots' is not a number")).to_be_visible()
    out.get_by_label("At most").fill("5000")
    large = dq.demo.orders().filter(pl.col("amount") > 5000)
    expect(out.get_by_text(f"{large.height} bad rows")).to_be_visible()
    expect(out.get_by_role("cell", name=str(large["order_id"][0]))).to_be_visible()
    press(out, "Apply")

    expect(on_show(out.locator("pre"))).to_contain_text("5000")
    press(out, "Copy")
    expect(out.get_by_role("button", name="Copied")).to_be_visible()
    code, names = notebook.page.evaluate("navigator.clipboard.readText()"), {}
    exec(code, names)
    assert names["rules"] == [
        rule.replace(high=5000) if (rule.kind, getattr(rule, "col", "")) == ("between", "amount") else rule
        for rule in suggested
        if rule.label != "order_id is not null"
    ]
    notebook.run(code + "assert rules == bench.rules")

    press(out, "Save as monitor")
    on_show(out.get_by_label("Name", exact=True)).fill("orders")
    out.get_by_label("Block on weak critical").click()
    press(out, "Save monitor")
    expect(out.get_by_text("Saved orders in")).to_be_visible()
    saved = dq.Workspace(notebook.folder / "quality").monitor("orders")
    assert list(saved.rules) == names["rules"] and "weak:critical" in saved.policy.block_on
    press(out, "Run it now")
    expect(out.get_by_text("orders: blocked")).to_be_visible()
    expect(on_show(out.locator(".dq-figure .point"))).to_have_count(1)


def test_one_template_on_the_fields_of_three_tables(notebook):
    shop_database(notebook.folder / "shop.duckdb")
    out = notebook.run("import dqkit as dq\ndq.workbench(dq.Workspace('quality'))")
    tab(out, "Batch")
    press(out, "No nulls")
    out.get_by_label("Severity").select_option("weak")
    press(out, "Next")

    expect(out.get_by_text("No source yet")).to_be_visible()
    press(out, "Add source")
    on_show(out.get_by_label("Name", exact=True)).fill("shop")
    on_show(out.get_by_label("Connection")).fill("shop.duckdb")
    press(out, "Test connection")
    expect(out.get_by_text("with 3 tables")).to_be_visible()
    press(out, "Save source")
    on_show(out.get_by_label("Tick all")).click()
    out.get_by_placeholder("name, type or description").fill("buyer")
    expect(out.get_by_text("Key of the buyer")).to_have_count(3)
    on_show(out.get_by_label("Tick all")).last.click()
    press(out, "Next")

    on_show(out.get_by_label("Scope")).fill(SCOPE)
    expect(out.get_by_role("cell", name=SCOPE)).to_have_count(3)
    press(out, "Add the rules")
    expect(out.get_by_text("Saved: 3 new rules and 3 new monitors.")).to_be_visible()
    on_show(out.get_by_label("As of")).fill("2026-02-11 06:00")
    press(out, "Test run")
    expect(out.get_by_text("Ran 3 monitors as of 2026-02-11 06:00")).to_be_visible()
    expect(out.get_by_text("111 of 387 rows")).to_be_visible()

    ws = dq.Workspace(notebook.folder / "quality")
    assert [(each.table, each.scope, each.rules) for each in ws.monitors()] == [
        (table, SCOPE, (r.not_null("customer_id", severity="weak"),))
        for table in ("orders", "refunds", "shipments")
    ]
    assert ws.runs().select("kind", "partition").rows() == [("test", "order_date=2026-02-10")] * 3


def test_from_a_failed_run_to_its_rows_and_an_incident(notebook):
    ws = shop_workspace(notebook.folder, since="2026-02-01")
    out = notebook.run(
        "import dqkit as dq\ndq.workbench(dq.Workspace('quality', clock=lambda: '2026-03-02 07:00'))"
    )
    tab(out, "Runs")
    out.get_by_label("Status").select_option("Critical")
    out.get_by_label("Rule", exact=True).fill("customer_id")
    expect(out.get_by_text("1 run", exact=True)).to_be_visible()
    out.get_by_role("row", name="order_date=2026-02-10").press("Enter")

    expect(out.get_by_text("orders: blocked")).to_be_in_viewport()
    figure = on_show(out.locator(".dq-figure"))
    expect(figure.locator(".point")).to_have_count(30)
    assert figure.evaluate("el => el.firstChild.data.find(trace => trace.name === 'critical').y") == [111]
    expect(out.get_by_text("The run kept 111 rows.")).to_be_visible()
    press(out, "Last page")
    expect(out.get_by_text("105–111 of 111")).to_be_visible()
    expect(out.get_by_role("cell", name="missing").first).to_be_visible()

    press(out, "Mark as incident")
    expect(figure.get_by_text("incident")).to_be_visible()
    assert [(mark.kind, f"{mark.period:%F}") for mark in ws.marks("orders")] == [("incident", "2026-02-11")]

    press(out, "All runs")
    expect(out.get_by_role("button", name="critical, 111, an incident")).to_be_visible()
    notebook.settle()
    on_show(out.locator(".dq-figure .point")).last.click(force=True)
    expect(out.get_by_role("button", name="Accept as new level")).to_be_visible()
