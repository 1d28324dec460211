"""A call from the browser now and then, for a screen to notice what has changed elsewhere."""

from collections.abc import Callable

import anywidget

from dqkit.widgets.parts.base import component, styled


class Pulse(anywidget.AnyWidget):  # type: ignore[misc]
    """The browser keeps the time, so a screen that is closed or out of sight costs nothing."""

    _esm = component("pulse.js")

    def __init__(self, on_beat: Callable[[], object]) -> None:
        super().__init__(**styled(Pulse, "dq-hidden"))
        self._on_beat = on_beat
        self.on_msg(lambda *_: self._beat())

    def _beat(self) -> None:
        self.send({})
        self._on_beat()
