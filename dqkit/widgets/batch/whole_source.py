"""Putting all of a source's tables under watch, with no rule to pick."""

from functools import partial

from markupsafe import Markup

from dqkit.monitoring.warehouse import AutoMonitors
from dqkit.monitors import DataSource
from dqkit.widgets.forms.controls import Choice, typed
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import Slot, card, row
from dqkit.widgets.parts.markup import Html
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.sources import SourceEditor
from dqkit.widgets.state.session import Session


class WholeSource(Slot):
    def __init__(self, screen: Screen, session: Session) -> None:
        self._ws, self._notice = session.use_workspace(), screen.notice
        self.source, self.tables, self.owner = Choice("Source"), typed("Tables", "*"), typed("Owner", "None")
        self.editor = SourceEditor(session, self.offer)
        self.work, self.result = Background(screen.notice), Html()
        self._start = screen.button("Watch its tables", self._watch, "primary")
        add = screen.button("Add source", self.editor.begin, icon="plus")
        inputs = row(
            self.source.widget, self.tables.widget, self.owner.widget, self._start, add, classes="dq-bottom"
        )
        hint = "Each table that has no monitor gets one, with suggested rules and its past filled in."
        super().__init__(card("Watch a whole source", inputs, self.work, self.result, hint=hint), self.editor)

    def offer(self, chosen: str | None = None) -> None:
        names = self._ws.names(DataSource)
        self.source.offer(names)
        if chosen:
            self.source.write(chosen)
        for each in (self.source.widget, self.tables.widget, self.owner.widget, self._start):
            reveal(each, names)

    def _watch(self) -> None:
        stopped = "Stopped. The monitors made so far are saved, and the next try adds the rest."
        source, progress = self.source.read(), partial(self.work.progress_or_stop, stopped)

        tables = [each.strip() for each in (self.tables.read() or "*").split(",")]
        work = partial(self._ws.auto_monitor_all, source, tables, owner=self.owner.read(), progress=progress)
        self.work.run(work, self._show, f"Reading {source}…", disabling=[self._start])

    def _show(self, made: AutoMonitors) -> None:
        self.result.show(Markup(made._repr_html_()))
