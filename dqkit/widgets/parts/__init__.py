"""What every screen is built from. Text is always shown as text, unless it is `Markup`."""

from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import Widget, discard, make, mark, reveal
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.figure import FigureView
from dqkit.widgets.parts.layout import ButtonsFor, Fold, Pages, Slot, button, card, columns, row, stack
from dqkit.widgets.parts.markup import (
    Html,
    Tabs,
    Text,
    action,
    badge,
    callout,
    dotted,
    empty,
    stats,
    tag,
    tagged,
    two_lines,
)
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.parts.picker import Picker
from dqkit.widgets.parts.screen import Screen, Still
from dqkit.widgets.parts.table import Col, FrameTable, Table

__all__ = [
    "Background",
    "ButtonsFor",
    "CodeView",
    "Col",
    "FigureView",
    "Fold",
    "FrameTable",
    "Html",
    "NoticeBar",
    "Pages",
    "Picker",
    "Screen",
    "Slot",
    "Still",
    "Table",
    "Tabs",
    "Text",
    "Widget",
    "action",
    "badge",
    "button",
    "callout",
    "card",
    "columns",
    "discard",
    "dotted",
    "empty",
    "make",
    "mark",
    "reveal",
    "row",
    "stack",
    "stats",
    "tag",
    "tagged",
    "two_lines",
]
