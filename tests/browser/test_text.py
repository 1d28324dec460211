"""Names and cells that hold HTML, script or TeX show as they are, on every screen."""

import pytest

from tests.browser.lab import expect, on_show, press, tab

pytestmark = pytest.mark.xdist_group("browser")

NAME = '<img src=x onerror="window.parsed=1">$a^2$'
CELL = "<script>parsed=1</script>"
SETUP = f"""
import dqkit as dq, duckdb, polars as pl
from dqkit import rules as r
name, cell = {NAME!r}, {CELL!r}
days = pl.date_range(pl.date(2026, 1, 1), pl.date(2026, 1, 3), eager=True)
frame = pl.DataFrame({{name: [cell, cell, "<b>ok</b>"], "day": days}})
ws = dq.Workspace("quality")
with duckdb.connect("a.duckdb") as db:
    db.execute('''create table "<b>t</b>" as from frame; comment on table "<b>t</b>" is '<b>about</b>' ''')
ws.add_source("<b>s", "a.duckdb")
rules = [r.in_set(name, ["<b>ok</b>"], retain=True), r.row_count(by=name, expect=dq.Difference("1d", ">= 0"))]
where = dict(source="<b>s", table="<b>t</b>", scope="day=$[yyyy-mm-dd]")
ws.save(dq.Monitor("<b>m", **where, owner=cell, rules=rules))
ws.backfill("<b>m", "2026-01-01", "2026-01-02", progress=False)
dq.workbench(ws)
"""


def test_markup_in_the_data_is_never_parsed(notebook):
    out = notebook.run(SETUP)

    def shows(*texts):
        for text in texts:
            expect(on_show(out.get_by_text(text)).first).to_be_visible()

    shows("<b>t</b>")
    tab(out, "Runs")
    shows(NAME, CELL, "<b>m")
    press(out, "2026-01-02 (day=2026-01-02): critical")
    shows("<b>m: blocked", CELL, NAME)
    tab(out, "Explore")
    shows(NAME, CELL, f"{NAME} is not null")
    tab(out, "Rules")
    on_show(out.get_by_role("row", name="is one of")).press("Enter")
    shows("1 bad row", CELL, "<b>ok</b>")
    out.get_by_label("Column", exact=True).click()
    expect(out.get_by_role("option", name=NAME)).to_be_visible()
    out.get_by_label("Column", exact=True).fill("<b>absent")
    shows("There is no column '<b>absent'")
    out.get_by_label("Column", exact=True).press("Escape")
    press(out, "Cancel")
    on_show(out.get_by_role("row", name="row count by")).press("Enter")
    expect(on_show(out.locator(".dq-figure .point")).first).to_be_visible()
    tab(out, "Monitor")
    press(out, "Test run")
    shows("Share of rows", NAME)
    tab(out, "Batch")
    press(out, "No nulls")
    press(out, "Next")
    out.get_by_role("row", name="<b>about</b>").click()
    shows("<b>t</b>", NAME)

    assert notebook.page.evaluate("window.parsed") is None
    assert out.locator("img, script, mjx-container").count() == 0
