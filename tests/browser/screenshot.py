"""Remakes the picture of the workbench in the README: python -m tests.browser.screenshot

It is set in Inter if that is installed, as by Debian's fonts-inter.
"""

import tempfile
from pathlib import Path

from tests.browser.lab import on_show, running_lab

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "workbench.png"
_CODE = """
import dqkit as dq
from dqkit import rules as r

dq.workbench(dq.demo.orders(), [r.row_count(expect=dq.Dynamic()), *dq.demo.rules()[1:]])
"""


def main():
    with tempfile.TemporaryDirectory() as root, running_lab(Path(root)) as lab, lab.notebook(1.5) as notebook:
        notebook.look("light", 1400)
        notebook.page.add_style_tag(content="body { --jp-ui-font-family: Inter, system-ui, sans-serif; }")
        out = notebook.run(_CODE)
        on_show(out.get_by_role("row", name="row count")).click()
        out.locator(".dq-figure .point").first.wait_for()
        notebook.screenshot(out, PICTURE, "light", 1400)
    print(PICTURE)


if __name__ == "__main__":
    main()
