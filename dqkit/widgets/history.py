"""One rule's latest periods as a figure."""

from collections.abc import Callable
from functools import partial

from dqkit.checks.history import History
from dqkit.widgets.forms.controls import Choice
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.figure import FigureView
from dqkit.widgets.parts.layout import Slot

_MOST_GROUPS = 200


class HistoryFigure(Slot):
    """A rule with `by` gets a choice of its groups. `on_run` gets a clicked point's run and rule."""

    def __init__(self, height: int = 280, on_run: Callable[[str, int], object] | None = None) -> None:
        self._height, self._position = height, 0
        self._history: History | None = None
        self.figure = FigureView(on_run and partial(self._clicked, on_run))
        self._group = Choice("").on_edit(self._draw)
        super().__init__(self._group.widget, self.figure)
        self.plot(None)

    def plot(self, history: History | None, position: int = 0) -> None:
        self._history = None
        line = history.lines[position].recent if history else None
        groups = list(line.groups)[:_MOST_GROUPS] if line and line.rule.by else []
        self._group.offer(groups)
        reveal(self._group.widget, groups)
        reveal(self, line and line.frame.height)
        if history and line and line.frame.height:
            self._history, self._position = History(history.title, history.every, [line]), position
        self._draw()

    def _clicked(self, on_run: Callable[[str, int], object], x: str) -> None:
        if history := self._history:
            for period, run_id in history.lines[0].frame.select("period", "run_id").iter_rows():
                if x.startswith(history.name_period(period)):
                    on_run(run_id, self._position)
                    return

    def _draw(self) -> None:
        if self._history is not None:
            drawn = self._history.plot(0, group=self._group.read())
            drawn.layout.annotations = ()
            drawn.update_layout(
                title=None, height=self._height, margin={"t": 8, "l": 8, "r": 8}, legend_font_size=11
            )
            self.figure.show(drawn)
