import pytest

from tests.browser.lab import expect, on_show, tab
from tests.widgets.shop import shop_workspace

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]


def test_the_columns_that_matter_can_be_read_at_700_pixels(notebook):
    shop_workspace(notebook.folder, since="2026-02-27")
    notebook.look(width=700)
    out = notebook.run("import dqkit as dq\ndq.workbench(dq.Workspace('quality'))")
    for screen, title in {"Runs": "Period", "Rules": "Rule"}.items():
        tab(out, screen)
        notebook.settle()
        headings = on_show(out.locator("th").get_by_text(title, exact=True)).all()
        assert headings and all(each.bounding_box()["width"] > 150 for each in headings)
    tab(out, "Explore")
    ends = on_show(out.get_by_role("row", name="ordered_at")).first.locator(".dq-ends")
    expect(ends).to_contain_text("2026-03-01 23:17")
    assert ends.evaluate("el => el.scrollWidth <= el.clientWidth")
