"""Which tasks a monitor runs after, with a recommendation from the tables that tasks write."""

from collections.abc import Callable
from dataclasses import dataclass

from markupsafe import Markup

from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.monitors import Monitor
from dqkit.widgets.parts.base import reveal
from dqkit.widgets.parts.layout import card, row
from dqkit.widgets.parts.markup import action, empty, tag, tagged, two_lines
from dqkit.widgets.parts.picker import Picker
from dqkit.widgets.parts.screen import Screen
from dqkit.widgets.parts.table import Col, Table
from dqkit.widgets.state.saving import save_as_seen, see
from dqkit.workspace import Workspace

_MOST_RECOMMENDED = 3


@dataclass(frozen=True)
class Link:
    """`trigger` is pipeline/task. `offer` names what can be done with it, if anything."""

    trigger: str
    note: str
    offer: str = ""


class TriggerPanel(Screen):
    """Saves the monitor as soon as a task is attached or detached, and then calls `on_saved` with it."""

    title = "Trigger"

    def __init__(self, ws: Workspace, on_saved: Callable[[Monitor], object] = lambda _: None) -> None:
        super().__init__()
        self._ws, self._on_saved = ws, on_saved
        self._monitor: Monitor | None = None
        self._tasks: dict[str, str] = {}
        self.table = Table(
            [Col("Task", _describe), Col("", _offer, "84px", numeric=True)],
            key=lambda link: link.trigger,
            actions={
                "attach": self.guarded(lambda link: self.attach(link.trigger)),
                "detach": self.guarded(lambda link: self.detach(link.trigger)),
            },
        )
        self.picker = Picker("Run after", placeholder="pipeline/task").add_class("dq-grow")
        attach = self.button("Attach", lambda: self.attach("".join(self.picker.value)))
        self._adding = row(self.picker, attach, classes="dq-bottom")
        hint = "After a task, a run that blocks stops the tasks below it."
        self.show(card("Trigger", self.table, self._adding, hint=hint))
        self.load(None)

    def load(self, monitor: Monitor | None) -> None:
        """`monitor` is a saved one."""
        self._monitor = monitor
        pipelines = self._ws.pipelines() if monitor else []
        tasks = {f"{pipeline.name}/{task.name}": task for pipeline in pipelines for task in pipeline.tasks}
        self._tasks = {trigger: ", ".join(task.writes) for trigger, task in tasks.items()}
        self.picker.offer(self._tasks)
        reveal(self._adding, tasks)
        links: dict[str, Link] = {}
        if monitor:
            for trigger in monitor.after:
                note = "The monitor runs after it." if trigger in tasks else "There is no such task."
                links[trigger] = Link(trigger, note, "detach")
            for trigger in (trigger for trigger, task in tasks.items() if monitor.name in task.monitors):
                links[trigger] = Link(trigger, "The pipeline's own code names this monitor.")
            for each in self._ws.recommend_trigger(monitor)[:_MOST_RECOMMENDED]:
                trigger = f"{each.pipeline}/{each.task}"
                links.setdefault(trigger, Link(trigger, each.reason, "attach"))
        unattended = "cron with dqkit run" if monitor and monitor.table else "code that gives it its data"
        manual = f"It runs by hand, or from {unattended}." + " Or choose a task below." * bool(tasks)
        self.table.when_empty = empty(
            "Manual", manual if monitor else "Save the monitor to tie it to a task."
        )
        self.table.set_rows(links.values())

    def attach(self, trigger: str) -> None:
        if trigger not in self._tasks:
            raise DefinitionError(
                f"Choose one of the pipelines' tasks. {suggest_names(trigger, self._tasks)}"
            )
        self._save(lambda after: list(dict.fromkeys([*after, trigger])))
        self.picker.value = []

    def detach(self, trigger: str) -> None:
        self._save(lambda after: [each for each in after if each != trigger])

    def _save(self, change: Callable[[tuple[str, ...]], list[str]]) -> None:
        if self._monitor:
            seen = see(self._ws, Monitor, self._monitor.name)
            changed = seen.definition.replace(after=change(seen.definition.after))
            self.load(saved := save_as_seen(self._ws, changed, seen).definition)
            self._on_saved(saved)


def _describe(link: Link) -> Markup:
    return two_lines(tagged(link.trigger, link.offer == "attach" and tag("recommended")), link.note)


def _offer(link: Link) -> object:
    return link.offer and action(link.offer.title(), link.offer)
