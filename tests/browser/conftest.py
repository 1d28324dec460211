"""`notebook` is a fresh notebook in real JupyterLab. A test fails if the browser's console has errors."""

from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from tests.browser.lab import CHROMIUM, running_browser, running_lab
from tests.support import require


@pytest.fixture(scope="session")
def chromium():
    require(CHROMIUM, "Chromium is not on PATH. Install it, as with: apt install chromium")
    require(find_spec("playwright") and find_spec("jupyterlab"), "Install the dev extra for Playwright.")
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    with running_browser() as browser:
        yield browser


@pytest.fixture(scope="session")
def lab(chromium, tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), chromium) as running:
        yield running


@pytest.fixture
def notebook(request, chromium):
    """With the parameter "notebook", it is open in Jupyter Notebook 7."""
    with ExitStack() as stack:
        if getattr(request, "param", None) == "notebook":
            require(find_spec("notebook"), "Install the dev extra for Jupyter Notebook.")
            root = request.getfixturevalue("tmp_path")
            server = stack.enter_context(running_lab(root, chromium, "notebook"))
        else:
            server = request.getfixturevalue("lab")
        yield (opened := stack.enter_context(server.notebook()))
        assert opened.errors == []
