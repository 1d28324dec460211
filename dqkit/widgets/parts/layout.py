"""Boxes and buttons."""

from collections.abc import Callable, Iterable
from typing import Literal

import ipywidgets as w

from dqkit.widgets.parts.base import Widget, discard, make, mark, reveal, styled
from dqkit.widgets.parts.markup import Html, Text, two_lines

Look = Literal["plain", "primary", "danger", "quiet"]


def stack(*children: Widget, classes: str = "") -> Widget:
    return make(w.Box, f"dq-stack {classes}", children=children)


def row(*children: Widget, classes: str = "") -> Widget:
    """Side by side, wrapping. A child of class dq-grow takes the spare room."""
    return make(w.Box, f"dq-row {classes}", children=children)


def columns(*children: Widget, split: Literal["even", "narrow-left", "narrow-right"] = "even") -> Widget:
    """Two columns, or one above the other in a narrow pane."""
    return make(w.Box, f"dq-columns dq-{split}", children=children)


def card(title: str | Text, *children: Widget, hint: str = "", actions: Iterable[Widget] = ()) -> Widget:
    heading = title if isinstance(title, Text) else Text(two_lines(title, hint))
    head = row(heading.add_class("dq-grow"), *actions, classes="dq-panel-head")
    return stack(head, *children, classes="dq-panel")


def button(label: str, on_click: Callable[[], object], look: Look = "plain", icon: str = "") -> Widget:
    """A click that arrives after the button was disabled, hidden or closed does nothing."""

    def clicked(_button: Widget) -> None:
        if made.comm is not None and not made.disabled and "dq-hidden" not in made._dom_classes:
            on_click()

    made = make(w.Button, f"dq-button dq-{look}", description=label, icon=icon)
    made.on_click(clicked)
    return made


class Slot(w.Box):  # type: ignore[misc]
    """A stack whose content changes. What it drops is closed, so that widgets do not pile up."""

    children: tuple[Widget, ...]

    def __init__(self, *children: Widget, classes: str = "") -> None:
        super().__init__(children, **styled(w.Box, f"dq-stack {classes}"))

    def show(self, *children: Widget) -> None:
        dropped, self.children = [child for child in self.children if child not in children], children
        for child in dropped:
            discard(child)


class ButtonsFor(Slot):
    """Buttons that are made anew for each thing that they act on, so a late click cannot reach the next."""

    def __init__(self) -> None:
        super().__init__()
        self._subject: object = None

    def offer(self, subject: object, buttons: Callable[[], Iterable[Widget]] = list) -> None:
        if subject != self._subject:
            self._subject = subject
            self.show(*([row(*buttons())] if subject else []))


class Fold(Slot):
    """A heading that opens and closes what is under it."""

    def __init__(self, title: str, *children: Widget) -> None:
        self._toggle = button(title, lambda: self.unfold(not self.opened), "quiet").add_class("dq-fold")
        self._body = stack(*children)
        super().__init__(self._toggle, self._body)
        self.unfold(False)

    def unfold(self, opened: bool = True) -> None:
        self.opened = opened
        reveal(self._body, opened)
        mark(self._toggle, "dq-open", opened)


class Pages(Slot):
    """Shows one of its children at a time, and keeps the others as they are."""

    def __init__(self, *pages: Widget) -> None:
        self._anchor = Html()
        super().__init__(self._anchor, *pages)
        self.current: Widget = None
        if pages:
            self.turn_to(pages[0])

    @property
    def pages(self) -> tuple[Widget, ...]:
        return self.children[1:]

    def keep_only(self, page: Widget) -> None:
        self.turn_to(page)
        self.show(self._anchor, page)

    def turn_to(self, page: Widget) -> None:
        if self.current not in (None, page):
            self._anchor.send({"reveal": "top"})
        self.current = page
        for each in (*self.pages, page):
            reveal(each, each is page)
        if page not in self.children:
            self.show(*self.children, page)
