"""The root of anything that can be shown alone."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from markupsafe import Markup

from dqkit.core.errors import DqError
from dqkit.render.html import render, style
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import Widget, asset, descendants, shared
from dqkit.widgets.parts.layout import Look, Slot, button
from dqkit.widgets.parts.markup import Text
from dqkit.widgets.parts.notice import NoticeBar
from dqkit.widgets.parts.pulse import Pulse
from dqkit.widgets.parts.templates import piece

MOST_STILL_ROWS = 15
Still = tuple[str, Sequence[Mapping[str, object]]]


class _StyleSheet(Text):
    def __init__(self) -> None:
        sheets = "".join(map(asset, ("layout.css", "controls.css", "displays.css", "screens.css")))
        super().__init__(Markup(f"{style()}<style>{render('explore.css')}{sheets}</style>"), "dq-hidden")


class Screen(Slot):
    """Brings the style sheet, a `notice` for outcomes, `work` for slow jobs, and a view for saving."""

    title = "dqkit"

    def __init__(self) -> None:
        # The last two classes keep Jupyter from typesetting the text between two dollar signs.
        super().__init__(classes="dq dq-screen tex2jax_ignore mathjax_ignore")
        self.notice = NoticeBar()
        self.work = Background(self.notice)

    def show(self, *children: Widget) -> None:
        """The notice and the sign of work come first, unless the children hold them."""
        placed = {id(each) for child in children for each in descendants(child)}
        unplaced = [each for each in (self.notice, self.work) if id(each) not in placed]
        super().show(shared(_StyleSheet), *unplaced, *children)

    def button(
        self, label: str, on_click: Callable[[], object], look: Look = "plain", icon: str = ""
    ) -> Widget:
        return button(label, self.guarded(on_click), look, icon)

    def guarded(self, handler: Callable[..., object]) -> Callable[..., None]:
        """The handler, clearing the notice first and showing there what it raises."""

        def handle(*arguments: Any) -> None:
            self.notice.clear()
            with self.notice.catching():
                handler(*arguments)

        return handle

    def refresh(self) -> None:
        """Read again what may have changed elsewhere. The workbench calls it when the screen comes up."""

    def catch_up(self) -> None:
        """Show what has changed elsewhere, without moving the user. It is cheap if nothing has."""

    def still(self) -> Still:
        """A line and a few rows for a saved notebook to show in the widget's place."""
        return "", []

    def _repr_html_(self) -> str:
        about, rows = self.still()
        view = piece("still.html", title=self.title, about=about, rows=rows, most=MOST_STILL_ROWS)
        return f'{style()}<div class="dq dq-still tex2jax_ignore mathjax_ignore">{view}</div>'

    def _ipython_display_(self) -> None:
        """Two outputs, of which CSS shows one: JupyterLab has no fallback for a widget with no kernel."""
        from IPython.display import display

        if not any(isinstance(child, Pulse) for child in self.children):
            self.children += (Pulse(self._beat),)
        for bundle in ({"text/html": self._repr_html_()}, self._repr_mimebundle_()):
            display(bundle, raw=True)  # type: ignore[no-untyped-call]

    def _beat(self) -> None:
        # Nobody asked, so nobody is interrupted. The next click meets the same error, and shows it.
        with suppress(DqError, OSError):
            self.catch_up()

    def __repr__(self) -> str:
        return f"<{self.title}>"
