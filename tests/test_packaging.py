"""dqkit as a user installs it: away from the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import require

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_demo_runs_once_installed(way, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        require(shutil.which("git") and (ROOT / ".git").exists(), "This is not a git checkout.")
        package = f"git+{ROOT.as_uri()}"
    site = tmp_path / "site"
    run(*pip, "install", "--no-deps", "--target", site, package)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import dqkit; print(dqkit.__file__)", **elsewhere)
    assert "order_id is unique" in run(site / "bin" / "dqkit", "demo", "--html", "report.html", **elsewhere)
    assert "dq-card" in (tmp_path / "report.html").read_text()
    assert (site / "dqkit" / "py.typed").exists()
