"""The code in the docs of version 0.1.0, one file for each page, still runs. Never edit those files."""

import subprocess
import sys
from pathlib import Path

import pytest

PAGES = sorted(Path(__file__).with_name("released_examples").glob("*.txt"))


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_still_runs(page, tmp_path):
    (script := tmp_path / "page.py").write_text(page.read_text())
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
