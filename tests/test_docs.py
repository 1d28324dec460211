"""The code in the README and docs runs, and their links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- needs a server -->\n+)?```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda p: p.name
)
def test_the_code_runs(page, tmp_path):
    blocks = BLOCK.findall(page.read_text())
    for _, code in blocks:
        compile(code, page.name, "exec")
    (script := tmp_path / "page.py").write_text(
        "\n".join(code for unrunnable, code in blocks if not unrunnable)
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_steps_of_a_run_are_where_the_architecture_says():
    steps = re.findall(r"`(\w+)` \| \[.*\]\(\.\./(.*)\) \|", (ROOT / "docs/architecture.md").read_text())
    assert len(steps) > 5
    for name, path in steps:
        assert re.search(rf"^(def|class) {name}\b", (ROOT / path).read_text(), re.MULTILINE), name
