"""mypy and pyright, as a user's project runs them, pass the docs' examples and find each of ten mistakes."""

import json
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.generate import ROOT
from tests.generate.definitions import examples, exported, rule_kinds
from tests.support import require
from tests.test_docs import BLOCK, PAGES

pytestmark = pytest.mark.slow
MISTAKES = (Path(__file__).parent / "mistakes.txt").read_text()


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def mypy(folder):
    (folder / "mypy.ini").write_text(f"[mypy]\nmypy_path = {ROOT}\nfollow_imports = silent\n")
    said = run(folder, sys.executable, "-m", "mypy", "--check-untyped-defs", "--ignore-missing-imports", ".")
    found = re.findall(r"^(.+?):(\d+): error: (.*)", said, re.MULTILINE)
    return [(name, int(line), message) for name, line, message in found]


def pyright(folder):
    """The package's copy is run directly, since its launcher would look online for a newer one."""
    require(shutil.which("node"), "pyright needs Node.js.")
    settings = {"extraPaths": [str(ROOT)], "reportMissingImports": False}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    program = Path(find_spec("pyright").origin).parent / "dist" / "index.js"
    said = json.loads(run(folder, "node", program, "--outputjson", "--pythonpath", sys.executable))
    return [
        (Path(each["file"]).name, each["range"]["start"]["line"] + 1, each["message"])
        for each in said["generalDiagnostics"]
        if each["severity"] == "error"
    ]


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_the_examples_pass_and_each_mistake_is_found(checker, tmp_path):
    for page in PAGES:
        code = "\n".join(code for _, code in BLOCK.findall(page.read_text()))
        (tmp_path / f"page_{page.stem.replace('-', '_')}.py").write_text(code)
    in_docstrings = [line for each in (*rule_kinds(), *exported()) for line in examples(each)]
    (tmp_path / "docstrings.py").write_text("\n".join([*MISTAKES.splitlines()[:2], *in_docstrings]))
    (tmp_path / "mistakes.py").write_text(MISTAKES)

    errors = checker(tmp_path)

    assert [error for error in errors if error[0] != "mistakes.py"] == []
    marked = {number for number, line in enumerate(MISTAKES.splitlines(), 1) if "# mistake" in line}
    assert len(marked) == 10
    assert {line for _, line, _ in errors} == marked
