"""Pictures of every screen, empty, full and in error, to look through after a change to the look.

python -m tests.browser.gallery FOLDER [light:1000 dark:1600 ...]
"""

import sys
import tempfile
from pathlib import Path

from tests.browser.lab import on_show, press, running_lab, tab

_EVERY_LOOK = ["light:700", "dark:1000", "light:1600"]
_NIGHT = """
import dqkit as dq
from tests.widgets.shop import shop_workspace

ws = dq.Workspace(shop_workspace(".", since="2026-02-20").folder, clock=lambda: "2026-03-02 02:30Z")
dq.demo.nightly.add_to(ws)
ws.save(ws.monitor("orders").replace(subscriptions=[dq.Subscription("webhook", url="${UNSET_HOOK}")]))
dq.workbench(ws, monitor="orders")
"""
_CROWDED = """
import dqkit as dq
from dqkit import rules as r
from tests.widgets.shop import shop_workspace

ws = dq.Workspace(shop_workspace(".", since="2026-02-20").folder, clock=lambda: "2026-03-02 02:30Z")
dq.demo.nightly.add_to(ws)
orders = ws.monitor("orders")
ws.save(orders.replace(rules=[*(r.between("amount", -n) for n in range(8)), *orders.rules]))
ws.backfill("orders", "2026-01-01", "2026-02-16", progress=False)
ws.save(orders.replace(name="refunds", table="refunds", enabled=False))
ws.save(dq.Contact("ops", email="ops@example.com"))
ws.save(dq.ShiftSchedule("rota", [dq.Shift("2026-03-02", "2026-03-05", "ops")]))
(ws.folder / "contacts" / "bad.yaml").write_text("email: 7")
ws.watch(once=True)
dq.workbench(ws, monitor="orders")
"""


_HOURS_LATER = """
from dqkit.widgets import AlertsScreen

AlertsScreen(dq.Workspace(ws.folder, clock=lambda: "2026-03-02 09:00Z"))
"""
_LONG_QUERY = """select count(*)
from ${tableName}
where ${column} not between ${least} and ${most} and status in ${states} and coupon is null and items > 0
  and ordered_at > current_date - ${days}
  and country <> 'DE'
  and amount > ${share}"""


def on_a_frame(notebook):
    out = notebook.run("import dqkit as dq\ndq.workbench(dq.demo.orders())")
    out.get_by_label("Tick all").wait_for()
    yield out, "explore"
    tab(out, "Rules")
    yield out, "rules-empty"
    tab(out, "Explore")
    out.get_by_role("button", name="rules").first.click()
    notebook.settle()
    out.get_by_label("Tick this row").locator("visible=true").nth(2).click()
    yield out, "rules"
    press(out, "Add rule")
    yield out, "templates"
    press(out, "Within bounds")
    out.get_by_label("Column", exact=True).click()
    yield out, "editor-empty"
    out.get_by_role("option", name="amount").click()
    out.get_by_label("At most").fill("2000")
    yield out, "editor"
    out.get_by_label("At least").fill("ten")
    press(out, "More options")
    yield out, "editor-error"
    press(out, "Cancel")
    notebook.settle()
    press(out, "Add rule")
    press(out, "with a dynamic threshold")
    out.locator(".main-svg").first.wait_for()
    yield out, "editor-history"
    press(out, "Add rule")
    press(out, "Import")
    out.get_by_label("A file's path").fill("- {kind: not_nul}")
    press(out, "Import")
    yield out, "import-error"
    press(out, "Cancel")
    tab(out, "Runs")
    yield out, "no-workspace"
    press(out, "Save as monitor")
    out.get_by_label("Scope").click()
    out.get_by_role("option", name="order_date=").click()
    yield out, "monitor-new"


def on_a_workspace(notebook):
    out = notebook.run("from tests.widgets.shop import *\nws = shop_workspace('.')\ndq.workbench(ws)")
    out.locator(".dq-scores").wait_for()
    yield out, "overview"
    tab(out, "Runs")
    out.locator(".main-svg").first.wait_for()
    yield out, "runs"
    press(out, "Backfill")
    out.get_by_label("First run").fill("soon")
    press(out, "Start backfill")
    out.get_by_label("From", exact=True).fill("2030")
    yield out, "runs-error"
    press(out, "2026-02-11 (order_date=2026-02-10): critical")
    press(out, "Mark as incident")
    yield out, "run"
    tab(out, "Monitor")
    press(out, "Test run")
    out.get_by_text("Share of rows").wait_for()
    yield out, "monitor"
    press(out, "Add source")
    out.get_by_label("Name", exact=True).first.fill("lake")
    out.get_by_label("Connection").first.fill("nowhere.duckdb")
    press(out, "Test connection")
    out.get_by_label("Scope").fill("day=$[yyyymmdd-1]")
    on_show(out.get_by_role("button", name="More options")).first.click()
    out.get_by_label("Time zone").fill("Mars")
    yield out, "monitor-error"
    out.get_by_label("Time zone").fill("UTC")
    tab(out, "Explore")
    yield out, "explore-scope-error"
    tab(out, "Rules")
    yield out, "rules-error"
    press(out, "Add rule")
    press(out, "Custom templates")
    yield out, "custom-templates"
    on_show(out.locator("textarea")).first.fill(_LONG_QUERY)
    on_show(out.locator("textarea")).nth(1).fill("least: 0\nmost: 2000\nstates: [paid]\ndays: 7\nshare: 0.5")
    yield out, "long-text"
    tab(out, "Batch")
    yield out, "batch-1"
    press(out, "No nulls")
    yield out, "batch-2"
    press(out, "Next")
    notebook.settle()
    press(out, "Next")
    yield out, "batch-3-error"
    out.get_by_label("Tick all").locator("visible=true").click()
    out.get_by_placeholder("name, type or description").fill("buyer")
    out.get_by_text("1–8 of 20").wait_for(state="hidden")
    out.get_by_label("Tick all").locator("visible=true").last.click()
    yield out, "batch-3"
    press(out, "Next")
    out.get_by_label("Scope").locator("visible=true").fill("order_date=$[yyyy-mm-dd-1]")
    yield out, "batch-4"
    press(out, "Add the rules")
    press(out, "Test run")
    out.get_by_text("Ran 3 monitors").wait_for()
    yield out, "batch-5"
    for name in ("Deadlines", "Alerts"):
        tab(out, name)
        yield out, name.lower()


