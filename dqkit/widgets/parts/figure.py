"""A place for plotly figures. The browser gets plotly.js once, when the first is drawn."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from dqkit.widgets.parts.base import component, reveal, styled


class FigureView(anywidget.AnyWidget):  # type: ignore[misc]
    """`on_click` gets the clicked point's x."""

    _esm = component("figure.js")
    spec = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_click: Callable[[Any], object] | None = None) -> None:
        super().__init__(**styled(FigureView, "dq-figure dq-hidden"))
        self._on_click = on_click
        self.on_msg(lambda _widget, sent, _buffers: self._answer(sent))

    def show(self, figure: Any = None) -> None:
        """A plotly figure, or None for nothing."""
        reveal(self, figure is not None)
        self.spec = "" if figure is None else figure.to_json()

    def _answer(self, sent: dict[str, Any]) -> None:
        if "x" not in sent:
            from plotly.offline import get_plotlyjs

            self.send({}, [get_plotlyjs().encode()])
        elif self._on_click:
            self._on_click(sent["x"])
