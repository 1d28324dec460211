"""A batch's rules, and what can be done with any selection of them."""

from functools import partial

from markupsafe import Markup

from dqkit.checks.result import Result
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.monitoring.batch import Batch, Placement
from dqkit.monitors import Monitor, Run
from dqkit.rules.alike import check_of
from dqkit.rules.base import Rule
from dqkit.widgets import cells
from dqkit.widgets.as_of import AsOf
from dqkit.widgets.forms.controls import Choice
from dqkit.widgets.parts.background import Background
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.code import CodeView
from dqkit.widgets.parts.layout import Slot, card
from dqkit.widgets.parts.markup import badge, tag, tagged, two_lines
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.questions import ask_first
from dqkit.widgets.state.code import monitors_code
from dqkit.widgets.state.saving import put_back
from dqkit.widgets.state.session import Session


class BatchResults(Slot):
    def __init__(self, screen: Screen, session: Session) -> None:
        self._notice, self._session, self._ws = screen.notice, session, session.use_workspace()
        self._batch = Batch(self._ws, [])
        self._results: dict[str, Result] = {}
        self._saved: dict[str, Monitor] = {}
        self._attached: set[str] = set()
        self._as_of, self.work, self.code = AsOf(), Background(screen.notice), CodeView()
        self._task = Choice("")
        self._task_button = screen.button("Run after this task", self._attach_to_task)
        self._test = screen.button("Test run", self._test_run, "primary", "play")
        self.table = Table(
            [
                Col("Test run", self._status, "108px"),
                Col("Rule", self._rule_cell),
                Col("Monitor", self._monitor_cell, "34%"),
            ],
            key=lambda each: each.id,
            on_tick=self._ticked,
            on_page=self._ticked,
            bulk=[
                self._task.widget,
                self._task_button,
                screen.button("Attach", self._attach),
                screen.button("Detach", self._detach),
                screen.button("Delete", self._ask_to_delete, "danger"),
            ],
            search=lambda each: f"{each.current.label} {each.monitor.name}",
        )
        hint = "A test run sends no alerts, and is never a baseline."
        tested = card(
            "Try the ticked rules", self.work, self.table, hint=hint, actions=[self._as_of, self._test]
        )
        super().__init__(tested, card("Code", self.code, hint="Running it rebuilds the monitors."))

    def load(self, batch: Batch) -> None:
        self._batch, self._results = batch, {}
        self.work.forget()
        pipelines = self._ws.pipelines()
        tasks = [f"{each.name}/{task.name}" for each in pipelines for task in each.tasks]
        self._task.offer(tasks)
        reveal(self._task.widget, tasks)
        reveal(self._task_button, tasks)
        self.table.start_over(batch)
        self.look_up()
        self.table.tick(batch)

    @property
    def _chosen(self) -> Batch:
        return Batch(self._ws, self.table.ticked_in_view)

    def look_up(self) -> None:
        names = {each.monitor.name for each in self._batch}.intersection(self._ws.names(Monitor))
        saved = self._saved = {name: self._ws.monitor(name) for name in sorted(names)}
        self._attached = {each.id for each in self._batch.attached()}
        self.code.set_code(monitors_code(list(saved.values())))
        self.table.redraw()
        self._session.tell()

    def _status(self, each: Placement) -> Markup:
        result = self._results.get(each.id)
        return badge(Status.SKIPPED, "not run") if result is None else badge(result.status)

    def _rule_cell(self, each: Placement) -> Markup:
        return cells.rule_cell(each.current, getattr(self._results.get(each.id), "message", None))

    def _monitor_cell(self, each: Placement) -> Markup:
        detached = each.id not in self._attached and tag("detached", Status.WARNING)
        own, edited = each.was_there and tag("its own rule"), each.current != each.rule and tag("edited")
        return two_lines(tagged(each.monitor.name, detached, own, edited), each.monitor.full_scope)

    def _ticked(self) -> None:
        self._test.disabled = not self.table.ticked_in_view

    def _attach(self) -> None:
        chosen = self._chosen
        before = len(chosen.attached())
        added = len(chosen.attach().attached()) - before
        self.look_up()
        self._notice.done(f"Attached {plural(added, 'rule')}." if added else "They are all there already.")

    def _detach(self) -> None:
        chosen = self._chosen
        held = _own(chosen.attached())
        chosen.detach()
        self.look_up()
        self._notice.done(f"Detached {plural(len(held), 'rule')}.{_left_alone(chosen)}")

    def _attach_to_task(self) -> None:
        self._chosen.attach_to_tasks(self._task.read())
        self.look_up()
        self._notice.done(f"Their monitors now run after {self._task.read()}.")

    def _ask_to_delete(self, chosen: Batch | None = None) -> None:
        chosen = self._chosen if chosen is None else chosen
        self.look_up()
        edited = sum(each.current != each.rule for each in _own(chosen))
        effect = f"Edits were made to {edited:,} of them since, and would go too." if edited else ""
        ask_first(self._notice, effect, "Delete anyway", partial(self._delete, chosen, _currents(chosen)))

    def _delete(self, chosen: Batch, asked_about: list[Rule]) -> None:
        self.look_up()
        if _currents(chosen) != asked_about:
            self._ask_to_delete(chosen)
            return
        held, whole, monitors = _own(chosen.attached()), self._batch, self._saved
        gone = {each.id for each in _own(chosen)}

        def restore() -> None:
            for name in deleted - set(self._ws.names(Monitor)):
                put_back(self._ws, monitors[name])
            held.attach()
            self.load(whole)

        chosen.delete()
        deleted = monitors.keys() - set(self._ws.names(Monitor))
        self.load(whole.select(lambda each: each.id not in gone))
        self.table.tick([])
        emptied = f" and {plural(len(deleted), 'monitor')} with no other" * bool(deleted)
        said = f"Deleted {plural(len(held), 'rule')}{emptied}.{_left_alone(chosen)}"
        self._notice.done(said, {"Undo": restore} if gone else None)

    def _test_run(self) -> None:
        self._as_of.check()
        self.look_up()
        chosen, at = self._chosen, self._as_of.at
        names = list(dict.fromkeys(each.monitor.name for each in chosen))

        def run() -> list[Run]:
            runs: list[Run] = []
            for name in names:
                if not self.work.stopping:
                    of_monitor = [each for each in chosen if each.monitor.name == name]
                    runs += Batch(self._ws, of_monitor).test_run(at)
                    self.work.progress(len(runs), len(names))
            return runs

        self.work.run(run, lambda runs: self._take(chosen, runs), "Running…")

    def _take(self, chosen: Batch, runs: list[Run]) -> None:
        found = {(run.monitor, check_of(result.rule)): result for run in runs for result in run}
        self._results |= {
            e.id: found[key] for e in chosen if (key := (e.monitor.name, check_of(e.current))) in found
        }
        failing = {id for id, result in self._results.items() if result.status.failed}
        self.table.set_rows(sorted(self._batch, key=lambda each: each.id not in failing))
        if runs:
            failed = sum(result.status.failed for result in found.values())
            ran = f"Ran {plural(len(runs), 'monitor')} as of {cells.when(runs[0].at)}"
            said = f"{ran}: {failed:,} of {plural(len(found), 'rule')} failed."
            (self._notice.warn if failed else self._notice.done)(said)


def _own(batch: Batch) -> Batch:
    return batch.select(lambda each: not each.was_there)


def _currents(batch: Batch) -> list[Rule]:
    return [each.current for each in batch]


def _left_alone(batch: Batch) -> str:
    count = len(batch) - len(_own(batch))
    return f" Left {plural(count, 'rule')} that the batch did not add." * bool(count)
