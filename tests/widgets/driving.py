"""Using widgets without a browser: finding what is on show, and clicking it."""

import html
import re

import ipywidgets as w

from dqkit.widgets.parts.markup import Html, Text
from dqkit.widgets.parts.notice import NoticeBar


def visible(widget):
    if "dq-hidden" not in widget._dom_classes:
        yield widget
        for child in getattr(widget, "children", ()):
            yield from visible(child)


def markup(widget):
    return " ".join(each.value for each in visible(widget) if isinstance(each, Html | Text))


def shown(widget):
    """The words on show."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup(widget))).split())


def labelled(widget, label):
    """The first button or input on show with that label."""
    found = [each for each in visible(widget) if getattr(each, "description", None) == label]
    assert found, f"Nothing on show is labelled {label!r}"
    return found[0]


def click(widget, label):
    button = labelled(widget, label)
    assert not button.disabled, f"{label!r} is disabled"
    button.click()


def fill(widget, label, value):
    box = labelled(widget, label)
    as_given = isinstance(box, w.ValueWidget) or isinstance(value, list)
    box.value = value if as_given else [value]


def click_row(table, words, action="open"):
    """Click the first row whose cells hold the words."""
    row = next(row for row in table.matching if any(words in str(col.cell(row)) for col in table.cols))
    table.act(action, table.key_of(row))


def answer(widget, label):
    """Press a button in whichever notice on show offers it."""
    bars = [each for each in visible(widget) if isinstance(each, NoticeBar) and f">{label}<" in each.value]
    assert bars, f"No notice offers {label!r}. On show: {shown(widget)[:300]}"
    bars[0].take(label)
