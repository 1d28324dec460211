"""How long a person waits for the workbench: from a key or click until the answer is on the page.

It runs in JupyterLab and Chromium, so it needs what the browser tests need.
"""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks.timing import format_seconds, markdown_table
from tests.browser.lab import Notebook, on_show, running_lab

_DATA = """
import numpy as np, polars as pl
import dqkit as dq
from dqkit import rules as r

def table(rows, width):
    random = np.random.default_rng(0)
    words = pl.Series([f"word {n}" for n in range(1_000)])
    makers = [
        lambda: random.normal(100, 20, rows),
        lambda: random.integers(0, rows, rows),
        lambda: words.gather(random.integers(0, 1_000, rows)),
        lambda: pl.Series(random.integers(20_000, 20_365, rows)).cast(pl.Date),
    ]
    kinds = [make() for make in makers]
    return pl.DataFrame({f"c{n}": makers[n % 4]() if n < 20 else kinds[n % 4] for n in range(width)})
"""
_HISTORY = """
ws = dq.Workspace("quality")
days = pl.DataFrame({"day": pl.date_range(pl.date(2023, 1, 1), pl.date(2025, 9, 26), eager=True)})
days.write_parquet("days.parquet")
rules = [r.row_count(expect="> 0")]
ws.save(dq.Monitor("days", table="days.parquet", scope="day=$[yyyy-mm-dd]", rules=rules))
assert len(ws.backfill("days", "2023-01-01", "2025-09-26", progress=False).runs) == 1_000
"""
_UNTIL = """const until = (test) => new Promise((resolve) => {
  const look = () => (test() ? resolve() : requestAnimationFrame(look));
  look();
});"""
_OPEN = f"""async (code) => {{ {_UNTIL}
  await jupyterapp.commands.execute("notebook:insert-cell-below");
  const cell = jupyterapp.shell.currentWidget.content.activeCell, start = performance.now();
  cell.model.sharedModel.setSource(code);
  jupyterapp.commands.execute("notebook:run-cell");
  const elapsed = () => (performance.now() - start) / 1000;
  const seconds = (selector) => until(() => cell.node.querySelector(selector)).then(elapsed);
  return Promise.all([".dq-bench [role=tab]", ".dq-histogram", "[data-action=tick]"].map(seconds));
}}"""
_RESPOND = f"""async (input, [typed, selector]) => {{ {_UNTIL}
  const screen = input.closest(".dq-bench");
  const read = () => [...screen.querySelectorAll(selector)].map((each) => each.textContent).join();
  const before = read(), start = performance.now();
  if (typed === null) input.click();
  else (input.value = typed), input.dispatchEvent(new Event("input", {{ bubbles: true }}));
  await until(() => read() !== before);
  return (performance.now() - start) / 1000;
}}"""
Row = tuple[str, str, str]


def opening(notebook: Notebook) -> list[Row]:
    rows = []
    notebook.run("long, wide = table(1_000_000, 20), table(1_000_000, 500)")
    for name, what, target in [
        ("long", "1M × 20, the first in a kernel, with its imports", "1 s"),
        ("long", "1M × 20", "1 s"),
        ("wide", "1M × 500", "2 s"),
    ]:
        frame, columns, suggestions = notebook.page.evaluate(_OPEN, f"dq.workbench({name})")
        rows.append((f"Open {what}", format_seconds(frame), target))
        rows.append(("  until the columns' profiles show", format_seconds(columns), ""))
        rows.append(("  until the suggestions show", format_seconds(suggestions), ""))
    return rows


def editing(notebook: Notebook) -> list[Row]:
    rows = []
    for rule, label, typed in [
        ("r.between('c0', 0, 150)", "At most", [str(151 + n) for n in range(9)]),
        ("r.matches('c2', 'word')", "Pattern", [f"word [0-{n}].*" for n in range(9)]),
        ("r.satisfies('c0 < 150')", "Condition", [f"c0 < {151 + n}" for n in range(9)]),
    ]:
        out = notebook.run(f"dq.workbench(long, [{rule}])")
        on_show(out.get_by_role("cell", name="critical")).click()
        out.locator(".dq-marked").first.wait_for()
        times = [out.get_by_label(label).evaluate(_RESPOND, [text, ".dq-verdict"]) for text in typed]
        rows.append((f"Preview an edit of {rule} on 1M rows", format_seconds(median(times)), "200 ms"))
    return rows


def paging(notebook: Notebook) -> list[Row]:
    def turn(out, what):
        button = on_show(out.get_by_label("Next page")).last
        button.wait_for()
        notebook.settle()
        times = [button.evaluate(_RESPOND, [None, ".dq-pager"]) for _ in range(9)]
        return f"Turn a page of 1,000 {what}", format_seconds(median(times)), "no delay"

    rules = notebook.run("dq.workbench(long.head(1_000), [r.between('c0', 0, n) for n in range(1_000)])")
    rows = [turn(rules, "rules")]
    out = notebook.run(_HISTORY + "bench = dq.workbench(ws)\nbench.go_to('Runs')\nbench")
    rows.append(turn(out, "runs"))
    counts, times, screens = [], [], ["Explore", "Rules", "Monitor", "Batch", "Deadlines", "Alerts", "Runs"]
    for switches in (len(screens), 200):
        for turn_number in range(switches):
            tabs = out.locator(".dq-bar-tabs .dq-tabs")
            chosen = tabs.locator(f"[data-action={screens[turn_number % len(screens)]}]")
            times.append(chosen.evaluate(_RESPOND, [None, ".dq-bar-tabs .dq-tabs [aria-selected=true]"]))
        notebook.settle()
        counts.append(notebook.value("len(__import__('ipywidgets').widgets.widget._instances)"))
    rows.append(("Switch screens", format_seconds(median(times)), "no delay"))
    return [*rows, ("Widgets added by 200 switches of screen", str(counts[1] - counts[0]), "0")]


def main() -> None:
    with tempfile.TemporaryDirectory() as root, running_lab(Path(root)) as lab, lab.notebook() as notebook:
        notebook.run(_DATA)
        rows = [*opening(notebook), *editing(notebook), *paging(notebook)]
    print(markdown_table(["In the browser", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
