"""Small pieces of HTML, and the widgets that show them. All but `Markup` is escaped."""

from collections.abc import Callable, Iterable, Mapping

import anywidget
import ipywidgets as w
import traitlets
from markupsafe import Markup, escape

from dqkit.core.status import Status
from dqkit.widgets.parts.base import component, styled
from dqkit.widgets.parts.templates import macro


def badge(status: Status | str, text: str | None = None) -> Markup:
    return macro("badge", Status(status), text)


def tag(text: object, tone: Status | str = "") -> Markup:
    return Markup('<span class="dq-tag dq-{}">{}</span>').format(tone, text)


def tagged(text: object, *tags: object) -> Markup:
    """The text, followed by those of the tags that are not empty or false."""
    return Markup(" ").join([escape(text), *map(escape, filter(None, tags))])


def dotted(*facts: object) -> str:
    return " · ".join(map(str, filter(None, facts)))


def two_lines(first: object, second: object = None) -> Markup:
    below = Markup('<div class="dq-muted">{}</div>').format(second) if second else ""
    return Markup('<div class="dq-first">{}</div>{}').format(first, below)


def action(label: object, name: str, classes: str = "dq-link") -> Markup:
    """A button inside an `Html` or a table's cell, which reports `name`."""
    return Markup('<button type="button" class="{}" data-action="{}">{}</button>').format(
        classes, name, label
    )


def empty(title: object, hint: object = "") -> Markup:
    """For a place with nothing in it yet. The hint says what to do next."""
    return Markup('<div class="dq-empty"><div class="dq-strong">{}</div><div>{}</div></div>').format(
        title, hint
    )


def callout(tone: Status, text: object) -> Markup:
    """Looks like a notice, but stays for as long as it is so."""
    return Markup('<div class="dq-notice dq-{}"><span>{}</span></div>').format(tone, text)


def stats(figures: Mapping[str, object]) -> Markup:
    tile = Markup('<div><div class="dq-muted">{}</div><div class="dq-stat">{}</div></div>')
    return Markup('<div class="dq-stats">{}</div>').format(
        Markup().join(tile.format(*f) for f in figures.items())
    )


class Text(w.HTML):  # type: ignore[misc]
    """Takes no room while it is empty."""

    def __init__(self, content: object = "", classes: str = "") -> None:
        super().__init__(value=str(escape(content)), **styled(w.HTML, f"dq-text {classes}"))

    def show(self, content: object = "") -> None:
        self.value = str(escape(content))


class Html(anywidget.AnyWidget):  # type: ignore[misc]
    """Reports the `data-action` of what is clicked, and the `data-row` around it if there is one."""

    _esm = component("html.js")
    value = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, content: object = "", on_action: Callable[[str, str], object] | None = None, classes: str = ""
    ) -> None:
        super().__init__(value=str(escape(content)), **styled(Html, f"dq-html {classes}"))
        if on_action:
            self.on_msg(lambda _widget, sent, _buffers: on_action(sent["action"], sent["row"]))

    def show(self, content: object = "") -> None:
        self.value = str(escape(content))


class Tabs(Html):
    """One of a few names, which a mapping gives labels. `classes` is dq-tabs, dq-segments or dq-steps."""

    def __init__(
        self, labels: Iterable[str], on_choose: Callable[[str], object], classes: str = "dq-tabs"
    ) -> None:
        super().__init__("", lambda name, _row: self.choose(name), classes)
        self._on_choose, self.chosen = on_choose, next(iter(labels))
        self.relabel(labels)

    def choose(self, name: str) -> None:
        self.highlight(name)
        self._on_choose(name)

    def highlight(self, name: str) -> None:
        self.chosen = name
        self.relabel(self._labels)

    def relabel(self, labels: Iterable[str]) -> None:
        self._labels = labels = labels if isinstance(labels, Mapping) else {name: name for name in labels}
        tab = Markup('<button type="button" role="tab" aria-selected="{}" data-action="{}">{}</button>')
        tabs = (tab.format(str(name == self.chosen).lower(), name, text) for name, text in labels.items())
        self.show(Markup('<div role="tablist">{}</div>').format(Markup().join(tabs)))
