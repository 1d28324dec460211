"""Real JupyterLab or Jupyter Notebook on loopback, driven by Playwright with the system's Chromium."""

import ast
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, nullcontext
from pathlib import Path

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
THEMES = {"light": "JupyterLab Light", "dark": "JupyterLab Dark"}
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none", "kernelShutdown": True},
    "docmanager-extension/plugin": {"autosave": False},
}
_FRONT_ENDS = {
    "jupyterlab": (
        "lab/workspaces/{0}/tree/{0}/test.ipynb",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ),
    "notebook": ("notebooks/{0}/test.ipynb", "--JupyterNotebookApp.expose_app_in_browser=True"),
}
"""For each, the address of a folder's notebook, and the server's options."""
_READY = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
_RUN_CELL = """async (code) => {
  const panel = jupyterapp.shell.currentWidget;
  await jupyterapp.commands.execute("notebook:insert-cell-below");
  panel.content.activeCell.model.sharedModel.setSource(code);
  await jupyterapp.commands.execute("notebook:run-cell");
  const { outputs } = panel.content.activeCell.model.toJSON();
  const errors = outputs.filter((each) => each.output_type === "error");
  return [panel.content.activeCellIndex, errors.map((each) => each.traceback.join("\\n")).join("")];
}"""
_EVALUATE = """async (code) => {
  const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const reply = await kernel.requestExecute({ code: "", silent: true, user_expressions: { it: code } }).done;
  return reply.content.user_expressions.it;
}"""


def expect(locator):
    """Playwright's, which is imported only once a test is known to have it."""
    from playwright.sync_api import expect

    return expect(locator)


def on_show(locator):
    """Screens that are not in front keep their inputs, so a label alone may match several."""
    return locator.locator("visible=true")


def press(output, label):
    """Click the first button on show whose name holds the label."""
    output.get_by_role("button", name=label).first.click()


def tab(output, label):
    output.get_by_role("tab", name=label).first.click()
    output.get_by_role("tab", name=label, selected=True).first.wait_for()


class Notebook:
    """A fresh notebook in `folder`. `errors` collects what the browser's console complains of."""

    def __init__(self, page, folder):
        self.page, self.folder, self.errors = page, folder, []
        page.set_default_timeout(60_000)

    def listen(self):
        """From here on, so that JupyterLab's own start is not held against the widgets."""
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def run(self, code):
        """Run a new cell, and return the locator of its output."""
        index, error = self.page.evaluate(_RUN_CELL, code)
        assert not error, error
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea")

    def value(self, expression):
        """What a Python expression comes to in the kernel, by way of JSON."""
        answer = self.page.evaluate(_EVALUATE, f"__import__('json').dumps({expression}, default=str)")
        assert answer["status"] == "ok", answer.get("evalue")
        return json.loads(ast.literal_eval(answer["data"]["text/plain"]))

    def reload(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        self.page.reload()
        self.page.wait_for_function(_READY)

    def look(self, theme="light", width=1200):
        self.page.set_viewport_size({"width": width, "height": 2400})
        if self.page.evaluate("document.body.dataset.jpThemeName") != THEMES[theme]:
            self.page.evaluate(
                "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})", THEMES[theme]
            )
            self.page.wait_for_selector(f"body[data-jp-theme-name='{THEMES[theme]}']", state="attached")
            self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def settle(self):
        """Wait for background work, and for the work that it starts."""
        for _ in range(2):
            self.page.wait_for_timeout(400)
            self.page.wait_for_function("!document.querySelector('.dq-busy')")

    def screenshot(self, output, path, theme="light", width=1200):
        """`width` is the window's, of which JupyterLab's own margins take about 190 pixels."""
        self.look(theme, width)
        self.page.mouse.move(0, 0)
        self.settle()
        on_show(output.locator(".dq-screen, .dq-card")).first.screenshot(path=path)


class Lab:
    def __init__(self, browser, root, address):
        self._browser, self._root, self._address = browser, root, address

    @contextmanager
    def notebook(self, scale=1):
        import nbformat

        folder = self._root / secrets.token_hex(4)
        folder.mkdir()
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        empty = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata=kernel)
        nbformat.write(empty, folder / "test.ipynb")
        with self._browser.new_context(
            viewport={"width": 1200, "height": 2400},
            device_scale_factor=scale,
            permissions=["clipboard-read", "clipboard-write"],
        ) as context:
            page = context.new_page()
            notebook = Notebook(page, folder)
            page.goto(self._address.format(folder.name))
            page.wait_for_function(_READY)
            page.locator("#jupyterlab-splash").wait_for(state="detached")
            page.evaluate("jupyterapp.shell.collapseLeft()")
            notebook.listen()
            try:
                yield notebook
            finally:
                page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")


@contextmanager
def running_browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser


@contextmanager
def running_lab(root: Path, browser=None, front_end="jupyterlab"):
    page, *options = _FRONT_ENDS[front_end]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, token, home = f"http://127.0.0.1:{port}", secrets.token_hex(16), root / ".jupyter"
    for plugin, settings in _SETTINGS.items():
        path = home / "lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"], str(home))
    folders["PYTHONPATH"] = str(Path(__file__).parents[2])
    command = [
        *(sys.executable, "-m", front_end, "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *(f"--port={port}", f"--IdentityProvider.token={token}", f"--ServerApp.root_dir={root}"),
        *options,
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(command, env=os.environ | folders, stdout=log, stderr=log)
    try:
        _wait_for(f"{url}/api", server, home / "server.log")
        with nullcontext(browser) if browser else running_browser() as browser:
            yield Lab(browser, root, f"{url}/{page}?token={token}")
    finally:
        server.terminate()
        server.wait(30)


def _wait_for(url, server, log):
    deadline, direct = time.monotonic() + 90, urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return direct.open(url, timeout=5).close()
        except OSError:
            time.sleep(0.2)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
