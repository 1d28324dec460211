"""Putting all of a source's tables under watch, with no rule to pick."""

from functools import partial

from markupsafe import Markup

from dqkit.core.errors import DefinitionError
from dqkit.monitoring.warehouse import AutoMonitors
from dqkit.monitors import DataSource
from dqkit.widgets.forms import choice
from dqkit.widgets.forms.controls import typed
from dqkit.widgets.parts import Background, Html, Screen, Slot, card, reveal, row
from dqkit.widgets.sources import SourceEditor
from dqkit.widgets.state.session import Session


class WholeSource(Slot):
    def __init__(self, screen: Screen, session: Session) -> None:
        self._ws, self._notice = session.use_workspace(), screen.notice
        self.source, self.tables, self.owner = (
            choice("Source", []),
            typed("Tables", "*"),
            typed("Owner", "None"),
        )
        self.editor, self.work, self.result = (
            SourceEditor(session, self.offer),
            Background(screen.notice),
            Html(""),
        )
        self._start = screen.button("Watch its tables", self._watch, "primary")
        add = screen.button("Add source", self.editor.begin, icon="plus")
        inputs = row(
            self.source.widget, self.tables.widget, self.owner.widget, self._start, add, classes="dq-bottom"
        )
        hint = "Each table that has no monitor gets one, with suggested rules and its past filled in."
        super().__init__(card("Watch a whole source", inputs, self.work, self.result, hint=hint), self.editor)

    def offer(self, chosen: str | None = None) -> None:
        names = self._ws.names(DataSource)
        self.source.offer([(name, name) for name in names])
        if chosen:
            self.source.write(chosen)
        for each in (self.source.widget, self.tables.widget, self.owner.widget, self._start):
            reveal(each, names)

    def _watch(self) -> None:
        def progress(done: int, total: int) -> None:
            if self.work.stopping:
                raise DefinitionError(
                    "Stopped. The monitors made so far are saved, and the next try adds the rest."
                )
            self.work.progress(done, total or 1)

        tables = [each.strip() for each in (self.tables.read() or "*").split(",")]
        source, self._start.disabled = self.source.read(), True
        work = partial(self._ws.auto_monitor_all, source, tables, owner=self.owner.read(), progress=progress)
        self.work.run(work, self._ended, f"Reading {source}…", self._ended)

    def _ended(self, outcome: AutoMonitors | Exception) -> None:
        self._start.disabled = False
        if isinstance(outcome, Exception):
            self._notice.fail(outcome)
        else:
            self.result.show(Markup(outcome._repr_html_()))
