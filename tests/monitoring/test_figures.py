"""What people see of a history."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.browser.lab import CHROMIUM
from tests.monitors.tables import daily, watch
from tests.support import require

NAME = "</script><b>$x$ & %{y}"
RULES = [
    r.row_count(expect=dq.Fluctuation(["1d", "7d"]), name=NAME),
    r.row_count(by="g", expect="> 4"),
    r.null_rate("g", expect="< 1%"),
    r.schema_change(),
]
TABLE = daily(d1=10, d2=10, d3=3, d5=10).with_columns(g=pl.when(pl.row_index() < 20).then(pl.lit("a")))


@pytest.fixture
def history(ws):
    watch(ws, *RULES, scope="ds=$[yyyymmdd]")
    ws.mark_incident("m", "2026-03-04")
    ws.backfill("m", "2026-03-01", "2026-03-05", data=TABLE)
    return ws.history("m")


def traces(figure):
    return {trace.name: trace for trace in figure.data}


def test_a_rules_figure_has_its_values_baselines_range_and_statuses(history):
    figure = history.plot(NAME)
    drawn = traces(figure)
    assert drawn["value"].y == (10, 10, 3, 0, 10)
    assert drawn["baseline 1d"].y == (None, 10, 10, 10, 10)
    assert drawn["passing range"].y == (11, 11, 11, 11, 9, 9, 9, 9, None)
    assert drawn["critical"].x == ("2026-03-03", "2026-03-04")
    assert "down 70%" in drawn["critical"].hovertext[0] and "ds=20260303" in drawn["critical"].hovertext[0]
    assert [(shape.x0, shape.x1) for shape in figure.layout.shapes] == [
        ("2026-03-03 12:00:00", "2026-03-04 12:00:00")
    ]


def test_a_group_is_chosen_by_value(history):
    assert traces(history.plot(1, group="a"))["value"].y == (10, 10, 0, 0, 0)
    with pytest.raises(dq.DefinitionError, match="no group 'b'"):
        history.plot(1, group="b")


def test_groups_come_as_rows_beside_the_other_rules(history):
    first_day = history.to_polars(groups=True).head(3).select("rule", "group", "value")
    assert first_day.rows() == [
        (NAME, None, 10),
        ("row count by g", "g = a", 10),
        ("null rate of g", None, 0),
    ]


def test_the_heat_map_has_a_cell_for_each_rule_and_period(history):
    statuses = list(dq.Status)
    assert [[cell and statuses[cell] for cell in row] for row in history.heatmap().data[0].z[::2]] == [
        ["learning", "passed", "critical", "critical", "passed"],
        ["passed", "passed", "critical", "error", "critical"],
    ]


def test_a_notebook_gets_small_outputs_in_which_text_stays_text(history):
    for figure in (history.plot(), history.heatmap()):
        output = figure._repr_mimebundle_()
        words = "".join(ElementTree.fromstring(output["image/svg+xml"]).itertext())
        assert NAME in words and "critical" in words
        assert len(json.dumps(output)) < 30_000
    assert "&lt;/script&gt;&lt;b&gt;" in history._repr_html_()
    assert "image/svg+xml" not in history.plot(0).add_histogram(x=[1])._repr_mimebundle_()


def test_a_monitor_that_never_ran_can_be_shown(ws):
    watch(ws, *RULES)
    history = ws.history("m")
    assert history.to_polars().is_empty()
    assert "Not run yet" in history._repr_html_() and "not run" in ws._repr_html_()
    assert all(
        "no periods yet" in each._repr_mimebundle_()["text/plain"]
        for each in (history.plot(), history.heatmap())
    )


def test_the_report_is_one_file_that_draws_itself_offline(ws, history):
    require(CHROMIUM, "Chromium is not on PATH. Install it, as with: apt install chromium")
    ws.to_html("report.html")
    # A thread has room for one Playwright, and the workbench's tests may be holding this thread's.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(draws_offline, Path("report.html").resolve().as_uri()).result()


def draws_offline(address):
    from playwright.sync_api import sync_playwright

    seen = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        page = browser.new_page(offline=True)
        page.on(
            "request", lambda request: request.url.startswith(("data:", "blob:")) or seen.append(request.url)
        )
        page.on("pageerror", seen.append)
        page.goto(address)
        page.wait_for_selector(".annotation-text")
        assert page.locator(".ytick text").first.text_content().strip() == NAME
        assert page.locator(".annotation-text").first.text_content().startswith(NAME)
    assert seen == [address]
