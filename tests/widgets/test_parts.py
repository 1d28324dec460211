import asyncio
import threading

import ipywidgets as w
import polars as pl

from dqkit.core.errors import SourceError
from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts import background
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.layout import Slot, button, stack
from dqkit.widgets.parts.markup import Text
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.parts.table import Col, FrameTable, Table
from tests.widgets.driving import markup, shown


def test_a_table_formats_only_the_page_on_screen():
    formatted = []
    table = Table([Col("n", lambda n: formatted.append(n) or f"row {n}")], key=int, page_size=3)
    table.set_rows(range(1_000))
    table.act("last")
    assert formatted == [0, 1, 2, 999]
    assert "1,000–1,000 of 1,000" in shown(table)


def test_ticking_all_takes_what_the_filter_leaves_on_every_page():
    table = Table([Col("n", str)], key=int, on_tick=bool, search=str, page_size=2)
    table.set_rows(range(30))
    table.filter.value = "7"
    table.act("tick-all")
    table.filter.value = ""
    assert table.ticked == [7, 17, 27]


def test_a_click_on_a_row_that_is_gone_does_nothing():
    clicked = []
    table = Table([Col("n", str)], key=int, on_click=clicked.append)
    table.set_rows([1, 2])
    table.act("open", "3")
    table.act("open", "2")
    assert clicked == [2]


def test_a_frame_is_paged_with_its_marked_columns_first():
    table = FrameTable(page_size=2)
    table.set_frame(pl.LazyFrame({"a": [1, 2, 3], "*": ["<b>", "y", "<i>z"]}), ["*"])
    table.turn("next")
    assert shown(table).startswith("* a <i>z 3 3–3 of 3")
    assert "<i>z" not in markup(table)


def test_a_slot_closes_what_it_drops():
    inner, kept = Text("a"), Text("b")
    slot = Slot(stack(inner), kept)
    slot.show(kept)
    assert (inner.comm, kept.comm is None, kept.layout.comm is None) == (None, False, False)
    assert isinstance(kept, w.HTML)


def test_what_work_raises_is_shown():
    def work():
        raise SourceError("The server is away.")

    notice = NoticeBar()
    Background(notice).run(work, print)
    assert notice.text == "The server is away."


def test_a_late_result_never_replaces_a_newer_one(monkeypatch):
    loop, started, release, delivered, ran = (
        asyncio.new_event_loop(),
        threading.Event(),
        threading.Event(),
        [],
        [],
    )
    monkeypatch.setattr(background, "kernel_loop", lambda: loop)
    work = Background(NoticeBar())
    work.run(lambda: started.set() or release.wait(10), delivered.append)
    started.wait(10)
    work.run(lambda: ran.append("overtaken"), delivered.append)
    work.run(lambda: "newest", delivered.append)
    assert work.busy and "Working" in shown(work)
    release.set()
    work._worker.shutdown()
    # Playwright keeps a loop running in the main thread, where a second one cannot start.
    loop.call_soon(loop.stop)
    thread = threading.Thread(target=loop.run_forever)
    thread.start(), thread.join(), loop.close()
    assert (delivered, ran, work.busy, shown(work)) == (["newest"], [], False, "")


def test_a_button_is_disabled_for_as_long_as_its_work_runs():
    start, seen = button("Start", bool), []
    Background(NoticeBar()).run(lambda: seen.append(start.disabled) or 1 / 0, print, disabling=[start])
    assert (seen, start.disabled) == ([True], False)


def test_a_box_of_code_grows_with_what_is_typed():
    box = typed("Query", lines=4).widget
    for lines, rows in [(7, 7), (40, 12), (1, 4)]:
        box.value = "\n".join("x" * lines)
        assert box.rows == rows
