"""A batch's rules, and what can be done with any selection of them."""

from markupsafe import Markup

from dqkit.checks.result import Result
from dqkit.core.numbers import plural
from dqkit.core.status import Status
from dqkit.deadlines import Pipeline
from dqkit.monitoring.batch import Batch, Placement, check_of
from dqkit.monitors import Monitor, Run
from dqkit.widgets import cells
from dqkit.widgets.as_of import AsOf
from dqkit.widgets.forms import choice
from dqkit.widgets.parts import (
    Background,
    CodeView,
    Col,
    Screen,
    Slot,
    Table,
    Text,
    badge,
    card,
    reveal,
    row,
    tag,
    two_lines,
)
from dqkit.widgets.state.code import monitors_code
from dqkit.widgets.state.session import Session


class BatchResults(Slot):
    def __init__(self, screen: Screen, session: Session) -> None:
        self._notice, self._session, self._ws = screen.notice, session, session.use_workspace()
        self._batch = Batch(self._ws, [])
        self._results: dict[str, Result] = {}
        self._saved: dict[str, Monitor] = {}
        self._attached: set[str] = set()
        self._as_of, self.work, self.code, self._selection = (
            AsOf(session),
            Background(screen.notice),
            CodeView(),
            Text("", "dq-grow"),
        )
        self.table = Table(
            [
                Col("Test run", self._status, "108px"),
                Col(
                    "Rule",
                    lambda each: cells.rule_cell(
                        each.rule, getattr(self._results.get(each.id), "message", None)
                    ),
                ),
                Col("Monitor", self._monitor_cell, "34%"),
            ],
            key=lambda each: each.id,
            on_tick=self._ticked,
            search=lambda each: f"{each.rule.label} {each.monitor.name}",
        )
        self._task = choice("", [])
        self._task_button = screen.button("Run after this task", self._attach_to_task)
        self._test = screen.button("Test run", self._test_run, "primary", "play")
        self._bulk = row(
            self._selection,
            self._task.widget,
            self._task_button,
            screen.button("Attach", lambda: self._did("Attached", self._chosen.attach())),
            screen.button("Detach", lambda: self._did("Detached", self._chosen.detach())),
            screen.button("Delete", self._delete, "danger"),
            classes="dq-bulk",
        )
        hint = "A test run sends no alerts, and is never a baseline."
        tested = card(
            "Try the ticked rules",
            self.work,
            self.table,
            self._bulk,
            hint=hint,
            actions=[self._as_of, self._test],
        )
        super().__init__(tested, card("Code", self.code, hint="Running it rebuilds the monitors."))

    def load(self, batch: Batch) -> None:
        self._batch, self._results = batch, {}
        tasks = [f"{each.name}/{task.name}" for each in self._ws.load_all(Pipeline) for task in each.tasks]
        self._task.offer([(task, task) for task in tasks])
        reveal(self._task.widget, tasks)
        reveal(self._task_button, tasks)
        self.table.set_rows(batch)
        self._look_up()
        self.table.tick(batch)

    @property
    def _chosen(self) -> Batch:
        return Batch(self._ws, self.table.ticked)

    def _look_up(self) -> None:
        names = {each.monitor.name for each in self._batch}.intersection(self._ws.names(Monitor))
        saved = self._saved = {name: self._ws.monitor(name) for name in sorted(names)}
        held = {(name, check_of(rule)) for name, monitor in saved.items() for rule in monitor.rules}
        self._attached = {each.id for each in self._batch if (each.monitor.name, check_of(each.rule)) in held}
        self.code.set_code(monitors_code(list(saved.values())))
        self.table.redraw()
        self._session.tell()

    def _status(self, each: Placement) -> Markup:
        return (
            badge(self._results[each.id].status)
            if each.id in self._results
            else badge(Status.SKIPPED, "not run")
        )

    def _monitor_cell(self, each: Placement) -> Markup:
        detached = [tag("detached", Status.WARNING)] * (each.id not in self._attached)
        return two_lines(Markup(" ").join([each.monitor.name, *detached]), each.monitor.scope)

    def _ticked(self) -> None:
        count = len(self.table.ticked)
        self._selection.show(f"{count:,} ticked")
        reveal(self._bulk, count)
        self._test.disabled = not count

    def _did(self, verb: str, batch: Batch) -> None:
        self._look_up()
        self._notice.done(f"{verb} {plural(len(batch), 'rule')}.")

    def _attach_to_task(self) -> None:
        self._chosen.attach_to_tasks(self._task.read())
        self._look_up()
        self._notice.done(f"Their monitors now run after {self._task.read()}.")

    def _delete(self) -> None:
        chosen, whole = self._chosen, self._batch
        gone = {each.id for each in chosen}

        monitors = self._saved

        def restore() -> None:
            for name in monitors.keys() - set(self._ws.names(Monitor)):
                self._ws.save(monitors[name])
            chosen.attach()
            self.load(whole)

        chosen.delete()
        self.load(whole.select(lambda each: each.id not in gone))
        self.table.tick([])
        self._notice.done(f"Deleted {plural(len(chosen), 'rule')}.", {"Undo": restore})

    def _test_run(self) -> None:
        self._as_of.check()
        chosen, at = self._chosen, self._session.at
        names = list(dict.fromkeys(each.monitor.name for each in chosen))

        def run() -> list[Run]:
            runs: list[Run] = []
            for name in names:
                if not self.work.stopping:
                    runs += Batch(self._ws, [each for each in chosen if each.monitor.name == name]).test_run(
                        at
                    )
                    self.work.progress(len(runs), len(names))
            return runs

        self.work.run(run, lambda runs: self._take(chosen, runs), "Running…")

    def _take(self, chosen: Batch, runs: list[Run]) -> None:
        found = {(run.monitor, check_of(result.rule)): result for run in runs for result in run}
        self._results |= {
            e.id: found[key] for e in chosen if (key := (e.monitor.name, check_of(e.rule))) in found
        }
        self.table.redraw()
        if runs:
            failed = sum(result.status.failed for result in found.values())
            ran = f"Ran {plural(len(runs), 'monitor')} as of {cells.when(runs[0].at)}"
            said = f"{ran}: {failed:,} of {plural(len(found), 'rule')} failed."
            (self._notice.warn if failed else self._notice.done)(said)