def on_a_night(notebook):
    out = notebook.run(_NIGHT)
    out.locator(".main-svg").first.wait_for()
    press(out, "Run now")
    out.get_by_text("Retrying").first.wait_for()
    press(out, "Explain")
    yield out, "run-alerts"
    tab(out, "Alerts")
    out.get_by_role("tab", name="Outbox").wait_for()
    out.get_by_role("row", name="Retrying").first.click()
    press(out, "Retry now")
    yield out, "alerts-error"
    tab(out, "Deadlines")
    out.locator(".main-svg").locator("visible=true").first.wait_for()
    yield out, "deadlines-full"
    tab(out, "Past cycles")
    yield out, "deadlines-past"
    out.get_by_placeholder("As of now").fill("soon")
    notebook.page.keyboard.press("Enter")
    yield out, "deadlines-error"
    yield notebook.run("dq.check(dq.demo.orders(), ws.monitor('orders').rules[1:5])"), "report"
    yield notebook.run(_HOURS_LATER), "alerts-past-due"


def on_questions(notebook):
    out = notebook.run(_CROWDED)
    out.locator(".main-svg").first.wait_for()
    yield out, "runs-crowded"
    tab(out, "Rules")
    on_show(out.get_by_label("Tick all")).click()
    out.get_by_placeholder("name, column, kind or status").fill("amount")
    yield out, "rules-filtered"
    out.get_by_placeholder("name, column, kind or status").fill("")
    press(out, "Add rule")
    out.get_by_placeholder("Search templates").fill("groups and their")
    press(out, "Groups and their row counts")
    out.get_by_label("Column", exact=True).fill("country")
    out.locator(".dq-preview .main-svg").first.wait_for()
    yield out, "editor-two-rules"
    press(out, "Cancel")
    tab(out, "Monitor")
    press(out, "Add subscription")
    on_show(out.get_by_label("Name", exact=True)).fill("sales")
    yield out, "subscription"
    press(out, "Save monitor")
    yield out, "rename"
    press(out, "quality")
    out.get_by_label("Workspace folder").first.fill("qualty")
    press(out, "Open workspace")
    yield out, "workspace"
    tab(out, "Alerts")
    tab(out, "Contacts")
    on_show(out.get_by_role("button", name="Remove")).first.click()
    yield out, "contacts"
    tab(out, "Shift schedules")
    press(out, "Edit schedule")
    yield out, "shifts"
    tab(out, "Deadlines")
    tab(out, "Events")
    yield out, "events"
    press(out, "Edit")
    press(out, "Cover the whole pipeline")
    press(out, "Save baseline")
    yield out, "baseline"
    notebook.folder.joinpath("odd.csv").write_text("day,n,n,code\n01/02/2026,1,2,a \n03/04/2026,3,4,b\n")
    yield notebook.run("dq.workbench('odd.csv')"), "explore-odd"


def on_one_click(notebook):
    out = notebook.run("import dqkit as dq\ndq.workbench(dq.demo.orders())")
    out.get_by_label("Tick all").wait_for()
    yield out, "watch-offer"
    press(out, "Watch this table")
    out.get_by_text("Now watching").wait_for(timeout=180_000)
    yield out, "watching"
    press(out, "See its runs")
    out.locator(".dq-heatmap .dq-critical").first.click()
    yield out, "anomalies-run"
    tab(out, "Rules")
    notebook.settle()
    on_show(out.get_by_role("row", name="anomalies")).click()
    out.get_by_text("Would have raised").wait_for()
    yield out, "anomalies-editor"


def on_nothing(notebook):
    out = notebook.run("import dqkit as dq\ndq.workbench(dq.Workspace('empty'))")
    for name in ("Monitor", "Explore", "Runs"):
        tab(out, name)
        yield out, f"{name.lower()}-empty"
    tab(out, "Batch")
    press(out, "No nulls")
    press(out, "Next")
    yield out, "batch-empty"
    yield notebook.run("dq.workbench('missing.csv')"), "explore-error"


def main(folder, *looks):
    Path(folder).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as root, running_lab(Path(root)) as lab:
        for look in looks or _EVERY_LOOK:
            theme, width = look.split(":")
            for tour in (on_a_frame, on_a_workspace, on_a_night, on_questions, on_one_click, on_nothing):
                with lab.notebook() as notebook:
                    notebook.look(theme, int(width))
                    for out, name in tour(notebook):
                        notebook.screenshot(
                            out, Path(folder, f"{name}-{theme}-{width}.png"), theme, int(width)
                        )
                    print(look, tour.__name__, notebook.errors or "")


if __name__ == "__main__":
    main(*sys.argv[1:])
